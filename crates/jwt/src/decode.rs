use crate::{algorithm, provider};
use jsonwebtoken::errors::{ErrorKind, Result};
use jsonwebtoken::{TokenData, Validation};
use modlane_rsa::KeySet;
use serde::de::DeserializeOwned;

/// `jsonwebtoken::decode` with the key of `keys` that the token's `kid` names.
///
/// It runs on the process's [`provider`], and installs ours if there is none yet. So install any
/// fallback first, and ours if jsonwebtoken's own features would bring another.
///
/// # Errors
/// jsonwebtoken's, and `InvalidRsaKey` with the reason if [`KeySet::get`] has no key for the token.
pub fn decode<T: DeserializeOwned>(
    token: impl AsRef<[u8]>,
    keys: &KeySet,
    validation: &Validation,
) -> Result<TokenData<T>> {
    let header = jsonwebtoken::decode_header(&token)?;
    let scheme =
        algorithm::scheme(header.alg).filter(|_| validation.algorithms.contains(&header.alg));
    let key = keys.get(header.kid.as_deref(), scheme.ok_or(ErrorKind::InvalidAlgorithm)?);
    let key = key.map_err(provider::invalid_key)?;
    provider::with_key(key, |key| jsonwebtoken::decode(token, key, validation))
}
