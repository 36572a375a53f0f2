//! Residue number system arithmetic, after Ochoa-Jiménez et al., *Implementation of RSA
//! Signatures on GPU and CPU Architectures*. docs/rns.md has the proofs.
//!
//! Nothing here knows an instruction set. [`Jeljeli`] and [`Kawamura`] hold a modulus's constants
//! and spell a multiplication in [`Steps`], of which [`Scalar`] is the
//! specification. A device backend uploads their fields and repeats those steps.
//!
//! Notation: p is the modulus, m_i a channel's prime, M the product of a base, M_i = M / m_i,
//! and R = 2^32.

#![no_std]
// All of it serves modlane's own crates alone, and may change.
#![doc(hidden)]

extern crate alloc;

pub mod bounds;

mod arithmetic;
mod base;
mod channel;
mod convert;
mod extension;
mod jeljeli;
mod kawamura;
mod residues;
mod steps;

pub use arithmetic::{Arithmetic, Reduction};
pub use base::{Base, primes};
pub use extension::{Extension, Tile};
pub use jeljeli::Jeljeli;
pub use kawamura::Kawamura;
pub use residues::{BLOCK, Block, Residues};
pub use steps::{Scalar, Steps, scan};
