//! What the conformance suite cannot see: the edges of the bounds, on the scalar specification
//! and on AVX2.

#![cfg(target_arch = "x86_64")]

mod bases;
mod kernels;
mod reductions;
mod signatures;

use modlane_rns::{Base, Residues, Scalar, Steps, bounds::MAX_BITS};
use num_bigint::BigUint;

/// The specification, and then AVX2.
fn kernels() -> [&'static dyn Steps; 2] {
    [&Scalar, modlane_rns_avx::RnsJeljeli::detect().unwrap().steps()]
}

/// The longest modulus for each size of base, where the bounds are tightest.
fn tightest_lengths(channels: fn(usize) -> usize) -> impl Iterator<Item = usize> {
    (1..=MAX_BITS).filter(move |&bits| bits == MAX_BITS || channels(bits) < channels(bits + 1))
}

fn words(residues: &Residues) -> Vec<u32> {
    residues.iter().flat_map(|block| block.0).collect()
}

fn product(base: &Base) -> BigUint {
    words(&base.primes).into_iter().product()
}
