use crate::sums::Adder;
use crate::{Modulus, Uint};
use alloc::{boxed::Box, vec::Vec};

/// Arithmetic on a backend's own residues, in one or more lanes with a modulus each.
///
/// A value of this type holds the prepared moduli and its scratch space. The
/// [ladders](crate::ladder) turn it into exponentiation. Every slice below has one item a lane.
///
/// # Timing contract
/// No branch, address or division may depend on a residue, an index, or a modulus beyond its
/// bit length and parity. See the [crate's contract](crate#timing-contract).
pub trait ModMul {
    /// One number in each lane, in any form and not necessarily reduced. Wiped on drop.
    type Residue: Clone + Send + Sync + 'static;

    /// Converts values of any length, which may exceed their moduli.
    fn enter(&mut self, values: &[&Uint]) -> Self::Residue;

    /// `x = x * y`.
    fn mul(&mut self, x: &mut Self::Residue, y: &Self::Residue);

    /// `x = x * x`.
    fn square(&mut self, x: &mut Self::Residue);

    /// Copies each lane from the entry that its secret index names, reading the whole table.
    fn lookup(&mut self, out: &mut Self::Residue, table: &[Self::Residue], indices: &[u64]);

    /// Squares `x` so many times, and does a [`lookup`](Self::lookup). A kernel whose squares
    /// leave the memory idle does both at once.
    #[doc(hidden)]
    fn square_and_lookup(
        &mut self,
        (x, times): (&mut Self::Residue, usize),
        out: &mut Self::Residue,
        table: &[Self::Residue],
        indices: &[u64],
    ) {
        for _ in 0..times {
            self.square(x);
        }
        self.lookup(out, table, indices);
    }

    /// Sums in the kernel's form, where every lane has this modulus. Without it they leave and enter.
    #[doc(hidden)]
    fn adder(&self, _modulus: &Modulus) -> Option<Adder<Self::Residue>> {
        None
    }

    /// A residue's words, if the lanes take turns in them. Lanes that have one modulus may then be
    /// copied to each other.
    #[doc(hidden)]
    fn words<'r>(&self, _x: &'r mut Self::Residue) -> Option<&'r mut [u64]> {
        None
    }

    /// The least non-negative values, each with its modulus's bit length.
    fn leave(&mut self, x: &Self::Residue) -> Vec<Uint>;

    /// The best window for a secret exponent of this length, from 1 to 8 bits.
    fn window(&self, exponent_bits: usize) -> usize {
        match exponent_bits {
            0..=8 => 1,
            9..=32 => 2,
            33..=128 => 3,
            129..=768 => 4,
            _ => 5,
        }
    }

    /// Wipes what operands have left in the scratch space. It ends every call of a
    /// [`Kernel`](crate::Kernel), whose arithmetic is then kept for the next.
    fn wipe_scratch(&mut self) {}
}

impl<M: ModMul + ?Sized> ModMul for Box<M> {
    type Residue = M::Residue;

    fn enter(&mut self, values: &[&Uint]) -> Self::Residue {
        (**self).enter(values)
    }

    fn mul(&mut self, x: &mut Self::Residue, y: &Self::Residue) {
        (**self).mul(x, y);
    }

    fn square(&mut self, x: &mut Self::Residue) {
        (**self).square(x);
    }

    fn lookup(&mut self, out: &mut Self::Residue, table: &[Self::Residue], indices: &[u64]) {
        (**self).lookup(out, table, indices);
    }

    fn square_and_lookup(
        &mut self,
        squares: (&mut Self::Residue, usize),
        out: &mut Self::Residue,
        table: &[Self::Residue],
        indices: &[u64],
    ) {
        (**self).square_and_lookup(squares, out, table, indices);
    }

    fn adder(&self, modulus: &Modulus) -> Option<Adder<Self::Residue>> {
        (**self).adder(modulus)
    }

    fn words<'r>(&self, x: &'r mut Self::Residue) -> Option<&'r mut [u64]> {
        (**self).words(x)
    }

    fn leave(&mut self, x: &Self::Residue) -> Vec<Uint> {
        (**self).leave(x)
    }

    fn window(&self, exponent_bits: usize) -> usize {
        (**self).window(exponent_bits)
    }

    fn wipe_scratch(&mut self) {
        (**self).wipe_scratch();
    }
}
