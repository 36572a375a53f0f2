//! Lets the handshakes of one thread share a batch, though rustls signs synchronously.
//!
//! A handshake that asks for its signature does not sleep. It holds its job back and runs the next
//! handshake, deeper on the same stack. The last one signs for all, and each then finishes in turn.

use modlane_rsa::signer::{BatchSigner, Held, SignerError};
use modlane_rsa::{PrivateKey, Scheme};
use std::cell::RefCell;
use std::mem;

/// A part of a handshake that may sign. It catches its own panics.
pub(crate) type Step = Box<dyn FnOnce() + Send>;

struct Nest {
    steps: Vec<Step>,
    held: Held,
}

thread_local! {
    static NEST: RefCell<Option<Nest>> = const { RefCell::new(None) };
}

pub(crate) fn run_together(steps: Vec<Step>) {
    let outer = NEST.replace(Some(Nest { steps, held: Held::default() }));
    run_the_rest();
    NEST.set(outer);
}

/// `None` outside [`run_together`].
pub(crate) fn sign(
    signer: &BatchSigner,
    key: &PrivateKey,
    scheme: Scheme,
    message: &[u8],
) -> Option<Result<Vec<u8>, SignerError>> {
    let pending = in_nest(|nest| nest.held.sign(signer, key, scheme, message))?;
    run_the_rest();
    Some(pending.wait())
}

fn run_the_rest() {
    while let Some(step) = in_nest(|nest| nest.steps.pop()).flatten() {
        step();
    }
    in_nest(|nest| mem::take(&mut nest.held)).unwrap_or_default().run();
}

fn in_nest<T>(work: impl FnOnce(&mut Nest) -> T) -> Option<T> {
    // A handshake in another thread-local's destructor is in no nest.
    NEST.try_with(|nest| nest.borrow_mut().as_mut().map(work)).ok().flatten()
}
