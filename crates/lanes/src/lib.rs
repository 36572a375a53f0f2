//! modlane's backends that give each vector lane an exponentiation of its own.
//!
//! Use them through the `modlane` crate, which detects them and fills their lanes.

// Three layers, each generic over the one before:
// - `isa`: one file for each instruction set. Every `unsafe` instruction is there.
// - `columns`: how a column of limb products is summed exactly, in doubles or in integers.
// - `blocks` and `arithmetic`: Montgomery multiplication in blocks of columns, a job to a lane.
//   `across` is the same for one or two jobs, with their limbs across the vector.
//
// `own_product` does the rest for kernels that bring a product of their own: those of `ifma`, and
// of modlane-bps-avx512.

#![cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]

mod across;
mod arithmetic;
mod blocks;
mod buffer;
mod columns;
mod convert;
mod declare;
#[cfg(target_arch = "x86_64")]
mod ifma;
mod isa;
mod kernels;
#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
pub mod own_product;
mod scan;
mod shape;
mod sums;
mod unrolled;

#[cfg(target_arch = "x86_64")]
#[doc(hidden)]
pub use ifma::{IfmaLanes, IfmaPair, IfmaPairRows, IfmaSingle, IfmaSingleRows, IfmaWinograd};
#[doc(hidden)]
pub use {declare::Prepare, isa::InstructionSet, kernels::*};
