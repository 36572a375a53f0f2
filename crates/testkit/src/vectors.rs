//! Known answers by third parties, which are read in place and are not part of the repository.

use std::path::Path;

const FOLDER: &str = modlane_needs::vectors_folder!();

/// Whether their folder is there. Tests say `#[needs(vectors)]` instead.
pub fn are_there() -> bool {
    Path::new(FOLDER).is_dir()
}

/// The file at `path` in their folder.
///
/// # Panics
/// If it cannot be read.
pub fn read(path: &str) -> String {
    let path = Path::new(FOLDER).join(path);
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
