//! The rows on ARMv7, in the paper's blocks of eight limbs.
//!
//! Stable Rust has no NEON intrinsics or registers here, so a whole row is one `asm!` on pointers.
//! It assembles as Arm and as Thumb code, and leaves q4 to q7 alone, since the callee saves them.
//!
//! | Registers | Hold |
//! |---|---|
//! | q0, q1 | Eight limbs of the stream |
//! | q2, q3 | A queue: limbs for the top column leave its front, and finished ones join its back |
//! | q8 to q11 | The columns |
//! | q12, q13 | The block, as limbs (0, 4), (1, 5), (2, 6) and (3, 7) |
//! | q14, q15 | Temporaries |

#![allow(unsafe_code)]

use core::arch::asm;
use modlane_core::limbs::Words;

pub use modlane_core::entry::has_neon as is_present;

pub const BLOCK: usize = 4;

/// The fewest words at which Karatsuba's scalar additions cost less than the rows they save.
pub const KARATSUBA_MUL: usize = 8 * BLOCK;
pub const KARATSUBA_SQUARE: usize = 16 * BLOCK;

/// What the top column takes once the sum has run out.
static ZEROS: [u64; BLOCK] = [0; BLOCK];

macro_rules! lines {
    ($($line:expr),* $(,)?) => { concat!($($line, "\n"),*) };
}

/// Reads the block at r2, and starts the columns at the block at r1. Both pointers move on.
macro_rules! start {
    () => {
        lines!(
            ".fpu neon",
            "vld1.32 {{d28-d31}}, [r1:64]!",
            "vld1.32 {{d24-d27}}, [r2:64]!",
            "vzip.32 q14, q15",
            "vzip.32 q12, q13",
            "vmovl.u32 q8, d28",
            "vmovl.u32 q9, d29",
            "vmovl.u32 q10, d30",
            "vmovl.u32 q11, d31",
        )
    };
}

/// Adds the block times `$limb`, and moves down a place. The first limb of `$joining` joins
/// `$queue`; in d16 that is the one which left the bottom. `$early` runs as soon as the next
/// bottom column is ready.
macro_rules! step {
    ($limb:literal, $queue:literal, $joining:literal, $early:literal) => {
        lines!(
            concat!("vmlal.u32 q8, d24, ", $limb),
            concat!("vmlal.u32 q9, d25, ", $limb),
            concat!("vmlal.u32 q10, d26, ", $limb),
            concat!("vmlal.u32 q11, d27, ", $limb),
            // Each vector becomes its two low halves and then its two high halves.
            "vtrn.32 d16, d17",
            "vtrn.32 d18, d19",
            concat!("vext.32 d28, d16, ", $queue, ", #1"),
            concat!("vext.32 ", $queue, ", ", $queue, ", ", $joining, ", #1"),
            "vaddl.u32 q8, d17, d18",
            "vtrn.32 d20, d21",
            "vtrn.32 d22, d23",
            $early,
            "vaddl.u32 q9, d19, d20",
            "vaddl.u32 q10, d21, d22",
            "vaddl.u32 q11, d23, d28",
        )
    };
}

/// Fills the queue from r1, or from the zeros at r4 if this is the last of r5 blocks. The flags
/// keep which it was.
macro_rules! fill_queue {
    () => {
        lines!("subs r5, r5, #1", "it eq", "moveq r1, r4", "vld1.32 {{d4-d7}}, [r1:64]!")
    };
}

/// Eight steps for each of the r5 blocks at r3, which is at least one. Finished limbs go to r0.
macro_rules! scan {
    () => {
        lines!(
            "2:",
            "vld1.32 {{d0-d3}}, [r3:64]!",
            fill_queue!(),
            step!("d0[0]", "d4", "d16", ""),
            step!("d0[1]", "d4", "d16", ""),
            step!("d1[0]", "d5", "d16", ""),
            step!("d1[1]", "d5", "d16", ""),
            step!("d2[0]", "d6", "d16", ""),
            step!("d2[1]", "d6", "d16", ""),
            step!("d3[0]", "d7", "d16", ""),
            step!("d3[1]", "d7", "d16", ""),
            "vst1.32 {{d4-d7}}, [r0:64]!",
            "bne 2b",
        )
    };
}

/// The paper's final alignment, to the block at r0. It stays in NEON, since older cores stall when
/// a value crosses to the integer unit. The caller's result fits, so nothing is carried out.
macro_rules! align {
    () => {
        lines!(
            "vsra.u64 d18, d16, #32",
            "vsra.u64 d20, d18, #32",
            "vsra.u64 d22, d20, #32",
            "vsra.u64 d17, d22, #32",
            "vsra.u64 d19, d17, #32",
            "vsra.u64 d21, d19, #32",
            "vsra.u64 d23, d21, #32",
            "vtrn.32 q8, q9",
            "vtrn.32 q10, q11",
            "vmov d18, d17",
            "vmov d17, d20",
            "vmov d19, d21",
            "vst1.32 {{d16-d19}}, [r0:64]",
        )
    };
}

#[inline(never)]
pub fn mac_row(sum: &mut [u64], a: &[u64], b: &[u64]) {
    let (a, blocks) = (&a[..BLOCK], b.len() / BLOCK);
    assert!(blocks > 0);
    let sum = sum[..b.len() + BLOCK].as_mut_ptr();
    // SAFETY: only a `Neon` leads here, so NEON was detected. This reads a block of `a`, `blocks`
    // of `b` and of `sum`, and writes one more of `sum`. Words are aligned to 64 bits.
    unsafe {
        asm!(start!(), scan!(), align!(),
            inout("r0") sum => _, inout("r1") sum => _, in("r2") a.as_ptr(), in("r3") b.as_ptr(),
            in("r4") &ZEROS, inout("r5") blocks => _, clobber_abi("C"), options(nostack));
    }
}

#[inline(never)]
pub fn reduce_row(sum: &mut [u64], m: &[u64], negated_inverse: u32) {
    /// A step by the limb in d0 that clears the bottom column. It also finds the next such limb.
    macro_rules! clear {
        ($queue:literal) => {
            step!("d0[0]", $queue, "d0", "vmul.i32 d0, d16, d1")
        };
    }
    let blocks = m.len() / BLOCK;
    assert!(blocks > 0);
    let sum = sum[..m.len()].as_mut_ptr();
    // SAFETY: as in `mac_row`. This reads `blocks` of `m` and of `sum`, and writes as many of `sum`.
    unsafe {
        asm!(start!(), "vdup.32 d1, r3", "vmul.i32 d0, d16, d1", fill_queue!(),
            clear!("d4"), clear!("d4"), clear!("d5"), clear!("d5"),
            clear!("d6"), clear!("d6"), clear!("d7"), clear!("d7"),
            "beq 3f",
            // The queue now holds q, which becomes the block. The rest of `m` is the stream.
            "vzip.32 q2, q3", "vmov q12, q2", "vmov q13, q3", "mov r3, r2",
            scan!(), "3:", align!(),
            inout("r0") sum => _, inout("r1") sum => _, in("r2") m.as_ptr(),
            in("r3") negated_inverse, in("r4") &ZEROS, inout("r5") blocks => _,
            clobber_abi("C"), options(nostack));
    }
}

/// Copies the entry of a secret index, or zero if there is none. Reads all entries, four at a time.
pub fn lookup(out: &mut [u64], table: &[Words], index: u64) {
    /// Keeps the next block at `$entry` where `$mask` is set.
    macro_rules! keep {
        ($entry:literal, $mask:literal) => {
            lines!(
                concat!("vld1.32 {{d4-d7}}, [", $entry, ":64]!"),
                concat!("vbit q0, q2, ", $mask),
                concat!("vbit q1, q3, ", $mask),
            )
        };
    }
    let blocks = out.len() / BLOCK;
    assert!(blocks > 0);
    out.fill(0);
    for first in (0..table.len()).step_by(4) {
        // A short last group repeats its last entry.
        let places = [0, 1, 2, 3].map(|i| (first + i).min(table.len() - 1));
        let [a, b, c, d] = places.map(|place| table[place][..out.len()].as_ptr());
        // SAFETY: as in `mac_row`. This reads four `usize` of 32 bits, and `blocks` of each entry
        // and of `out`, which it also writes.
        unsafe {
            asm!(".fpu neon",
                "vld1.32 {{d0-d1}}, [r12]", "vdup.32 q1, lr", "vceq.i32 q0, q0, q1",
                "vdup.32 q8, d0[0]", "vdup.32 q9, d0[1]", "vdup.32 q10, d1[0]", "vdup.32 q11, d1[1]",
                "2:",
                "vld1.32 {{d0-d3}}, [r0:64]",
                keep!("r1", "q8"), keep!("r2", "q9"), keep!("r3", "q10"), keep!("r4", "q11"),
                "subs r5, r5, #1",
                "vst1.32 {{d0-d3}}, [r0:64]!",
                "bne 2b",
                in("r0") out.as_mut_ptr(), in("r1") a, in("r2") b, in("r3") c, inout("r4") d => _,
                inout("r5") blocks => _, in("r12") &places, in("lr") index as u32,
                clobber_abi("C"), options(nostack));
        }
    }
}
