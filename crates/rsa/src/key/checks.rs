//! What a private key's numbers must meet, whether they are given or worked out.

use crate::{Error, Result};
use modlane_core::Modulus;
use modlane_core::mask::Mask;

/// A blinding factor is zero modulo a prime this long once in 2^126 operations.
const MIN_PRIME_BITS: usize = 128;

pub(super) fn require(condition: Mask, reason: &'static str) -> Result<()> {
    let holds = condition.declassify("an inconsistent key is refused");
    holds.then_some(()).ok_or(Error::InconsistentKey { reason })
}

pub(super) fn long_enough(prime: Modulus) -> Result<Modulus> {
    if prime.bits() < MIN_PRIME_BITS {
        return Err(Error::InconsistentKey { reason: "a prime has fewer than 128 bits" });
    }
    Ok(prime)
}
