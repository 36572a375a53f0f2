//! The ways in which a service meets the GPU: `gpu(true)`, and the batching signer.

use crate::{Effort, Result, SCHEME, by_batch_length, messages, row, time};
use modlane::Engine;
use modlane_rsa::PrivateKey;
use modlane_rsa::signer::BatchSigner;
use std::time::Instant;

fn opted_in(key: &PrivateKey) -> Result<PrivateKey> {
    Ok(key.clone().with_engine(Engine::builder().gpu(true).build()?))
}

pub fn auto(key: &PrivateKey, effort: &Effort) -> Result {
    let (shared, bits) = (opted_in(key)?, key.public_key().bits());
    let (threads, on_cores) =
        (modlane::available_threads(), key.engine().backend_for(bits / 2, 64));
    println!("{threads} threads, with {on_cores}");
    let seconds = time(&shared, &messages(effort.long_batch))?;
    println!("gpu(true), with the driver's start: {} in {seconds:.2} s", effort.long_batch);
    println!("{} signatures fill the GPU", shared.engine().warm_up(bits));
    by_batch_length("gpu(true)", &shared, effort)?;
    by_batch_length("cores alone", key, effort)
}

pub fn signer(key: &PrivateKey, effort: &Effort) -> Result {
    let shared = opted_in(key)?;
    let waiting = 4 * shared.engine().warm_up(key.public_key().bits());
    let messages = messages(effort.long_batch.div_ceil(8));
    for (label, key) in [("signer, gpu(true)", &shared), ("signer, cores alone", key)] {
        let signer = BatchSigner::builder().queue_capacity(waiting).build();
        row(label, messages.len(), effort, || {
            let start = Instant::now();
            for round in messages.chunks(waiting) {
                let pending = round.iter().map(|message| signer.try_sign(key, SCHEME, message));
                for signature in pending.collect::<Vec<_>>() {
                    signature?.wait()?;
                }
            }
            Ok(start.elapsed().as_secs_f64())
        })?;
        let stats = signer.stats();
        println!("    {} jobs in a batch", stats.jobs() / stats.batches());
    }
    Ok(())
}
