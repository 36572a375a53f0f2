//! Each operation on each backend that runs here, on one core. Throughput counts lanes.
//!
//! Filter by name: `cargo bench -p modlane-benches -- sign/fma-avx2/2048`.

use criterion::{BenchmarkId, Criterion, Throughput};
use modlane::Engine;
use modlane_core::{ModExp, MulJob, PowJob};
use modlane_rsa::{Hash, PrivateKey, Scheme};
use modlane_testkit::kernels;
use modlane_testkit::numbers::{Rng, modulus, power_of_two, uint};
use std::time::Duration;

const KEYS: [&str; 3] = [
    include_str!("../crates/rsa/tests/keys/rsa2048.pem"),
    include_str!("../crates/rsa/tests/keys/rsa3072.pem"),
    include_str!("../crates/rsa/tests/keys/rsa4096.pem"),
];

fn bench<R>(
    c: &mut Criterion,
    operation: &str,
    id: (&str, usize),
    jobs: usize,
    mut run: impl FnMut() -> R,
) {
    let mut group = c.benchmark_group(operation);
    group.throughput(Throughput::Elements(jobs as u64));
    group.bench_function(BenchmarkId::new(id.0, id.1), |b| b.iter(&mut run));
}

/// Whole jobs on prepared moduli, with their conversions. Squarings come in a long chain.
fn arithmetic(c: &mut Criterion, backend: &dyn ModExp) {
    const CHAIN: usize = 1024;
    let (mut rng, lanes, chain) = (Rng::new(0), backend.lanes(), uint(&power_of_two(CHAIN)));
    for bits in [1024, 1536, 2048, 3072, 4096] {
        let moduli: Vec<_> = (0..lanes).map(|_| modulus(&rng.odd(bits))).collect();
        let (x, id) = (uint(&rng.exactly(bits)), (backend.name(), bits));
        let products: Vec<_> = moduli.iter().map(|m| MulJob::new(m, &x, &x)).collect();
        let squares: Vec<_> = moduli.iter().map(|m| PowJob::new(m, &x, &chain)).collect();
        let powers: Vec<_> = moduli.iter().map(|m| PowJob::new(m, &x, &x)).collect();
        bench(c, "multiply", id, lanes, || backend.mul(&products).unwrap());
        bench(c, "square", id, lanes * CHAIN, || backend.pow_vartime(&squares).unwrap());
        bench(c, "pow", id, lanes, || backend.pow(&powers).unwrap());
    }
}

fn signatures(c: &mut Criterion, engine: &Engine) {
    let scheme = Scheme::fdh(Hash::Sha256);
    let messages: Vec<_> = (0..4 * engine.lanes()).map(usize::to_le_bytes).collect();
    for pem in KEYS {
        let key = PrivateKey::from_bytes(pem).unwrap().with_engine(engine.clone());
        let signatures = key.sign_batch(scheme, &messages).into_iter().map(Result::unwrap);
        let signed: Vec<_> = messages.iter().zip(signatures).collect();
        let id = (engine.name(), key.public_key().bits());
        bench(c, "sign", id, messages.len(), || key.sign_batch(scheme, &messages));
        bench(c, "verify", id, messages.len(), || key.public_key().verify_batch(scheme, &signed));
    }
}

fn main() {
    let mut c = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    modlane::keep_batches_on_this_thread();
    for backend in kernels::rows().flat_map(|row| (row.detection.open)()) {
        arithmetic(&mut c, &*backend);
    }
    for engine in modlane::backend_names().flat_map(Engine::named) {
        signatures(&mut c, &engine);
    }
    c.final_summary();
}
