//! The threads that run batches.

use super::job::{Answer, Job};
use super::queue::Queue;
use super::wait::lock;
use super::{SignerError, Stats};
use async_channel::{Receiver, Sender};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;
use std::{slice, thread};

/// After a batch of several jobs, this many lone ones show that the rush is over. Until then, a
/// caller that signed for itself would take a core from the next batch.
const LONE_JOBS_TO_CALM_DOWN: u32 = 8;

#[derive(Default)]
struct Load {
    /// Batches that are being signed.
    busy: usize,
    lone_jobs_until_calm: u32,
    stats: Stats,
}

impl Load {
    fn is_calm(&self) -> bool {
        self.busy == 0 && self.lone_jobs_until_calm == 0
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

    /// Starts the threads on the first call. One is enough, if the system refuses more.
    pub(super) fn start(self: &Arc<Self>) -> Result<(), SignerError> {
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

    /// Runs the job on this thread if the signer is idle, which saves two wake-ups. Otherwise it
    /// returns the job.
    pub(super) fn run_here_if_idle(&self, job: Job) -> Option<Job> {
        let load = lock(&self.load);
        if !load.is_calm() || !self.queue.is_open_and_clear() {
            return Some(job);
        }
        self.run(vec![job], load);
        None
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
                self.run(batch, lock(&self.load));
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
        load.lone_jobs_until_calm = match batch.len() {
            1 => load.lone_jobs_until_calm.saturating_sub(1),
            _ => LONE_JOBS_TO_CALM_DOWN,
        };
        drop(load);
        let answers = sign_apart_from_panics(&batch);

        let primes: usize = batch.iter().map(Job::primes).sum();
        let mut load = lock(&self.load);
        load.busy -= 1;
        let stats = &mut load.stats;
        stats.jobs += batch.len() as u64;
        stats.failed += answers.iter().filter(|answer| answer.is_err()).count() as u64;
        stats.batches += 1;
        stats.lanes_used += primes as u64;
        stats.lanes_offered += primes.next_multiple_of(first.engine().lanes()) as u64;
        drop(load);

        batch.into_iter().zip(answers).for_each(|(job, answer)| job.answer(answer));
    }
}

/// After a panic each job is tried alone, so that only those that cause it fail.
fn sign_apart_from_panics(batch: &[Job]) -> Vec<Answer> {
    catch_unwind(AssertUnwindSafe(|| Job::sign_all(batch))).unwrap_or_else(|_| match batch {
        [_] => vec![Err(SignerError::Panicked)],
        _ => batch.iter().map(slice::from_ref).flat_map(sign_apart_from_panics).collect(),
    })
}
