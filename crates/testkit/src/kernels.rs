//! The rows of modlane's table as engines, so that a row gets every check.

use modlane::Engine;
use modlane::table::{ROWS, Row};

/// The rows for this architecture's processors.
pub fn rows() -> impl Iterator<Item = &'static Row> {
    ROWS.iter().filter(|row| row.is_for(std::env::consts::ARCH))
}

/// An engine on this row alone, or the reason why it cannot run.
pub fn engine(row: &Row) -> Result<Engine, String> {
    Ok(Engine::from_shared((row.detection.open)()?))
}

/// An engine on the kernel of this name alone.
///
/// # Panics
/// If it cannot run.
pub fn named(name: &str) -> Engine {
    let row = ROWS.iter().find(|row| row.kernel == name).ok_or("there is none".into());
    row.and_then(engine).unwrap_or_else(|reason| panic!("kernel {name}: {reason}"))
}

/// An engine on each kernel that runs here. The conformance test lists the others as ignored.
///
/// `MODLANE_TEST_BACKENDS`, a list of kernels with commas, chooses them instead.
pub fn available() -> Vec<Engine> {
    match std::env::var("MODLANE_TEST_BACKENDS") {
        Ok(names) => names.split(',').map(named).collect(),
        Err(_) => rows().flat_map(engine).collect(),
    }
}
