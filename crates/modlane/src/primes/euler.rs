//! Lehmann's test: for a prime w, `base^((w − 1)/2)` is 1 for half of the bases and −1 for the rest.
//!
//! A composite either never gives −1, or gives ±1 for at most half of them. Miller and Rabin's test
//! squares a secret number of times; this one is a single power. For w = 3 mod 4 they are the same.

use crate::{Engine, Error, random};
use modlane_core::arithmetic::{is_one, remainder, shifted_right, small, sum};
use modlane_core::group::{Lane, Operation};
use modlane_core::mask::Mask;
use modlane_core::{Modulus, Uint, entry, limbs};
use std::slice;

/// Those after the first, which most composites fail.
const ROUNDS: usize = 128;

/// What one random base says of a number.
#[derive(Clone, Copy)]
pub(super) struct Round {
    is_one: Mask,
    is_minus_one: Mask,
}

impl Round {
    pub(super) fn passes(self) -> Mask {
        self.is_one | self.is_minus_one
    }
}

/// A round for each of the candidates, which are odd and at least 3.
pub(super) fn rounds(engine: &Engine, candidates: &[Modulus]) -> Result<Vec<Round>, Error> {
    // With 64 bits to spare, a base is as good as uniform once it is reduced.
    let drawn = random::secret_numbers(candidates.iter().map(|w| w.bits() + 64))?;
    let numbers = |(w, drawn): (&Modulus, &Uint)| {
        let less_one = w.value().without_low_bit();
        let base = sum(&remainder(drawn, &less_one), &small(1));
        [Uint::from_words(base.words(), w.bits()), shifted_right(&less_one, 1), less_one]
    };
    let numbers: Vec<_> = candidates.iter().zip(&drawn).map(numbers).collect();
    let jobs: Vec<_> =
        candidates.iter().zip(&numbers).map(|(w, [x, e, _])| Lane::new(w, x, e)).collect();
    let powers = engine.on_numbers(Operation::Pow, &jobs);
    let round = |(power, [.., less_one]): (Result<Uint, Error>, &[Uint; 3])| {
        let power = power?;
        let is_minus_one = limbs::equal(power.words(), less_one.words());
        Ok(Round { is_one: is_one(&power), is_minus_one })
    };
    powers.into_iter().zip(&numbers).map(round).collect()
}

pub(super) fn is_prime(engine: &Engine, w: &Modulus) -> Result<bool, Error> {
    if !w.is_odd() || w.bits() == 1 {
        return Ok(w.bits() == 2);
    }
    let verdict = |mask: Mask| mask.declassify("the caller sees whether a number is prime");
    if !verdict(rounds(engine, slice::from_ref(w))?[0].passes()) {
        return Ok(false);
    }
    let (mut all_pass, mut any_minus_one) = (Mask::from_bit(1), Mask::from_bit(0));
    for round in rounds(engine, &vec![w.clone(); ROUNDS])? {
        // Through a barrier, or the loop is vectorised with instructions that Intel does not list.
        all_pass = Mask::from_bit((all_pass & round.passes()).keep(1));
        any_minus_one = any_minus_one | round.is_minus_one;
    }
    Ok(verdict(all_pass & any_minus_one))
}

impl Engine {
    /// Whether a big-endian number is prime. The answer is wrong with a chance below 2^−127, however
    /// the number was chosen.
    ///
    /// A prime takes 129 powers, in a time that depends on its length alone. Most composites take one.
    ///
    /// ```
    /// let engine = modlane::Engine::auto();
    /// assert!(engine.is_prime(&65_537u32.to_be_bytes())? && !engine.is_prime(&561u32.to_be_bytes())?);
    /// # Ok::<(), modlane::Error>(())
    /// ```
    ///
    /// # Errors
    /// A number too long for a modulus or for a named backend, or [`Error::Random`].
    pub fn is_prime(&self, number: &[u8]) -> Result<bool, Error> {
        match Modulus::from_be_bytes(number) {
            Err(Error::ZeroModulus) => Ok(false),
            number => entry::wiping(|| is_prime(self, &number?)),
        }
    }
}
