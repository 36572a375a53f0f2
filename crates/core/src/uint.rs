use crate::limbs::{self, Words};
use crate::mask::Mask;
use alloc::{vec, vec::Vec};
use core::fmt;

/// An unsigned number with a public length and a secret value, wiped on drop.
///
/// The length counts leading zeros: it comes from how the number was written, not from its value.
#[derive(Clone)]
pub struct Uint {
    words: Words,
    bits: usize,
}

impl Uint {
    /// Reads big-endian bytes. The length is eight bits for each of them.
    pub fn from_be_bytes(bytes: &[u8]) -> Self {
        let mut words = limbs::zeroed(bytes.len().div_ceil(8));
        let (partial, whole) = bytes.as_rchunks();
        for (word, chunk) in words.iter_mut().zip(whole.iter().rev()) {
            *word = u64::from_be_bytes(*chunk);
        }
        if let Some(top) = words.get_mut(whole.len()) {
            *top = partial.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        }
        Self { words, bits: bytes.len().saturating_mul(8) }
    }

    /// Takes the low `bits` bits of `words`, which are least significant first.
    pub fn from_words(words: &[u64], bits: usize) -> Self {
        Self::from_owned(limbs::resized(words, bits.div_ceil(64)), bits)
    }

    /// [`from_words`](Self::from_words) without a copy, for just as many words as `bits` needs.
    #[doc(hidden)]
    pub fn from_owned(mut words: Words, bits: usize) -> Self {
        assert_eq!(words.len(), bits.div_ceil(64));
        if let Some(top) = words.last_mut() {
            *top &= u64::MAX >> (bits.wrapping_neg() % 64);
        }
        Self { words, bits }
    }

    /// Big-endian bytes, as many as the length needs.
    pub fn to_be_bytes(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.bits.div_ceil(8)];
        let (partial, whole) = bytes.as_rchunks_mut();
        for (chunk, word) in whole.iter_mut().rev().zip(self.words()) {
            *chunk = word.to_be_bytes();
        }
        let top = limbs::word(&self.words, whole.len()).to_be_bytes();
        partial.copy_from_slice(&top[8 - partial.len()..]);
        bytes
    }

    /// The public length in bits.
    pub fn bits(&self) -> usize {
        self.bits
    }

    /// As many words as the length needs, least significant first.
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// The same public value without its leading zeros.
    #[doc(hidden)]
    pub fn trimmed_vartime(&self) -> Self {
        Self::from_words(&self.words, self.bit_length_vartime())
    }

    pub(crate) fn bit_length_vartime(&self) -> usize {
        let top = self.words.iter().rposition(|&word| word != 0);
        top.map_or(0, |i| 64 * (i + 1) - self.words[i].leading_zeros() as usize)
    }

    /// One less than an odd number.
    #[doc(hidden)]
    pub fn without_low_bit(&self) -> Self {
        let mut even = self.clone();
        if let Some(low) = even.words.first_mut() {
            *low &= !1;
        }
        even
    }
}

impl fmt::Debug for Uint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Uint").field("bits", &self.bits).finish_non_exhaustive()
    }
}

/// The last `max_bits / 8` of some big-endian bytes, or `None` unless all before them are zero.
pub fn strip_to(bytes: &[u8], max_bits: usize) -> Option<&[u8]> {
    let (excess, kept) = bytes.split_at(bytes.len().saturating_sub(max_bits / 8));
    let excess = excess.iter().fold(0, |any, byte| any | byte);
    let too_long = Mask::nonzero(excess.into()).declassify("a value past a limit is refused");
    (!too_long).then_some(kept)
}
