//! Constant-time modular multiplication and exponentiation, many at once in vector lanes.
//!
//! Numbers go in as big-endian bytes, and come out padded to the modulus's byte length.
//!
//! ```
//! use modlane::{Engine, Modulus, PowJob};
//!
//! let m = Modulus::from_be_bytes(&[0x01, 0x01])?; // 257, prepared once
//! assert_eq!(m.pow(&[2], &[8])?, [0x01, 0x00]);
//!
//! // A batch is where the speed is. Each job has its own modulus, and fails alone.
//! let other = Modulus::from_be_bytes(&[101])?;
//! let jobs = [PowJob::new(&m, &[3], &[4]), PowJob::new(&other, &[2], &[10])];
//! assert_eq!(Engine::auto().pow_batch(&jobs), [Ok(vec![0, 81]), Ok(vec![14])]);
//! # Ok::<(), modlane::Error>(())
//! ```
//!
//! A [`Residue`] stays in a backend's form through a chain of operations, and a [`FixedBase`]
//! raises one base to many exponents from a table.
//!
//! # Timing
//!
//! Public: byte lengths, a modulus's bit length and parity, the batch's length and the backend.
//! No branch, address or division depends on any other bit of a base, exponent or modulus.
//! [`Modulus::pow_vartime`] varies with the exponent alone. Leading zeros count towards a length,
//! so give secrets a fixed one.
//!
//! # Features
//!
//! All but `cuda`, which adds the GPU backends, are on by default. `rayon` spreads a batch over
//! the cores, inside the caller's pool if there is one. Each backend but `portable` is a feature
//! with the backend's name, and `cpu` is all of those for processors.

#![forbid(unsafe_code)]

mod backends;
mod batch;
mod builder;
mod calibrate;
mod check;
mod device;
mod engine;
mod fixed_base;
mod modulus;
mod operand;
mod pace;
mod plan;
mod residue;
mod run;
mod share;
mod threads;

#[doc(hidden)]
pub mod costs;
#[doc(hidden)]
pub mod sample;
#[doc(hidden)]
pub mod table;

pub use backends::{BackendInfo, backends};
pub use batch::{MulJob, PowJob};
pub use builder::EngineBuilder;
pub use engine::Engine;
pub use fixed_base::FixedBase;
pub use modlane_core::{DeviceError, Error, MAX_MODULUS_BITS, MAX_OPERAND_BITS};
pub use modulus::Modulus;
pub use residue::Residue;
#[doc(hidden)]
pub use {
    backends::backend_names,
    engine::WINDOW,
    threads::{available_threads, keep_batches_on_this_thread},
};
