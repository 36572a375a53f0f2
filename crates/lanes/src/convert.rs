//! From limbs back to a number's 64-bit words, in constant time.

use modlane_core::limbs;
use modlane_core::mask::Mask;
use modlane_core::{Modulus, Uint};

/// `-1/m` as one limb.
pub fn negated_inverse(m: &[u64], radix: usize) -> u64 {
    limbs::negated_inverse(m[0]) & ((1 << radix) - 1)
}

/// The least non-negative residue of signed limbs whose number is above `-m` and below `2m`.
#[inline(always)]
pub fn residue(limbs: impl Iterator<Item = i64>, radix: usize, modulus: &Modulus) -> Uint {
    let (m, mut value) = (modulus.words(), limbs::zeroed(modulus.words().len()));
    let top = limbs::join(&mut value, limbs, radix);
    let carry = limbs::add_if(&mut value, m, Mask::from_bit(top >> 63));
    limbs::reduce_once(&mut value, top.wrapping_add(carry), m);
    Uint::from_owned(value, modulus.bits())
}
