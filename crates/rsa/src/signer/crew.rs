//! A signer's workers, for each process that has it: threads do not survive a fork.

use super::queue::Queue;
use super::wait::process;
use super::worker::Workers;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

#[derive(Clone, Copy)]
pub(super) struct Options {
    pub(super) workers: usize,
    pub(super) queue_capacity: usize,
    pub(super) max_wait: Duration,
    pub(super) stay_awake: Duration,
}

/// Only handles hold it, so the last one's drop closes the queue.
pub(super) struct Crew {
    options: Options,
    process: u32,
    workers: Arc<Workers>,
    is_shut_down: AtomicBool,
    /// Set only in a forked child, which must touch none of the parent's locks.
    in_child: OnceLock<Box<Crew>>,
}

impl Crew {
    pub(super) fn new(options: Options, is_shut_down: bool) -> Self {
        let queue = Queue::new(options.queue_capacity, options.max_wait);
        if is_shut_down {
            queue.close();
        }
        Self {
            options,
            process: process(),
            workers: Arc::new(Workers::new(options.workers, options.stay_awake, queue)),
            is_shut_down: is_shut_down.into(),
            in_child: OnceLock::new(),
        }
    }

    pub(super) fn workers(&self) -> &Arc<Workers> {
        &self.current().workers
    }

    pub(super) async fn shut_down(&self) {
        self.current().is_shut_down.store(true, Relaxed);
        self.workers().finish().await;
    }

    fn current(&self) -> &Self {
        if self.process == process() {
            return self;
        }
        let new = || Box::new(Self::new(self.options, self.is_shut_down.load(Relaxed)));
        self.in_child.get_or_init(new).current()
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        if self.process == process() {
            self.workers.queue.close();
        }
    }
}
