//! Key files: one loader that tells the format itself, and export.
//!
//! `search` lists all that a file holds, and `found` picks the key that is meant.

mod armour;
pub(crate) mod asn1;
mod certificate;
mod der;
mod dnssec;
#[cfg(feature = "encrypted")]
mod encrypted;
pub(crate) mod export;
mod found;
#[cfg(feature = "jwk")]
mod json;
#[cfg(feature = "jwk")]
mod jwk;
mod key_set;
mod load;
mod numbers;
#[cfg(feature = "encrypted")]
mod old_pem;
#[cfg(feature = "openssh")]
mod openssh;
mod search;
mod text;
mod unread;
mod words;

pub use key_set::KeySet;
pub use load::read_key_file;
