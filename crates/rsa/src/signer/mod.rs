//! Batch speed for services whose requests come one at a time. See [`BatchSigner`].

mod crew;
mod error;
mod handle;
mod job;
mod queue;
mod stats;
mod wait;
mod worker;

pub use error::SignerError;
pub use handle::{BatchSigner, BatchSignerBuilder};
pub use job::PendingSignature;
pub use stats::Stats;
