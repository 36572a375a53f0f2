//! Making and testing primes.

mod euler;
mod search;
mod sieve;

pub use search::RsaSearch;
pub use sieve::{PrimeKind, Sieve};
