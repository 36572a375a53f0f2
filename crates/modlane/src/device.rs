//! An engine's GPU.

use crate::pace::Pace;
use crate::plan::{Class, Lengths};
use crate::table::{Backend, ROWS};
use modlane_core::{DeviceError, Error, ModExp};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, JoinHandle};
use std::{mem, process};

/// About what the driver takes to start. Until the cores have been given this many seconds of work,
/// the process might end before the GPU could help, and would have to wait for it.
const SECONDS_TO_START: f64 = 1.0;

pub(crate) enum Device {
    /// It does all the work or returns an error.
    Named(Backend),
    /// `auto`'s, once the caller has opted in.
    Optional(Optional),
}

/// A GPU that helps once it is ready. No batch waits for its driver, or for a kernel to compile.
pub(crate) struct Optional(Arc<Shared>);

struct Shared {
    open: Box<dyn Fn() -> Option<Backend> + Send + Sync>,
    backend: OnceLock<Option<Backend>>,
    failed: AtomicBool,
    /// The first to use it. In a forked child the driver is gone, and the lock may be held.
    process: AtomicU32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    paces: BTreeMap<Class, Pace>,
    /// The seconds of work that the cores have had to do without it.
    missed: f64,
    /// The seconds of work that it has been given and not finished, by all batches.
    backlog: f64,
    starter: Option<JoinHandle<()>>,
}

/// Jobs that the device could take, with the row that does them otherwise.
pub(crate) type Wanted = (Lengths, Backend);

impl Shared {
    fn is_ours(&self) -> bool {
        let ours = process::id();
        let first = self.process.compare_exchange(0, ours, Relaxed, Relaxed);
        first.is_ok() || first == Err(ours)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, error: &Error) {
        // Memory may come free again. CUDA's other errors last as long as the process.
        if matches!(error, Error::Device { cause, .. } if *cause != DeviceError::OutOfMemory) {
            self.failed.store(true, Relaxed);
        }
    }

    fn measure(&self, (job, core): &Wanted) {
        let Some(device) = self.backend.get_or_init(&self.open) else { return };
        let works = takes(&**device, *job) && !self.failed.load(Relaxed);
        if works && !self.state().paces.contains_key(&job.class) {
            match Pace::measure(*job, &**device, &**core) {
                Ok(pace) => _ = self.state().paces.insert(job.class, pace),
                Err(error) => {
                    self.note(&error);
                    // Another try has to be earned again.
                    self.state().missed = 0.0;
                }
            }
        }
    }
}

fn takes(device: &dyn ModExp, job: Lengths) -> bool {
    ROWS.iter().any(|row| row.kernel == device.name() && job.is_among(row.moduli))
}

impl Optional {
    pub(crate) fn new(open: impl Fn() -> Option<Backend> + Send + Sync + 'static) -> Self {
        let (backend, failed, process, state) = Default::default();
        Self(Arc::new(Shared { open: Box::new(open), backend, failed, process, state }))
    }

    /// Whether it works, or has yet to be tried.
    pub(crate) fn may_help(&self) -> bool {
        !self.0.failed.load(Relaxed)
            && !matches!(self.0.backend.get(), Some(None))
            && self.0.is_ours()
    }

    /// The backend, once it has been opened.
    pub(crate) fn backend(&self) -> Option<&dyn ModExp> {
        self.0.backend.get()?.as_deref()
    }

    /// Gets ready for these jobs on a thread of its own, if that repays `seconds` more of work.
    pub(crate) fn prepare(&self, mut wanted: Vec<Wanted>, seconds: f64) {
        let mut state = self.0.state();
        wanted.retain(|&(job, _)| {
            !state.paces.contains_key(&job.class)
                && self.backend().is_none_or(|gpu| takes(gpu, job))
        });
        state.missed += seconds;
        let is_idle = state.starter.as_ref().is_none_or(JoinHandle::is_finished);
        if is_idle && !wanted.is_empty() && state.missed >= SECONDS_TO_START {
            let shared = self.0.clone();
            let starter = thread::Builder::new().name("modlane-gpu".into());
            state.starter =
                starter.spawn(move || wanted.iter().for_each(|job| shared.measure(job))).ok();
        }
    }

    /// Gets ready for these jobs, however long that takes.
    pub(crate) fn prepare_now(&self, wanted: &Wanted) {
        if self.may_help() {
            self.0.state().missed += SECONDS_TO_START;
            self.0.measure(wanted);
        }
    }

    /// If it is ready for such jobs.
    pub(crate) fn pace(&self, job: Lengths) -> Option<Pace> {
        self.may_help().then(|| Some(self.0.state().paces.get(&job.class)?.of(job)))?
    }

    /// The most jobs that it is known to run at once.
    pub(crate) fn fill(&self) -> Option<usize> {
        self.may_help().then(|| self.0.state().paces.values().map(|pace| pace.fill).max())?
    }

    /// Books up to `most` of the jobs that are `left`, if the device should take any.
    pub(crate) fn book(
        &self,
        pace: Pace,
        left: usize,
        threads: usize,
        most: usize,
    ) -> Option<Booking<'_>> {
        let mut state = self.0.state();
        let jobs = pace.device_share(left, threads, state.backlog).min(most);
        let seconds = jobs as f64 * pace.device;
        state.backlog += seconds;
        (jobs > 0).then(|| Booking { device: &self.0, jobs, seconds })
    }

    /// The cores redo the work. After a lasting error they keep all that follows.
    pub(crate) fn survive(&self, error: &Error) {
        self.0.note(error);
    }
}

impl Drop for Optional {
    // CUDA may not be in use while the process ends.
    fn drop(&mut self) {
        if !self.0.is_ours() {
            return mem::forget(self.0.clone());
        }
        let starter = self.0.state().starter.take();
        self.0.failed.store(true, Relaxed);
        let _ = starter.map(JoinHandle::join);
    }
}

/// Jobs that count towards the device's backlog until this is dropped.
pub(crate) struct Booking<'a> {
    device: &'a Shared,
    pub(crate) jobs: usize,
    seconds: f64,
}

impl Drop for Booking<'_> {
    fn drop(&mut self) {
        self.device.state().backlog -= self.seconds;
    }
}

#[cfg(test)]
mod tests;
