//! The batching signer. No test depends on how long anything takes.

#![cfg(feature = "signer")]

mod batching;
mod failures;
mod operations;
mod probe;
mod stress;
