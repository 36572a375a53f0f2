//! No backend for 32-bit Arm uses floating point, and it has no timing mode that a program can
//! detect. So the guard only clears registers.

#![allow(unsafe_code)]

use core::arch::asm;
use core::ffi::c_ulong;

/// From Linux's `auxvec.h` and `hwcap.h`.
const AT_HWCAP: c_ulong = 16;
const VFP: c_ulong = 1 << 6;
const NEON: c_ulong = 1 << 12;
const VFP_D32: c_ulong = 1 << 19;

// SAFETY: this is its type in glibc, musl and Bionic, and it takes any value.
unsafe extern "C" {
    safe fn getauxval(key: c_ulong) -> c_ulong;
}

/// Whether the processor has NEON. The standard library's test is unstable on this target.
pub fn has_neon() -> bool {
    getauxval(AT_HWCAP) & NEON != 0
}

/// An instruction on each register, with a line for each: the compiler sizes `asm!` by its lines, so
/// `.irp` would put Thumb's branches and constants out of range.
macro_rules! on_each {
    (low: $($text:literal)*) => { on_each!($($text)*, 0 1 2 3 4 5 6 7) };
    (high: $($text:literal)*) => { on_each!($($text)*, 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31) };
    ($before:literal $after:literal, $($i:literal)*) => {
        concat!(".fpu vfpv3\n", $($before, "d", $i, $after, "\n"),*)
    };
}

pub(super) struct Guard;

impl Guard {
    #[inline]
    pub(super) fn enter() -> Self {
        Self
    }
}

impl Drop for Guard {
    /// Without NEON too, since copies go through VFP's registers. d8 to d15 are the caller's again.
    fn drop(&mut self) {
        macro_rules! clear {
            ($half:ident) => {
                // SAFETY: these registers were just detected, and are declared clobbered.
                unsafe {
                    asm!(on_each!($half: "vmov " ", r0, r0"), in("r0") 0, clobber_abi("C"), options(nostack))
                }
            };
        }
        let features = getauxval(AT_HWCAP);
        if features & VFP != 0 {
            clear!(low);
        }
        if features & (NEON | VFP_D32) != 0 {
            clear!(high);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{asm, has_neon};
    use crate::entry::guarded;
    use core::hint::black_box;

    const SECRET: u32 = 0x5ec2_e75e;

    macro_rules! is_cleared {
        ($half:ident) => {{
            let mut seen = [0; 32];
            let place = black_box(seen.as_mut_ptr());
            // SAFETY: the registers exist and are declared clobbered, and `seen` holds them all.
            unsafe {
                guarded(|| asm!(on_each!($half: "vmov " ", r0, r0"), in("r0") SECRET, clobber_abi("C")));
                asm!(on_each!($half: "vstmia r0!, {{" "}}"), in("r0") place, clobber_abi("C"));
            }
            !seen.contains(&SECRET)
        }};
    }

    #[cfg(target_abi = "eabihf")]
    #[test]
    fn vector_registers_are_cleared() {
        assert!(is_cleared!(low));
        assert!(!has_neon() || is_cleared!(high));
    }
}
