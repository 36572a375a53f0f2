//! Random probable primes, by FIPS 186-5, A.1.3.
//!
//! Each candidate is drawn afresh, so the time that goes to rejected ones says nothing of the one
//! that is kept, whose tests all take constant time. Candidates are 3 mod 4, as the standard
//! allows. A Miller-Rabin round is then one exponentiation, with no secret count of squarings.

use crate::arithmetic::{copy, halve, is_one};
use crate::{Engine, Result, random};
use modlane_core::group::{Lane, Operation};
use modlane_core::mask::Mask;
use modlane_core::{Modulus, Uint, limbs};

pub(super) const PUBLIC_EXPONENT: u64 = 65_537;

/// Rounds after the first. They fill whole groups of lanes, and are more than the 4 or 5 that
/// table B.1 asks for in all.
const CONFIRMING_ROUNDS: usize = 8;

/// Random numbers from one system call.
const DRAWN_TOGETHER: usize = 32;

pub(super) struct Search<'a> {
    engine: &'a Engine,
    divisors: Vec<Divisors>,
    exponent: Divisors,
    /// How many of a candidate's top bits are set.
    top_bits: usize,
    /// How many numbers have been drawn.
    pub(super) candidates: u64,
}

impl<'a> Search<'a> {
    /// For a key's `count` primes of about `bits` bits.
    pub(super) fn new(engine: &'a Engine, bits: usize, count: usize) -> Self {
        // Near this bound, one more divisor costs what it saves in exponentiations.
        let mut divisors = Vec::<Divisors>::new();
        for prime in odd_primes(12 * bits) {
            if !divisors.last_mut().is_some_and(|last| last.add(prime)) {
                divisors.push(Divisors::of(prime));
            }
        }
        // The product has its full length, since (3/4)² and (7/8)⁵ are above a half.
        let top_bits = if count == 2 { 2 } else { 3 };
        Self { engine, divisors, exponent: Divisors::of(PUBLIC_EXPONENT), top_bits, candidates: 0 }
    }

    /// Tests one batch of candidates side by side. One less than a prime is coprime to the public
    /// exponent.
    pub(super) fn step(&mut self, bits: usize) -> Result<Option<Modulus>> {
        // About one survivor in `bits / 20` is prime, so little of a batch this long is wasted.
        let len = bits.div_ceil(128).next_multiple_of(self.engine.lanes().min(64));
        let mut survivors = Vec::with_capacity(len);
        while survivors.len() < len {
            for drawn in random::secret_numbers([bits; DRAWN_TOGETHER].into_iter())? {
                let candidate = shaped(&drawn, self.top_bits);
                self.candidates += 1;
                if survivors.len() < len && self.survives(&candidate) {
                    survivors.push(Modulus::new(&candidate)?);
                }
            }
        }
        let passed = miller_rabin(self.engine, &survivors)?;
        for (candidate, _) in survivors.into_iter().zip(passed).filter(|(_, passed)| *passed) {
            let again = miller_rabin(self.engine, &vec![candidate.clone(); CONFIRMING_ROUNDS])?;
            if !again.contains(&false) {
                return Ok(Some(candidate));
            }
        }
        Ok(None)
    }

    fn survives(&self, candidate: &Uint) -> bool {
        let rejects = |divisors: &Divisors, number: &Uint| {
            divisors.divide(number.words()).declassify("a rejected candidate is never used")
        };
        !self.divisors.iter().any(|divisors| rejects(divisors, candidate))
            && !rejects(&self.exponent, &candidate.without_low_bit())
    }
}

/// Sets the top bits and the two low ones.
fn shaped(drawn: &Uint, top_bits: usize) -> Uint {
    let mut words = copy(drawn);
    for bit in (0..2).chain(drawn.bits() - top_bits..drawn.bits()) {
        words[bit / 64] |= 1 << (bit % 64);
    }
    Uint::from_words(&words, drawn.bits())
}

/// `(w − 1) / 2` for an odd `w`.
pub(super) fn half_order(w: &Modulus) -> Uint {
    let mut words = copy(w.value());
    halve(&mut words);
    Uint::from_words(&words, w.bits() - 1)
}

/// One round with a random base on each candidate, all of which are 3 mod 4.
fn miller_rabin(engine: &Engine, candidates: &[Modulus]) -> Result<Vec<bool>> {
    // With 64 bits to spare, a base is as good as uniform once it is reduced.
    let bases = random::secret_numbers(candidates.iter().map(|w| w.bits() + 64))?;
    let exponents: Vec<_> = candidates.iter().map(half_order).collect();
    let jobs: Vec<_> =
        (0..bases.len()).map(|i| Lane::new(&candidates[i], &bases[i], &exponents[i])).collect();
    let verdicts =
        candidates.iter().zip(engine.on_numbers(Operation::Pow, &jobs)).map(|(w, power)| {
            let power = power?;
            let minus_one = limbs::equal(power.words(), w.value().without_low_bit().words());
            Ok((is_one(&power) | minus_one).declassify("a rejected candidate is never used"))
        });
    verdicts.collect()
}

/// Small odd primes whose product fits a word, with which a secret is tested without dividing.
struct Divisors {
    product: u64,
    /// `−1/product mod 2^64`.
    negated_inverse: u64,
    /// For each prime p, `1/p mod 2^64` and `⌊(2^64 − 1)/p⌋`. Multiplying by the first takes the
    /// multiples of p, and no other word, to at most the second.
    tests: Vec<(u64, u64)>,
}

impl Divisors {
    fn of(prime: u64) -> Self {
        let mut divisors = Self { product: 1, negated_inverse: u64::MAX, tests: Vec::new() };
        divisors.add(prime);
        divisors
    }

    /// Adds a prime if there is room.
    fn add(&mut self, prime: u64) -> bool {
        let Some(product) = self.product.checked_mul(prime) else { return false };
        (self.product, self.negated_inverse) = (product, limbs::negated_inverse(product));
        self.tests.push((limbs::negated_inverse(prime).wrapping_neg(), u64::MAX / prime));
        true
    }

    /// Whether any of the primes divides `number`.
    fn divide(&self, number: &[u64]) -> Mask {
        // Montgomery's reduction: this is the number over a power of two, and at most `product`.
        let residue = number.iter().fold(0, |residue: u64, &word| {
            let quotient = residue.wrapping_add(word).wrapping_mul(self.negated_inverse);
            limbs::mac(quotient, self.product, residue, word).1
        });
        let none = self.tests.iter().fold(1, |none, &(inverse, bound)| {
            none & limbs::sbb(bound, residue.wrapping_mul(inverse), 0).1
        });
        !Mask::from_bit(none)
    }
}

fn odd_primes(bound: usize) -> impl Iterator<Item = u64> {
    let mut composite = vec![false; bound];
    for number in (3..=bound.isqrt()).step_by(2) {
        (number * number..bound).step_by(2 * number).for_each(|i| composite[i] = true);
    }
    (3..bound).step_by(2).filter(move |&i| !composite[i]).map(|prime| prime as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use num_bigint::BigUint;

    #[test]
    fn trial_division_agrees_with_num_bigint() {
        let primes: Vec<_> = odd_primes(12 * 64).collect();
        assert_eq!((primes.len(), primes.last()), (134, Some(&761)));
        let engine = Engine::auto();
        let search = Search::new(&engine, 64, 2);
        let all_ones: BigUint = (BigUint::from(1u8) << 1024) - 1u8;
        for start in [all_ones.clone(), &all_ones >> 67u8] {
            for number in (0..1500u64).map(|i| &start - i) {
                let divides = |p: u64, n: &BigUint| n % p == BigUint::ZERO;
                let uint = Uint::from_be_bytes(&number.to_bytes_be());
                let expected = !primes.iter().any(|&p| divides(p, &number))
                    && !divides(PUBLIC_EXPONENT, &(&number >> 1u8 << 1u8));
                assert_eq!(search.survives(&uint), expected, "{number}");
            }
        }
        // A prime, and one more than a multiple of the public exponent.
        assert!(!search.survives(&Uint::from_words(&[14 * PUBLIC_EXPONENT + 1], 64)));
    }

    #[test]
    fn miller_rabin_tells_primes_from_a_carmichael_number() {
        let passes = |number: BigUint| {
            let candidates = vec![Modulus::from_be_bytes(&number.to_bytes_be()).unwrap(); 64];
            !miller_rabin(&Engine::auto(), &candidates).unwrap().contains(&false)
        };
        let mersenne = |exponent: usize| (BigUint::from(1u8) << exponent) - 1u8;
        assert!(passes(mersenne(127)) && passes(mersenne(521)));
        assert!(!passes(mersenne(131)) && !passes(3_215_031_751u32.into()));
    }
}
