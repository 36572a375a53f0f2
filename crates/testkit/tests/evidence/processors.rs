//! The choice of backend on this processor. `tools/check-targets` repeats it on older ones.

use crate::private_key;
use modlane::{Engine, Error, Modulus, PowJob};
use modlane_rsa::{Hash, Scheme};
use modlane_testkit::kernels;
use modlane_testkit::keys::Key;
use modlane_testkit::numbers::Rng;
use num_bigint::BigUint;

fn vendor_timing(name: &str) -> Result<Engine, Error> {
    Engine::builder().vendor_timing(true).backend(name).build()
}

#[test]
fn auto_gives_the_same_answers_on_every_processor() {
    let mut rng = Rng::new(1);
    let (m, exponent) = (rng.odd(1024), rng.exactly(32));
    let (prepared, e) = (Modulus::from_be_bytes(&m.to_bytes_be()).unwrap(), exponent.to_bytes_be());
    let bases: Vec<_> = (0..17).map(|_| rng.bytes(128)).collect();
    let jobs: Vec<_> = bases.iter().map(|base| PowJob::new(&prepared, base, &e)).collect();
    let sign = |engine: &Engine| {
        let key = private_key(&Key::rsa_1024(), engine);
        key.sign_batch(Scheme::fdh(Hash::Sha256), &bases[..5]).into_iter().map(Result::unwrap)
    };
    for engine in [Engine::auto(), vendor_timing("auto").unwrap()] {
        for (base, power) in bases.iter().zip(engine.pow_batch(&jobs)) {
            let expected = BigUint::from_bytes_be(base).modpow(&exponent, &m);
            assert_eq!(BigUint::from_bytes_be(&power.unwrap()), expected);
        }
        assert!(sign(&engine).eq(sign(&Engine::named("portable").unwrap())));
    }
}

/// `MODLANE_TEST_MISSING` lists instructions that the emulated processor is known to lack.
#[test]
fn a_missing_backend_is_refused_by_name() {
    let (all, missing) = (modlane::backends(), std::env::var("MODLANE_TEST_MISSING"));
    for lacking in missing.iter().flat_map(|names| names.split(',')) {
        let rows: Vec<_> =
            kernels::rows().filter(|row| row.detection.needs.contains(lacking)).collect();
        assert!(!rows.is_empty() && rows.iter().all(|row| Engine::named(row.backend).is_err()));
    }
    for info in all.iter().filter(|info| !info.is_available()) {
        let message = Engine::named(info.name()).unwrap_err().to_string();
        assert!(message.contains(info.name()) && message.contains(info.details()), "{message}");
    }
}

#[test]
fn vendor_timing_keeps_to_integer_backends() {
    for info in modlane::backends().iter().filter(|info| info.name().starts_with("fma-")) {
        let refusal = vendor_timing(info.name()).unwrap_err().to_string();
        assert!(refusal.contains("vendor timing") || !info.is_available(), "{refusal}");
    }
    let auto = Engine::builder().vendor_timing(true).calibrate(true).build().unwrap();
    for bits in [64, 512, 1024, 2048, 4096, 8192] {
        for batch in [1, 2, 8, 1000] {
            assert!(vendor_timing(auto.backend_for(bits, batch)).is_ok());
            assert!(vendor_timing(vendor_timing("auto").unwrap().backend_for(bits, batch)).is_ok());
        }
    }
}
