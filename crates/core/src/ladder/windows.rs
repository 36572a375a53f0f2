//! The constant-time ladders: a fixed number of digits, and a scan of the whole table for each.

use crate::limbs::{self, Words};
use crate::mask::Mask;
use crate::{ModMul, Uint};
use alloc::{vec, vec::Vec};

/// Digits from 0 to 2^w − 1.
pub fn fixed_windows<M: ModMul>(m: &mut M, base: &M::Residue, exponents: &[&Uint]) -> M::Residue {
    let digits = Digits::new(m, exponents);
    digits.climb(m, base, 1 << digits.window)
}

/// The regular recoding of Ochoa-Jiménez et al., after Joye and Tunstall: digits from 1 to 2^w.
///
/// The paper stops where the exponent runs out, which reveals its length. Here the count is
/// fixed, and places above the exponent's highest bit hold zeros.
pub fn regular_windows<M: ModMul>(m: &mut M, base: &M::Residue, exponents: &[&Uint]) -> M::Residue {
    let mut digits = Digits::new(m, exponents);
    let (window, lanes) = (digits.window, digits.lanes);
    for (lane, exponent) in exponents.iter().enumerate() {
        let length = limbs::bit_length(exponent.words());
        let mut borrow = 0;
        for (place, digit) in digits.values.iter_mut().skip(lane).step_by(lanes).enumerate() {
            let more_above = (((place + 1) * window) as u64).wrapping_sub(length) >> 63;
            let lessened = digit.wrapping_sub(borrow);
            let borrows = Mask::from_bit(more_above & lessened.wrapping_sub(1) >> 63);
            (*digit, borrow) = (lessened.wrapping_add(borrows.keep(1 << window)), borrows.keep(1));
        }
    }
    digits.climb(m, base, (1 << window) + 1)
}

/// Every lane's exponent in radix 2^`window`: a row of lanes for each place, lowest first.
struct Digits {
    values: Words,
    window: usize,
    lanes: usize,
}

impl Digits {
    fn new(m: &impl ModMul, exponents: &[&Uint]) -> Self {
        let bits = exponents.iter().map(|e| e.bits()).fold(1, usize::max);
        let (window, lanes) = (m.window(bits).clamp(1, 8), exponents.len().max(1));
        let mut values = limbs::zeroed(bits.div_ceil(window) * lanes);
        for (place, row) in values.chunks_exact_mut(lanes).enumerate() {
            for (digit, exponent) in row.iter_mut().zip(exponents) {
                *digit = limbs::bits_at(exponent.words(), place * window, window);
            }
        }
        Self { values, window, lanes }
    }

    fn climb<M: ModMul>(&self, m: &mut M, base: &M::Residue, entries: usize) -> M::Residue {
        let mut table = Vec::with_capacity(entries);
        table.extend([one(m, self.lanes), base.clone()]);
        for i in 2..entries {
            let mut entry = table[if i % 2 == 0 { i / 2 } else { i - 1 }].clone();
            if i % 2 == 0 {
                m.square(&mut entry);
            } else {
                m.mul(&mut entry, base);
            }
            table.push(entry);
        }

        let (lower, top) = self.values.split_at(self.values.len() - self.lanes);
        let (mut power, mut entry) = (base.clone(), base.clone());
        m.lookup(&mut power, &table, top);
        for row in lower.rchunks_exact(self.lanes) {
            for _ in 0..self.window {
                m.square(&mut power);
            }
            m.lookup(&mut entry, &table, row);
            m.mul(&mut power, &entry);
        }
        power
    }
}

pub(super) fn one<M: ModMul>(m: &mut M, lanes: usize) -> M::Residue {
    m.enter(&vec![&Uint::from_words(&[1], 1); lanes])
}
