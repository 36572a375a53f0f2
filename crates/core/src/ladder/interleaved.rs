//! Straus's method for secret exponents: all bases share the squarings.

use super::windows::{fill_table, one};
use crate::{ModMul, Uint, limbs};
use alloc::{vec, vec::Vec};

/// The most places that are open at once, each with a residue. A longer exponent has its tables
/// built again, which costs less than keeping one for every base.
const PLACES: usize = 256;

/// The best window, and its cost in products. A product takes as long as a scan of about 48 entries.
pub(super) fn plan(bits: usize, groups: usize) -> (usize, usize) {
    let cost = |window: usize| {
        let (places, entries) = (bits.div_ceil(window), 1 << window);
        groups * (places + places * entries / 48 + places.div_ceil(PLACES) * entries) + bits
    };
    (1..=5)
        .map(|window| (window, cost(window)))
        .min_by_key(|plan| plan.1)
        .expect("there are windows")
}

/// In each lane, the product of that lane's powers.
pub(super) fn products<M: ModMul>(
    m: &mut M,
    lanes: usize,
    bases: &[&M::Residue],
    exponents: &[&Uint],
    bits: usize,
    window: usize,
) -> M::Residue {
    let (places, one) = (bits.div_ceil(window), one(m, lanes));
    let (mut result, mut entry, mut table) = (one.clone(), one.clone(), Vec::new());
    let mut digits = limbs::zeroed(lanes);
    for first in (0..places).step_by(PLACES).rev() {
        let mut open = vec![one.clone(); PLACES.min(places - first)];
        for (base, exponents) in bases.iter().zip(exponents.chunks(lanes)) {
            fill_table(&mut table, m, base, 1 << window, lanes);
            for (place, product) in (first..).zip(&mut open) {
                digits.fill(0);
                for (digit, exponent) in digits.iter_mut().zip(exponents) {
                    *digit = limbs::bits_at(exponent.words(), place * window, window);
                }
                m.lookup(&mut entry, &table, &digits);
                m.mul(product, &entry);
            }
        }
        for product in open.iter().rev() {
            (0..window).for_each(|_| m.square(&mut result));
            m.mul(&mut result, product);
        }
    }
    result
}
