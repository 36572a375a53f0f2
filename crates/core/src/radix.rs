//! The constant that takes numbers into Montgomery form, R² mod m, for every kernel.

use crate::limbs::{self, Words};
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

/// `2^exponent mod m`, if a kernel has computed it.
pub(crate) fn known_power(modulus: &Modulus, exponent: usize) -> Option<&Uint> {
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
        let squarings = exponent.ilog2().saturating_sub(if moduli.len() == 1 { 3 } else { 1 });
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
            for _ in 0..doublings {
                limbs::shift_in(&mut form, 0);
                limbs::reduce_once(&mut form, 0, &multiple);
            }
            form.clone()
        })
    }
}
