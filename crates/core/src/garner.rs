//! Garner's recombination, with a modular product for each two primes, and a plain one for each
//! prime after the first.

#[cfg(modlane_hooks)]
use crate::faults::{self, Site};
use crate::limbs::{self, Words};
use crate::mask::Mask;
use crate::portable::Montgomery;
use crate::{ModMul, Modulus, Uint};
use alloc::{vec, vec::Vec};

/// What the jobs of one key share.
pub struct Garner {
    bits: usize,
    steps: Vec<Step>,
}

/// Extends a result that is right modulo `covered` to one more prime.
struct Step {
    prime: Modulus,
    /// The product of the primes before this one.
    covered: Words,
    /// `R^(i+1) / covered mod prime`, for each piece `i` of a result, in pieces that are below R.
    coefficients: Vec<Words>,
}

impl Garner {
    /// For results of `bits` bits, from coprime factors and their coefficients. All but the first
    /// are odd.
    pub fn new<'a>(
        bits: usize,
        mut factors: impl Iterator<Item = (&'a Modulus, &'a Uint)>,
    ) -> Self {
        let first = factors.next().map_or(&[][..], |(prime, _)| prime.words());
        let mut covered = limbs::resized(first, first.len());
        let step = |(prime, coefficient): (&Modulus, &Uint)| {
            let mut m = Montgomery::new(prime);
            let mut coefficients = vec![m.enter(&[coefficient])];
            for i in 1..covered.len().div_ceil(prime.words().len()) {
                coefficients.push(m.enter_words(&coefficients[i - 1]));
            }
            let next = limbs::product(&covered, prime.words());
            let covered = core::mem::replace(&mut covered, next);
            Step { prime: prime.unowned(), covered, coefficients }
        };
        Self { bits, steps: factors.map(step).collect() }
    }

    /// Appends the results of `jobs` jobs, each of which takes one power for each prime.
    pub fn recombine(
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
        let mut pieces = result.words().chunks(m.len());
        let borrow = limbs::sub(&mut difference, pieces.next().unwrap_or(&[]));
        // A Montgomery product takes one factor of up to R. A borrow made that one R too large,
        // and so the product too large by the coefficient.
        arithmetic.mul(&mut difference, &self.coefficients[0]);
        let mut excess = limbs::zeroed(m.len());
        limbs::add_if(&mut excess, &self.coefficients[0], Mask::from_bit(borrow));
        limbs::sub_mod(&mut difference, &excess, m);
        for (piece, coefficient) in pieces.zip(&self.coefficients[1..]) {
            let mut term = limbs::resized(piece, m.len());
            arithmetic.mul(&mut term, coefficient);
            limbs::sub_mod(&mut difference, &term, m);
        }
        #[cfg(modlane_hooks)]
        faults::strike_words(Site::Multiplier, &mut difference, self.prime.bits());
        difference
    }
}
