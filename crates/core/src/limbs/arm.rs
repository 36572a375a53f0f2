//! Carry chains on 32-bit Arm. From plain Rust the compiler moves each carry out of the flags and
//! back. Each function takes the words that both operands have, and returns their number and the
//! carry out of them.

#![allow(unsafe_code)]

use crate::mask::Mask;
use core::arch::asm;

#[path = "other.rs"]
#[allow(dead_code, reason = "this file replaces two of its functions")]
mod other;

pub use other::{add_squares, cross_products, mac_row, montgomery_rows, mul};

/// One chain of `a = a op (b & mask)`. `$start` sets the carry flag, which is returned.
macro_rules! chain {
    ($start:literal, $op:literal, $a:ident, $b:ident, $mask:expr) => {{
        let (words, carry): (_, u32);
        words = $a.len().min($b.len());
        // SAFETY: instructions of ARMv4T, which read `words` of each operand and write those of
        // `a`. `teq` leaves the carry flag alone.
        unsafe {
            asm!($start, "b 3f",
                "2:",
                "ldr {x}, [{a}]", "ldr {y}, [{b}], #4", "ldr {z}, [{b}], #4",
                "and {y}, {y}, {mask}", concat!($op, " {x}, {x}, {y}"),
                "ldr {y}, [{a}, #4]", "str {x}, [{a}], #4",
                "and {z}, {z}, {mask}", concat!($op, " {y}, {y}, {z}"),
                "str {y}, [{a}], #4",
                "3:", "teq {b}, {end}", "bne 2b",
                "mov {x}, #0", "adc {x}, {x}, #0",
                a = inout(reg) $a.as_mut_ptr() => _, b = inout(reg) $b.as_ptr() => _,
                end = in(reg) $b[..words].as_ptr_range().end, mask = in(reg) $mask,
                x = out(reg) carry, y = out(reg) _, z = out(reg) _, options(nostack));
        }
        (words, u64::from(carry))
    }};
}

/// `a += b` if `mask` is set.
#[inline(always)]
pub fn add_if(a: &mut [u64], b: &[u64], mask: Mask) -> (usize, u64) {
    chain!("cmn {a}, #0", "adcs", a, b, mask.keep(u64::MAX) as u32)
}

/// `a -= b`. Arm's flag is the opposite of a borrow.
#[inline(always)]
pub fn sub(a: &mut [u64], b: &[u64]) -> (usize, u64) {
    let (words, carry) = chain!("cmp {a}, #0", "sbcs", a, b, u32::MAX);
    (words, carry ^ 1)
}
