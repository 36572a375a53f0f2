//! The `rns-jeljeli` and `rns-kawamura` backends of modlane: one multiplication at a time, spread
//! over the channels of a residue number system on AVX2.
//!
//! They follow Ochoa-Jiménez et al., *Implementation of RSA Signatures on GPU and CPU
//! Architectures*. Most programs reach them by name through the `modlane` crate. This crate is
//! empty on architectures other than x86-64.
//!
//! ```
//! # #[cfg(target_arch = "x86_64")] {
//! use modlane_core::{ModExp, Modulus, PowJob, Uint};
//!
//! if let Some(backend) = modlane_rns_avx::RnsKawamura::detect() {
//!     let modulus = Modulus::from_be_bytes(&[101]).unwrap();
//!     let (base, exponent) = (Uint::from_be_bytes(&[2]), Uint::from_be_bytes(&[10]));
//!     let powers = backend.pow(&[PowJob::new(&modulus, &base, &exponent)]).unwrap();
//!     assert_eq!(powers[0].to_be_bytes(), [14]);
//! }
//! # }
//! ```

// The bases, the constants and the order of the steps are in `modlane_rns`.

#[cfg(target_arch = "x86_64")]
mod backend;
#[cfg(target_arch = "x86_64")]
mod kernel;
#[cfg(target_arch = "x86_64")]
mod vector;

#[cfg(target_arch = "x86_64")]
pub use backend::{RnsJeljeli, RnsKawamura};
