//! Montgomery reduction by a matrix, which has no serial chain from one limb to the next.
//!
//! One pass divides by B^K modulo m. Its K − 1 lowest limbs multiply rows of a matrix, where row i
//! is B^(i+1−K) mod m. That leaves a number one limb too long, so a last row, m itself, makes an
//! ordinary Montgomery step. Several passes share one matrix, which keeps it in the nearest cache.
//!
//! The matrix is constant, so Winograd's identity can halve its products:
//! `x0·m0 + x1·m1 = (x0 + m1)(x1 + m0) − x0·x1 − m0·m1`. The last term is precomputed for each
//! column, and the middle one is the same for all columns.

use super::limbs::{BLOCK, cut_limbs};
use crate::buffer::{Buffer, buffer};
use crate::columns::{Columns, Vector};
use crate::shape::Shape;

pub struct Reducer<C: Columns> {
    rows: usize,
    modulus: Buffer<Vector<C>>,
    /// One limb: `-1/m mod B`.
    negated_inverse: Buffer<Vector<C>>,
    /// Column 0, then a block of the columns that fill no whole one, then whole blocks.
    /// Each block is row after row.
    matrix: Buffer<Vector<C>>,
    /// The sums of `m0·m1` in columns 1 and up, as one number.
    matrix_excess: Buffer<Vector<C>>,
}

/// What the blocks of one pass share.
struct Pass<'a, C: Columns> {
    /// The limbs that multiply the rows.
    pairs: &'a [[Vector<C>; 2]],
    /// The sum of `x0·x1`.
    excess: C::Column,
    /// The last column that was folded.
    below: C::Column,
}

impl<C: Columns> Reducer<C> {
    #[inline(always)]
    pub fn new(c: &C, shape: Shape, modulus: &[Vector<C>], negated_inverse: Vector<C>) -> Self {
        let Shape { limbs, rows, .. } = shape;
        let mut reducer = Self {
            rows,
            modulus: modulus[..limbs].into(),
            negated_inverse: buffer(negated_inverse, 1),
            matrix: buffer(c.zero(), rows * limbs),
            matrix_excess: buffer(c.zero(), limbs),
        };
        // Each row is the next one divided by B.
        let mut row = buffer(c.zero(), limbs);
        row[0] = c.import(&[1; _]);
        reducer.set_row(rows - 1, &modulus[..limbs]);
        for i in (0..rows - 1).rev() {
            reducer.divide_by_radix(c, &mut row);
            reducer.set_row(i, &row);
        }
        if C::PAIRED {
            reducer.sum_matrix_excess(c, &mut row);
        }
        reducer
    }

    /// The first column and the width of each block of the matrix.
    fn blocks(&self) -> impl Iterator<Item = (usize, usize)> + use<C> {
        let (limbs, partial) = (self.modulus.len(), (self.modulus.len() - 1) % BLOCK);
        let whole = (1 + partial..limbs).step_by(BLOCK).map(|first| (first, BLOCK));
        [(0, 1), (1, partial)].into_iter().chain(whole)
    }

    #[inline(always)]
    fn set_row(&mut self, i: usize, row: &[Vector<C>]) {
        for (first, width) in self.blocks() {
            for w in 0..width {
                self.matrix[first * self.rows + i * width + w] = row[first + w];
            }
        }
    }

    #[inline(always)]
    fn sum_matrix_excess(&mut self, c: &C, folded: &mut [Vector<C>]) {
        let mut below = c.empty();
        for (first, width) in self.blocks().skip(1) {
            let block = &self.matrix[first * self.rows..][..width * self.rows];
            for w in 0..width {
                let mut column = c.empty();
                for pair in block.chunks_exact(2 * width) {
                    c.mac(&mut column, pair[w], pair[width + w]);
                }
                folded[first + w - 1] = c.fold(below, column);
                below = column;
            }
        }
        folded[folded.len() - 1] = c.fold(below, c.empty());
        cut_limbs(c, &mut self.matrix_excess, folded);
    }

    /// One Montgomery step on limbs: `x = x / B mod m`, at most `m + |x| / B` in magnitude.
    #[inline(always)]
    pub fn divide_by_radix(&self, c: &C, x: &mut [Vector<C>]) {
        let (mut below, mut spill, top) = (c.column(x[0]), c.zero(), self.modulus.len() - 1);
        let quotient = c.low_product(below, self.negated_inverse[0]);
        c.mac(&mut below, quotient, self.modulus[0]);
        below = c.tighten(below);
        for j in 0..top {
            let mut column = c.column(x[j + 1]);
            c.mac(&mut column, quotient, self.modulus[j + 1]);
            x[j] = c.cut(c.fold(below, column), &mut spill);
            below = column;
        }
        x[top] = c.fold(below, c.column(spill));
    }

    /// `out = folded / B^shift mod m`. `folded` has `shift` places more than `out`, and is spent.
    #[inline(always)]
    pub fn reduce(&self, c: &C, rows: usize, out: &mut [Vector<C>], mut folded: &mut [Vector<C>]) {
        while folded.len() > out.len() {
            let (low, high) = folded.split_at_mut(rows);
            self.pass(c, low.as_chunks_mut().0, &mut high[..out.len()]);
            folded = high;
        }
        cut_limbs(c, out, folded);
    }

    /// Adds `low / B^K mod m` to `high`.
    #[inline(always)]
    fn pass(&self, c: &C, low: &mut [[Vector<C>; 2]], high: &mut [Vector<C>]) {
        let (rows, limbs) = (2 * low.len(), high.len());
        let (first_column, matrix) = self.matrix[..rows * limbs].split_at(rows);
        let mut pass = self.clear_first_column(c, low, first_column.as_chunks().0);

        let (high, top) = high.split_at_mut(high.len() - 1);
        let (partial, whole) = high.as_rchunks_mut::<BLOCK>();
        let (partial_excess, whole_excess) = self.matrix_excess[..limbs].split_at(partial.len());
        let (partial_matrix, mut matrix) = matrix.split_at(partial.len() * rows);
        match partial.len() {
            0 => {}
            1 => pass.block::<1>(c, partial, partial_matrix, partial_excess),
            2 => pass.block::<2>(c, partial, partial_matrix, partial_excess),
            _ => pass.block::<3>(c, partial, partial_matrix, partial_excess),
        }
        for (high, excess) in whole.iter_mut().zip(whole_excess.as_chunks::<BLOCK>().0) {
            let block;
            (block, matrix) = matrix.split_at(BLOCK * rows);
            pass.block::<BLOCK>(c, high, block, excess);
        }
        // The top place has no products and no place above it: it only takes what is carried.
        let last = c.merge(c.column(c.less(c.zero(), self.matrix_excess[high.len()])), pass.excess);
        top[0] = c.add(top[0], c.fold_less(pass.below, last, pass.excess));
    }

    /// Cuts `low` into limbs, and makes the last of them the quotient that clears column 0.
    /// That column is not paired, since the quotient depends on it.
    #[inline(always)]
    fn clear_first_column<'a>(
        &self,
        c: &C,
        low: &'a mut [[Vector<C>; 2]],
        column: &[[Vector<C>; 2]],
    ) -> Pass<'a, C> {
        // Two sums for one column halve its latency.
        let (mut even, mut odd, mut excess, mut spill) =
            (c.empty(), c.empty(), c.empty(), c.zero());
        let last = low.len() - 1;
        for (x, m) in low[..last].iter_mut().zip(column) {
            *x = [c.cut(x[0], &mut spill), c.cut(x[1], &mut spill)];
            c.mac(&mut even, x[0], m[0]);
            c.mac(&mut odd, x[1], m[1]);
            if C::PAIRED {
                c.mac(&mut excess, x[0], x[1]);
            }
        }
        let (x, m) = (c.cut(low[last][0], &mut spill), column[last]);
        c.mac(&mut even, x, m[0]);
        let mut sum = c.merge(even, c.merge(odd, c.column(c.add(low[last][1], spill))));
        let quotient = c.low_product(sum, self.negated_inverse[0]);
        low[last] = [x, quotient];
        c.mac(&mut sum, quotient, m[1]);
        if C::PAIRED {
            c.mac(&mut excess, x, quotient);
            excess = c.tighten(excess);
        }
        Pass { pairs: low, excess, below: c.merge(c.tighten(sum), excess) }
    }
}

impl<C: Columns> Pass<'_, C> {
    #[inline(always)]
    fn block<const W: usize>(
        &mut self,
        c: &C,
        high: &mut [Vector<C>],
        matrix: &[Vector<C>],
        matrix_excess: &[Vector<C>],
    ) {
        let mut block = [c.empty(); W];
        for w in 0..W {
            block[w] = c.column(c.less(high[w], matrix_excess[w]));
        }
        for (&x, m) in self.pairs.iter().zip(matrix.as_chunks::<W>().0.as_chunks::<2>().0) {
            for w in 0..W {
                c.mac_pair(&mut block[w], x, [m[0][w], m[1][w]]);
            }
        }
        for w in 0..W {
            high[w] = c.fold_less(self.below, block[w], self.excess);
            self.below = block[w];
        }
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests;
