//! Finds a key's primes from n, e and d.
//!
//! `k = ed − 1` is a multiple of every element's order. So the odd part of k takes a random
//! element to one that squares its way to 1, and the last value before 1 is a square root of 1.
//! At least every other time it is not ±1, and then it splits the modulus.

use super::checks::{long_enough, require};
use crate::arithmetic::{
    copy, difference, exact_quotient, gcd, is_one, is_zero, odd_part, product, remainder, small,
    swap_if,
};
use crate::{Engine, Error, Result, random};
use modlane_core::group::{Lane, Operation};
use modlane_core::portable::Montgomery;
use modlane_core::{ModMul, Modulus, Uint, entry, limbs};

/// Each try splits a composite with a chance of one half or more.
const TRIES: usize = 128;

const MISMATCH: &str = "the private exponent does not match the modulus and the public exponent";

/// The primes. Of two, the greater comes first, so that a key is always exported the same way.
pub(super) fn primes(n: &Modulus, e: &Uint, d: &Uint, engine: &Engine) -> Result<Vec<Modulus>> {
    require(!is_zero(d), MISMATCH)?;
    let k = difference(&product(e, d), &small(1));
    // A repeated prime divides k, and its power would use up every try.
    require(is_one(&gcd(&k, n)), MISMATCH)?;
    let odd = odd_part(&k);

    let (mut pending, mut primes) = (vec![n.clone()], Vec::new());
    while let Some(factor) = pending.pop() {
        let order = factor.value().without_low_bit();
        if is_zero(&remainder(&k, &order)).declassify("the number of primes is public") {
            primes.push(factor);
        } else {
            pending.extend(split(&factor, &odd, engine)?);
        }
    }
    if let [p, q] = &mut primes[..] {
        let len = n.words().len();
        let (mut high, mut low) = (limbs::resized(p.words(), len), limbs::resized(q.words(), len));
        let misplaced = limbs::less(&high, &low);
        swap_if(&mut high, &mut low, misplaced);
        *p = Modulus::new(&Uint::from_words(&high, n.bits()))?;
        *q = Modulus::new(&Uint::from_words(&low, n.bits()))?;
    }
    Ok(primes)
}

fn split(composite: &Modulus, odd: &Uint, engine: &Engine) -> Result<[Modulus; 2]> {
    for _ in 0..TRIES {
        let base = random::secret_numbers([composite.bits()].into_iter())?.remove(0);
        let start =
            engine.on_numbers(Operation::Pow, &[Lane::new(composite, &base, odd)]).remove(0)?;
        let root = entry::guarded(|| last_before_one(&start, composite))?;
        let minus_one = limbs::equal(root.words(), composite.value().without_low_bit().words());
        // The chance of this shows at most how the powers of two in p − 1 and q − 1 compare.
        if (is_one(&root) | minus_one).declassify("a random base that splits nothing is dropped") {
            continue;
        }
        let factor = Modulus::new(&gcd(&difference(&root, &small(1)), composite))?;
        let cofactor = exact_quotient(composite.value(), factor.value());
        return Ok([long_enough(factor)?, long_enough(Modulus::new(&cofactor)?)?]);
    }
    Err(Error::InconsistentKey { reason: MISMATCH })
}

/// Squares as often as any order could need, since the true count is secret.
fn last_before_one(start: &Uint, modulus: &Modulus) -> Result<Uint> {
    let mut arithmetic = Montgomery::new(modulus);
    let one = arithmetic.enter(&[&small(1)]);
    let (mut root, mut square) = (arithmetic.enter(&[start]), copy(start));
    for _ in 0..modulus.bits() {
        square.copy_from_slice(&root);
        arithmetic.square(&mut square);
        let goes_on = !limbs::equal(&square, &one);
        swap_if(&mut root, &mut square, goes_on);
    }
    require(limbs::equal(&square, &one), MISMATCH)?;
    Ok(arithmetic.leave(&root).remove(0))
}
