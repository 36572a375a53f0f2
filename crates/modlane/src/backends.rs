use crate::table::{Row, first_rows};

/// A backend's name, and whether it can run in this build on this machine.
#[derive(Clone, Debug)]
pub struct BackendInfo {
    name: &'static str,
    available: bool,
    details: String,
}

impl BackendInfo {
    /// The name that [`Engine::named`](crate::Engine::named) takes.
    pub fn name(&self) -> &str {
        self.name
    }

    /// Whether it can run.
    pub fn is_available(&self) -> bool {
        self.available
    }

    /// For people: its method if it can run, and otherwise the reason.
    pub fn details(&self) -> &str {
        &self.details
    }
}

/// Every backend name, on every architecture.
///
/// ```
/// assert!(modlane::backends().iter().any(|b| b.name() == "portable" && b.is_available()));
/// ```
pub fn backends() -> Vec<BackendInfo> {
    let describe = |row: &Row| {
        let missing = (row.detection.open)().err();
        let which = if row.moduli.even { "any modulus" } else { "odd moduli" };
        let method = || format!("{}; {which} up to {} bits", row.method, row.moduli.max_bits);
        let available = missing.is_none();
        BackendInfo {
            name: row.backend,
            available,
            details: missing.map_or_else(method, Into::into),
        }
    };
    first_rows().map(describe).collect()
}

/// The names alone. Unlike [`backends`], this loads no driver.
pub fn backend_names() -> impl Iterator<Item = &'static str> {
    first_rows().map(|row| row.backend)
}
