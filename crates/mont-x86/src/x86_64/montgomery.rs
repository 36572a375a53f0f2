//! Almost-Montgomery arithmetic: residues are below R, and not necessarily below the modulus.
//! Nothing is compared with the modulus until a value leaves.

use super::schoolbook::{self, Constants};
use super::token::Adx;
use super::{karatsuba, passes, scan, short};
use alloc::{vec, vec::Vec};
use modlane_core::limbs::{self, Words};
use modlane_core::radix::Radix;
use modlane_core::sums::{self, Adder};
use modlane_core::{ModMul, Modulus, Uint};

/// Arithmetic modulo one odd number of k words, where R = 2^(64k).
pub struct Montgomery {
    adx: Adx,
    modulus: Modulus,
    constants: Constants,
    r_squared: Words,
    /// A product of 2k words, and then Karatsuba's scratch.
    work: Words,
}

impl Montgomery {
    pub(super) fn new(adx: Adx, modulus: &Modulus) -> Self {
        let len = karatsuba::padded(modulus.words().len());
        let (m, mut negated) = (limbs::resized(modulus.words(), len), limbs::zeroed(len));
        limbs::sub(&mut negated, &m);
        let mut arithmetic = Self {
            adx,
            modulus: modulus.clone(),
            constants: Constants {
                negated_inverse: limbs::negated_inverse(m[0]).into(),
                m,
                negated,
            },
            r_squared: Words::default(),
            work: limbs::zeroed(2 * len + karatsuba::scratch_len(len)),
        };
        let radix = Radix { bits: 64 * len, factor_bits: 0 };
        arithmetic.r_squared = radix.squared(&mut arithmetic, &[modulus], &|x| residue(x[0], len));
        arithmetic
    }

    fn len(&self) -> usize {
        self.constants.m.len()
    }

    /// `out = product/R`, below R.
    fn reduce(&mut self, out: &mut [u64]) {
        schoolbook::reduce(self.adx, out, &mut self.work, &self.constants);
    }

    /// `x = (x·R + low)/R`, where `low` has k words.
    fn reduce_over(&mut self, x: &mut [u64], low: &[u64]) {
        let len = self.len();
        self.work[..len].copy_from_slice(low);
        self.work[len..2 * len].copy_from_slice(&x[..len]);
        self.reduce(x);
    }
}

/// At most `len` words, padded for the scan.
fn residue(words: &[u64], len: usize) -> Words {
    limbs::resized(words, len.next_multiple_of(scan::VECTOR))
}

impl ModMul for Montgomery {
    type Residue = Words;

    /// Horner's rule in steps of R.
    fn enter(&mut self, values: &[&Uint]) -> Words {
        let r_squared = core::mem::take(&mut self.r_squared);
        let mut chunks = values[0].words().chunks(self.len()).rev();
        let mut x = residue(chunks.next().unwrap_or(&[]), self.len());
        for chunk in chunks {
            self.reduce_over(&mut x, chunk);
            self.mul(&mut x, &r_squared);
        }
        self.mul(&mut x, &r_squared);
        self.r_squared = r_squared;
        x
    }

    fn mul(&mut self, x: &mut Words, y: &Words) {
        let len = self.len();
        if len <= short::LONGEST {
            return short::multiply(self.adx, x, Some(y), &self.constants);
        }
        let (product, scratch) = self.work.split_at_mut(2 * len);
        karatsuba::mul(self.adx, product, &x[..len], &y[..len], scratch);
        self.reduce(x);
    }

    fn square(&mut self, x: &mut Words) {
        let len = self.len();
        if len <= short::LONGEST {
            return short::multiply(self.adx, x, None, &self.constants);
        }
        let (product, scratch) = self.work.split_at_mut(2 * len);
        karatsuba::square(self.adx, product, &x[..len], scratch);
        self.reduce(x);
    }

    fn adder(&self, modulus: &Modulus) -> Option<Adder<Words>> {
        Some(sums::within_words(modulus, self.len()))
    }

    fn words<'r>(&self, x: &'r mut Words) -> Option<&'r mut [u64]> {
        Some(x)
    }

    fn lookup(&mut self, out: &mut Words, table: &[Words], indices: &[u64]) {
        scan::scan(self.adx, out, table, indices[0]);
    }

    fn leave(&mut self, x: &Words) -> Vec<Uint> {
        let (len, mut value) = (self.len(), residue(&[], self.len()));
        // x < R, so this is at most m.
        self.reduce_over(&mut value, &x[..len]);
        let (value, negated, out) = (&value[..len], &self.constants.negated, &mut self.work[..len]);
        let is_m = passes::sum(out, value, negated, 0, 0);
        passes::sum_if(out, value, negated, is_m);
        vec![Uint::from_words(out, self.modulus.bits())]
    }

    /// The width at which the table, the products and the scans cost least.
    fn window(&self, exponent_bits: usize) -> usize {
        // In cycles, roughly: a modular product, and the scan of one entry.
        let (product, entry) = (3 * self.len() * self.len() + 40, self.len() / 4 + 1);
        let cost = |&width: &usize| {
            (product << width) + exponent_bits.div_ceil(width) * (product + (entry << width))
        };
        (1..=6).min_by_key(cost).unwrap_or(1)
    }

    fn wipe_scratch(&mut self) {
        self.work.fill(0);
    }
}
