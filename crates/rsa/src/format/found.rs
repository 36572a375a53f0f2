//! What the readers of each format find in a file.

use crate::key::Parts;
use crate::{Error, Result};
use std::collections::HashSet;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Private,
    Public,
}

/// Decrypts a key with a password.
pub(super) type Unlock = Box<dyn FnOnce(&[u8]) -> Result<Parts>>;

/// What a file holds. A key of another algorithm, or a damaged one, stands as its error.
#[derive(Default)]
pub(super) struct Found {
    pub(super) private: Vec<Result<Parts>>,
    pub(super) locked: Vec<Unlock>,
    pub(super) public: Vec<Result<Parts>>,
    /// Parsed only if there is nothing else, so that an odd one cannot stand in a key's way.
    pub(super) certificates: Vec<Result<Vec<u8>>>,
}

impl Found {
    pub(super) fn is_empty(&self) -> bool {
        self.private.len() + self.locked.len() + self.public.len() + self.certificates.len() == 0
    }
}

/// The first of some keys, if all are the same.
pub(super) fn only(keys: Vec<Parts>) -> Result<Parts> {
    let numbers = keys.iter().map(|key| (key.modulus.words(), key.exponent.words()));
    match numbers.collect::<HashSet<_>>().len() {
        0 | 1 => keys.into_iter().next().ok_or(Error::NoKey),
        count => Err(Error::SeveralKeys { count }),
    }
}
