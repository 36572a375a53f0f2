//! A box for a backend's arithmetic that leaves nothing behind.

#![allow(unsafe_code)]

use crate::sums::Adder;
use crate::{ModMul, Modulus, Uint};
use alloc::{boxed::Box, vec::Vec};
use core::mem::MaybeUninit;

/// A kernel's arithmetic without its type. Its code is then compiled once, in the kernel's crate
/// and at that crate's `opt-level`, and the ladders once for each kind of residue.
pub type Boxed<R> = Box<dyn ModMul<Residue = R> + Send>;

/// Moves `arithmetic` to a block that is wiped whole on drop.
///
/// A struct that holds vectors has padding, which no field's wiping covers. The move fills it from
/// the stack, where secrets have been spilled.
pub fn boxed<M: ModMul + Send + 'static>(arithmetic: M) -> Boxed<M::Residue> {
    Box::new(Wiped(MaybeUninit::new(arithmetic)))
}

struct Wiped<M>(MaybeUninit<M>);

impl<M> Wiped<M> {
    fn peek(&self) -> &M {
        // SAFETY: as in `get`.
        unsafe { self.0.assume_init_ref() }
    }

    fn get(&mut self) -> &mut M {
        // SAFETY: the value is initialised from `boxed` until the drop.
        unsafe { self.0.assume_init_mut() }
    }
}

impl<M> Drop for Wiped<M> {
    fn drop(&mut self) {
        // SAFETY: the value is initialised, and is not used again.
        unsafe { self.0.assume_init_drop() };
        // SAFETY: `MaybeUninit` takes any bytes. A typed write could skip the padding.
        unsafe { self.0.as_mut_ptr().write_bytes(0, 1) };
        core::hint::black_box(&mut self.0);
    }
}

impl<M: ModMul> ModMul for Wiped<M> {
    type Residue = M::Residue;

    fn enter(&mut self, values: &[&Uint]) -> M::Residue {
        self.get().enter(values)
    }

    fn mul(&mut self, x: &mut M::Residue, y: &M::Residue) {
        self.get().mul(x, y);
    }

    fn square(&mut self, x: &mut M::Residue) {
        self.get().square(x);
    }

    fn lookup(&mut self, out: &mut M::Residue, table: &[M::Residue], indices: &[u64]) {
        self.get().lookup(out, table, indices);
    }

    fn square_and_lookup(
        &mut self,
        squares: (&mut M::Residue, usize),
        out: &mut M::Residue,
        table: &[M::Residue],
        indices: &[u64],
    ) {
        self.get().square_and_lookup(squares, out, table, indices);
    }

    fn adder(&self, modulus: &Modulus) -> Option<Adder<M::Residue>> {
        self.peek().adder(modulus)
    }

    fn words<'r>(&self, x: &'r mut M::Residue) -> Option<&'r mut [u64]> {
        self.peek().words(x)
    }

    fn leave(&mut self, x: &M::Residue) -> Vec<Uint> {
        self.get().leave(x)
    }

    fn window(&self, exponent_bits: usize) -> usize {
        self.peek().window(exponent_bits)
    }

    fn wipe_scratch(&mut self) {
        self.get().wipe_scratch();
    }
}
