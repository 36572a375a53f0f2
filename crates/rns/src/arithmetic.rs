use crate::convert::{remainder, scaled_remainder};
use crate::{Block, Residues, Steps};
use alloc::{vec, vec::Vec};
use modlane_core::limbs::Words;
use modlane_core::{ModMul, Modulus, Uint};

/// The constants of one odd modulus p, and a multiplication `x·y / F mod p` that uses them.
///
/// Each implementation states a bound that its results keep if its operands do.
pub trait Reduction: Send + 'static {
    /// About how many bytes the constants of a modulus this long take.
    fn bytes(bits: usize) -> usize
    where
        Self: Sized;

    /// How many channels a number has, in all bases.
    fn channels(&self) -> usize;

    /// `F mod p`, or 1.
    fn factor(&self) -> &[u64];

    /// The residues of a number within the bound.
    fn residues(&self, value: &[u64]) -> Residues;

    /// The number within the bound that has these residues, one word longer than p.
    fn integer(&self, x: &Residues) -> Words;

    /// The first half of a multiplication: the channel products, scaled for the second half.
    fn multiply(&self, steps: &dyn Steps, product: &mut Residues, x: &Residues, y: &Residues);

    /// The second half.
    fn reduce(&self, steps: &dyn Steps, out: &mut Residues, product: &Residues);

    /// Residues of a number congruent to `x / F`.
    fn without_factor(&self, _steps: &dyn Steps, x: &Residues) -> Residues {
        x.clone()
    }
}

/// One lane of a [`Reduction`] in some [`Steps`], holding `x·F`.
pub struct Arithmetic<R> {
    modulus: Modulus,
    /// The modulus's constants.
    pub reduction: R,
    steps: &'static dyn Steps,
    product: Residues,
}

impl<R: Reduction> Arithmetic<R> {
    /// `reduction` must be of `modulus`.
    pub fn new(modulus: &Modulus, reduction: R, steps: &'static dyn Steps) -> Self {
        let product = Residues::zeroed(reduction.channels());
        Self { modulus: modulus.unowned(), reduction, steps, product }
    }
}

impl<R: Reduction> ModMul for Arithmetic<R> {
    type Residue = Residues;

    fn enter(&mut self, values: &[&Uint]) -> Residues {
        let scaled = scaled_remainder(values[0].words(), self.reduction.factor(), &self.modulus);
        self.reduction.residues(&scaled)
    }

    fn mul(&mut self, x: &mut Residues, y: &Residues) {
        self.reduction.multiply(self.steps, &mut self.product, x, y);
        self.reduction.reduce(self.steps, x, &self.product);
    }

    fn square(&mut self, x: &mut Residues) {
        self.reduction.multiply(self.steps, &mut self.product, x, x);
        self.reduction.reduce(self.steps, x, &self.product);
    }

    fn lookup(&mut self, out: &mut Residues, table: &[Residues], indices: &[u64]) {
        self.steps.scan(out, table, indices[0]);
    }

    fn leave(&mut self, x: &Residues) -> Vec<Uint> {
        let value = self.reduction.integer(&self.reduction.without_factor(self.steps, x));
        vec![Uint::from_words(&remainder(&value, &self.modulus), self.modulus.bits())]
    }

    fn wipe_scratch(&mut self) {
        self.product.fill(Block::default());
    }
}
