//! The parameters of PSS, which a scheme and a key's file both name.

use crate::{Error, Hash};

/// The length of a PSS salt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Salt {
    /// As long as the digest, as TLS and JOSE require. The default.
    DigestLength,
    /// This many bytes.
    Exact(usize),
    /// The longest that the key has room for.
    Max,
    /// Verifying takes any length that the key allows. Signing uses the digest's length, or the
    /// least that the key allows if that is more.
    Detect,
}

/// The parameters of PSS. It converts into a [`Scheme`](crate::Scheme).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Pss {
    pub(crate) hash: Hash,
    pub(crate) mgf1: Hash,
    pub(crate) salt: Salt,
}

impl Pss {
    /// `hash` for the message and for MGF1, and a salt as long as its digest.
    pub const fn new(hash: Hash) -> Self {
        Self { hash, mgf1: hash, salt: Salt::DigestLength }
    }

    /// Sets the salt's length.
    pub const fn salt(self, salt: Salt) -> Self {
        Self { salt, ..self }
    }

    /// Sets the hash of the mask generation function.
    pub const fn mgf1(self, mgf1: Hash) -> Self {
        Self { mgf1, ..self }
    }

    /// The message's hash.
    pub const fn hash(self) -> Hash {
        self.hash
    }

    /// As the parameters in a key's file, the least salt length.
    pub(crate) fn least_salt(self) -> usize {
        if let Salt::Exact(len) = self.salt { len } else { 0 }
    }

    /// The error of a key that is bound to these parameters.
    pub(crate) fn restriction(self) -> Error {
        let (hash, mgf1, salt) = (self.hash, self.mgf1, self.least_salt());
        let allowed =
            format!("PSS with {hash}, MGF1 with {mgf1} and a salt of {salt} bytes or more");
        Error::KeyRestricted { allowed }
    }
}
