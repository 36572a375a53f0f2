//! The RSA private operation as arithmetic: its jobs for each prime, and their recombination.
//! It knows no key format or padding.

#[cfg(modlane_hooks)]
use crate::faults::{self, Site};
use crate::garner::Garner;
use crate::group::Lane;
use crate::{Modulus, Uint, entry};
use alloc::{boxed::Box, vec::Vec};
use core::{fmt, ptr};
use once_cell::race::OnceBox;

/// A private key as numbers. The maker validates it; a wrong one fails every check.
pub struct CrtKey {
    modulus: Modulus,
    public_exponent: Uint,
    factors: Vec<CrtFactor>,
    /// `e − 1`, and `d − 1` for each prime.
    less_one: (Uint, Vec<Uint>),
    garner: OnceBox<Garner>,
}

/// One prime of a [`CrtKey`].
#[derive(Clone, Debug)]
pub struct CrtFactor {
    /// Odd.
    pub prime: Modulus,
    /// `1/e mod (prime − 1)`, which is odd, padded to the prime's bit length.
    pub exponent: Uint,
    /// The inverse, modulo this prime, of the product of those before it: 1 for the first.
    pub coefficient: Uint,
}

impl CrtKey {
    /// The factors are in the order of recombination. For PKCS#1 that is q, p, then the others.
    ///
    /// # Panics
    /// Without a factor.
    pub fn new(modulus: Modulus, public_exponent: Uint, factors: Vec<CrtFactor>) -> Self {
        assert!(!factors.is_empty(), "a key has a prime");
        let exponents = factors.iter().map(|factor| factor.exponent.without_low_bit()).collect();
        let less_one = (public_exponent.without_low_bit(), exponents);
        Self { modulus, public_exponent, factors, less_one, garner: OnceBox::new() }
    }

    /// The product of the primes.
    pub fn modulus(&self) -> &Modulus {
        &self.modulus
    }

    /// Odd and public.
    pub fn public_exponent(&self) -> &Uint {
        &self.public_exponent
    }

    /// One for each prime.
    pub fn factors(&self) -> &[CrtFactor] {
        &self.factors
    }
}

impl fmt::Debug for CrtKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CrtKey").field("modulus", &self.modulus).finish_non_exhaustive()
    }
}

/// `input ^ d mod n`.
#[derive(Clone, Copy, Debug)]
pub struct CrtJob<'a> {
    /// The key.
    pub key: &'a CrtKey,
    /// Below the modulus.
    pub input: &'a Uint,
    /// A fresh random number for each factor, as long as its prime.
    pub blinding: &'a [Uint],
}

impl<'a> CrtJob<'a> {
    /// The [blinded power](crate::group::Operation::BlindedPow) modulo each prime.
    pub fn lanes(&self) -> impl Iterator<Item = Lane<'a>> + use<'a> {
        let Self { key, input, blinding } = *self;
        assert_eq!(blinding.len(), key.factors.len(), "each prime needs a blinding factor");
        (0..blinding.len()).map(move |i| Lane {
            modulus: &key.factors[i].prime,
            owner: &key.factors[0].prime,
            first: input,
            second: &key.less_one.1[i],
            blinding: [Some(&blinding[i]), Some(&key.less_one.0)],
        })
    }
}

/// The unchecked results of `jobs`, from those of their lanes.
pub fn recombine(jobs: &[CrtJob<'_>], powers: Vec<Uint>) -> Vec<Uint> {
    #[cfg(modlane_hooks)]
    let powers = faults::strike(Site::Half, &powers);
    let (mut powers, mut results) = (powers.into_iter(), Vec::with_capacity(jobs.len()));
    entry::guarded(|| {
        for same_key in jobs.chunk_by(|a, b| ptr::eq(a.key, b.key)) {
            let CrtKey { modulus, factors, garner, .. } = same_key[0].key;
            let factors = factors.iter().map(|factor| (&factor.prime, &factor.coefficient));
            let garner = garner.get_or_init(|| Box::new(Garner::new(modulus.bits(), factors)));
            garner.recombine(same_key.len(), &mut powers, &mut results);
        }
    });
    results
}
