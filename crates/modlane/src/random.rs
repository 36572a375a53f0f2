//! Randomness from the operating system. None is kept, so a fork or a snapshot repeats none.

use crate::Error;
use chacha20::ChaCha20;
use chacha20::cipher::{KeyIvInit, StreamCipher};
use modlane_core::secret::classify_slice;
use modlane_core::{Uint, entry};
use zeroize::Zeroizing;

type Result<T> = std::result::Result<T, Error>;

/// Enough to make a call's own cost small, and few enough to stay in the first-level cache.
const NUMBERS_PER_CALL: usize = 64;

/// Fills `bytes` with values that may become public, such as a salt.
pub fn fill(bytes: &mut [u8]) -> Result<()> {
    getrandom::fill(bytes).map_err(|error| Error::Random { message: error.to_string() })
}

/// Bytes that stay secret.
pub fn secret_bytes(len: usize) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(vec![0; len]);
    fill(&mut bytes)?;
    classify_slice(&mut bytes);
    Ok(bytes)
}

/// A secret number of each bit length.
pub fn secret_numbers(lengths: impl Iterator<Item = usize>) -> Result<Vec<Uint>> {
    numbers(lengths, secret_bytes)
}

/// The same from fresh seeds. A GPU uses them up faster than some systems make random bytes.
pub fn blinding_factors(lengths: impl Iterator<Item = usize>) -> Result<Vec<Uint>> {
    numbers(lengths, expanded_bytes)
}

/// [`secret_bytes`] from one fresh seed.
pub(crate) fn expanded_bytes(len: usize) -> Result<Zeroizing<Vec<u8>>> {
    let (seed, mut bytes) = (secret_bytes(32)?, Zeroizing::new(vec![0; len]));
    entry::guarded(|| {
        let mut stream = ChaCha20::new_from_slices(&seed, &[0; 12]).expect("the lengths fit");
        stream.write_keystream(&mut bytes);
    });
    Ok(bytes)
}

fn numbers(
    lengths: impl Iterator<Item = usize>,
    mut draw: impl FnMut(usize) -> Result<Zeroizing<Vec<u8>>>,
) -> Result<Vec<Uint>> {
    let lengths: Vec<_> = lengths.collect();
    let mut numbers = Vec::with_capacity(lengths.len());
    for lengths in lengths.chunks(NUMBERS_PER_CALL) {
        let bytes = draw(lengths.iter().map(|bits| bits.div_ceil(8)).sum())?;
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

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn no_word_of_a_blinding_factor_comes_twice() {
        let lengths = [1024, 1023].repeat(2 * NUMBERS_PER_CALL);
        let draw = |()| blinding_factors(lengths.iter().copied()).unwrap();
        let factors = [(); 2].map(draw).concat();
        assert!(factors.iter().map(Uint::bits).eq(lengths.repeat(2)));
        let words: HashSet<_> = factors.iter().flat_map(Uint::words).collect();
        assert_eq!(words.len(), 16 * factors.len());
    }
}
