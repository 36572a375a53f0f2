//! Even moduli on kernels for odd ones.
//!
//! With m = 2^s·o, a kernel works modulo a multiple of o, and this file modulo a power of two.
//! Both have lengths that follow from m's, so s stays secret.

use crate::arithmetic::{
    exact_quotient, is_zero, odd_part, remainder, shifted_right, sum, swap_if,
};
use crate::limbs::{self, Words};
use crate::mask::Mask;
use crate::{MAX_MODULUS_BITS, Modulus, Uint};
use core::mem::swap;

/// The parts of an even modulus.
pub struct Split {
    /// An odd multiple of the odd part, with exactly one bit more than the modulus.
    pub stand_in: Modulus,
    odd_part: Uint,
}

impl Split {
    /// Made on first use. `None` for an odd modulus, and for one with no bit to spare.
    pub fn of(modulus: &Modulus) -> Option<&Self> {
        let (m, bits) = (modulus.value(), modulus.bits());
        let make = || {
            let odd_part = odd_part(m);
            // Either m + o has the extra bit, or 2m + o has it and no more.
            let mut multiple = limbs::resized(sum(m, &odd_part).words(), bits / 64 + 1);
            let is_short = !Mask::from_bit(limbs::bits_at(&multiple, bits, 1));
            limbs::add_if(&mut multiple, m.words(), is_short);
            let stand_in = Modulus::new(&Uint::from_owned(multiple, bits + 1));
            Self { stand_in: stand_in.expect("there is a bit to spare"), odd_part }
        };
        let splits = !modulus.is_odd() && bits < MAX_MODULUS_BITS;
        splits.then(|| modulus.constant(0, || crate::entry::guarded(make)))
    }

    /// A result modulo `modulus`, from those modulo the stand-in and modulo `2^modulus.bits()`.
    pub fn join(&self, modulus: &Modulus, odd: &Uint, low: &Uint) -> Uint {
        join(modulus, &self.odd_part, &remainder(odd, modulus.value()), low)
    }
}

/// The number below `modulus` that is `odd` modulo its odd part, and `low` modulo its power of two.
/// `odd` is below the modulus, and `low` has at least as many bits as that has twos.
pub fn join(modulus: &Modulus, odd_part: &Uint, odd: &Uint, low: &Uint) -> Uint {
    let (m, len) = (modulus.words(), low.words().len());
    let mut difference = limbs::resized(low.words(), len);
    limbs::sub(&mut difference, odd.words());
    let steps = exact_quotient(&Uint::from_owned(difference, low.bits()), odd_part);
    // (m − 1) & !m is the ones below m's lowest.
    let mut masked = limbs::resized(m, len);
    limbs::sub(&mut masked, &[1]);
    for ((masked, m), steps) in masked.iter_mut().zip(m).zip(steps.words()) {
        *masked &= !m & steps;
    }
    let mut result = limbs::zeroed(m.len());
    limbs::low_product(&mut result, &limbs::resized(odd_part.words(), m.len()), &masked);
    limbs::add_mod(&mut result, odd.words(), m);
    Uint::from_owned(result, modulus.bits())
}

/// `a * b mod 2^bits`.
pub fn low_product(a: &Uint, b: &Uint, bits: usize) -> Uint {
    let mut product = limbs::zeroed(bits.div_ceil(64));
    limbs::low_product(&mut product, &limbs::resized(a.words(), bits.div_ceil(64)), b.words());
    Uint::from_owned(product, bits)
}

/// `base ^ exponent mod 2^bits`, in about `2·√bits` products however long the exponent is.
///
/// A ladder takes the exponent's low t bits, and leaves `base^(2^t)`. For an odd base that is
/// 1 + u, where 2^(t+2) divides u, so its powers are a short series. For an even one it is zero.
pub fn low_power(base: &Uint, exponent: &Uint, bits: usize) -> Uint {
    ladder_and_series(base, exponent, bits, false)
}

/// [`low_power`] for public numbers.
pub fn low_power_vartime(base: &Uint, exponent: &Uint, bits: usize) -> Uint {
    if bits > 128 {
        return ladder_and_series(base, &exponent.trimmed_vartime(), bits, true);
    }
    let low = |x: &[u64]| u128::from(limbs::word(x, 1)) << 64 | u128::from(limbs::word(x, 0));
    // An odd base's order divides 2^bits, and an even one's powers are zero by then.
    let (mut square, length) = (low(base.words()), exponent.bit_length_vartime());
    let mut power = if length > bits { square & 1 } else { 1 };
    for place in 0..length.min(bits) {
        if low(exponent.words()) >> place & 1 == 1 {
            power = power.wrapping_mul(square);
        }
        square = square.wrapping_mul(square);
    }
    Uint::from_words(&[power as u64, (power >> 64) as u64], bits)
}

fn ladder_and_series(base: &Uint, exponent: &Uint, bits: usize, public: bool) -> Uint {
    let len = bits.div_ceil(64);
    let t = (bits / 4).isqrt().max(bits.ilog2() as usize + 1);
    // The series costs as much as t more steps, or twice as many that skip their products.
    let is_short = exponent.bits() <= t * if public { 3 } else { 2 };
    // It divides by small powers of two, which takes a word more.
    let (t, spare) = if is_short { (exponent.bits(), 0) } else { (t, 1) };
    let mut square = limbs::resized(base.words(), len + spare);
    let (mut power, mut next) = (limbs::resized(&[1], len), limbs::zeroed(len + spare));
    for place in 0..t {
        let bit = limbs::bits_at(exponent.words(), place, 1);
        if !public || bit == 1 {
            limbs::low_product(&mut next[..len], &power, &square);
            swap_if(&mut power, &mut next, Mask::from_bit(bit));
        }
        if place + 1 < exponent.bits() {
            limbs::low_square(&mut next, &square);
            swap(&mut square, &mut next);
        }
    }
    if exponent.bits() > t {
        let rest = shifted_right(exponent, t);
        limbs::sub(&mut square, &[1]);
        limbs::low_product(&mut next[..len], &power, &binomial(&square, rest.words(), t, bits));
        let stays = Mask::from_bit(limbs::word(base.words(), 0)) | is_zero(&rest);
        power.iter_mut().zip(&*next).for_each(|(power, &word)| *power = stays.keep(word));
    }
    Uint::from_owned(power, bits)
}

/// `(1 + u)^e mod 2^bits`, as `1 + e·u/1·(1 + (e − 1)·u/2·(…))`, where 2^(t+2) divides u.
fn binomial(u: &[u64], e: &[u64], t: usize, bits: usize) -> Words {
    let terms = (bits - 1) / (t + 2);
    let [mut numerator, mut factor, mut next, mut sum] = [u.len(); 4].map(limbs::zeroed);
    let mut lowered = limbs::resized(e, u.len());
    limbs::sub(&mut lowered, &[terms as u64]);
    limbs::low_product(&mut numerator, u, &lowered);
    sum[0] = 1;
    for j in (1..=terms).rev() {
        limbs::add(&mut numerator, u);
        // The factors outside this bracket have (j − 1)(t + 1) twos, since (j − 1)! has fewer than j.
        let len = (bits - (j - 1) * (t + 1)).div_ceil(64);
        divide_exactly(&mut factor[..len], &numerator, j as u64);
        limbs::low_product(&mut next[..len], &factor, &sum);
        limbs::add(&mut next[..len], &[1]);
        swap(&mut sum, &mut next);
    }
    sum
}

/// The low words of the 2-adic `a / divisor`, where `a` has the divisor's twos and a word more.
fn divide_exactly(out: &mut [u64], a: &[u64], divisor: u64) {
    let twos = divisor.trailing_zeros() as usize;
    let (odd, mut borrow) = (divisor >> twos, 0);
    let inverse = limbs::negated_inverse(odd).wrapping_neg();
    for (i, quotient) in out.iter_mut().enumerate() {
        let (word, wrapped) = limbs::sbb(limbs::word_at(a, twos + 64 * i), borrow, 0);
        *quotient = word.wrapping_mul(inverse);
        borrow = limbs::mac(*quotient, odd, 0, 0).1.wrapping_add(wrapped);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use num_bigint::BigUint;

    /// Every length at which the ladder gives way to the series, or to a native integer.
    #[test]
    fn low_powers_agree_with_num_bigint() {
        let big = |x: &Uint| BigUint::from_bytes_be(&x.to_be_bytes());
        let mixed = [0x9e37_79b9_7f4a_7c15; 6];
        let bases = [&mixed[..], &[u64::MAX; 6], &[6], &[]].map(|x| Uint::from_words(x, 384));
        for bits in [1, 2, 3, 63, 64, 65, 127, 128, 129, 192, 257, 320] {
            for length in (0..=30usize).chain([64, 65, 128, 129, 130, 384]) {
                let top = BigUint::from(1u8) << length >> 1u8;
                let lone_bit = Uint::from_words(&top.to_u64_digits(), length);
                for exponent in [Uint::from_words(&mixed, length), lone_bit] {
                    for base in &bases {
                        let (x, e) = (big(base), big(&exponent));
                        let expected = x.modpow(&e, &(BigUint::from(1u8) << bits));
                        for power in [low_power, low_power_vartime] {
                            let power = big(&power(base, &exponent, bits));
                            assert_eq!(power, expected, "{x}^{e} mod 2^{bits}");
                        }
                    }
                }
            }
        }
    }
}
