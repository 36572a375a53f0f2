//! The conformance suite as tests that are listed at run time, so that each row which cannot run
//! shows once as ignored.

use crate::known_answers::known_answers;
use crate::{kernels, vectors};
use libtest_mimic::Trial;
use modlane::Engine;
use modlane::table::Row;
use modlane_conformance::{PARTS, Part};

/// A test for each part of the suite, and each of `more`, on each row.
pub fn of_rows<'a>(rows: impl Iterator<Item = &'a Row>, more: &[Part]) -> Vec<Trial> {
    let (mut trials, mut parts) = (Vec::new(), [PARTS, more].concat());
    if vectors::are_there() {
        parts.push(("known_answers", known_answers));
    } else {
        trials.push(ignored("known_answers", "needs the published vectors: see CONTRIBUTING.md"));
    }
    for row in rows {
        match kernels::engine(row) {
            Ok(engine) => {
                trials.extend(parts.iter().map(|part| of_part(row.kernel, &engine, part)))
            }
            Err(_) => trials.push(ignored(row.kernel, &format!("needs {}", row.detection.needs))),
        }
    }
    trials
}

/// The test `name::part`.
pub fn of_part(name: &str, engine: &Engine, &(part, check): &Part) -> Trial {
    let engine = engine.clone();
    Trial::test(format!("{name}::{part}"), move || {
        check(&engine);
        Ok(())
    })
}

/// The runner has no place for a reason but the name.
fn ignored(name: &str, reason: &str) -> Trial {
    let name = format!("{name} ({reason})");
    Trial::test(name.clone(), || Err(name.into())).with_ignored_flag(true)
}
