//! Garner's recombination, at one modular and one plain product for each prime after the first.

#[cfg(modlane_hooks)]
use crate::faults::{self, Site};
use crate::limbs::{self, Words};
use crate::mask::Mask;
use crate::portable::Montgomery;
use crate::{ModMul, Modulus, Uint};
use alloc::vec::Vec;

/// What the jobs of one key share.
pub(crate) struct Garner {
    bits: usize,
    steps: Vec<Step>,
}

/// Extends a result that is right modulo `covered` to one more prime.
struct Step {
    prime: Modulus,
    /// The product of the primes before this one.
    covered: Words,
    /// `R / covered mod prime`.
    coefficient: Words,
}

impl Garner {
    /// For results of `bits` bits, from each prime and its coefficient.
    pub(crate) fn new<'a>(
        bits: usize,
        mut factors: impl Iterator<Item = (&'a Modulus, &'a Uint)>,
    ) -> Self {
        let first = factors.next().map_or(&[][..], |(prime, _)| prime.words());
        let mut covered = limbs::resized(first, first.len());
        let step = |(prime, coefficient): (&Modulus, &Uint)| {
            let coefficient = Montgomery::new(prime).enter(&[coefficient]);
            let next = limbs::product(&covered, prime.words());
            let covered = core::mem::replace(&mut covered, next);
            Step { prime: prime.unowned(), covered, coefficient }
        };
        Self { bits, steps: factors.map(step).collect() }
    }

    /// Appends the results of `jobs` jobs, each of which takes one power for each prime.
    pub(crate) fn recombine(
        &self,
        jobs: usize,
        powers: &mut impl Iterator<Item = Uint>,
        results: &mut Vec<Uint>,
    ) {
        let mut arithmetics: Vec<_> =
            self.steps.iter().map(|s| Montgomery::new(&s.prime)).collect();
        for _ in 0..jobs {
            let Some(mut result) = powers.next() else { return };
            for ((step, m), power) in self.steps.iter().zip(&mut arithmetics).zip(&mut *powers) {
                let mut next = limbs::product(&step.multiplier(m, &result, &power), &step.covered);
                limbs::add(&mut next, result.words());
                result = Uint::from_words(&next, self.bits.min(64 * next.len()));
            }
            if result.bits() != self.bits {
                result = Uint::from_words(result.words(), self.bits);
            }
            results.push(result);
        }
    }
}

impl Step {
    /// `(power − result) / covered mod prime`.
    fn multiplier(&self, arithmetic: &mut Montgomery, result: &Uint, power: &Uint) -> Words {
        let m = self.prime.words();
        let mut difference = limbs::resized(power.words(), m.len());
        let borrow = if result.words().len() <= m.len() {
            limbs::sub(&mut difference, result.words())
        } else {
            let entered = arithmetic.enter(&[result]);
            limbs::sub(&mut difference, arithmetic.leave(&entered)[0].words())
        };
        // A Montgomery product takes one factor of up to R. A borrow made that one R too large,
        // and so the product too large by the coefficient.
        arithmetic.mul(&mut difference, &self.coefficient);
        let mut excess = limbs::zeroed(m.len());
        limbs::add_if(&mut excess, &self.coefficient, Mask::from_bit(borrow));
        limbs::sub_mod(&mut difference, &excess, m);
        #[cfg(modlane_hooks)]
        faults::strike_words(Site::Multiplier, &mut difference, self.prime.bits());
        difference
    }
}
