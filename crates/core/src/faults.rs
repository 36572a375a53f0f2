//! Flips bits in the middle of a private operation, as failing hardware would.

use crate::Uint;
use alloc::vec::Vec;
use core::cell::RefCell;

/// A value in the private operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Site {
    /// A blinding factor, between its two uses. There is one for each prime.
    Blinding,
    /// The power modulo one prime.
    Half,
    /// Garner's multiplier, before the last product. There is one for each prime but the first.
    Multiplier,
    /// The recombined result, before its check.
    Recombined,
    /// The result raised to the public exponent.
    Check,
}

/// One bit to flip.
#[derive(Clone, Copy, Debug)]
pub struct Fault {
    /// The kind of value.
    pub site: Site,
    /// How many values of that kind pass unharmed first.
    pub skip: usize,
    /// Taken modulo the value's length.
    pub bit: usize,
}

std::thread_local! {
    static PENDING: RefCell<Vec<Fault>> = const { RefCell::new(Vec::new()) };
}

/// Replaces this thread's pending faults, and returns those that never struck.
pub fn plan(faults: Vec<Fault>) -> Vec<Fault> {
    PENDING.replace(faults)
}

/// Whether a fault waits at `site`.
pub(crate) fn waits_at(site: Site) -> bool {
    PENDING.with_borrow(|pending| pending.iter().any(|fault| fault.site == site))
}

/// Passes the low `bits` bits of `words` through `site`.
pub(crate) fn strike_words(site: Site, words: &mut [u64], bits: usize) {
    PENDING.with_borrow_mut(|pending| {
        pending.retain_mut(|fault| {
            let strikes = fault.site == site && fault.skip == 0;
            if strikes {
                words[fault.bit % bits / 64] ^= 1 << (fault.bit % bits % 64);
            } else if fault.site == site {
                fault.skip -= 1;
            }
            !strikes
        });
    });
}

/// Copies of `values` that have passed through `site`.
pub fn strike<'a>(site: Site, values: impl IntoIterator<Item = &'a Uint>) -> Vec<Uint> {
    let pass = |value: &Uint| {
        let mut words = crate::limbs::resized(value.words(), value.words().len());
        strike_words(site, &mut words, value.bits());
        Uint::from_words(&words, value.bits())
    };
    values.into_iter().map(pass).collect()
}
