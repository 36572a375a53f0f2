//! Random candidates with no small factor.
//!
//! Each is drawn afresh, so the time that goes to rejected ones says nothing of those that are kept,
//! whose tests all take constant time.

use crate::{Error, random};
use modlane_core::mask::Mask;
use modlane_core::{Modulus, Uint, entry, limbs};
use std::array::from_fn;

/// What a random prime must be besides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PrimeKind {
    /// Nothing.
    Any,
    /// 3 modulo 4.
    Blum,
    /// Twice a prime, plus one. It is a Blum prime too.
    Safe,
}

/// The trial division for one kind and size of prime.
pub struct Sieve {
    kind: PrimeKind,
    /// How many of a candidate's top bits are set.
    top_bits: usize,
    /// The words of a candidate.
    len: usize,
    /// Four are tried at once, since each is one long chain of products.
    divisors: Vec<[Divisors; 4]>,
    /// A prime that must not divide one less than a candidate.
    excluded: Option<[Divisors; 1]>,
}

impl Sieve {
    /// For primes of `bits` bits or a little fewer, and at least 16.
    pub fn new(kind: PrimeKind, bits: usize, top_bits: usize, excluded: Option<u64>) -> Self {
        // Near this bound, one more divisor costs what it saves in exponentiations.
        let bound = bits * if kind == PrimeKind::Safe { 24 } else { 12 };
        let (len, mut groups) = (bits.div_ceil(64), vec![vec![]]);
        for prime in odd_primes(bound) {
            let last = groups.last_mut().expect("there is a group");
            if last.iter().product::<u64>() < (1 << 63) / prime {
                last.push(prime);
            } else {
                groups.push(vec![prime]);
            }
        }
        let four =
            |groups: &[Vec<u64>]| from_fn(|i| Divisors::new(groups.get(i).map_or(&[], |g| g), len));
        let (divisors, excluded) = (
            groups.chunks(4).map(four).collect(),
            excluded.map(|prime| [Divisors::new(&[prime], len)]),
        );
        Self { kind, top_bits, len, divisors, excluded }
    }

    /// `count` candidates, and how many numbers were drawn for them.
    pub fn candidates(&self, bits: usize, count: usize) -> Result<(Vec<Modulus>, u64), Error> {
        // Only one in a hundred is fit for a safe prime, which is more than the system can draw in time.
        let (draw, together): (fn(_) -> _, _) = match self.kind {
            PrimeKind::Safe => (random::expanded_bytes, 128),
            _ => (random::secret_bytes, 32),
        };
        let (mut kept, mut drawn) = (Vec::with_capacity(count), 0);
        let mut words = limbs::zeroed(self.len);
        while kept.len() < count {
            let bytes = draw(8 * words.len() * together)?;
            entry::wiping(|| {
                for number in bytes.as_chunks().0.chunks_exact(words.len()) {
                    words
                        .iter_mut()
                        .zip(number)
                        .for_each(|(to, from)| *to = u64::from_le_bytes(*from));
                    self.shape(&mut words, bits);
                    drawn += 1;
                    if self.passes(&words) {
                        kept.push(Modulus::new(&Uint::from_words(&words, bits)));
                        if kept.len() == count {
                            break;
                        }
                    }
                }
            });
        }
        Ok((kept.into_iter().collect::<Result<_, _>>()?, drawn))
    }

    fn shape(&self, words: &mut [u64], bits: usize) {
        words[(bits - 1) / 64] &= u64::MAX >> (bits.wrapping_neg() % 64);
        words[bits.div_ceil(64)..].fill(0);
        words[0] |= if self.kind == PrimeKind::Any { 1 } else { 3 };
        (bits - self.top_bits..bits).for_each(|bit| words[bit / 64] |= 1 << (bit % 64));
    }

    fn passes(&self, candidate: &[u64]) -> bool {
        let passes =
            |none: u64| Mask::from_bit(none).declassify("a rejected candidate is never used");
        let is_safe = self.kind == PrimeKind::Safe;
        self.divisors.iter().all(|four| passes(none_divides(four, candidate, [true, is_safe])))
            && self.excluded.iter().all(|one| passes(none_divides(one, candidate, [false, true])))
    }
}

/// Small odd primes whose product is below 2^63, with which a secret is tested without dividing.
struct Divisors {
    product: u64,
    /// `−1/product mod 2^64`.
    negated_inverse: u64,
    /// What the residue of one less has more.
    minus_one: u64,
    /// For each prime p, `1/p mod 2^64` and `⌊(2^64 − 1)/p⌋`. Multiplying by the first takes the
    /// multiples of p, and no other word, to at most the second.
    tests: Vec<(u64, u64)>,
}

impl Divisors {
    /// For numbers of `len` words.
    fn new(primes: &[u64], len: usize) -> Self {
        let product = primes.iter().product();
        let test = |&prime: &u64| (limbs::negated_inverse(prime).wrapping_neg(), u64::MAX / prime);
        let (negated_inverse, tests) =
            (limbs::negated_inverse(product), primes.iter().map(test).collect());
        let divisors = Self { product, negated_inverse, minus_one: 0, tests };
        Self { minus_one: product - (0..len).fold(1, |one, _| divisors.step(one, 0)), ..divisors }
    }

    /// Montgomery's reduction: `(residue + word) / 2^64`, which is at most the product.
    #[inline(always)]
    fn step(&self, residue: u64, word: u64) -> u64 {
        let quotient = residue.wrapping_add(word).wrapping_mul(self.negated_inverse);
        limbs::mac(quotient, self.product, residue, word).1
    }

    /// 1 if no prime divides the word, and else 0.
    #[inline(always)]
    fn none_divides(&self, word: u64) -> u64 {
        let test = |none, &(inverse, bound): &(u64, u64)| {
            none & limbs::sbb(bound, word.wrapping_mul(inverse), 0).1
        };
        self.tests.iter().fold(1, test)
    }
}

/// 1 if no prime divides the number nor the one below it, as far as each is `wanted`, and else 0.
fn none_divides<const N: usize>(groups: &[Divisors; N], number: &[u64], wanted: [bool; 2]) -> u64 {
    let mut residues = [0; N];
    for &word in number {
        residues = from_fn(|i| groups[i].step(residues[i], word));
    }
    let mut none = 1;
    for (group, residue) in groups.iter().zip(residues) {
        if wanted[0] {
            none &= group.none_divides(residue);
        }
        if wanted[1] {
            none &= group.none_divides(residue.wrapping_add(group.minus_one));
        }
    }
    none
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
        assert_eq!(
            odd_primes(1536).fold((0, 0), |(count, _), prime| (count + 1, prime)),
            (241, 1531)
        );
        let blum = Sieve::new(PrimeKind::Blum, 256, 2, Some(65_537));
        let safe = Sieve::new(PrimeKind::Safe, 256, 2, None);
        let [few, many] = [12, 24].map(|factor| odd_primes(factor * 256).collect::<Vec<_>>());
        let is_rough = |n: &BigUint, primes: &[u64]| primes.iter().all(|&p| n % p != BigUint::ZERO);
        let (all_ones, mut kept): (BigUint, _) = ((BigUint::from(1u8) << 256) - 1u8, 0);
        for start in [all_ones.clone(), &all_ones >> 57u8] {
            for number in (0..1500u64).map(|i| &start - 2 * i) {
                let (words, below) = (number.to_u64_digits(), &number - 1u8);
                assert_eq!(
                    blum.passes(&words),
                    is_rough(&number, &few) && is_rough(&below, &[65_537])
                );
                assert_eq!(
                    safe.passes(&words),
                    is_rough(&number, &many) && is_rough(&below, &many)
                );
                kept += usize::from(safe.passes(&words));
            }
        }
        assert!(kept > 10);
        // A prime, and one more than a multiple of the excluded one.
        assert!(!blum.passes(&[14 * 65_537 + 1, 0, 0, 0]));
    }
}
