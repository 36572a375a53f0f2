//! Separated Montgomery multiplication: the whole product first, and then its reduction.

use crate::cascade::{BLOCK, lookup, reduce};
use crate::product;
use alloc::{vec, vec::Vec};
use modlane_core::limbs::{self, Words};
use modlane_core::mask::Mask;
use modlane_core::radix::Radix;
use modlane_core::sums::{self, Adder};
use modlane_core::{ModMul, Modulus, Uint};
use zeroize::Zeroizing;

/// Arithmetic modulo an odd `m` on `x·R mod m`, where R = 2^(64n) and n is whole blocks.
///
/// As in the paper, a residue is below R and need not be below `m`.
pub struct Montgomery {
    modulus: Modulus,
    /// `m` in n words.
    padded: Words,
    /// `R − m`.
    negated: Words,
    negated_inverse: Zeroizing<u32>,
    /// `R² mod m`, fully reduced.
    r_squared: Words,
    product: Words,
    scratch: Words,
}

impl Montgomery {
    pub fn new(modulus: &Modulus) -> Self {
        let n = modulus.words().len().next_multiple_of(BLOCK);
        let mut arithmetic = Self {
            modulus: modulus.clone(),
            padded: limbs::resized(modulus.words(), n),
            negated: limbs::zeroed(n),
            negated_inverse: Zeroizing::new(limbs::negated_inverse(modulus.words()[0]) as u32),
            r_squared: Words::default(),
            product: limbs::zeroed(2 * n),
            scratch: limbs::zeroed(2 * n),
        };
        limbs::sub(&mut arithmetic.negated, modulus.words());
        let radix = Radix { bits: 64 * n, factor_bits: 0 };
        let pack = |values: &[&[u64]]| limbs::resized(values[0], n);
        arithmetic.r_squared = radix.squared(&mut arithmetic, &[modulus], &pack);
        arithmetic
    }

    /// `out = product / R mod m`. The quotient is below `R + m`, so one subtraction makes it fit.
    fn reduce(&mut self, out: &mut [u64]) {
        let (low, high) = self.product.split_at(out.len());
        out.copy_from_slice(low);
        let overflowed = Mask::from_bit(reduce(out, high, &self.padded, *self.negated_inverse));
        limbs::add_if(out, &self.negated, overflowed);
    }

    /// A product below `m`, for `y` below `m`: before the last step it is below `2m`.
    fn mul_fully(&mut self, x: &mut Words, y: &Words) {
        self.mul(x, y);
        limbs::reduce_once(x, 0, &self.padded);
    }
}

impl ModMul for Montgomery {
    type Residue = Words;

    /// Horner's rule in steps of R.
    fn enter(&mut self, values: &[&Uint]) -> Words {
        let (n, r_squared) = (self.padded.len(), self.r_squared.clone());
        let mut sum = limbs::zeroed(n);
        for (i, chunk) in values[0].words().chunks(n).rev().enumerate() {
            let mut term = limbs::resized(chunk, n);
            self.mul_fully(&mut term, &r_squared);
            if i > 0 {
                self.mul_fully(&mut sum, &r_squared);
            }
            limbs::add_mod(&mut sum, &term, &self.padded);
        }
        sum
    }

    fn mul(&mut self, x: &mut Words, y: &Words) {
        product::mul(&mut self.product, x, y, &mut self.scratch);
        self.reduce(x);
    }

    fn square(&mut self, x: &mut Words) {
        product::square(&mut self.product, x, &mut self.scratch);
        self.reduce(x);
    }

    fn adder(&self, modulus: &Modulus) -> Option<Adder<Words>> {
        Some(sums::within_words(modulus, self.padded.len()))
    }

    fn words<'r>(&self, x: &'r mut Words) -> Option<&'r mut [u64]> {
        Some(x)
    }

    fn lookup(&mut self, out: &mut Words, table: &[Words], indices: &[u64]) {
        lookup(out, table, indices[0]);
    }

    fn leave(&mut self, x: &Words) -> Vec<Uint> {
        // A value below R reduces to at most m.
        let mut value = limbs::zeroed(x.len());
        self.product.fill(0);
        self.product[..x.len()].copy_from_slice(x);
        self.reduce(&mut value);
        limbs::reduce_once(&mut value, 0, &self.padded);
        vec![Uint::from_words(&value, self.modulus.bits())]
    }

    fn wipe_scratch(&mut self) {
        self.product.fill(0);
        self.scratch.fill(0);
    }
}
