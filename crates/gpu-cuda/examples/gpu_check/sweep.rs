//! The host without the kernels, and the settings one at a time.

use crate::backend::kernels_alone;
use crate::{Effort, Result, messages, row, time};
use modlane::Engine;
use modlane::table::Backend;
use modlane_core::crt::CrtJob;
use modlane_core::{Error, ModExp, Modulus, MulJob, PowJob, Uint};
use modlane_gpu_cuda::tuning::{self, Settings};
use modlane_rsa::PrivateKey;
use std::collections::HashMap;
use std::sync::{Arc, RwLock};

/// The different messages of a batch whose signatures are replayed.
const REPLAYED: usize = 4096;

/// A real backend, changed for a measurement.
#[derive(Clone)]
struct Altered {
    backend: Backend,
    /// Scales the chunks that the engine cuts.
    fill_percent: usize,
    /// Results by their inputs' low words. They stand in for the backend's, once it has them.
    replay: Option<Arc<RwLock<HashMap<u64, Uint>>>>,
}

impl ModExp for Altered {
    fn name(&self) -> &'static str {
        self.backend.name()
    }

    fn supports(&self, modulus: &Modulus) -> std::result::Result<(), Error> {
        self.backend.supports(modulus)
    }

    fn mul(&self, jobs: &[MulJob<'_>]) -> std::result::Result<Vec<Uint>, Error> {
        self.backend.mul(jobs)
    }

    fn pow(&self, jobs: &[PowJob<'_>]) -> std::result::Result<Vec<Uint>, Error> {
        self.backend.pow(jobs)
    }

    fn jobs_to_fill(&self, bits: usize) -> std::result::Result<usize, Error> {
        Ok(self.backend.jobs_to_fill(bits)? * self.fill_percent / 100)
    }

    fn is_device(&self) -> bool {
        true
    }

    fn unchecked_private(&self, jobs: &[CrtJob<'_>]) -> std::result::Result<Vec<Uint>, Error> {
        let results = self.backend.unchecked_private(jobs)?;
        let Some(replay) = &self.replay else { return Ok(results) };
        let inputs = || jobs.iter().map(|job| job.input.words()[0]);
        let known = replay.read().unwrap();
        if let Some(replayed) = inputs().map(|input| known.get(&input).cloned()).collect() {
            return Ok(replayed);
        }
        drop(known);
        replay.write().unwrap().extend(inputs().zip(results.iter().cloned()));
        Ok(results)
    }
}

/// Everything but the kernels: padding, random bytes, packing, copies, the check and decoding.
pub fn host_alone(key: &PrivateKey, effort: &Effort) -> Result {
    let replay = Some(Arc::default());
    let altered = Altered { backend: modlane_gpu_cuda::fastest()?, fill_percent: 100, replay };
    let key = key.clone().with_engine(Engine::from_backend(altered));
    let known = messages(REPLAYED.min(effort.long_batch));
    time(&key, &known)?;
    let messages: Vec<_> = known.into_iter().cycle().take(effort.long_batch).collect();
    let measure = |threads: usize, messages: &[_]| {
        let label = format!("host alone, threads: {threads}");
        row(&label, messages.len(), effort, || time(&key, messages)).map(drop)
    };
    let both = || {
        measure(modlane::available_threads(), &messages)?;
        modlane::keep_batches_on_this_thread();
        measure(1, &messages[..messages.len().div_ceil(16)])
    };
    tuning::observe(Settings { skips_kernels: true, ..Settings::USUAL }, both).0
}

pub fn settings(keys: &[PrivateKey], effort: &Effort) -> Result {
    let windows = [3, 4, 5].map(|bits| (bits, Settings { window: bits, ..Settings::USUAL }));
    for backend in [modlane_gpu_cuda::dpf()?, modlane_gpu_cuda::int()?] {
        for bits in keys.iter().map(|key| key.public_key().bits()) {
            for (window, settings) in windows {
                let label = format!("{}, {bits} bits, window {window}", backend.name());
                kernels_alone(&label, &*backend, bits, settings, effort)?;
            }
        }
    }

    let (backend, messages) = (modlane_gpu_cuda::fastest()?, messages(effort.long_batch));
    let end_to_end = |label: String, fill_percent, settings| {
        let altered = Altered { backend: backend.clone(), fill_percent, replay: None };
        let key = keys[0].clone().with_engine(Engine::from_backend(altered));
        let rows = || row(&label, messages.len(), effort, || time(&key, &messages)).map(drop);
        tuning::observe(settings, rows).0
    };
    for percent in [50, 100, 200] {
        end_to_end(format!("end to end, chunks at {percent}%"), percent, Settings::USUAL)?;
    }
    for queues in [4, 8, 16, 32] {
        end_to_end(
            format!("end to end, {queues} queues"),
            100,
            Settings { queues, ..Settings::USUAL },
        )?;
    }
    Ok(())
}
