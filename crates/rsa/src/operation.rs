//! The two RSA operations, in batches. Every scheme goes through here.

use crate::{Engine, PrivateKey, PublicKey, Result};
use modlane::random;
use modlane_core::Uint;
use modlane_core::group::Operation;
use modlane_core::secret::declassify_slice;
use std::borrow::Cow;

/// The bytes of a result that goes to the caller as it is.
pub(crate) fn release(power: &Uint) -> Result<Vec<u8>> {
    let mut bytes = power.to_be_bytes();
    declassify_slice(&mut bytes, "the result is the caller's from here on");
    Ok(bytes)
}

/// Raises what `encode` makes of each item to its key's private exponent, blinded and checked.
pub(crate) fn private_batch<'a, T: Sync, R: Send>(
    engine: &Engine,
    items: &'a [T],
    key: impl Fn(&'a T) -> &'a PrivateKey + Sync,
    encode: impl Fn(&'a T) -> Result<Uint> + Sync,
    decode: impl Fn(&'a T, &Uint) -> Result<R> + Sync,
) -> Vec<Result<R>> {
    engine.private(
        items,
        |item| &key(item).secret.crt,
        encode,
        |items| {
            let factors = items.iter().flat_map(|&item| key(item).secret.crt.factors());
            Ok(random::blinding_factors(factors.map(|factor| factor.prime.bits()))?)
        },
        |item, power| decode(item, &power),
    )
}

/// Raises what `encode` makes of each item to its key's public exponent.
pub(crate) fn public_batch<'a, T: Sync, R: Send>(
    engine: &Engine,
    items: &'a [T],
    key: impl Fn(&'a T) -> &'a PublicKey + Sync,
    encode: impl Fn(&'a T) -> Result<Cow<'a, Uint>> + Sync,
    decode: impl Fn(&'a T, Uint) -> Result<R> + Sync,
) -> Vec<Result<R>> {
    engine.arithmetic(
        Operation::PowVartime,
        items,
        |item| (&key(item).numbers.modulus, key(item).numbers.exponent.bits()),
        |item| Ok([encode(item)?, Cow::Borrowed(&key(item).numbers.exponent)]),
        decode,
    )
}

impl PublicKey {
    /// `input ^ e mod n`, in a time that does not depend on `input`.
    pub(crate) fn raise(&self, input: &Uint) -> Result<Uint> {
        let encode = |_| Ok(Cow::Borrowed(input));
        public_batch(self.engine(), &[()], |_| self, encode, |_, power| Ok(power)).remove(0)
    }
}
