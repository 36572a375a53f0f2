//! Ways to wait.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

pub(super) fn block_on<F: Future>(future: F) -> F::Output {
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// It changes in a forked child, where waiting for the parent's threads would never end.
pub(super) fn process() -> u32 {
    if cfg!(unix) { std::process::id() } else { 0 }
}

/// Asks to be polled again at once for so long, which keeps the executor from going to sleep.
pub(super) async fn poll_awake<F: Future>(time: Duration, future: F) -> F::Output {
    let (start, mut future) = (Instant::now(), pin!(future));
    poll_fn(|context| {
        let poll = future.as_mut().poll(context);
        if poll.is_pending() && start.elapsed() < time {
            // The worker may be waiting for this core.
            thread::yield_now();
            context.waker().wake_by_ref();
        }
        poll
    })
    .await
}
