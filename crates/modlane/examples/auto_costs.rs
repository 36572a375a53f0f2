//! Prints this machine's entries for `src/table/costs.rs`. Run it on a quiet machine.
//!
//! Arguments name the kernels. With none, it times all that run on this processor.

use modlane::costs::{Family, LINES, Line, SIZES, UNIT};
use modlane::sample::least_times;
use modlane::table::ROWS;

fn main() {
    let names: Vec<_> = std::env::args().skip(1).collect();
    // The first row is the unit.
    let wanted =
        |name| name == ROWS[0].kernel || names.is_empty() || names.iter().any(|n| n == name);
    let rows = ROWS.iter().filter(|row| !row.is_device() && wanted(row.kernel));
    let kernels: Vec<_> = rows.flat_map(|row| (row.detection.open)()).collect();

    let times = LINES.map(|line| {
        SIZES.map(|bits| {
            // Exponents that hide entering and leaving, and yet leave time for many rounds.
            let (exponent_bits, rounds) = match line {
                Line::Pow if bits > 2048 => (256, 6),
                Line::Pow => (bits, 16384 / bits),
                _ => (0, 131_072 / bits),
            };
            least_times(&kernels, line, bits, exponent_bits, rounds)
        })
    });
    for (i, kernel) in kernels.iter().enumerate().skip(1) {
        println!("{}:\n    ({:?}, [", kernel.name(), Family::nearest());
        for line in &times {
            // A size that the kernel refuses is never looked up.
            let cost = |times: &Vec<Option<f64>>| {
                times[i]
                    .zip(times[0])
                    .map_or(0, |(time, unit)| (f64::from(UNIT) * time / unit) as u32)
            };
            println!("        {:?},", line.each_ref().map(cost));
        }
        println!("    ]),");
    }
}
