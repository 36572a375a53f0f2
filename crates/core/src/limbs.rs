//! Constant-time arithmetic on 64-bit words, least significant first.

// A target's own code for the first words of a loop, which then goes on from there.
#[cfg_attr(target_arch = "aarch64", path = "limbs/aarch64/mod.rs")]
#[cfg_attr(
    all(target_arch = "arm", target_endian = "little", target_os = "linux"),
    path = "limbs/arm.rs"
)]
#[cfg_attr(
    not(any(
        target_arch = "aarch64",
        all(target_arch = "arm", target_endian = "little", target_os = "linux")
    )),
    path = "limbs/other.rs"
)]
mod arch;
#[cfg_attr(target_pointer_width = "32", path = "limbs/halves.rs")]
mod word;

pub use word::{adc, mac, sbb};

use crate::mask::Mask;
use alloc::{boxed::Box, vec::Vec};
use core::ops::{Deref, DerefMut};

/// Words that are wiped on drop. They cannot grow, so no stale copy is left behind.
#[derive(Default)]
pub struct Words(Box<[u64]>);

impl Deref for Words {
    type Target = [u64];
    #[inline(always)]
    fn deref(&self) -> &[u64] {
        &self.0
    }
}

impl DerefMut for Words {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [u64] {
        &mut self.0
    }
}

impl Clone for Words {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, from: &Self) {
        if self.len() == from.len() { self.copy_from_slice(from) } else { *self = from.clone() }
    }
}

impl Drop for Words {
    // Inlined at every drop, it would lengthen every build.
    #[inline(never)]
    fn drop(&mut self) {
        let mut words = core::mem::take(&mut self.0);
        words.fill(0);
        zeroize::optimization_barrier(&*words);
    }
}

/// `len` zero words.
pub fn zeroed(len: usize) -> Words {
    // Kept from becoming `calloc`, which in glibc goes past the thread's cache of small blocks.
    let mut words = core::hint::black_box(Vec::with_capacity(len));
    words.resize(len, 0);
    Words(words.into_boxed_slice())
}

/// A copy of `words`, cut or padded with zeros to `len`.
pub fn resized(words: &[u64], len: usize) -> Words {
    let mut out = zeroed(len);
    let shared = len.min(words.len());
    out[..shared].copy_from_slice(&words[..shared]);
    out
}

/// Word `i`, or zero past the end.
#[inline]
pub fn word(a: &[u64], i: usize) -> u64 {
    a.get(i).copied().unwrap_or(0)
}

/// The 64 bits from `start` on, with zeros past the end.
#[inline]
pub fn word_at(a: &[u64], start: usize) -> u64 {
    let pair = u128::from(word(a, start / 64 + 1)) << 64 | u128::from(word(a, start / 64));
    (pair >> (start % 64)) as u64
}

/// Bits `start..start + width`, with zeros past the end. `width` is below 64.
#[inline]
pub fn bits_at(a: &[u64], start: usize, width: usize) -> u64 {
    word_at(a, start) & ((1 << width) - 1)
}

/// The digits of `a` in a radix of `width` bits, lowest first, and then zeros. `width` is below 64.
#[inline(always)]
pub fn digits(a: &[u64], width: usize) -> impl Iterator<Item = u64> {
    let (mut words, mut pending, mut filled) = (a.iter(), 0u64, 0);
    core::iter::repeat_with(
        #[inline(always)]
        move || {
            let mut digit = pending;
            if filled < width {
                let word = words.next().copied().unwrap_or(0);
                (digit, pending) = (digit | word << filled, word >> (width - filled));
                filled += 64 - width;
            } else {
                (pending, filled) = (pending >> width, filled - width);
            }
            digit & ((1 << width) - 1)
        },
    )
}

/// Fills `words` with the number that has these signed limbs, and returns the word above them.
#[inline(always)]
pub fn join(words: &mut [u64], mut limbs: impl Iterator<Item = i64>, radix: usize) -> u64 {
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

/// `a += b` if `mask` is set. `b` may be shorter. Returns the carry.
pub fn add_if(a: &mut [u64], b: &[u64], mask: Mask) -> u64 {
    let (done, mut carry) = arch::add_if(a, b, mask);
    for (i, a) in a[done..].iter_mut().enumerate() {
        (*a, carry) = adc(*a, mask.keep(word(b, done + i)), carry);
    }
    carry
}

/// `a += b`. `b` may be shorter. Returns the carry.
pub fn add(a: &mut [u64], b: &[u64]) -> u64 {
    add_if(a, b, Mask::from_bit(1))
}

/// `a -= b`. `b` may be shorter. Returns the borrow.
pub fn sub(a: &mut [u64], b: &[u64]) -> u64 {
    let (done, mut borrow) = arch::sub(a, b);
    for (i, a) in a[done..].iter_mut().enumerate() {
        (*a, borrow) = sbb(*a, word(b, done + i), borrow);
    }
    borrow
}

/// Subtracts `m` from `a`, with the bit `top` above it, unless that is below `m`.
/// Returns whether it did.
pub fn reduce_once(a: &mut [u64], top: u64, m: &[u64]) -> Mask {
    let below = Mask::from_bit(sub(a, m) & !top);
    add_if(a, m, below);
    !below
}

/// `a = (a + b) mod m`, for `a` and `b` below `m`.
pub fn add_mod(a: &mut [u64], b: &[u64], m: &[u64]) {
    let carry = add(a, b);
    reduce_once(a, carry, m);
}

/// `a = (a - b) mod m`, for `a` and `b` below `m`.
pub fn sub_mod(a: &mut [u64], b: &[u64], m: &[u64]) {
    let negative = Mask::from_bit(sub(a, b));
    add_if(a, m, negative);
}

/// `a = 2a + bit`. Returns the bit shifted out.
pub fn shift_in(a: &mut [u64], mut bit: u64) -> u64 {
    for a in a {
        // For Intel, shifts would be vectorised with `shufps`, which it does not list as constant-time.
        (*a, bit) =
            if cfg!(target_arch = "x86_64") { adc(*a, *a, bit) } else { (*a << 1 | bit, *a >> 63) };
    }
    bit
}

/// `sum += a * b` over the length of `a`. Returns the carry word.
#[inline(always)]
pub fn mac_row(sum: &mut [u64], a: &[u64], b: u64) -> u64 {
    let (done, mut carry) = arch::mac_row(sum, a, b);
    for (sum, &a) in sum[done..].iter_mut().zip(&a[done..]) {
        (*sum, carry) = mac(a, b, *sum, carry);
    }
    carry
}

/// `out = a * b`, where `out` is as long as both together.
pub fn mul(out: &mut [u64], a: &[u64], b: &[u64]) {
    out.fill(0);
    for i in arch::mul(out, a, b)..b.len() {
        out[i + a.len()] = mac_row(&mut out[i..], a, b[i]);
    }
}

/// `a * b`, as long as both together.
pub fn product(a: &[u64], b: &[u64]) -> Words {
    let mut out = zeroed(a.len() + b.len());
    mul(&mut out, a, b);
    out
}

/// The low words of `a * b`, as many as `out` has. `a` has at least as many.
pub fn low_product(out: &mut [u64], a: &[u64], b: &[u64]) {
    let len = out.len();
    out.fill(0);
    for (i, &word) in b.iter().take(len).enumerate() {
        mac_row(&mut out[i..], &a[..len - i], word);
    }
}

/// [`low_product`] for `a * a`. Each cross product is made once.
pub fn low_square(out: &mut [u64], a: &[u64]) {
    let len = out.len();
    out.fill(0);
    for i in 0..len / 2 {
        mac_row(&mut out[2 * i + 1..], &a[i + 1..len - i], a[i]);
    }
    shift_in(out, 0);
    let mut carry = 0;
    for (pair, &a) in out.chunks_mut(2).zip(a) {
        (pair[0], carry) = mac(a, a, pair[0], carry);
        if let Some(high) = pair.get_mut(1) {
            (*high, carry) = adc(*high, carry, 0);
        }
    }
}

/// `out = a * a`, where `out` is twice as long. Each cross product is made once.
pub fn square(out: &mut [u64], a: &[u64]) {
    out.fill(0);
    for i in arch::cross_products(out, a)..a.len() {
        out[i + a.len()] = mac_row(&mut out[2 * i + 1..], &a[i + 1..], a[i]);
    }
    shift_in(out, 0);
    let (done, mut carry) = arch::add_squares(out, a);
    for (pair, &a) in out[2 * done..].chunks_exact_mut(2).zip(&a[done..]) {
        (pair[0], carry) = mac(a, a, pair[0], carry);
        (pair[1], carry) = adc(pair[1], carry, 0);
    }
}

/// Adds to `product`, which is twice as long as `m`, the multiple of `m` that makes its low half
/// zero. Returns the carry. Only the high half is meaningful afterwards.
pub fn montgomery_rows(product: &mut [u64], m: &[u64], negated_inverse: u64) -> u64 {
    let (done, mut top) = arch::montgomery_rows(product, m, negated_inverse);
    for i in done..m.len() {
        let quotient = product[i].wrapping_mul(negated_inverse);
        let carry = mac_row(&mut product[i..], m, quotient);
        (product[i + m.len()], top) = adc(product[i + m.len()], carry, top);
    }
    top
}

/// Whether `a == b`. The lengths may differ.
pub fn equal(a: &[u64], b: &[u64]) -> Mask {
    let len = a.len().max(b.len());
    !Mask::nonzero((0..len).fold(0, |differences, i| differences | (word(a, i) ^ word(b, i))))
}

/// Whether `a < b`. The lengths may differ.
pub fn less(a: &[u64], b: &[u64]) -> Mask {
    let len = a.len().max(b.len());
    Mask::from_bit((0..len).fold(0, |borrow, i| sbb(word(a, i), word(b, i), borrow).1))
}

/// The position of the highest set bit plus one, or zero. The result is as secret as `a`.
pub fn bit_length(a: &[u64]) -> u64 {
    let (mut top, mut length) = (0, 0);
    for (i, &word) in a.iter().enumerate() {
        let nonzero = Mask::nonzero(word);
        (top, length) = (nonzero.select(word, top), nonzero.select(64 * i as u64, length));
    }
    // `leading_zeros` branches on targets that lack the instruction.
    for shift in [32, 16, 8, 4, 2, 1] {
        let longer = Mask::nonzero(top >> shift);
        (top, length) = (longer.select(top >> shift, top), length | longer.keep(shift));
    }
    length.wrapping_add(top)
}

/// `-1/m mod 2^64` for odd `m`.
pub fn negated_inverse(m: u64) -> u64 {
    // An odd number is its own inverse mod 8, and each Newton step doubles the right bits.
    let step = |x: u64, _| x.wrapping_mul(2u64.wrapping_sub(m.wrapping_mul(x)));
    (0..5).fold(m, step).wrapping_neg()
}
