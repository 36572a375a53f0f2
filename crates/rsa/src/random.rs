//! Randomness from the operating system. None is kept, so a fork or a snapshot repeats none.

use crate::{Error, Result};
use modlane_core::Uint;
use modlane_core::secret::classify_slice;
use zeroize::Zeroizing;

/// Enough to make a system call's own cost small, and few enough to stay in the first-level cache.
const NUMBERS_PER_CALL: usize = 64;

/// Fills `bytes` with values that may become public, such as a salt.
pub(crate) fn fill(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|error| Error::Random { message: error.to_string() })
}

pub(crate) fn secret_bytes(len: usize) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(vec![0; len]);
    fill(&mut bytes)?;
    classify_slice(&mut bytes);
    Ok(bytes)
}

/// A secret number of each bit length.
pub(crate) fn secret_numbers(lengths: impl Iterator<Item = usize>) -> Result<Vec<Uint>> {
    let lengths: Vec<_> = lengths.collect();
    let mut numbers = Vec::with_capacity(lengths.len());
    for lengths in lengths.chunks(NUMBERS_PER_CALL) {
        let bytes = secret_bytes(lengths.iter().map(|bits| bits.div_ceil(8)).sum())?;
        let mut rest = &bytes[..];
        numbers.extend(lengths.iter().map(|&bits| {
            let own;
            (own, rest) = rest.split_at(bits.div_ceil(8));
            let number = Uint::from_be_bytes(own);
            if number.bits() == bits { number } else { Uint::from_words(number.words(), bits) }
        }));
    }
    Ok(numbers)
}
