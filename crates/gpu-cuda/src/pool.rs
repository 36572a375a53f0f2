//! The queues of each GPU, which all callers in the process share.

use crate::driver::{Gpu, Queue};
use crate::tuning::{Settings, settings};
use modlane_core::DeviceError;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

pub(crate) struct Pool {
    pub(crate) gpu: Gpu,
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    idle: Vec<Queue>,
    permits: usize,
    retired: bool,
}

/// A pool for each GPU. A failure is not remembered, so a later call may succeed.
///
/// This is the only way to the driver. A forked child shares its parent's pinned memory, and may
/// find any lock held, so it is turned away before it touches either.
pub(crate) fn pools() -> Result<&'static [Pool], DeviceError> {
    static PROCESS: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    if PROCESS.compare_exchange(0, process, Relaxed, Relaxed).is_err_and(|first| first != process) {
        return Err(DeviceError::Forked);
    }
    static POOLS: OnceLock<Vec<Pool>> = OnceLock::new();
    if let Some(pools) = POOLS.get() {
        return Ok(pools);
    }
    let pool = |gpu| Pool { gpu, state: Mutex::default(), returned: Condvar::new() };
    let pools = Gpu::all()?.into_iter().map(pool).collect();
    Ok(POOLS.get_or_init(|| pools))
}

/// The GPUs that a call should use: at least one.
pub(crate) fn working() -> Result<Vec<&'static Pool>, DeviceError> {
    let all = pools()?;
    let working: Vec<_> = all.iter().filter(|pool| !pool.state().retired).collect();
    Ok(if working.is_empty() { all.iter().collect() } else { working })
}

/// Among equals, calls take turns at going first, so that short ones reach every GPU too.
pub(crate) fn least_busy_first(pools: &mut [&Pool]) {
    static TURN: AtomicUsize = AtomicUsize::new(0);
    pools.rotate_left(TURN.fetch_add(1, Relaxed) % pools.len().max(1));
    pools.sort_by_cached_key(|pool| pool.state().permits);
}

impl Pool {
    /// For a GPU that failed at what another could do. Memory may come free again, but a failed
    /// launch spoils its context for good.
    pub(crate) fn retire(&self, cause: DeviceError) {
        self.state().retired |= cause != DeviceError::OutOfMemory;
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The most words in a chunk: all queues together stay within a quarter of the GPU's memory.
    pub(crate) fn chunk_words(&self) -> usize {
        let share = (self.gpu.memory_bytes / 4 / Settings::USUAL.queues).clamp(8, 256 << 20) / 8;
        1 << share.ilog2()
    }

    /// A queue, unless all are in use. Only a caller that holds none may `wait` for one.
    pub(crate) fn lend(&'static self, wait: bool) -> Option<(Queue, Permit)> {
        let queues = settings().queues;
        let waited =
            self.returned.wait_while(self.state(), |state| wait && state.permits >= queues);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        (state.permits < queues).then(|| {
            state.permits += 1;
            (state.idle.pop().unwrap_or_else(|| Queue::new(&self.gpu)), Permit(self))
        })
    }
}

/// The right to hold one queue.
pub(crate) struct Permit(&'static Pool);

impl Permit {
    /// Keeps a sound queue for the next caller.
    pub(crate) fn give_back(self, queue: Queue) {
        self.0.state().idle.push(queue);
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.state().permits -= 1;
        self.0.returned.notify_one();
    }
}
