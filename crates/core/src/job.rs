use crate::{Modulus, Uint};

/// `a * b mod modulus`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct MulJob<'a> {
    /// The modulus.
    pub modulus: &'a Modulus,
    /// A factor of any length.
    pub a: &'a Uint,
    /// The other factor.
    pub b: &'a Uint,
}

impl<'a> MulJob<'a> {
    /// The job `a * b mod modulus`.
    pub fn new(modulus: &'a Modulus, a: &'a Uint, b: &'a Uint) -> Self {
        Self { modulus, a, b }
    }
}

/// `base ^ exponent mod modulus`, where `x ^ 0` is `1 mod modulus`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PowJob<'a> {
    /// The modulus.
    pub modulus: &'a Modulus,
    /// A base of any length.
    pub base: &'a Uint,
    /// An exponent of any length.
    pub exponent: &'a Uint,
}

impl<'a> PowJob<'a> {
    /// The job `base ^ exponent mod modulus`.
    pub fn new(modulus: &'a Modulus, base: &'a Uint, exponent: &'a Uint) -> Self {
        Self { modulus, base, exponent }
    }
}
