//! All but division.

use crate::Uint;
use crate::limbs::{self, Words};
use crate::mask::Mask;

/// A number of one word.
pub fn small(value: u64) -> Uint {
    Uint::from_words(&[value], 64)
}

/// Whether `a` is 1.
pub fn is_one(a: &Uint) -> Mask {
    limbs::equal(a.words(), &[1])
}

/// Whether `a` is 0.
pub fn is_zero(a: &Uint) -> Mask {
    limbs::equal(a.words(), &[])
}

/// `a * b`.
pub fn product(a: &Uint, b: &Uint) -> Uint {
    Uint::from_words(&limbs::product(a.words(), b.words()), a.bits() + b.bits())
}

/// `a + b`.
pub fn sum(a: &Uint, b: &Uint) -> Uint {
    let bits = a.bits().max(b.bits()) + 1;
    let mut out = limbs::resized(a.words(), bits.div_ceil(64));
    limbs::add(&mut out, b.words());
    Uint::from_words(&out, bits)
}

/// Rounded down, one bit at a time.
pub fn square_root(a: &Uint) -> Uint {
    let (bits, len) = (a.bits().div_ceil(2), a.words().len());
    let (mut rest, mut less, mut root) = (copy(a), copy(a), limbs::zeroed(len));
    for i in (0..bits).rev() {
        // `root` is the root so far, times 2^(i+1), so this bit of it is clear.
        let (word, bit) = (2 * i / 64, 1 << (2 * i % 64));
        root[word] |= bit;
        less.copy_from_slice(&rest);
        let fits = !Mask::from_bit(limbs::sub(&mut less, &root));
        swap_if(&mut rest, &mut less, fits);
        root[word] ^= bit;
        halve(&mut root);
        root[word] |= fits.keep(bit);
    }
    Uint::from_words(&root, bits)
}

/// `a − b`, for `a ≥ b`.
pub fn difference(a: &Uint, b: &Uint) -> Uint {
    let mut out = copy(a);
    limbs::sub(&mut out, b.words());
    Uint::from_words(&out, a.bits())
}

/// `a` without its factors of two.
pub fn odd_part(a: &Uint) -> Uint {
    let mut value = a.clone();
    for shift in (0..=a.bits().max(1).ilog2()).rev().map(|i| 1 << i) {
        let lost = !is_zero(&Uint::from_words(value.words(), shift));
        let mut shifted = limbs::resized(shifted_right(&value, shift).words(), a.words().len());
        swap_if(&mut shifted, &mut copy(&value), lost);
        value = Uint::from_owned(shifted, a.bits());
    }
    value
}

/// `a / 2^shift`, rounded down, for a public `shift`.
pub fn shifted_right(a: &Uint, shift: usize) -> Uint {
    let bits = a.bits().saturating_sub(shift);
    let mut words = limbs::zeroed(bits.div_ceil(64));
    for (i, word) in words.iter_mut().enumerate() {
        *word = limbs::word_at(a.words(), shift + 64 * i);
    }
    Uint::from_owned(words, bits)
}

/// The words of `a`.
pub fn copy(a: &Uint) -> Words {
    limbs::resized(a.words(), a.words().len())
}

/// Exchanges `a` and `b` if `mask` is set.
pub fn swap_if(a: &mut [u64], b: &mut [u64], mask: Mask) {
    for (a, b) in a.iter_mut().zip(b) {
        let change = mask.keep(*a ^ *b);
        (*a, *b) = (*a ^ change, *b ^ change);
    }
}

/// `a = a / 2`, rounded down.
pub fn halve(a: &mut [u64]) {
    let mut top = 0;
    for a in a.iter_mut().rev() {
        (*a, top) = (*a >> 1 | top << 63, *a & 1);
    }
}
