//! Exact sums of limb products, in every lane at once.
//!
//! With radix B, a number passes through three forms. *Limbs* are small enough to multiply.
//! A *column* sums products, up to about B² each. *Folding* gives each column's upper part to the
//! next one, which leaves one vector of a few B for each; cutting those makes limbs again.

mod float;
#[cfg(target_arch = "x86_64")]
mod int;
mod sums;

pub use float::{Column, Float, magnitudes};
#[cfg(target_arch = "x86_64")]
pub use int::Int;
pub use sums::{Columns, Vector};
