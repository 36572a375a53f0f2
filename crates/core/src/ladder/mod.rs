//! Exponentiation over any [`ModMul`]. Each function takes one exponent a lane.

mod comb;
mod sliding;
mod windows;

#[doc(hidden)]
pub use comb::FixedBase;
pub(crate) use windows::fixed_windows_in;
#[doc(hidden)]
pub use windows::{fixed_windows, regular_windows};

use crate::{ModMul, Uint, limbs};
use alloc::vec::Vec;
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
