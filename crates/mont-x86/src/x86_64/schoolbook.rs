//! Products, squares and Montgomery reduction of any length, strip by strip.

use super::passes;
use super::strips::{self, WIDEST};
use super::token::Adx;
use modlane_core::limbs::Words;
use zeroize::Zeroizing;

/// Runs `$strip` on each strip of `$W` words, which starts at `$at`, until `$len` are covered.
/// Only the last is narrow, so a length pays for no word that it does not have.
macro_rules! in_strips {
    ($len:expr, |$at:ident, $W:ident| $strip:expr) => {
        in_strips!($len, |$at, $W| $strip, 1 2 3 4 5 6 7)
    };
    ($len:expr, |$at:ident, $W:ident| $strip:expr, $($narrow:literal)+) => {{
        let (len, mut $at) = ($len, 0);
        while $at + WIDEST <= len {
            const $W: usize = WIDEST;
            $strip;
            $at += $W;
        }
        if $at < len {
            match len - $at {
                $($narrow => {
                    const $W: usize = $narrow;
                    $strip;
                })+
                _ => unreachable!("a wider strip was taken above"),
            }
        }
    }};
}

/// Compiles `$body` once for each tuned length, where `$len` is a constant, and once for the rest.
/// With Karatsuba's halves, these are the moduli of 1024, 1536, 2048, 3072 and 4096 bits.
macro_rules! tuned {
    ($words:expr, |$len:ident| $body:expr) => {
        tuned!($words, |$len| $body, 16 24 32)
    };
    ($words:expr, |$len:ident| $body:expr, $($tuned:literal)+) => {
        match $words {
            $($tuned => {
                let $len = $tuned;
                $body
            })+
            $len => $body,
        }
    };
}

/// `out = a·b`, for factors of one length.
#[inline(never)]
pub fn mul(adx: Adx, out: &mut [u64], a: &[u64], b: &[u64]) {
    tuned!(a.len(), |len| {
        let (out, a, b) = (&mut out[..2 * len], &a[..len], &b[..len]);
        out[..len].fill(0);
        in_strips!(len, |at, W| {
            let words = a[at..].first_chunk().expect("the strip lies within the factor");
            strips::mul::<W>(adx, &mut out[at..at + len + W], words, b)
        })
    })
}

/// `out = a²`. Each cross product is made once.
#[inline(never)]
pub fn square(adx: Adx, out: &mut [u64], a: &[u64]) {
    tuned!(a.len(), |len| {
        let (out, a) = (&mut out[..2 * len], &a[..len]);
        out[..len].fill(0);
        in_strips!(len, |at, W| strips::cross::<W>(adx, &mut out[2 * at..at + len + W], &a[at..]));
        passes::double_and_add_squares(adx, out, a);
    })
}

/// An odd `m` of k words, as [`reduce`] needs it. R = 2^(64k).
pub struct Constants {
    pub m: Words,
    /// `R − m`.
    pub negated: Words,
    /// `−1/m mod 2^64`.
    pub negated_inverse: Zeroizing<u64>,
}

/// `out = product/R mod m`, below R. `product` has 2k words, and is spoilt.
///
/// The sum `(product + q·m)/R` is below `R + m`, so its carry alone says whether to subtract `m`.
#[inline(never)]
pub fn reduce(adx: Adx, out: &mut [u64], product: &mut [u64], constants: &Constants) {
    tuned!(constants.m.len(), |len| {
        let (product, m, mut carry) = (&mut product[..2 * len], &constants.m[..len], 0);
        in_strips!(len, |at, W| {
            let sum = &mut product[at..at + len + W];
            carry = strips::reduce::<W>(adx, sum, m, *constants.negated_inverse, carry)
        });
        passes::sum_if(&mut out[..len], &product[len..], &constants.negated[..len], carry);
    })
}
