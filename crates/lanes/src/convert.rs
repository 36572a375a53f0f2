//! From limbs back to a number's 64-bit words, in constant time.

use modlane_core::limbs;
use modlane_core::mask::Mask;
use modlane_core::{Modulus, Uint};

/// `-1/m` as one limb.
pub fn negated_inverse(m: &[u64], radix: usize) -> u64 {
    limbs::negated_inverse(m[0]) & ((1 << radix) - 1)
}

/// Fills `words` with the number that has these signed limbs, and returns the word above them.
#[inline(always)]
fn join(words: &mut [u64], mut limbs: impl Iterator<Item = i64>, radix: usize) -> u64 {
    // `pending` is what is not yet written, and the next limb belongs `filled` bits up in it.
    let (mut pending, mut filled, mut top) = (0i128, 0, 0);
    for word in words.iter_mut().chain([&mut top]) {
        while filled < 64 {
            pending = pending.wrapping_add(i128::from(limbs.next().unwrap_or(0)) << (filled % 64));
            filled += radix;
        }
        (*word, pending, filled) = (pending as u64, pending >> 64, filled - 64);
    }
    top
}

/// The least non-negative residue of signed limbs whose number is above `-m` and below `2m`.
#[inline(always)]
pub fn residue(limbs: impl Iterator<Item = i64>, radix: usize, modulus: &Modulus) -> Uint {
    let (m, mut value) = (modulus.words(), limbs::zeroed(modulus.words().len()));
    let top = join(&mut value, limbs, radix);
    let carry = limbs::add_if(&mut value, m, Mask::from_bit(top >> 63));
    limbs::reduce_once(&mut value, top.wrapping_add(carry), m);
    Uint::from_owned(value, modulus.bits())
}
