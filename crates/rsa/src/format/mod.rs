//! Key files: one loader that tells the format itself, and export.

mod armour;
pub(crate) mod asn1;
#[cfg(feature = "x509")]
mod certificate;
#[cfg(feature = "encrypted")]
mod encrypted;
pub(crate) mod export;
mod find;
mod found;
#[cfg(feature = "jwk")]
mod jwk;
mod load;
#[cfg(feature = "encrypted")]
mod old_pem;
#[cfg(feature = "openssh")]
mod openssh;

pub use load::read_key_file;
