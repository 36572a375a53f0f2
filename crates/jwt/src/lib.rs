//! RS256, RS384, RS512, PS256, PS384 and PS512 for `jsonwebtoken` 12.
//!
//! An [`Issuer`] holds a key and makes tokens. With many requests at once, its batched calls run
//! them side by side in vector lanes.
//!
//! ```
//! use jsonwebtoken::{Algorithm, DecodingKey, Header, Validation};
//! use modlane_jwt::{Issuer, PrivateKey};
//! use serde_json::{Value, json};
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let path = "../rsa/tests/keys/rsa2048.pem";
//! let issuer = Issuer::new(PrivateKey::from_file(path)?);
//! let claims = json!({ "sub": "alice", "exp": jsonwebtoken::get_current_timestamp() + 300 });
//! let token = issuer.encode_batched(&Header::new(Algorithm::RS256), &claims).await?;
//!
//! // With our provider installed, jsonwebtoken's own calls run on modlane too.
//! modlane_jwt::provider::install()?;
//! let key = DecodingKey::from_jwk(&issuer.jwk())?;
//! let decoded = jsonwebtoken::decode::<Value>(&token, &key, &Validation::new(Algorithm::RS256))?;
//! assert_eq!(decoded.claims, claims);
//! # Ok(()) }
//! ```

#![forbid(unsafe_code)]

mod algorithm;
mod cache;
mod issuer;
pub mod provider;

pub use issuer::Issuer;
#[doc(no_inline)]
pub use modlane_rsa::{PrivateKey, signer::BatchSigner};
