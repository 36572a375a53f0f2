//! Division by a secret, with multiplications alone.

use super::copy;
use crate::mask::Mask;
use crate::{Modulus, Uint, limbs};

/// The bits of quotient that one step finds.
const DIGIT: usize = 32;
/// The leading bits from which a digit is estimated.
const LEADING: usize = 62;

/// `a mod m`, for an `m` without leading zeros.
pub fn remainder(a: &Uint, m: &Uint) -> Uint {
    divide(a, m).1
}

/// The quotient and the remainder, for an `m` without leading zeros.
pub fn divide(a: &Uint, m: &Uint) -> (Uint, Uint) {
    // The top `m.bits() − 1` bits of `a` are below `m` as they stand.
    let steps = a.bits().saturating_sub(m.bits() - 1).div_ceil(DIGIT);
    let digit = |i: usize| limbs::bits_at(a.words(), DIGIT * i, DIGIT);
    let len = m.words().len();
    let (mut rest, mut multiple) = (limbs::zeroed(len + 1), limbs::zeroed(len + 1));
    for (i, word) in rest.iter_mut().enumerate() {
        *word = digit(steps + 2 * i + 1) << DIGIT | digit(steps + 2 * i);
    }
    let reciprocal = reciprocal(leading(m.words(), m.bits()).wrapping_add(1));
    // Opaque, or it is a shift, and vectorised with an instruction that Intel does not list.
    let scale = core::hint::black_box(1 << DIGIT);
    let mut digits = limbs::zeroed(steps.div_ceil(2));
    for step in (0..steps).rev() {
        let mut low = digit(step);
        for word in rest.iter_mut() {
            (*word, low) = limbs::mac(*word, scale, low, 0);
        }
        // Every rounding is downwards and together they lose less than 2^−27, so this is the
        // true digit or one less.
        let top = leading(&rest, m.bits() + DIGIT);
        let quotient = limbs::mac(top, reciprocal, 0, 0).1 >> (2 * LEADING - DIGIT - 64);
        limbs::mul(&mut multiple, m.words(), &[quotient]);
        limbs::sub(&mut rest, &multiple);
        let one_more = limbs::reduce_once(&mut rest, 0, m.words()).keep(1);
        digits[step / 2] |= quotient.wrapping_add(one_more) << (DIGIT * (step % 2));
    }
    (Uint::from_owned(digits, DIGIT * steps), Uint::from_words(&rest, m.bits()))
}

/// The first [`LEADING`] bits of a number of `bits` bits.
fn leading(words: &[u64], bits: usize) -> u64 {
    match bits.checked_sub(LEADING) {
        Some(start) => limbs::bits_at(words, start, LEADING),
        None => words[0] << (LEADING - bits),
    }
}

/// `⌊2^124 / divisor⌋` for a divisor above 2^61 and at most 2^62.
fn reciprocal(divisor: u64) -> u64 {
    let (mut quotient, mut rest) = (0, 1 << (LEADING - 1));
    for _ in 0..=LEADING {
        let (less, borrow) = limbs::sbb(rest << 1, divisor, 0);
        rest = Mask::from_bit(borrow).select(rest << 1, less);
        quotient = quotient << 1 | (borrow ^ 1);
    }
    quotient
}

/// `a / m` modulo `2^a.bits()`, for an odd `m`. That is the quotient if `m` divides `a`.
pub fn exact_quotient(a: &Uint, m: &Uint) -> Uint {
    // From the low end, each word of the quotient is the one that clears a word of `a`.
    let (mut words, len) = (copy(a), a.words().len());
    let (inverse, mut negated) =
        (limbs::negated_inverse(m.words()[0]).wrapping_neg(), limbs::zeroed(len));
    limbs::sub(&mut negated, m.words());
    for i in 0..len {
        let quotient = words[i].wrapping_mul(inverse);
        limbs::mac_row(&mut words[i..], &negated[..len - i], quotient);
        words[i] = quotient;
    }
    Uint::from_owned(words, a.bits())
}

/// `a * b mod m`.
pub fn mul_mod(a: &Uint, b: &Uint, m: &Modulus) -> Uint {
    remainder(&super::product(a, b), m.value())
}
