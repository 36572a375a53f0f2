//! The constant that takes numbers into Montgomery form, R² mod m, for every kernel.

use crate::limbs::{self, Words};
use crate::mask::Mask;
use crate::{ModMul, Modulus, Uint};
use alloc::vec::Vec;

/// A kernel's R.
#[derive(Clone, Copy)]
pub struct Radix {
    /// R is two to this power.
    pub bits: usize,
    /// A number this long is a valid factor, however short the modulus. It is zero, or at most
    /// `bits − 4`.
    pub factor_bits: usize,
}

/// Lays out a value for each lane as a residue, with no conversion.
pub type Pack<'a, R> = dyn Fn(&[&[u64]]) -> R + 'a;

struct PowerOfTwo(Uint);

/// `2^exponent mod m`, if a kernel has computed it, or the modulus is public.
pub(crate) fn known_power(modulus: &Modulus, exponent: usize) -> Option<&Uint> {
    if modulus.is_public() {
        let divide = || PowerOfTwo(power_of_two_vartime(modulus.value(), exponent));
        return Some(&modulus.constant(exponent, divide).0);
    }
    Some(&modulus.known_constant::<PowerOfTwo>(exponent)?.0)
}

impl Radix {
    /// `R² mod m` in each lane, fully reduced. It uses only products, squares and `leave`.
    pub fn squared<R: Clone + Send + Sync + 'static>(
        self,
        arithmetic: &mut dyn ModMul<Residue = R>,
        moduli: &[&Modulus],
        pack: &Pack<'_, R>,
    ) -> R {
        let powers = self.powers_of_two(arithmetic, moduli, 2 * self.bits, pack);
        pack(&powers.into_iter().map(Uint::words).collect::<Vec<_>>())
    }

    /// `2^exponent` modulo each. All lanes compute it at once, unless every modulus has it already.
    pub(crate) fn powers_of_two<'a, R: Clone + Send + Sync + 'static>(
        self,
        arithmetic: &mut dyn ModMul<Residue = R>,
        moduli: &[&'a Modulus],
        exponent: usize,
        pack: &Pack<'_, R>,
    ) -> Vec<&'a Uint> {
        if let Some(known) = moduli.iter().map(|m| known_power(m, exponent)).collect() {
            return known;
        }
        // In lanes, a squaring costs each of them no more than a few doublings.
        let squarings = exponent.ilog2().saturating_sub(if moduli.len() == 1 { 5 } else { 1 });
        let forms: Vec<_> = moduli.iter().map(|m| self.forms(m, exponent >> squarings)).collect();
        let [two, mut power] =
            [0, 1].map(|i| pack(&forms.iter().map(|forms| &forms[i][..]).collect::<Vec<_>>()));
        for place in (0..squarings).rev() {
            arithmetic.square(&mut power);
            if exponent >> place & 1 == 1 {
                arithmetic.mul(&mut power, &two);
            }
        }
        let store = |(modulus, power): (&&'a Modulus, Uint)| {
            &modulus.constant(exponent, || PowerOfTwo(power.clone())).0
        };
        moduli.iter().zip(arithmetic.leave(&power)).map(store).collect()
    }

    /// Factors that are `2·R` and `2^power·R` modulo `m`.
    ///
    /// Reducing them fully would take a doubling for each bit that `m` is short. Instead they are
    /// reduced modulo a multiple of `m`, and each squaring shrinks the power to a residue's size.
    fn forms(self, m: &Modulus, power: usize) -> [Words; 2] {
        let shift = self.factor_bits.saturating_sub(m.bits());
        let mut multiple = limbs::zeroed(shift / 64 + m.words().len() + 1);
        limbs::mul(&mut multiple[shift / 64..], m.words(), &[1 << (shift % 64)]);
        let (top, mut form) = (m.bits() + shift - 1, limbs::zeroed(multiple.len()));
        form[top / 64] = 1 << (top % 64);
        limbs::reduce_once(&mut form, 0, &multiple);
        [self.bits + 1 - top, power - 1].map(|doublings| {
            double(&mut form, &multiple, top, doublings);
            form.clone()
        })
    }
}

/// `x = 2^times·x mod m`, for `x < m` of one length, where `top` is the place of `m`'s highest bit.
fn double(x: &mut [u64], m: &[u64], top: usize, times: usize) {
    /// With 32 bits of `m`, rounded up, a quotient this long is at most 1 too small.
    const STEP: usize = 30;
    let start = top.saturating_sub(31);
    let divisor = limbs::bits_at(m, start, 32) + u64::from(start > 0);
    let [mut raised, mut multiple] = [(); 2].map(|()| limbs::zeroed(m.len() + 1));
    for bits in (0..times).step_by(STEP).map(|done| STEP.min(times - done)) {
        limbs::mul(&mut raised, x, &[1 << bits]);
        // Bit by bit, since the time of a division depends on its operands.
        let (mut rest, mut quotient) = (limbs::bits_at(&raised, start, 32 + STEP), 0);
        for place in (0..bits).rev() {
            let fits = !Mask::from_bit(rest.wrapping_sub(divisor << place) >> 63);
            rest = rest.wrapping_sub(fits.keep(divisor << place));
            quotient |= fits.keep(1 << place);
        }
        limbs::mul(&mut multiple, m, &[quotient]);
        limbs::sub(&mut raised, &multiple);
        x.copy_from_slice(&raised[..m.len()]);
        limbs::reduce_once(x, raised[m.len()], m);
    }
}

/// `2^exponent mod m` by long division, for an `m` without leading zeros.
fn power_of_two_vartime(m: &Uint, exponent: usize) -> Uint {
    let (len, shift) = (m.words().len(), m.bits().wrapping_neg() % 64);
    let (place, mut work) = (exponent + shift, limbs::zeroed(3 * len + 2 + exponent / 64));
    let (divisor, work) = work.split_at_mut(len);
    let (negated, rest) = work.split_at_mut(len);
    limbs::mac_row(divisor, m.words(), 1 << shift);
    limbs::sub(negated, divisor);
    rest[place / 64] = 1 << (place % 64);
    for low in (0..(place / 64 + 2).saturating_sub(len)).rev() {
        let (window, above) = rest[low..].split_at_mut(len);
        let quotient = estimate_vartime(above[0], window, divisor);
        let carry = limbs::mac_row(window, negated, quotient);
        if above[0].wrapping_add(carry) != quotient {
            limbs::add(window, divisor);
        }
    }
    for (i, word) in divisor.iter_mut().enumerate() {
        *word = limbs::word_at(&rest[..len], shift + 64 * i);
    }
    Uint::from_words(divisor, m.bits())
}

/// Knuth's word of a quotient, from the leading words. With the divisor's top bit set, it is right
/// or, rarely, 1 too large.
fn estimate_vartime(top: u64, below: &[u64], divisor: &[u64]) -> u64 {
    let leading =
        |x: &[u64]| [0, 1].map(|i| u128::from(x.iter().nth_back(i).map_or(0, |&word| word)));
    let ([a1, a0], [d1, d0]) = (leading(below), leading(divisor));
    let pair = u128::from(top) << 64 | a1;
    let mut quotient = (pair / d1).min(u64::MAX.into());
    let mut rest = pair - quotient * d1;
    while rest >> 64 == 0 && quotient * d0 > (rest << 64 | a0) {
        (quotient, rest) = (quotient - 1, rest + d1);
    }
    quotient as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use num_bigint::BigUint;

    /// A quotient's estimate is worst for a lone top bit, with ones in the next word or only below it.
    #[test]
    fn long_division_agrees_with_num_bigint() {
        let power = |bits: usize| BigUint::from(1u8) << bits;
        for top in [0usize, 1, 2, 62, 63, 64, 65, 126, 127, 128, 191, 200, 255] {
            let ones = power(top.saturating_sub(63)) - 1u8;
            for low in [BigUint::ZERO, power(0), ones, power(top) / 3u8, power(top) - 1u8] {
                let m = power(top) + low;
                let ours = Uint::from_be_bytes(&m.to_bytes_be()).trimmed_vartime();
                for exponent in 0..600 {
                    let rest = power_of_two_vartime(&ours, exponent).to_be_bytes();
                    assert_eq!(BigUint::from_bytes_be(&rest), power(exponent) % &m, "modulo {m}");
                }
            }
        }
    }

    /// The estimate is worst for a modulus just above a power of two, and the greatest `x`.
    #[test]
    fn many_doublings_at_once_equal_one_at_a_time() {
        for top in [1, 30, 31, 32, 33, 63, 64, 95, 126, 127] {
            for m in [(1u128 << top) + 1, u128::MAX >> (127 - top), (0b101 << top >> 2) | 1 << top]
            {
                for start in [0, 1, m / 3, m - 1] {
                    let words = |x: u128| [x as u64, (x >> 64) as u64];
                    let mut expected = words(start);
                    for times in 0..100 {
                        let mut x = words(start);
                        double(&mut x, &words(m), top, times);
                        assert_eq!(x, expected, "{start} doubled {times} times modulo {m}");
                        limbs::add_mod(&mut expected, &x, &words(m));
                    }
                }
            }
        }
    }
}
