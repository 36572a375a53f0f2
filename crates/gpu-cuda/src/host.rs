//! Cuts a batch into chunks of alike jobs, and keeps several of them in flight on every GPU.

use crate::driver::{Kernel, Launch, Queue};
use crate::layout::Layout;
use crate::pool::{Permit, Pool, least_busy_first, pools, working};
use crate::sorted::run_sorted;
use modlane_core::{DeviceError, Error, Moduli, Modulus, entry};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{iter, panic, ptr, thread};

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
    /// The kernel for a supported modulus of this length.
    kernel: fn(usize) -> Kernel,
}

impl Host {
    pub(crate) fn open(
        name: &'static str,
        takes_even: bool,
        kernel: fn(usize) -> Kernel,
    ) -> Result<Self, DeviceError> {
        pools().map(|_| Self { name, takes_even, kernel })
    }

    fn error(&self, cause: DeviceError) -> Error {
        Error::Device { backend: self.name, cause }
    }

    /// Each GPU that can load the kernel for such moduli, with the jobs that it runs at once.
    fn fills(&self, bits: usize) -> Result<Vec<(&'static Pool, usize)>, Error> {
        let (kernel, mut fills, mut failed) = ((self.kernel)(bits), Vec::new(), Vec::new());
        for pool in working().map_err(|cause| self.error(cause))? {
            match pool.gpu.resident_blocks(kernel) {
                Ok(blocks) => fills.push((pool, blocks * kernel.jobs_per_block)),
                Err(cause) => failed.push((pool, cause)),
            }
        }
        if fills.is_empty() {
            return Err(self.error(failed[0].1));
        }
        failed.into_iter().for_each(|(pool, cause)| pool.retire(cause));
        Ok(fills)
    }

    /// [`ModExp::jobs_to_fill`](modlane_core::ModExp::jobs_to_fill).
    pub(crate) fn jobs_to_fill(&self, bits: usize) -> Result<usize, Error> {
        Ok(self.fills(bits.clamp(1, MAX_BITS))?.iter().map(|&(_, jobs)| jobs).sum())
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
            let (mut chunks, mut pools) = (Vec::new(), Vec::new());
            for alike in sorted.chunk_by(|a, b| shape(a) == shape(b)) {
                let fills: Vec<_>;
                (pools, fills) = self.fills(modulus(&alike[0]).bits())?.into_iter().unzip();
                let fill = fills.into_iter().fold(usize::MAX, usize::min);
                let words =
                    pools.iter().map(|pool| pool.chunk_words()).fold(usize::MAX, usize::min);
                for jobs in alike.chunks(alike.len().div_ceil(alike.len().div_ceil(fill))) {
                    cut_to_fit(jobs, words, &plan, &mut chunks);
                }
            }
            let outputs = on_any_that_work(pools, &chunks).map_err(|cause| self.error(cause))?;
            Ok(outputs.into_iter().flat_map(|(_, outputs)| outputs).collect())
        })
    }
}

fn cut_to_fit<'a, J, C: Chunk<J>>(
    jobs: &'a [J],
    words: usize,
    plan: &impl Fn(&[J]) -> C,
    chunks: &mut Vec<(&'a [J], C)>,
) {
    let chunk = plan(jobs);
    if jobs.len() == 1 || chunk.layout().words <= words {
        chunks.push((jobs, chunk));
    } else {
        jobs.chunks(jobs.len().div_ceil(2)).for_each(|half| cut_to_fit(half, words, plan, chunks));
    }
}

/// The outputs of each chunk, in order. What one GPU fails at, the others do.
fn on_any_that_work<J: Sync, C: Chunk<J>>(
    mut pools: Vec<&'static Pool>,
    chunks: &[(&[J], C)],
) -> Result<Vec<Finished<C::Output>>, DeviceError> {
    let (mut finished, mut failed) = (Vec::<Finished<_>>::new(), Vec::<(&Pool, _)>::new());
    least_busy_first(&mut pools);
    while finished.len() < chunks.len() {
        pools.retain(|&pool| failed.iter().all(|&(other, _)| !ptr::eq(pool, other)));
        if pools.is_empty() {
            return Err(failed[0].1);
        }
        let is_left = |i: &usize| finished.binary_search_by_key(i, |&(i, _)| i).is_err();
        let left: Vec<_> = (0..chunks.len()).filter(is_left).collect();
        for (&pool, outcome) in pools.iter().zip(spread(&pools, chunks, &left)) {
            match outcome {
                Ok(outputs) => finished.extend(outputs),
                Err(cause) => failed.push((pool, cause)),
            }
        }
        finished.sort_unstable_by_key(|&(i, _)| i);
    }
    failed.into_iter().for_each(|(pool, cause)| pool.retire(cause));
    Ok(finished)
}

/// What each GPU makes of the chunks that are `left`. The caller's thread feeds the first, and a
/// new thread each other.
fn spread<J: Sync, C: Chunk<J>>(
    pools: &[&'static Pool],
    chunks: &[(&[J], C)],
    left: &[usize],
) -> Vec<Result<Vec<Finished<C::Output>>, DeviceError>> {
    // Each GPU has one chunk set aside, and the faster ones take more of the rest.
    let gpus = pools.len().min(left.len());
    let next = &AtomicUsize::new(gpus);
    let work = |n: usize| {
        let places = iter::once(n).chain(iter::repeat_with(|| next.fetch_add(1, Relaxed)));
        feed(pools[n], chunks, places.map_while(|place| left.get(place).copied()))
    };
    thread::scope(|scope| {
        let spawn = |n| (n, thread::Builder::new().spawn_scoped(scope, move || work(n)));
        let helpers: Vec<_> = (1..gpus).map(spawn).collect();
        let first = work(0);
        let others = helpers.into_iter().map(|(n, helper)| match helper {
            Ok(helper) => helper.join().unwrap_or_else(|panic| panic::resume_unwind(panic)),
            Err(_) => work(n),
        });
        iter::once(first).chain(others).collect()
    })
}

/// A chunk's index and its outputs.
type Finished<R> = (usize, Vec<R>);

/// Runs the chunks that `indices` gives on one GPU.
fn feed<J, C: Chunk<J>>(
    pool: &'static Pool,
    chunks: &[(&[J], C)],
    mut indices: impl Iterator<Item = usize>,
) -> Result<Vec<Finished<C::Output>>, DeviceError> {
    let mut running: VecDeque<(usize, Queue, Permit)> = VecDeque::new();
    let (mut outputs, mut waiting) = (Vec::new(), indices.next());
    loop {
        if let Some(index) = waiting.filter(|_| running.len() < IN_FLIGHT)
            && let Some((queue, permit)) = pool.lend(running.is_empty())
        {
            let (jobs, chunk) = &chunks[index];
            let pack = |memory: &mut [u64]| entry::guarded(|| chunk.pack(jobs, memory));
            let queue = queue.start(chunk.layout(), chunk.launches(), pack)?;
            running.push_back((index, queue, permit));
            waiting = indices.next();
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
