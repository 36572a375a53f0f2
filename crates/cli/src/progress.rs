//! Status lines on standard error.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A status line in indicatif's template language, drawn only if standard error is a terminal.
pub fn status(template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("our templates are valid");
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}

pub const LINES_DONE: &str = "{spinner} {human_pos} lines in {elapsed}";
