//! All but division.

use modlane_core::Uint;
use modlane_core::limbs::{self, Words};
use modlane_core::mask::Mask;

pub(crate) fn small(value: u64) -> Uint {
    Uint::from_words(&[value], 64)
}

pub(crate) fn is_one(a: &Uint) -> Mask {
    limbs::equal(a.words(), &[1])
}

pub(crate) fn is_zero(a: &Uint) -> Mask {
    limbs::equal(a.words(), &[])
}

pub(crate) fn product(a: &Uint, b: &Uint) -> Uint {
    Uint::from_words(&limbs::product(a.words(), b.words()), a.bits() + b.bits())
}

pub(crate) fn sum(a: &Uint, b: &Uint) -> Uint {
    let bits = a.bits().max(b.bits()) + 1;
    let mut out = limbs::resized(a.words(), bits.div_ceil(64));
    limbs::add(&mut out, b.words());
    Uint::from_words(&out, bits)
}

/// Rounded down, one bit at a time.
pub(crate) fn square_root(a: &Uint) -> Uint {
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
pub(crate) fn difference(a: &Uint, b: &Uint) -> Uint {
    let mut out = copy(a);
    limbs::sub(&mut out, b.words());
    Uint::from_words(&out, a.bits())
}

/// `a` without its factors of two.
pub(crate) fn odd_part(a: &Uint) -> Uint {
    let (mut value, mut half) = (copy(a), copy(a));
    for _ in 0..a.bits() {
        half.copy_from_slice(&value);
        halve(&mut half);
        let even = !Mask::from_bit(value[0]);
        swap_if(&mut value, &mut half, even);
    }
    Uint::from_words(&value, a.bits())
}

pub(crate) fn copy(a: &Uint) -> Words {
    limbs::resized(a.words(), a.words().len())
}

pub(crate) fn swap_if(a: &mut [u64], b: &mut [u64], mask: Mask) {
    for (a, b) in a.iter_mut().zip(b) {
        let change = mask.keep(*a ^ *b);
        (*a, *b) = (*a ^ change, *b ^ change);
    }
}

pub(crate) fn halve(a: &mut [u64]) {
    let mut top = 0;
    for a in a.iter_mut().rev() {
        (*a, top) = (*a >> 1 | top << 63, *a & 1);
    }
}
