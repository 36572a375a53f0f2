//! The steps of an exponentiation on one kernel, marked for `tools/arm/trace.sh`.
//!
//! Usage: `steps KERNEL BITS`. It prints the lanes and the window.

use modlane_core::{Modulus, MulJob, Uint};
use std::hint::black_box;

/// The trace finds this by its name.
#[inline(never)]
fn trace_mark() {
    black_box(());
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [name, bits] = &arguments[..] else { panic!("usage: steps KERNEL BITS") };
    let bits: usize = bits.parse().expect("a number of bits");
    let row = modlane::table::ROWS.iter().find(|row| row.kernel == name).expect("a kernel's name");
    let backend = (row.detection.open)().expect("a kernel that runs here");

    // Any values will do, since they cannot change which instructions run.
    let value = Uint::from_be_bytes(&vec![0xdb; bits / 8]);
    let m = Modulus::new(&value).expect("a length within the limits");
    let jobs = vec![MulJob::new(&m, &value, &value); row.jobs];
    let marked = |run: &mut dyn FnMut()| {
        trace_mark();
        run();
        trace_mark();
    };
    let kernel = backend.kernel().expect("a kernel");
    let mut each_alone = |step, run: &mut dyn FnMut()| {
        if step != "both" {
            marked(run);
        }
    };
    let window = kernel.with_group(&m, |group| group.steps(&value, 1, &mut each_alone));
    // A whole call, with its conversions.
    marked(&mut || _ = black_box(backend.mul(&jobs)));
    println!("{} {window}", row.jobs);
}
