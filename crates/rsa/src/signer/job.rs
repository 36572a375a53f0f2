//! A request, and the way back to its caller.

use super::SignerError;
use super::wait::{block_on, process};
use crate::{Engine, PrivateKey, Scheme, SignJob, sign_batch};
use async_channel::Sender;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Instant;

pub(super) type Answer = Result<Vec<u8>, SignerError>;

pub(super) struct Job {
    key: PrivateKey,
    scheme: Scheme,
    message: Vec<u8>,
    reply: Sender<Answer>,
    pub(super) made: Instant,
}

impl Job {
    pub(super) fn new(
        key: &PrivateKey,
        scheme: Scheme,
        message: Vec<u8>,
    ) -> (Self, PendingSignature) {
        let (reply, answer) = async_channel::bounded(1);
        // Only a panic drops an accepted job without an answer.
        let answer = async move { answer.recv().await.unwrap_or(Err(SignerError::Panicked)) };
        let job = Self { key: key.clone(), scheme, message, reply, made: Instant::now() };
        (job, PendingSignature { answer: Box::pin(answer), process: process() })
    }

    pub(super) fn engine(&self) -> &Engine {
        self.key.engine()
    }

    pub(super) fn key_bits(&self) -> usize {
        self.key.public_key().bits()
    }

    pub(super) fn primes(&self) -> usize {
        self.key.secret.crt.factors().len()
    }

    pub(super) fn fits_with(&self, other: &Self) -> bool {
        let size = |job: &Self| job.key.secret.crt.modulus().class();
        size(self) == size(other) && self.key.engine().is_same(other.key.engine())
    }

    pub(super) fn is_wanted(&self) -> bool {
        !self.reply.is_closed()
    }

    /// Signs jobs that fit with each other.
    pub(super) fn sign_all(batch: &[Self]) -> Vec<Answer> {
        let jobs: Vec<_> =
            batch.iter().map(|job| SignJob::new(&job.key, job.scheme, &job.message)).collect();
        sign_batch(batch[0].key.engine(), &jobs).into_iter().map(|signed| Ok(signed?)).collect()
    }

    pub(super) fn answer(self, answer: Answer) {
        // It fails only if the caller has gone. One caller's waker may panic, which must not cost
        // the others their answers.
        let _ = catch_unwind(AssertUnwindSafe(move || self.reply.try_send(answer)));
    }
}

/// The answer to a job that [`try_sign`](super::BatchSigner::try_sign) queued. Await it, or
/// [`wait`](Self::wait) for it. Dropping it cancels the job.
#[must_use = "dropping this cancels the job"]
pub struct PendingSignature {
    answer: Pin<Box<dyn Future<Output = Answer> + Send + Sync>>,
    process: u32,
}

impl PendingSignature {
    /// Blocks the thread until the job is done.
    ///
    /// # Errors
    /// [`SignerError::Sign`], [`SignerError::Panicked`] or [`SignerError::Forked`].
    pub fn wait(self) -> Result<Vec<u8>, SignerError> {
        block_on(self)
    }
}

impl Future for PendingSignature {
    type Output = Result<Vec<u8>, SignerError>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        if self.process != process() {
            return Poll::Ready(Err(SignerError::Forked));
        }
        self.answer.as_mut().poll(context)
    }
}

impl fmt::Debug for PendingSignature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PendingSignature").finish_non_exhaustive()
    }
}
