//! Whole Montgomery products of a few words, in registers. Strips would spend most of their time
//! on the way to memory and back.

use super::schoolbook::Constants;
use super::token::Adx;
use core::arch::asm;
use core::arch::x86_64::_addcarry_u64;
use core::array::from_fn;

/// The most words.
pub const LONGEST: usize = 6;

/// `x = x·y/R mod m`, below R, or without `y` the same for `x·x`.
pub fn multiply(_: Adx, x: &mut [u64], y: Option<&[u64]>, constants: &Constants) {
    let of_length = match constants.m.len() {
        1 => in_words::<1>,
        2 => in_words::<2>,
        3 => in_words::<3>,
        4 => in_words::<4>,
        5 => in_words::<5>,
        _ => in_words::<LONGEST>,
    };
    // SAFETY: the token proves that the processor has BMI2.
    unsafe { of_length(x, y, constants) }
}

#[target_feature(enable = "bmi2")]
fn in_words<const N: usize>(x: &mut [u64], y: Option<&[u64]>, constants: &Constants) {
    let words = |number: &[u64]| *number.first_chunk::<N>().expect("the lengths agree");
    let (a, m) = (words(x), words(&constants.m));
    let b = y.map_or(a, words);
    // The whole product first, since only the reduction's rows wait for each other.
    let (mut low, mut high) = ([0; N], [0; N]);
    for i in 0..N {
        low[i] = row(&mut high, &a, b[i]);
    }
    for _ in 0..N {
        let quotient = low[0].wrapping_mul(*constants.negated_inverse);
        row(&mut low, &m, quotient);
    }
    // The sum is below R + m, so its carry alone says whether to subtract m.
    let mut mask = u64::from(add(&mut high, &low)).wrapping_neg();
    // SAFETY: there is no instruction. The compiler just cannot turn the mask into a branch.
    unsafe { asm!("/* {} */", inout(reg) mask, options(pure, nomem, nostack, preserves_flags)) };
    add(&mut high, &words(&constants.negated).map(|word| word & mask));
    x[..N].copy_from_slice(&high);
}

/// `sum = (sum + a·b) / 2^64`. Returns the remainder.
#[inline(always)]
fn row<const N: usize>(sum: &mut [u64; N], a: &[u64; N], b: u64) -> u64 {
    let products = a.map(|a| u128::from(a).wrapping_mul(b.into()));
    let carry = add(sum, &products.map(|product| product as u64));
    let remainder = sum[0];
    *sum = from_fn(|i| if i + 1 < N { sum[i + 1] } else { carry.into() });
    add(sum, &products.map(|product| (product >> 64) as u64));
    remainder
}

/// Returns the carry.
#[inline(always)]
#[allow(unused_unsafe, reason = "older compilers ask for it")]
fn add<const N: usize>(sum: &mut [u64; N], other: &[u64; N]) -> u8 {
    // SAFETY: every x86-64 processor has ADC.
    (0..N).fold(0, |carry, i| unsafe { _addcarry_u64(carry, sum[i], other[i], &mut sum[i]) })
}
