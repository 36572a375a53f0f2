//! Lim and Lee's comb, for many exponents of one base.
//!
//! An exponent is cut into `TABLES * TEETH` pieces of `span` bits. An entry is a product of some
//! of `TEETH` powers `base^(2^(span·piece))`, so one look-up takes a bit from each of those pieces.

use super::windows::one;
use crate::constants::Constants;
use crate::{ModMul, Modulus, Uint, limbs};
use alloc::{vec, vec::Vec};
use core::any::TypeId;
use core::fmt;

/// A multiplication for every five bits, as with fixed windows, and a scan of 32 entries.
const TEETH: usize = 5;
/// A squaring for every 20 bits. Twice as many tables would save a tenth of the time.
const TABLES: usize = 4;

/// A base whose tables each kernel builds on first use.
pub struct FixedBase {
    modulus: Modulus,
    base: Uint,
    span: usize,
    tables: Constants<TypeId>,
}

impl FixedBase {
    /// For exponents of up to `exponent_bits`.
    pub fn new(modulus: Modulus, base: Uint, exponent_bits: usize) -> Self {
        let span = exponent_bits.div_ceil(TABLES * TEETH).max(1);
        Self { modulus, base, span, tables: Constants::default() }
    }

    /// The modulus.
    pub fn modulus(&self) -> &Modulus {
        &self.modulus
    }

    /// The base.
    pub fn base(&self) -> &Uint {
        &self.base
    }

    /// Whether the tables serve this exponent.
    pub(crate) fn covers(&self, exponent: &Uint) -> bool {
        exponent.bits() <= self.span * TABLES * TEETH
    }

    /// Raises the base to one exponent a lane, in a time that depends on the span alone.
    /// Kernels may share a residue's type and differ in its meaning, so each has its own tables.
    pub(crate) fn pow<M: ModMul>(
        &self,
        kernel: TypeId,
        m: &mut M,
        exponents: &[&Uint],
    ) -> M::Residue {
        let tables = self.tables.get_or_init(kernel, || self.build(m, exponents.len()));
        climb(m, tables, self.span, exponents)
    }

    fn build<A: ModMul>(&self, m: &mut A, lanes: usize) -> Vec<Vec<A::Residue>> {
        let mut tables = vec![vec![one(m, lanes)]; TABLES];
        let mut power = m.enter(&vec![&self.base; lanes]);
        for piece in 0..TABLES * TEETH {
            let table = &mut tables[piece / TEETH];
            for i in 0..table.len() {
                let mut entry = table[i].clone();
                m.mul(&mut entry, &power);
                table.push(entry);
            }
            (0..self.span).for_each(|_| m.square(&mut power));
        }
        tables
    }
}

fn climb<A: ModMul>(
    m: &mut A,
    tables: &[Vec<A::Residue>],
    span: usize,
    exponents: &[&Uint],
) -> A::Residue {
    let (mut power, mut entry) = (tables[0][0].clone(), tables[0][0].clone());
    let mut indices = limbs::zeroed(exponents.len());
    for place in (0..span).rev() {
        m.square(&mut power);
        for (t, table) in tables.iter().enumerate() {
            for (index, exponent) in indices.iter_mut().zip(exponents) {
                let exponent = exponent.words();
                let bit = |tooth| limbs::bits_at(exponent, (t * TEETH + tooth) * span + place, 1);
                *index = (0..TEETH).fold(0, |index, tooth| index | bit(tooth) << tooth);
            }
            m.lookup(&mut entry, table, &indices);
            m.mul(&mut power, &entry);
        }
    }
    power
}

impl fmt::Debug for FixedBase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FixedBase").field("modulus", &self.modulus).finish_non_exhaustive()
    }
}
