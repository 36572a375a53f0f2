//! All that a file holds, and the choice of the key that is meant.

use super::certificate;
use super::text::{SecretBytes, equals};
use crate::key::Parts;
use crate::{Error, KeyOptions, Result, Scheme};
use std::collections::HashSet;
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Private,
    Public,
}

/// Decrypts a key with a password.
pub(super) type Unlock = Box<dyn FnOnce(&[u8]) -> Result<Parts>>;

/// A key of another algorithm, or a damaged one, stands as its error.
pub(super) enum Key {
    Private(Result<Parts>),
    #[cfg_attr(not(any(feature = "encrypted", feature = "openssh")), expect(dead_code))]
    Locked(Unlock),
    Public(Result<Parts>),
    /// Parsed only when it matters, so that an odd one cannot stand in a key's way.
    Certificate(Result<Vec<u8>>),
}

/// How plainly a file presents a key. Those of the first rank that has one hide the others.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Rank {
    /// The whole file, a PEM block, or a JWK that is not part of another object.
    Marked,
    SshLine,
    Embedded,
}

/// What a key ID may call a key, from the outermost name to its own.
pub(super) type Names = Vec<Rc<SecretBytes>>;

/// It is wiped, since a word beside one key may be the end of another.
pub(super) fn name(word: impl AsRef<[u8]>) -> Rc<SecretBytes> {
    Rc::new(word.as_ref().to_vec().into())
}

/// What a JWK's `use`, `key_ops` and `alg` let it verify.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Verifies {
    Anything,
    Only(Scheme),
    Nothing,
}

pub(super) struct Entry {
    pub(super) key: Key,
    pub(super) rank: Rank,
    pub(super) names: Names,
    /// Only a JWK has this.
    pub(super) verifies: Option<Verifies>,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) entries: Vec<Entry>,
    /// Moduli that are marked as revoked, wherever else they stand.
    revoked: HashSet<Vec<u64>>,
    /// What to say if there is no key: the first thing that was recognised and not read.
    unread: Option<Error>,
}

impl Key {
    fn is_other_algorithm(&self) -> bool {
        let (Self::Private(key) | Self::Public(key)) = self else { return false };
        key.as_ref().is_err_and(Error::is_other_algorithm)
    }

    fn is_certificate(&self) -> bool {
        matches!(self, Self::Certificate(_))
    }

    fn may_serve(&self, wanted: Wanted) -> bool {
        let is_private = matches!(self, Self::Private(_) | Self::Locked(_));
        (is_private || wanted == Wanted::Public) && !self.is_other_algorithm()
    }
}

impl Found {
    pub(super) fn add(&mut self, key: Key, rank: Rank, names: Names) {
        self.entries.push(Entry { key, rank, names, verifies: None });
    }

    pub(super) fn revoke(&mut self, key: &Key) {
        if let Key::Private(Ok(parts)) | Key::Public(Ok(parts)) = key {
            self.revoked.insert(parts.modulus.words().to_vec());
        }
    }

    pub(super) fn note_unread(&mut self, error: Error) {
        self.unread.get_or_insert(error);
    }

    /// Takes over what was found in a part of the file, with no rank better than `rank`.
    pub(super) fn adopt(&mut self, part: Self, rank: Rank) {
        let demoted = |entry: Entry| Entry { rank: entry.rank.max(rank), ..entry };
        self.entries.extend(part.entries.into_iter().map(demoted));
        self.revoked.extend(part.revoked);
        self.unread = self.unread.take().or(part.unread);
    }

    /// Drops the keys that others hide.
    pub(super) fn keep_the_plainest(&mut self, wanted: Wanted) {
        let serving = self.entries.iter().filter(|entry| entry.key.may_serve(wanted));
        let Some(best) = serving.map(|entry| entry.rank).min() else { return };
        self.entries.retain(|entry| entry.rank == best);
        // In a PEM file, certificates only accompany a key. Other text lists unrelated things.
        let hides = |entry: &Entry| !entry.key.is_certificate();
        if best == Rank::Marked && self.entries.iter().any(hides) {
            self.entries.retain(hides);
        }
    }

    pub(super) fn check_not_empty(&mut self) -> Result<()> {
        if self.entries.is_empty() {
            Err(self.unread.take().unwrap_or(Error::NoKey))
        } else {
            Ok(())
        }
    }

    pub(super) fn unless_revoked(&self, parts: Parts) -> Result<Parts> {
        if self.revoked.contains(parts.modulus.words()) { Err(Error::Revoked) } else { Ok(parts) }
    }

    pub(super) fn choose(mut self, wanted: Wanted, options: &KeyOptions) -> Result<Parts> {
        self.check_not_empty()?;
        let missing_id = options.key_id.as_ref().filter(|id| !self.keep_named(id, wanted));
        self.keep_the_plainest(wanted);
        let entries = std::mem::take(&mut self.entries);
        let (is_empty, has_names) =
            (entries.is_empty(), entries.iter().all(|e| !e.names.is_empty()));
        match (only_key(entries.into_iter().map(|entry| entry.key), wanted, options), missing_id) {
            (Err(error), Some(id))
                if is_empty || (has_names && matches!(error, Error::SeveralKeys { .. })) =>
            {
                Err(Error::KeyIdNotFound { id: id.clone() })
            }
            (chosen, _) => self.unless_revoked(chosen?),
        }
    }

    /// Returns whether `id` names a key. If not, only what cannot have a `kid` remains.
    fn keep_named(&mut self, id: &str, wanted: Wanted) -> bool {
        let is_named = |entry: &Entry| entry.names.iter().any(|name| equals(name, id));
        let is_jwk = |entry: &Entry| entry.verifies.is_some();
        let picks = |entry: &Entry| {
            is_named(entry)
                && (is_jwk(entry) || wanted == Wanted::Public || entry.key.may_serve(wanted))
        };
        let is_found = self.entries.iter().any(picks);
        if is_found {
            self.entries.retain(is_named);
        } else if self.entries.iter().any(is_jwk) {
            self.entries.retain(|entry| !is_jwk(entry) && entry.rank == Rank::Marked);
        }
        is_found
    }
}

pub(super) fn only_key(
    keys: impl IntoIterator<Item = Key>,
    wanted: Wanted,
    options: &KeyOptions,
) -> Result<Parts> {
    let (mut chosen, mut locked, mut public, mut chain) = (vec![], vec![], vec![], vec![]);
    for key in keys {
        match key {
            Key::Private(key) => chosen.push(key),
            Key::Locked(unlock) => locked.push(unlock),
            Key::Public(key) => public.push(key),
            Key::Certificate(der) => chain.push(der),
        }
    }
    let is_other = |key: &Result<Parts>| key.as_ref().is_err_and(Error::is_other_algorithm);
    let no_private = chosen.is_empty() && locked.is_empty();
    // Having the matching private key would not help if its algorithm is another.
    if wanted == Wanted::Public || (no_private && public.iter().all(is_other)) {
        chosen.extend(public);
    }
    // Decrypting is slow on purpose, so one file gets one try.
    if locked.len() > 1 {
        return Err(Error::SeveralKeys { count: locked.len() + chosen.len() });
    }
    if let Some(unlock) = locked.pop() {
        chosen.push(unlock(options.password.as_ref().ok_or(Error::PasswordNeeded)?));
    }
    match wanted {
        Wanted::Private if chosen.is_empty() => return Err(Error::NotPrivate),
        Wanted::Private => {}
        Wanted::Public if chosen.is_empty() => chosen = certificate::leaves(chain)?,
        Wanted::Public => {
            chosen.extend(certificate::leaves(chain).into_iter().flatten().filter(Result::is_ok));
        }
    }
    if !chosen.iter().all(is_other) {
        chosen.retain(|key| !is_other(key));
    }
    let chosen = chosen.into_iter().collect::<Result<Vec<_>>>()?;
    match chosen.iter().map(Parts::public_numbers).collect::<HashSet<_>>().len() {
        0 | 1 => chosen.into_iter().next().ok_or(Error::NoKey),
        count => Err(Error::SeveralKeys { count }),
    }
}
