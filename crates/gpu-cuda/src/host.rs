//! Cuts a batch into chunks of alike jobs, and keeps several of them in flight on every GPU.

use crate::driver::{Launch, Queue};
use crate::layout::Layout;
use crate::pool::{Permit, Pool, pools};
use crate::sorted::run_sorted;
use modlane_core::{DeviceError, Error, Moduli, Modulus, entry};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{panic, thread};

/// The longest modulus of every kernel.
const MAX_BITS: usize = 4096;

/// One chunk uploads while another runs and a third downloads.
const IN_FLIGHT: usize = 3;

/// How the device does some jobs. Each method is given the jobs that the chunk was made for.
pub(crate) trait Chunk<J>: Sync {
    type Output: Send;

    fn layout(&self) -> &Layout;

    /// In order.
    fn launches(&self) -> &[Launch];

    /// Writes the input fields.
    fn pack(&self, jobs: &[J], memory: &mut [u64]);

    /// A result for each job.
    fn unpack(&self, jobs: &[J], memory: &[u64]) -> Vec<Self::Output>;
}

/// What every backend has in common.
pub(crate) struct Host {
    pub(crate) name: &'static str,
    takes_even: bool,
    /// The jobs that fill the smallest GPU.
    pub(crate) batch: usize,
    pools: &'static [Pool],
}

impl Host {
    pub(crate) fn open(
        name: &'static str,
        takes_even: bool,
        jobs_per_multiprocessor: usize,
    ) -> Result<Self, DeviceError> {
        let pools = pools()?;
        let multiprocessors = pools.iter().map(|pool| pool.gpu.multiprocessors).min();
        let batch = jobs_per_multiprocessor * multiprocessors.unwrap_or(1);
        Ok(Self { name, takes_even, batch, pools })
    }

    pub(crate) fn supports(&self, modulus: &Modulus) -> Result<(), Error> {
        Moduli { max_bits: MAX_BITS, even: self.takes_even }.admit(self.name, modulus)
    }

    /// The results of all jobs, in order. `plan` is given jobs of one `shape`, which must be public.
    pub(crate) fn run<J: Copy + Sync, S: Ord, C: Chunk<J>>(
        &self,
        jobs: &[J],
        modulus: impl Fn(&J) -> &Modulus,
        shape: impl Fn(&J) -> S,
        plan: impl Fn(&[J]) -> C,
    ) -> Result<Vec<C::Output>, Error> {
        jobs.iter().try_for_each(|job| self.supports(modulus(job)))?;
        run_sorted(jobs, &shape, |sorted| {
            let mut chunks = Vec::new();
            for alike in sorted.chunk_by(|a, b| shape(a) == shape(b)) {
                let even_share = alike.len().div_ceil(alike.len().div_ceil(self.batch));
                alike.chunks(even_share).for_each(|jobs| self.cut_to_fit(jobs, &plan, &mut chunks));
            }
            let outputs = self
                .spread(&chunks)
                .map_err(|cause| Error::Device { backend: self.name, cause })?;
            Ok(outputs.into_iter().flatten().collect())
        })
    }

    fn cut_to_fit<'a, J, C: Chunk<J>>(
        &self,
        jobs: &'a [J],
        plan: &impl Fn(&[J]) -> C,
        chunks: &mut Vec<(&'a [J], C)>,
    ) {
        let chunk = plan(jobs);
        if jobs.len() == 1
            || self.pools.iter().all(|pool| chunk.layout().words <= pool.chunk_words())
        {
            chunks.push((jobs, chunk));
        } else {
            jobs.chunks(jobs.len().div_ceil(2))
                .for_each(|half| self.cut_to_fit(half, plan, chunks));
        }
    }

    /// The outputs of each chunk. The caller's thread feeds one GPU, and a new thread each other.
    fn spread<J: Sync, C: Chunk<J>>(
        &self,
        chunks: &[(&[J], C)],
    ) -> Result<Vec<Vec<C::Output>>, DeviceError> {
        // Calls take turns at going first, so that short ones reach every GPU too.
        static TURN: AtomicUsize = AtomicUsize::new(0);
        let (turn, gpus) = (TURN.fetch_add(1, Relaxed), self.pools.len().min(chunks.len()));
        // Each GPU has one chunk set aside, and the faster ones take more of the rest.
        let next = AtomicUsize::new(gpus);
        let work = |n: usize| {
            let pool = &self.pools[turn.wrapping_add(n) % self.pools.len()];
            feed(pool, chunks, n, &next).inspect_err(|_| next.store(chunks.len(), Relaxed))
        };
        let mut outputs = thread::scope(|scope| {
            let spawn = |n| (n, thread::Builder::new().spawn_scoped(scope, move || work(n)));
            let helpers: Vec<_> = (1..gpus).map(spawn).collect();
            let mut outputs = work(0)?;
            for (n, helper) in helpers {
                outputs.extend(match helper {
                    Ok(helper) => helper.join().unwrap_or_else(|panic| panic::resume_unwind(panic)),
                    Err(_) => work(n),
                }?);
            }
            Ok(outputs)
        })?;
        outputs.sort_unstable_by_key(|&(i, _)| i);
        Ok(outputs.into_iter().map(|(_, output)| output).collect())
    }
}

/// A chunk's index and its outputs.
type Finished<R> = (usize, Vec<R>);

/// Runs chunk `first`, and then those that `next` gives, on one GPU.
fn feed<J, C: Chunk<J>>(
    pool: &'static Pool,
    chunks: &[(&[J], C)],
    first: usize,
    next: &AtomicUsize,
) -> Result<Vec<Finished<C::Output>>, DeviceError> {
    let mut running: VecDeque<(usize, Queue, Permit)> = VecDeque::new();
    let (mut outputs, mut waiting) = (Vec::new(), first);
    loop {
        let has_room = waiting < chunks.len() && running.len() < IN_FLIGHT;
        if let Some((queue, permit)) = has_room.then(|| pool.lend(running.is_empty())).flatten() {
            let (jobs, chunk) = &chunks[waiting];
            let pack = |memory: &mut [u64]| entry::guarded(|| chunk.pack(jobs, memory));
            running.push_back((
                waiting,
                queue.start(chunk.layout(), chunk.launches(), pack)?,
                permit,
            ));
            waiting = next.fetch_add(1, Relaxed);
        } else if let Some((index, queue, permit)) = running.pop_front() {
            let (jobs, chunk) = &chunks[index];
            let unpack = |memory: &[u64]| entry::guarded(|| chunk.unpack(jobs, memory));
            let (queue, output) = queue.finish(chunk.layout(), unpack)?;
            permit.give_back(queue);
            outputs.push((index, output));
        } else {
            return Ok(outputs);
        }
    }
}
