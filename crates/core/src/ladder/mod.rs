//! Exponentiation over any [`ModMul`]. Each function takes one exponent a lane.

mod buckets;
mod comb;
mod interleaved;
mod sliding;
mod windows;

#[doc(hidden)]
pub use comb::FixedBase;
#[doc(hidden)]
pub use windows::{fixed_windows, regular_windows};
pub(crate) use {comb::fixed_powers, windows::fixed_windows_in};

use crate::{ModMul, Uint, limbs};
use alloc::{vec, vec::Vec};
use windows::one;

/// Raises `base` to secret exponents, in a time that depends on the longest one's length.
pub fn pow<M: ModMul>(m: &mut M, base: &M::Residue, exponents: &[&Uint]) -> M::Residue {
    // Regular recoding needs one more table entry, and is no faster: see docs/performance.md.
    fixed_windows(m, base, exponents)
}

/// Raises `base` to public exponents, in a time that depends on their values.
pub fn pow_vartime<M: ModMul>(m: &mut M, base: &M::Residue, exponents: &[&Uint]) -> M::Residue {
    let same = |a: &Uint, b: &Uint| {
        let (a, b) = (a.words(), b.words());
        (0..a.len().max(b.len())).all(|i| limbs::word(a, i) == limbs::word(b, i))
    };
    match exponents {
        [first, rest @ ..] if rest.iter().all(|other| same(first, other)) => {
            sliding::pow_vartime(m, base, first).unwrap_or_else(|| one(m, exponents.len()))
        }
        // Lanes move in step, so different exponents need a schedule that suits them all.
        _ => {
            let trimmed: Vec<_> = exponents.iter().map(|e| e.trimmed_vartime()).collect();
            fixed_windows(m, base, &trimmed.iter().collect::<Vec<_>>())
        }
    }
}

/// Numbers whose product is that of all the powers. Every lane has the same modulus, `exponents`
/// runs through the lanes of `bases`, and lanes past its end do not count.
pub(crate) fn product_of_powers<M: ModMul>(
    m: &mut M,
    lanes: usize,
    bases: &[&M::Residue],
    exponents: &[&Uint],
    public: bool,
) -> Vec<Uint> {
    let length = if public { Uint::bit_length_vartime } else { Uint::bits };
    let bits = exponents.iter().map(|exponent| length(exponent)).fold(1, usize::max);
    let (window, cost) = interleaved::plan(bits, bases.len());
    let (wide_window, lesser_cost) = buckets::plan(bits, exponents.len(), lanes);
    if public
        && lesser_cost < cost
        && let Some(product) = buckets::product(m, lanes, bases, exponents, bits, wide_window)
    {
        return vec![m.leave(&product).swap_remove(0)];
    }
    let products = interleaved::products(m, lanes, bases, exponents, bits, window);
    m.leave(&products)
}
