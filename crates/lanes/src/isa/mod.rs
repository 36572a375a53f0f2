//! What the kernels need of an instruction set.
//!
//! Each set is a token that only detection makes, so its methods are safe. They are all
//! `#[inline(always)]`, as is everything between them and [`InstructionSet::enable`]. A closure
//! without that attribute loses the target features, and runs some 60 times slower.

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "x86_64")]
pub mod avx512;
#[cfg(target_arch = "aarch64")]
pub mod neon;

mod operations;

#[cfg(target_arch = "x86_64")]
pub use operations::IntOps;
pub use operations::{AcrossOps, FloatOps, InstructionSet, MAX_LANES};
