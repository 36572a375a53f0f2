use super::found::{Key, Verifies, Wanted, only_key};
use super::search::search;
use crate::limits::MAX_KEY_SET_BYTES;
use crate::{Error, KeyOptions, PublicKey, Result, Scheme};
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

/// A longer ID counts as none.
const MAX_ID_BYTES: usize = 1024;

/// Public keys by their IDs, as from a JWK set. It can be replaced while other threads use it.
///
/// Clones are cheap, and share their keys: all see a [`replace`](Self::replace).
///
/// ```
/// use modlane_rsa::{Hash, KeySet, PrivateKey, Scheme};
///
/// # let key = PrivateKey::from_file("tests/keys/rsa2048.pem")?;
/// # let (rs256, jwk) = (Scheme::pkcs1(Hash::Sha256), key.public_key().to_jwk());
/// # let fetch = || format!(r#"{{"keys": [{{"kid": "2026-01", {}]}}"#, &jwk[1..]);
/// # let signature = key.sign(rs256, b"hello")?;
/// let keys = KeySet::from_bytes(fetch())?;
/// keys.get(Some("2026-01"), rs256)?.verify(rs256, b"hello", &signature)?;
///
/// // Later, on any thread. If the new set does not load, the old one stays.
/// keys.replace(&KeySet::from_bytes(fetch())?);
/// # Ok::<(), modlane_rsa::Error>(())
/// ```
#[derive(Clone)]
pub struct KeySet(Arc<RwLock<Arc<Keys>>>);

/// One that cannot be used stands as its error. Those with no ID are under the empty one.
type Keys = HashMap<String, Vec<(Verifies, Result<PublicKey>)>>;

impl KeySet {
    /// [`from_bytes_with`](Self::from_bytes_with) with the default options.
    ///
    /// # Errors
    /// As for `from_bytes_with`.
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::from_bytes_with(bytes, &KeyOptions::new())
    }

    /// Loads every key of a JWK set, or of a JSON object that maps IDs to keys or certificates, of up
    /// to 16 MiB. A key that cannot be used fails only those who ask for it.
    ///
    /// # Errors
    /// There is no RSA key to verify with. The error says what was found instead.
    pub fn from_bytes_with(bytes: impl AsRef<[u8]>, options: &KeyOptions) -> Result<Self> {
        if bytes.as_ref().len() > MAX_KEY_SET_BYTES {
            return Err(Error::KeySetTooLarge);
        }
        let mut found = search(bytes.as_ref(), Wanted::Public)?;
        found.check_not_empty()?;
        found.keep_the_plainest(Wanted::Public);

        // A key may be listed twice, and a certificate may have its chain.
        let mut groups = HashMap::<_, Vec<_>>::new();
        for entry in std::mem::take(&mut found.entries) {
            let id = entry
                .names
                .last()
                .filter(|id| id.len() <= MAX_ID_BYTES)
                .map_or_else(String::new, |id| String::from_utf8_lossy(id).into());
            // Decrypting each of many would take hours.
            let key = match entry.key {
                Key::Locked(_) => Key::Private(Err(Error::PasswordNeeded)),
                key => key,
            };
            groups.entry((id, entry.verifies.unwrap_or(Verifies::Anything))).or_default().push(key);
        }
        let mut keys = Keys::new();
        for ((id, verifies), group) in groups {
            let parts = only_key(group, Wanted::Public, options)
                .and_then(|parts| found.unless_revoked(parts));
            let key = parts.and_then(|parts| PublicKey::from_parts(&parts, options));
            keys.entry(id).or_default().push((verifies, key));
        }
        check_some_key_verifies(&keys)?;
        Ok(Self(Arc::new(RwLock::new(Arc::new(keys)))))
    }

    /// The key with this ID, to verify with `scheme`. Without an ID, the set must have only one.
    ///
    /// # Errors
    /// [`Error::KeyIdNotFound`], which is the sign to fetch the set again. Also
    /// [`Error::KeyRestricted`] if a JWK's `use`, `key_ops` or `alg` is for something else,
    /// [`Error::SeveralKeys`], or the reason why that key did not load.
    pub fn get(&self, id: Option<&str>, scheme: Scheme) -> Result<PublicKey> {
        let keys = self.current();
        match id {
            Some(id) => only_fit(
                keys.get(id).ok_or_else(|| Error::KeyIdNotFound { id: id.into() })?,
                scheme,
            ),
            None => only_fit(keys.values().flatten(), scheme),
        }
    }

    /// Gives this set and its clones the keys that `new` has now. Calls that have begun finish with
    /// the old ones.
    pub fn replace(&self, new: &Self) {
        let new = new.current();
        // The old keys are dropped outside the lock.
        let _old =
            std::mem::replace(&mut *self.0.write().unwrap_or_else(PoisonError::into_inner), new);
    }

    fn current(&self) -> Arc<Keys> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl fmt::Debug for KeySet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("KeySet").field("ids", &self.current().len()).finish_non_exhaustive()
    }
}

fn not_for_this() -> Error {
    Error::KeyRestricted { allowed: "the use and the algorithm that its JWK names".into() }
}

fn check_some_key_verifies(keys: &Keys) -> Result<()> {
    let all = || keys.values().flatten();
    if all().any(|(verifies, key)| key.is_ok() && *verifies != Verifies::Nothing) {
        return Ok(());
    }
    let errors = all().filter_map(|(_, key)| key.as_ref().err());
    Err(errors.min_by_key(|error| error.is_other_algorithm()).cloned().unwrap_or_else(not_for_this))
}

fn only_fit<'a>(
    keys: impl IntoIterator<Item = &'a (Verifies, Result<PublicKey>)>,
    scheme: Scheme,
) -> Result<PublicKey> {
    let fit = keys
        .into_iter()
        .filter(|(verifies, _)| [Verifies::Anything, Verifies::Only(scheme)].contains(verifies));
    let (others, rsa): (Vec<_>, Vec<_>) =
        fit.map(|(_, key)| key).partition(|key| key.as_ref().is_err_and(Error::is_other_algorithm));
    match rsa.first().or(others.first()) {
        Some(first) if rsa.iter().all(|key| key == first) => (*first).clone(),
        Some(_) => Err(Error::SeveralKeys { count: rsa.len() }),
        None => Err(not_for_this()),
    }
}
