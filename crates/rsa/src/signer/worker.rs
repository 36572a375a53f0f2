//! The threads that run batches.

use super::job::{Answer, Job};
use super::queue::Queue;
use super::wait::lock;
use super::work::Work;
use super::{SignerError, Stats};
use async_channel::{Receiver, Sender};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{slice, thread};

/// After a batch that fills the lanes, this many that do not show that the rush is over. Until then,
/// a caller that signed for itself would take a core from the next batch.
const THIN_BATCHES_TO_CALM_DOWN: u32 = 8;

#[derive(Default)]
struct Load {
    /// Batches that are being run.
    busy: usize,
    thin_batches_until_calm: u32,
    stats: Stats,
}

impl Load {
    fn is_calm(&self) -> bool {
        self.busy == 0 && self.thin_batches_until_calm == 0
    }
}

pub(super) struct Workers {
    count: usize,
    stay_awake: Duration,
    pub(super) queue: Queue,
    /// Here until the threads start. Then each holds a clone for as long as it runs.
    running: Mutex<Option<Sender<()>>>,
    /// Carries nothing, and closes when the last thread ends.
    finished: Receiver<()>,
    load: Mutex<Load>,
}

impl Workers {
    pub(super) fn new(count: usize, stay_awake: Duration, queue: Queue) -> Self {
        let (running, finished) = async_channel::bounded(1);
        let running = Mutex::new(Some(running));
        Self { count, stay_awake, queue, running, finished, load: Mutex::default() }
    }

    /// Returns a ticket if the job has to wait for room.
    pub(super) fn enqueue(
        self: &Arc<Self>,
        job: Job,
        may_wait: bool,
    ) -> Result<Option<u64>, SignerError> {
        self.start()?;
        self.queue.push(job, may_wait)
    }

    /// Starts the threads on the first call. One is enough, if the system refuses more.
    fn start(self: &Arc<Self>) -> Result<(), SignerError> {
        let mut unstarted = lock(&self.running);
        let Some(running) = &*unstarted else { return Ok(()) };
        let spawn = || {
            let (workers, running) = (self.clone(), running.clone());
            thread::Builder::new().name("modlane-signer".into()).spawn(move || {
                workers.work();
                drop(running);
            })
        };
        spawn().map_err(|error| SignerError::NoThread(error.kind()))?;
        let _ = (1..self.count).try_for_each(|_| spawn().map(drop));
        *unstarted = None;
        Ok(())
    }

    /// Closes the queue, and waits until the threads have emptied it.
    pub(super) async fn finish(&self) {
        self.queue.close();
        // If the threads have not started, it never held a job.
        *lock(&self.running) = None;
        let _closed = self.finished.recv().await;
    }

    pub(super) fn stats(&self) -> Stats {
        let queue_depth = self.queue.depth();
        Stats { queue_depth, ..lock(&self.load).stats }
    }

    /// Runs the job on this thread, which saves two wake-ups and leaves no core idle, or returns it.
    /// Callers outnumber the cores only if all workers' worth of them are at it already. Those
    /// that come then queue up, and start a rush.
    pub(super) fn run_here_unless_batching(&self, job: Job) -> Option<Job> {
        let load = lock(&self.load);
        let is_batching = load.busy >= self.count || load.thin_batches_until_calm > 0;
        if is_batching || !self.queue.is_open_and_clear() {
            return Some(job);
        }
        self.run(vec![job], load);
        None
    }

    /// Runs a batch that this thread has gathered. It is no rush, since nobody queued.
    pub(super) fn run_here(&self, batch: Vec<Job>) {
        if self.queue.is_closed() {
            return batch.into_iter().for_each(|job| job.answer(Err(SignerError::ShutDown)));
        }
        self.run(batch, lock(&self.load));
    }

    /// Zero under load, when the cores have better things to do.
    pub(super) fn time_to_stay_awake(&self) -> Duration {
        let stays = !self.stay_awake.is_zero() && lock(&self.load).is_calm();
        if stays { self.stay_awake } else { Duration::ZERO }
    }

    fn next_batch(&self) -> Option<Vec<Job>> {
        let awake = Some(self.time_to_stay_awake()).filter(|time| !time.is_zero());
        let lone = awake.and_then(|time| {
            self.queue.watch(time);
            self.queue.lone_job()
        });
        lone.map(|job| vec![job]).or_else(|| self.queue.next_batch())
    }

    fn work(&self) {
        // The workers are the parallelism.
        modlane::keep_batches_on_this_thread();
        // Callers' wakers run on this thread, and may panic. A job that is dropped by the
        // unwinding tells its caller so.
        let serve = || {
            while let Some(batch) = self.next_batch() {
                let mut load = lock(&self.load);
                // Lanes that are part empty save less than the wake-ups cost.
                let lanes: usize = batch.iter().map(|job| job.work.lanes()).sum();
                let is_full = batch.len() > 1 && lanes >= batch[0].work.engine().lanes();
                load.thin_batches_until_calm = match is_full {
                    true => THIN_BATCHES_TO_CALM_DOWN,
                    false => load.thin_batches_until_calm.saturating_sub(1),
                };
                self.run(batch, load);
            }
        };
        while catch_unwind(AssertUnwindSafe(serve)).is_err() {}
    }

    fn run(&self, mut batch: Vec<Job>, mut load: MutexGuard<'_, Load>) {
        let taken = batch.len();
        batch.retain(Job::is_wanted);
        load.stats.cancelled += (taken - batch.len()) as u64;
        let Some(first) = batch.first() else { return };
        load.busy += 1;
        drop(load);
        let work: Vec<_> = batch.iter().map(|job| &job.work).collect();
        let answers = run_apart_from_panics(&work);

        let lanes: usize = work.iter().map(|work| work.lanes()).sum();
        let mut load = lock(&self.load);
        load.busy -= 1;
        let stats = &mut load.stats;
        stats.jobs += batch.len() as u64;
        stats.failed += answers.iter().filter(|answer| answer.is_err()).count() as u64;
        stats.batches += 1;
        stats.lanes_used += lanes as u64;
        stats.lanes_offered += lanes.next_multiple_of(first.work.engine().lanes()) as u64;
        drop(load);

        batch.into_iter().zip(answers).for_each(|(job, answer)| job.answer(answer));
    }
}

/// After a panic each job is tried alone, so that only those that cause it fail.
fn run_apart_from_panics(batch: &[&Work]) -> Vec<Answer> {
    let run = || Work::run_all(batch).into_iter().map(|result| Ok(result?)).collect();
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| match batch {
        [_] => vec![Err(SignerError::Panicked)],
        _ => batch.iter().map(slice::from_ref).flat_map(run_apart_from_panics).collect(),
    })
}
