//! modlane's `neon` backend, after Seo, Liu, Großschädl and Kim, *Efficient Arithmetic on
//! ARM-NEON and Its Application for High-Speed RSA Implementation*.
//!
//! Use it through the `modlane` crate. It is empty except on AArch64, and on 32-bit Arm under
//! Linux or Android.

// Each layer is built on the one before:
// - `cascade`: rows of products in vector registers. All that is instructions is there.
// - `product`: multiplication and squaring, by rows or by Karatsuba's method.
// - `montgomery`: the reduction, and the arithmetic that the ladders use.

#![no_std]
#![cfg(any(
    all(target_arch = "aarch64", target_feature = "neon"),
    all(
        target_arch = "arm",
        any(target_os = "linux", target_os = "android"),
        not(target_env = "uclibc")
    )
))]

extern crate alloc;

mod cascade;
mod montgomery;
mod product;

use modlane_core::limbs::Words;
use modlane_core::wiped::{Boxed, boxed};
use modlane_core::{Kernel, MAX_MODULUS_BITS, Modulus};

/// One exponentiation at a time, on pairs of 32-bit products.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Neon(());

impl Neon {
    /// The backend, unless NEON is missing, or the target is big-endian and orders lanes differently.
    pub fn detect() -> Option<Self> {
        (cfg!(target_endian = "little") && cascade::is_present()).then_some(Self(()))
    }
}

impl Kernel for Neon {
    const NAME: &'static str = "neon";
    const LANES: usize = 1;
    const MAX_BITS: usize = MAX_MODULUS_BITS;

    type Arithmetic = Boxed<Words>;

    fn prepare(&self, moduli: &[&Modulus]) -> Self::Arithmetic {
        boxed(montgomery::Montgomery::new(moduli[0]))
    }
}
