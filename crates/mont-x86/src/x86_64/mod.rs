//! The kernel.

#![allow(unsafe_code)]

#[deny(unsafe_code)]
mod karatsuba;
#[deny(unsafe_code)]
mod montgomery;
mod passes;
mod scan;
#[deny(unsafe_code)]
mod schoolbook;
mod short;
#[cfg(test)]
#[deny(unsafe_code)]
mod specification;
mod strips;
mod token;

use modlane_core::limbs::Words;
use modlane_core::wiped::{Boxed, boxed};
use modlane_core::{Kernel, MAX_MODULUS_BITS, Modulus};
pub use token::Adx;

#[doc(hidden)]
impl Kernel for Adx {
    const NAME: &'static str = "adx";
    const LANES: usize = 1;
    const MAX_BITS: usize = MAX_MODULUS_BITS;

    type Arithmetic = Boxed<Words>;

    fn prepare(&self, moduli: &[&Modulus]) -> Self::Arithmetic {
        boxed(montgomery::Montgomery::new(*self, moduli[0]))
    }
}
