//! Requests to valgrind's memcheck, which follows a secret as it would uninitialised memory.
//! Outside valgrind they do nothing. The numbers are those of `memcheck.h` and `valgrind.h`.

#![allow(unsafe_code)]

use alloc::collections::BTreeSet;
use alloc::{vec, vec::Vec};
use std::sync::Mutex;

const RUNNING_ON_VALGRIND: usize = 0x1001;
const COUNT_ERRORS: usize = 0x1201;
const MAKE_MEM_UNDEFINED: usize = 0x4d43_0001;
const MAKE_MEM_DEFINED: usize = 0x4d43_0002;
const GET_VBITS: usize = 0x4d43_0008;

static REASONS: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

/// Whether valgrind is running this program.
pub fn is_running() -> bool {
    request([RUNNING_ON_VALGRIND, 0, 0, 0, 0, 0]) != 0
}

/// The reports so far, repeats included.
pub fn reports() -> usize {
    request([COUNT_ERRORS, 0, 0, 0, 0, 0])
}

/// From now on, a branch or address that depends on `values` is reported.
pub fn taint<T>(values: &[T]) {
    request([MAKE_MEM_UNDEFINED, address(values), size_of_val(values), 0, 0, 0]);
}

/// Undoes [`taint`].
pub fn untaint<T>(values: &[T]) {
    request([MAKE_MEM_DEFINED, address(values), size_of_val(values), 0, 0, 0]);
}

/// Whether any bit of `values` depends on a secret.
pub fn is_tainted<T>(values: &[T]) -> bool {
    let mut bits = vec![0u8; size_of_val(values)];
    let out = bits.as_mut_ptr().expose_provenance();
    request([GET_VBITS, address(values), out, bits.len(), 0, 0]);
    bits.iter().any(|&byte| byte != 0)
}

/// The reason of every `declassify` call that the taint has reached.
pub fn reasons() -> Vec<&'static str> {
    REASONS.lock().unwrap().iter().copied().collect()
}

pub(super) fn declassify<T>(values: &[T], reason: &'static str) {
    if is_running() && is_tainted(values) {
        untaint(values);
        REASONS.lock().unwrap().insert(reason);
    }
}

fn address<T>(values: &[T]) -> usize {
    values.as_ptr().expose_provenance()
}

#[cfg(target_arch = "x86_64")]
fn request(arguments: [usize; 6]) -> usize {
    let mut answer = 0;
    // SAFETY: the rotations add up to two whole turns, so a processor sees no effect. Valgrind
    // writes only to the buffer that `is_tainted` hands it.
    unsafe {
        core::arch::asm!("rol rdi, 3", "rol rdi, 13", "rol rdi, 61", "rol rdi, 51",
            "xchg rbx, rbx", in("rax") &arguments, inout("rdx") answer);
    }
    answer
}

#[cfg(target_arch = "aarch64")]
fn request(arguments: [usize; 6]) -> usize {
    let mut answer = 0;
    // SAFETY: as for x86-64.
    unsafe {
        core::arch::asm!("ror x12, x12, #3", "ror x12, x12, #13", "ror x12, x12, #51",
            "ror x12, x12, #61", "orr x10, x10, x10", in("x4") &arguments, inout("x3") answer);
    }
    answer
}

#[cfg(target_arch = "arm")]
fn request(arguments: [usize; 6]) -> usize {
    let mut answer = 0;
    // SAFETY: as for x86-64.
    unsafe {
        core::arch::asm!("ror r12, r12, #3", "ror r12, r12, #13", "ror r12, r12, #29",
            "ror r12, r12, #19", "orr r10, r10, r10", in("r4") &arguments, inout("r3") answer);
    }
    answer
}
