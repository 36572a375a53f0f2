//! `trace [--plant] BACKEND...`: pairs of runs on different secrets, for `tools/check-trace`.
//!
//! Valgrind cannot run AVX-512. Instead, an emulator logs every instruction and memory address
//! of both runs, and the logs must be equal. With `--plant`, the two pairs must each differ.

use modlane_testkit::arena::{self, Arena};
use modlane_testkit::workload::{PrivateWorkload, Workload};
use modlane_testkit::{kernels, toggle_trace};
use std::hint::black_box;

#[global_allocator]
static ALLOCATOR: Arena = Arena;

/// Tracing is slow, so the numbers are short. They still span several limbs of every backend.
const MODULUS_BITS: usize = 192;
const EXPONENT_BITS: usize = 10;
const PRIME_BITS: usize = 40;

fn main() {
    for argument in std::env::args().skip(1) {
        let variants = Workload::variants(MODULUS_BITS, true, EXPONENT_BITS);
        if argument == "--plant" {
            let bit = |secrets: &Workload| secrets.exponent().words()[0] as usize & 1;
            pairs(&variants[2..], Clone::clone, |s| _ = (bit(s) == 1).then(|| black_box(1)));
            pairs(&variants[2..], Clone::clone, |s| _ = black_box(black_box(&[1, 2])[bit(s)]));
            continue;
        }
        let backend = &kernels::named(&argument);
        pairs(&variants, Clone::clone, |secrets| secrets.run(backend));
        let keys = [1, 2].map(|seed| PrivateWorkload::new(PRIME_BITS, seed));
        pairs(&keys, PrivateWorkload::unprepared, |secrets| secrets.run(backend));
    }
}

/// Traces `run` on a copy of each variant. The arena puts every copy at the same addresses.
fn pairs<W>(variants: &[W], copy: fn(&W) -> W, run: impl Fn(&W)) {
    run(&copy(&variants[0]));
    for variant in variants {
        arena::record(|| traced(&copy(variant), &run));
    }
}

/// One copy of the code, however the caller's loop is unrolled.
#[inline(never)]
fn traced<W>(secrets: &W, run: &dyn Fn(&W)) {
    toggle_trace();
    black_box(run)(black_box(secrets));
    toggle_trace();
}
