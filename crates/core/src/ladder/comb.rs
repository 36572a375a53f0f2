//! Lim and Lee's comb, for many exponents of one base.
//!
//! An exponent is cut into `TABLES * TEETH` pieces of `span` bits. An entry is a product of some
//! of `TEETH` powers `base^(2^(span·piece))`, so one look-up takes a bit from each of those pieces.

use super::windows::{fixed_windows, one};
use crate::arithmetic::shifted_right;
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

    /// The bits of an exponent that the tables serve.
    fn covered(&self) -> usize {
        self.span * TABLES * TEETH
    }

    fn build<M: ModMul>(&self, m: &mut M, lanes: usize) -> Tables<M::Residue> {
        let mut combs = vec![vec![one(m, lanes)]; TABLES];
        let mut power = m.enter(&vec![&self.base; lanes]);
        for piece in 0..TABLES * TEETH {
            let table = &mut combs[piece / TEETH];
            for i in 0..table.len() {
                let mut entry = table[i].clone();
                m.mul(&mut entry, &power);
                table.push(entry);
            }
            (0..self.span).for_each(|_| m.square(&mut power));
        }
        Tables { combs, beyond: vec![power] }
    }
}

struct Tables<R> {
    combs: Vec<Vec<R>>,
    /// The base to the first power of two that is not covered. In a list, which leaves this struct no
    /// padding for a piece of the stack to reach the heap in.
    beyond: Vec<R>,
}

/// The product of each base raised to its exponents, one a lane. The bases share their squarings.
/// Kernels may share a residue's type and differ in its meaning, so each has its own tables.
pub(crate) fn fixed_powers<M: ModMul>(
    kernel: TypeId,
    m: &mut M,
    lanes: usize,
    terms: &[(&FixedBase, Vec<&Uint>)],
) -> M::Residue {
    let tables =
        terms.iter().map(|(base, _)| base.tables.get_or_init(kernel, || base.build(m, lanes)));
    let tables: Vec<&Tables<M::Residue>> = tables.collect();
    let mut power = one(m, lanes);
    let (mut entry, mut indices) = (power.clone(), limbs::zeroed(lanes));
    for place in (0..terms.iter().map(|(base, _)| base.span).fold(0, usize::max)).rev() {
        m.square(&mut power);
        for ((FixedBase { span, .. }, exponents), tables) in terms.iter().zip(&tables) {
            for (t, table) in tables.combs.iter().enumerate().filter(|_| place < *span) {
                for (index, exponent) in indices.iter_mut().zip(exponents) {
                    let exponent = exponent.words();
                    let bit =
                        |tooth| limbs::bits_at(exponent, (t * TEETH + tooth) * span + place, 1);
                    *index = (0..TEETH).fold(0, |index, tooth| index | bit(tooth) << tooth);
                }
                m.lookup(&mut entry, table, &indices);
                m.mul(&mut power, &entry);
            }
        }
    }
    // Only the bits past the tables take the ordinary ladder.
    for ((base, exponents), tables) in terms.iter().zip(&tables) {
        if exponents.iter().any(|exponent| exponent.bits() > base.covered()) {
            let rest: Vec<_> = exponents.iter().map(|e| shifted_right(e, base.covered())).collect();
            let factor = fixed_windows(m, &tables.beyond[0], &rest.iter().collect::<Vec<_>>());
            m.mul(&mut power, &factor);
        }
    }
    power
}

impl fmt::Debug for FixedBase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FixedBase").field("modulus", &self.modulus).finish_non_exhaustive()
    }
}
