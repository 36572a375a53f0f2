use jsonwebtoken::Algorithm;
use modlane_rsa::{Hash, Scheme};

/// RFC 7518's scheme for an RSA algorithm. Its PSS salt is as long as the digest.
pub(crate) fn scheme(algorithm: Algorithm) -> Option<Scheme> {
    Some(match algorithm {
        Algorithm::RS256 => Scheme::pkcs1(Hash::Sha256),
        Algorithm::RS384 => Scheme::pkcs1(Hash::Sha384),
        Algorithm::RS512 => Scheme::pkcs1(Hash::Sha512),
        Algorithm::PS256 => Scheme::pss(Hash::Sha256),
        Algorithm::PS384 => Scheme::pss(Hash::Sha384),
        Algorithm::PS512 => Scheme::pss(Hash::Sha512),
        _ => return None,
    })
}
