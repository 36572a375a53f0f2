//! The jobs in order of arrival, and the batches that are formed from them.
//!
//! The first `capacity` jobs are accepted. Those behind them are callers who wait for room, and
//! move up as workers take jobs. So nobody's progress rests on another caller's being polled.

use super::SignerError;
use super::job::Job;
use super::wait::lock;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// How many batches' worth of other jobs a worker looks past to fill its own.
const LOOK_AHEAD: usize = 4;

pub(super) struct Queue {
    capacity: usize,
    max_wait: Duration,
    state: Mutex<State>,
    changed: Condvar,
    /// One worker at a time forms a batch, so that idle ones do not split a burst into lone jobs.
    forming: Mutex<()>,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Queued>,
    tickets: u64,
    closed: bool,
}

struct Queued {
    /// Tickets rise.
    ticket: u64,
    since: Instant,
    job: Job,
}

impl Queue {
    pub(super) fn new(capacity: usize, max_wait: Duration) -> Self {
        let (state, changed, forming) = Default::default();
        Self { capacity, max_wait, state, changed, forming }
    }

    /// Returns a ticket for [`withdraw`](Self::withdraw) if the job has to wait for room.
    pub(super) fn push(&self, job: Job, may_wait: bool) -> Result<Option<u64>, SignerError> {
        let mut state = lock(&self.state);
        let (ticket, is_full) = (state.tickets, state.jobs.len() >= self.capacity);
        if state.closed {
            return Err(SignerError::ShutDown);
        } else if is_full && !may_wait {
            return Err(SignerError::Full);
        }
        state.tickets += 1;
        state.jobs.push_back(Queued { ticket, since: Instant::now(), job });
        drop(state);
        self.changed.notify_one();
        Ok(is_full.then_some(ticket))
    }

    /// Removes a job that is still waiting for room, so that callers who give up leave nothing.
    pub(super) fn withdraw(&self, ticket: u64) {
        let mut state = lock(&self.state);
        let place = state.jobs.binary_search_by_key(&ticket, |queued| queued.ticket).ok();
        let job = place.filter(|&place| place >= self.capacity).and_then(|i| state.jobs.remove(i));
        drop((state, job));
    }

    /// Refuses new jobs, and those that are waiting for room.
    pub(super) fn close(&self) {
        let mut state = lock(&self.state);
        state.closed = true;
        let accepted = self.capacity.min(state.jobs.len());
        let refused = state.jobs.split_off(accepted);
        drop(state);
        self.changed.notify_all();
        refused.into_iter().for_each(|queued| queued.job.answer(Err(SignerError::ShutDown)));
    }

    /// Waits for a job, and adds those that can share its lanes. `None` once the queue is closed
    /// and empty.
    pub(super) fn next_batch(&self) -> Option<Vec<Job>> {
        let _forming = lock(&self.forming);
        let is_idle = |state: &mut State| state.jobs.is_empty() && !state.closed;
        let waited = self.changed.wait_while(lock(&self.state), is_idle);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        let (waiting, Queued { job: first, since, .. }) =
            (state.jobs.len(), state.jobs.pop_front()?);
        // Asking may load a GPU's kernel.
        drop(state);
        let room = first.work.batch_len(waiting);
        // A wait too long for the clock has no deadline.
        let deadline = since.checked_add(self.max_wait);
        let (mut batch, mut passed, mut state) = (vec![first], 0, lock(&self.state));
        while batch.len() < room && passed < self.capacity.min(LOOK_AHEAD * room) {
            match state.jobs.get(passed).map(|queued| queued.job.work.fits_with(&batch[0].work)) {
                Some(true) => batch.extend(state.jobs.remove(passed).map(|queued| queued.job)),
                Some(false) => passed += 1,
                None => {
                    let now = Instant::now();
                    let left = deadline.map_or(Duration::MAX, |d| d.saturating_duration_since(now));
                    if state.closed || left.is_zero() {
                        break;
                    }
                    let waited = self.changed.wait_timeout(state, left);
                    state = waited.unwrap_or_else(PoisonError::into_inner).0;
                }
            }
        }
        Some(batch)
    }

    /// Stays awake for up to `time`, until there is something for `next_batch` to do.
    pub(super) fn watch(&self, time: Duration) {
        let start = Instant::now();
        while start.elapsed() < time && self.is_open_and_clear() {
            thread::yield_now();
        }
    }

    /// The job that is waiting alone and need not wait for others, if there is one.
    pub(super) fn lone_job(&self) -> Option<Job> {
        let mut state = lock(&self.state);
        let is_alone = state.jobs.len() == 1 && self.max_wait.is_zero();
        is_alone.then(|| state.jobs.pop_front())?.map(|queued| queued.job)
    }

    /// Whether a new job would be the first in line, and start without waiting for others.
    pub(super) fn is_open_and_clear(&self) -> bool {
        let state = lock(&self.state);
        state.jobs.is_empty() && self.max_wait.is_zero() && !state.closed
    }

    pub(super) fn is_closed(&self) -> bool {
        lock(&self.state).closed
    }

    /// The accepted jobs.
    pub(super) fn depth(&self) -> usize {
        lock(&self.state).jobs.len().min(self.capacity)
    }
}
