//! `kernels ARCH`: the table's rows for scripts, as kernel, backend and needs, with tabs.

fn main() {
    let arch = std::env::args().nth(1).expect("usage: kernels ARCH");
    for row in modlane::table::ROWS.iter().filter(|row| row.is_for(&arch)) {
        println!("{}\t{}\t{}", row.kernel, row.backend, row.detection.needs);
    }
}
