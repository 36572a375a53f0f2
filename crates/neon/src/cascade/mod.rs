//! Cascade Operand Scanning: a block of 2h limbs of 32 bits times a stream of limbs.
//!
//! The block is transposed, so that vector k holds columns k and k + h. A step multiplies it by
//! one limb. Then each column keeps its own high half and takes the low half of the column above,
//! so a carry moves one place a step and never ripples: the vectors do not wait for each other.
//! Two halves and a product are at most 2(2^32 − 1) + (2^32 − 1)² = 2^64 − 1.
//!
//! Each architecture has the same functions, on blocks of `BLOCK` 64-bit words. Every length in
//! this crate is a multiple of that.
//!
//! - `mac_row(sum, a, b)` is `sum[..n + BLOCK] = sum[..n] + a[..BLOCK] * b`, where `b` has n words.
//! - `reduce(low, high, m, negated_inverse)` is `low = high + (low + q * m) / R`, for the q that
//!   makes the division exact, and returns the carry. All three have n words, R is 2^(64n), and
//!   the inverse is `-1/m mod 2^32`.
//! - `extend_stream(end, carried, next, below)` doubles `end[0]`, with the top bit of `below`
//!   shifted in, and sets `end[1] = next`. `carried` is `next` times the bit that is shifted out.

#[cfg_attr(target_arch = "aarch64", path = "aarch64.rs")]
#[cfg_attr(target_arch = "arm", path = "armv7.rs")]
mod arch;

pub use arch::{
    BLOCK, KARATSUBA_MUL, KARATSUBA_SQUARE, extend_stream, is_present, lookup, mac_row, reduce,
};
