//! RSA signing for rustls 0.23, with concurrent handshakes batched into vector lanes.
//!
//! Wrap any crypto provider, and load certificates and keys as before:
//!
//! ```
//! use rustls::ServerConfig;
//!
//! # #[allow(deprecated)] let provider = rustls::crypto::ring::default_provider();
//! let provider = modlane_rustls::wrap(provider);
//! let builder = ServerConfig::builder_with_provider(provider.into())
//!     .with_safe_default_protocol_versions()?
//!     .with_no_client_auth();
//! // builder.with_single_cert(chain, key) now signs through modlane if the key is RSA.
//! # Ok::<(), rustls::Error>(())
//! ```
//!
//! A certificate resolver of your own takes an [`RsaSigningKey`].
//!
//! rustls signs synchronously, so a batch holds at most one job for each thread that is in a
//! handshake. Lanes fill only with several such threads for each core: under tokio, raise the
//! runtime's `worker_threads`.

#![forbid(unsafe_code)]

mod error;
mod key;
mod provider;

pub use key::RsaSigningKey;
#[doc(no_inline)]
pub use modlane_rsa::{PrivateKey, signer::BatchSigner};
pub use provider::{wrap, wrap_with_signer};
