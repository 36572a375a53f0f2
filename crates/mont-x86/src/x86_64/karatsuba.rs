//! Branch-free Karatsuba over the schoolbook base.
//!
//! With halves `a0`, `a1`, `b0` and `b1`, the middle term is `a0·b0 + a1·b1 − (a0 − a1)(b0 − b1)`.
//! Absolute differences are no longer than the halves, and their signs become masks.

use super::token::Adx;
use super::{passes, schoolbook};

/// The fewest words at which a product is split, by measurement.
const SPLIT_MUL: usize = 32;
/// The same for a square, whose schoolbook form already saves half of the word products.
const SPLIT_SQUARE: usize = 64;

const SET: u64 = u64::MAX;

/// The least length from `words` up that halves evenly for as long as it is split.
pub fn padded(words: usize) -> usize {
    if words < SPLIT_SQUARE { words } else { 2 * padded(words.div_ceil(2)) }
}

/// The scratch words for factors of this length. A level takes twice its length, and halves it.
pub fn scratch_len(words: usize) -> usize {
    if words < SPLIT_MUL { 0 } else { 4 * words }
}

/// `out = a·b`, for factors of one length.
#[inline]
pub fn mul(adx: Adx, out: &mut [u64], a: &[u64], b: &[u64], scratch: &mut [u64]) {
    if a.len() < SPLIT_MUL || a.len() % 2 == 1 {
        schoolbook::mul(adx, out, a, b);
    } else {
        split_mul(adx, out, a, b, scratch);
    }
}

/// `out = a²`.
#[inline]
pub fn square(adx: Adx, out: &mut [u64], a: &[u64], scratch: &mut [u64]) {
    if a.len() < SPLIT_SQUARE || a.len() % 2 == 1 {
        schoolbook::square(adx, out, a);
    } else {
        split_square(adx, out, a, scratch);
    }
}

#[inline(never)]
fn split_mul(adx: Adx, out: &mut [u64], a: &[u64], b: &[u64], scratch: &mut [u64]) {
    let (len, half) = (a.len(), a.len() / 2);
    let (own, scratch) = scratch.split_at_mut(2 * len);
    let (differences, product) = own.split_at_mut(len);
    let (of_a, of_b) = differences.split_at_mut(half);
    let opposite = difference(of_a, a) ^ difference(of_b, b);
    mul(adx, product, of_a, of_b, scratch);
    mul(adx, &mut out[..len], &a[..half], &b[..half], scratch);
    mul(adx, &mut out[len..], &a[half..], &b[half..], scratch);
    add_middle(out, product, !opposite, differences);
}

#[inline(never)]
fn split_square(adx: Adx, out: &mut [u64], a: &[u64], scratch: &mut [u64]) {
    let (len, half) = (a.len(), a.len() / 2);
    let (own, scratch) = scratch.split_at_mut(2 * len);
    let (differences, product) = own.split_at_mut(len);
    difference(&mut differences[..half], a);
    square(adx, product, &differences[..half], scratch);
    square(adx, &mut out[..len], &a[..half], scratch);
    square(adx, &mut out[len..], &a[half..], scratch);
    add_middle(out, product, SET, differences);
}

/// `out = |a0 − a1|`. Returns all ones if `a0 < a1`, and otherwise zero.
fn difference(out: &mut [u64], a: &[u64]) -> u64 {
    let (low, high) = a.split_at(out.len());
    let negative = !passes::sum(out, low, high, SET, SET);
    passes::negate_if(out, negative);
    negative
}

/// Adds the middle term to `out`, which holds the outer two. `product` is that of the
/// differences, and `subtract` says which way it counts.
fn add_middle(out: &mut [u64], product: &[u64], subtract: u64, middle: &mut [u64]) {
    let (len, half) = (product.len(), product.len() / 2);
    let outer = passes::sum(middle, &out[..len], &out[len..], 0, 0);
    let inner = passes::add(middle, product, subtract, subtract);
    let placed = passes::add(&mut out[half..half + len], middle, 0, 0);
    // Each mask counts as −1. The middle term is never negative, so this is 0, 1 or 2.
    let carry = subtract.wrapping_sub(outer).wrapping_sub(inner).wrapping_sub(placed);
    passes::add_word(&mut out[half + len..], carry);
}
