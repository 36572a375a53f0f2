//! The constant-time ladders: a fixed number of digits, and a scan of the whole table for each.

use crate::limbs::{self, Words};
use crate::mask::Mask;
use crate::{ModMul, Uint};
use alloc::{vec, vec::Vec};

/// Digits from 0 to 2^w − 1.
pub fn fixed_windows<M: ModMul>(m: &mut M, base: &M::Residue, exponents: &[&Uint]) -> M::Residue {
    fixed_windows_in(&mut Vec::new(), m, base, exponents)
}

/// [`fixed_windows`] with its table in `table`, whose residues the next call uses again.
pub(crate) fn fixed_windows_in<M: ModMul>(
    table: &mut Vec<M::Residue>,
    m: &mut M,
    base: &M::Residue,
    exponents: &[&Uint],
) -> M::Residue {
    let digits = Digits::new(&|bits| m.window(bits), exponents);
    digits.climb(table, m, base, 1 << digits.window)
}

/// The regular recoding of Ochoa-Jiménez et al., after Joye and Tunstall: digits from 1 to 2^w.
///
/// The paper stops where the exponent runs out, which reveals its length. Here the count is
/// fixed, and places above the exponent's highest bit hold zeros.
pub fn regular_windows<M: ModMul>(m: &mut M, base: &M::Residue, exponents: &[&Uint]) -> M::Residue {
    let mut digits = Digits::new(&|bits| m.window(bits), exponents);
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
    digits.climb(&mut Vec::new(), m, base, (1 << window) + 1)
}

/// Every lane's exponent in radix 2^`window`: a row of lanes for each place, lowest first.
struct Digits {
    values: Words,
    window: usize,
    lanes: usize,
}

impl Digits {
    fn new(window: &dyn Fn(usize) -> usize, exponents: &[&Uint]) -> Self {
        let bits = exponents.iter().map(|e| e.bits()).fold(1, usize::max);
        let (window, lanes) = (window(bits).clamp(1, 8), exponents.len().max(1));
        let mut values = limbs::zeroed(bits.div_ceil(window) * lanes);
        for (lane, exponent) in exponents.iter().enumerate() {
            let digits = limbs::digits(exponent.words(), window);
            values.chunks_exact_mut(lanes).zip(digits).for_each(|(row, digit)| row[lane] = digit);
        }
        Self { values, window, lanes }
    }

    fn climb<M: ModMul>(
        &self,
        table: &mut Vec<M::Residue>,
        m: &mut M,
        base: &M::Residue,
        entries: usize,
    ) -> M::Residue {
        fill_table(table, m, base, entries, self.lanes);
        let (lower, top) = self.values.split_at(self.values.len() - self.lanes);
        let (mut power, mut entry) = (base.clone(), base.clone());
        m.lookup(&mut power, table, top);
        for row in lower.rchunks_exact(self.lanes) {
            m.square_and_lookup((&mut power, self.window), &mut entry, table, row);
            m.mul(&mut power, &entry);
        }
        power
    }
}

/// Makes `table` the first `entries` powers of `base`.
pub(super) fn fill_table<M: ModMul>(
    table: &mut Vec<M::Residue>,
    m: &mut M,
    base: &M::Residue,
    entries: usize,
    lanes: usize,
) {
    if table.len() != entries {
        // Not resized, which would move residues and leave their bytes behind.
        *table = vec![base.clone(); entries];
    }
    table[0] = one(m, lanes);
    table[1].clone_from(base);
    for i in 2..entries {
        let (done, [entry, ..]) = table.split_at_mut(i) else { unreachable!("i is in range") };
        entry.clone_from(&done[if i % 2 == 0 { i / 2 } else { i - 1 }]);
        if i % 2 == 0 {
            m.square(entry);
        } else {
            m.mul(entry, base);
        }
    }
}

pub(super) fn one<M: ModMul>(m: &mut M, lanes: usize) -> M::Residue {
    m.enter(&vec![&Uint::from_words(&[1], 1); lanes])
}
