//! What the tests share.

#![allow(dead_code, reason = "no test uses all of it")]

pub mod interpreter;

use modlane::Engine;
use modlane_core::crt::{CrtJob, CrtKey};
use modlane_core::{Error, Uint};
use modlane_testkit::conformance::private;
use modlane_testkit::numbers::{Rng, big, padded, uint};
use num_bigint::BigUint;

/// Runs `count` private operations, under the keys in turn. Returns which were released, having
/// checked those.
pub fn sign(backend: &Engine, keys: &[CrtKey], count: usize) -> Result<Vec<bool>, Error> {
    let mut rng = Rng::new(7);
    let mut operands = |key: &CrtKey| -> (Uint, Vec<Uint>) {
        let bits = key.modulus().bits();
        let blinding = key.factors().iter().map(|f| uint(&rng.exactly(f.prime.bits()))).collect();
        (padded(&rng.exactly(bits - 1), bits), blinding)
    };
    let work: Vec<_> = keys.iter().cycle().take(count).map(|key| (key, operands(key))).collect();
    let jobs: Vec<_> =
        work.iter().map(|(key, (input, blinding))| CrtJob { key, input, blinding }).collect();
    let results = private::run(backend, &jobs).into_iter().map(|result| match result {
        Err(Error::Fault) => Ok(None),
        other => other.map(Some),
    });
    let results = results.collect::<Result<Vec<_>, _>>()?;
    assert_eq!(results.len(), count);
    for (job, result) in jobs.iter().zip(&results) {
        let n: BigUint = big(job.key.modulus().value());
        let right =
            |s: BigUint| s < n && s.modpow(&big(job.key.public_exponent()), &n) == big(job.input);
        assert!(
            result.as_ref().map(big).is_none_or(right),
            "{} released a wrong result",
            backend.name()
        );
    }
    Ok(results.iter().map(Option::is_some).collect())
}

/// [`sign`], where nothing may fail.
pub fn assert_signs(backend: &Engine, keys: &[CrtKey], count: usize) {
    assert_eq!(sign(backend, keys, count), Ok(vec![true; count]), "{}", backend.name());
}
