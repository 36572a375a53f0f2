//! The suite that every modlane backend passes, with num-bigint as the oracle.
//!
//! Call [`check`] from a test of your own backend. The example `outside` makes a backend of a
//! `ModMul`, and checks it.
//!
//! ```no_run
//! # use modlane_core::Portable as MyKernel;
//! modlane_conformance::check(&modlane::Engine::from_backend(MyKernel));
//! ```
//!
//! It checks results and errors, and says nothing of timing. Optimise the test build, or set
//! `MODLANE_TEST_QUICK`, with which each part takes a sample that even an emulator can afford.

#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod cases;
#[doc(hidden)]
pub mod numbers;
mod parts;
#[doc(hidden)]
pub mod private;
mod protocols;

use modlane::Engine;

/// A part of the suite, and its name.
#[doc(hidden)]
pub type Part = (&'static str, fn(&Engine));

/// All of them.
#[doc(hidden)]
pub const PARTS: &[Part] = &[
    ("refusals", parts::refusals),
    ("modulus_lengths", parts::modulus_lengths),
    ("operand_lengths", parts::operand_lengths),
    ("exponent_lengths", parts::exponent_lengths),
    ("worst_case_limbs", parts::worst_case_limbs),
    ("tails", parts::tails),
    ("random_batches", parts::random_batches),
    ("private_operations", private::private_operations),
    ("residues_and_fixed_bases", protocols::residues_and_fixed_bases),
    ("sums", protocols::sums),
    ("lists_of_residues", protocols::lists_of_residues),
];

/// Checks products, powers, residues, fixed bases and RSA's private operation at every length that
/// the engine takes, with worst-case limbs and every way to fill its lanes. It must take the odd
/// moduli up to some length of at least 50 bits.
///
/// # Panics
/// On the first wrong result, with the numbers that gave it.
pub fn check(engine: &Engine) {
    PARTS.iter().for_each(|(_, part)| part(engine));
}
