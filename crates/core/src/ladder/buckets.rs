//! Pippenger's method for public exponents. Each lane takes one place of all the exponents.

use super::windows::one;
use crate::limbs::{self, Words};
use crate::{ModMul, Uint};

/// Wider windows would gain little, and their buckets would leave the cache.
const MAX_WINDOW: usize = 12;

/// The best window, and its cost in products.
pub(super) fn plan(bits: usize, terms: usize, lanes: usize) -> (usize, usize) {
    let cost = |window: usize| {
        let per_pass = terms + (2 << window) + lanes * (window + 1);
        // Moving lanes adds about a quarter.
        bits.div_ceil(window * lanes) * per_pass * if lanes > 1 { 5 } else { 4 } / 4
    };
    let plans = (1..=MAX_WINDOW).map(|window| (window, cost(window)));
    plans.min_by_key(|plan| plan.1).expect("there are windows")
}

/// The product of all the powers in every lane, unless the kernel's lanes cannot be moved.
pub(super) fn product<M: ModMul>(
    m: &mut M,
    lanes: usize,
    bases: &[&M::Residue],
    exponents: &[&Uint],
    bits: usize,
    window: usize,
) -> Option<M::Residue> {
    let one = one(m, lanes);
    let [mut result, mut x, mut y] = [(); 3].map(|()| one.clone());
    let len = m.words(&mut x)?.len() / lanes;
    let mut terms = Shelf::new(lanes, len, lanes * bases.len());
    for (group, base) in bases.iter().enumerate() {
        x.clone_from(base);
        terms.store(m.words(&mut x)?, |lane| group * lanes + lane);
    }
    let (mut buckets, mut places) =
        (Shelf::new(lanes, len, lanes << window), Shelf::new(lanes, len, lanes));
    for first in (0..bits.div_ceil(window)).step_by(lanes).rev() {
        x.clone_from(&one);
        for digit in 0..1 << window {
            buckets.store(m.words(&mut x)?, |lane| digit * lanes + lane);
        }
        for (term, exponent) in exponents.iter().enumerate() {
            let digit = |lane| limbs::bits_at(exponent.words(), (first + lane) * window, window);
            let bucket = |lane| digit(lane) as usize * lanes + lane;
            buckets.load(m.words(&mut x)?, bucket);
            terms.load(m.words(&mut y)?, |_| term);
            m.mul(&mut x, &y);
            buckets.store(m.words(&mut x)?, bucket);
        }
        // A bucket stays in the running product for as many steps as its digit.
        let (mut running, mut weighted) = (one.clone(), one.clone());
        for digit in (1..1 << window).rev() {
            buckets.load(m.words(&mut x)?, |lane| digit * lanes + lane);
            m.mul(&mut running, &x);
            m.mul(&mut weighted, &running);
        }
        places.store(m.words(&mut weighted)?, |lane| lane);
        for place in (0..lanes).rev() {
            (0..window).for_each(|_| m.square(&mut result));
            places.load(m.words(&mut x)?, |_| place);
            m.mul(&mut result, &x);
        }
    }
    Some(result)
}

/// Single lanes of residues, each of `len` neighbouring words.
struct Shelf {
    words: Words,
    lanes: usize,
    len: usize,
}

impl Shelf {
    fn new(lanes: usize, len: usize, count: usize) -> Self {
        Self { words: limbs::zeroed(count * len), lanes, len }
    }

    fn load(&self, residue: &mut [u64], index: impl Fn(usize) -> usize) {
        for lane in 0..self.lanes {
            let kept = &self.words[index(lane) * self.len..][..self.len];
            residue
                .chunks_exact_mut(self.lanes)
                .zip(kept)
                .for_each(|(row, &word)| row[lane] = word);
        }
    }

    fn store(&mut self, residue: &[u64], index: impl Fn(usize) -> usize) {
        for lane in 0..self.lanes {
            let kept = &mut self.words[index(lane) * self.len..][..self.len];
            residue.chunks_exact(self.lanes).zip(kept).for_each(|(row, word)| *word = row[lane]);
        }
    }
}
