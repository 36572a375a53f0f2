//! Operands from bytes, within their limit.

use modlane_core::{Error, MAX_OPERAND_BITS, Uint, entry, strip_to};

pub(crate) fn operand(bytes: &[u8]) -> Result<Uint, Error> {
    strip_to(bytes, MAX_OPERAND_BITS).map(Uint::from_be_bytes).ok_or(Error::OperandTooLarge)
}

/// [`operand`] for a caller that is not under the entry guard yet.
pub(crate) fn guarded_operand(bytes: &[u8]) -> Result<Uint, Error> {
    entry::guarded(|| operand(bytes))
}

pub(crate) fn exponent(bytes: &[u8]) -> Result<Uint, Error> {
    operand(bytes).map_err(|_| Error::ExponentTooLarge)
}

/// An exponent for each of `len` numbers, or one for all.
pub(crate) fn exponents(list: &[impl AsRef<[u8]>], len: usize) -> Result<Vec<Uint>, Error> {
    if list.len() != len && list.len() != 1 {
        return Err(Error::LengthMismatch { expected: len, found: list.len() });
    }
    entry::guarded(|| list.iter().map(|bytes| exponent(bytes.as_ref())).collect())
}

/// The length that these bytes will have as an operand, unless they are refused.
pub(crate) fn bits(bytes: &[u8]) -> usize {
    8 * bytes.len().min(MAX_OPERAND_BITS / 8)
}
