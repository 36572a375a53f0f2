//! What tools/gpu-check sets and reads, for the whole process.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Only `skips_kernels` changes a result.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The most chunks on one GPU at once. It bounds device and pinned memory.
    pub queues: usize,
    /// The widest window of `cuda-dpf` and `cuda-int`, in bits.
    pub window: usize,
    /// Whether to add to [`Record::kernel_seconds`].
    pub times_kernels: bool,
    /// Leaves the kernels out, so that the host can be timed alone.
    pub skips_kernels: bool,
}

impl Settings {
    /// Those that users get.
    pub const USUAL: Self =
        Self { queues: 12, window: 4, times_kernels: false, skips_kernels: false };
}

/// What has happened while it was being kept.
#[derive(Default)]
pub struct Record {
    /// Each attempt to load a module.
    pub compiled: Vec<Compiled>,
    /// By the GPU's clock, summed over the chunks.
    pub kernel_seconds: f64,
}

/// What the driver says of a module.
#[derive(Default)]
pub struct Compiled {
    /// The name of its file.
    pub module: &'static str,
    /// For each thread.
    pub registers: i32,
    /// Those that run at once.
    pub blocks_per_multiprocessor: i32,
    /// The compiler's. It is empty if the driver had the module in its cache.
    pub log: String,
}

static STATE: Mutex<(Settings, Option<Record>)> = Mutex::new((Settings::USUAL, None));

fn state() -> MutexGuard<'static, (Settings, Option<Record>)> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` under these settings, and says what happened meanwhile.
pub fn observe<R>(settings: Settings, work: impl FnOnce() -> R) -> (R, Record) {
    let before = mem::replace(&mut *state(), (settings, Some(Record::default())));
    let result = work();
    (result, mem::replace(&mut *state(), before).1.unwrap_or_default())
}

pub(crate) fn settings() -> Settings {
    state().0
}

pub(crate) fn record(add: impl FnOnce(&mut Record)) {
    state().1.as_mut().map(add);
}
