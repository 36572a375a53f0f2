//! The reduction of `blocks::reduction`, with a row's limbs across the vector.
//!
//! Column 0 is a dot product, so the quotient is ready before the last row needs it. Columns 1 and
//! up leave the last place of the last vector spare. Its entries of the matrix are zero, so it sums
//! exactly the `x0·x1` that Winograd's identity makes every column lose.

use super::limbs::{BLOCK, Isa, cut, cut_in_place, each_block, fold, places};
use crate::buffer::{Buffer, buffer};
use crate::columns::{Column, Columns, Float};

pub struct Reducer<I: Isa, const W: usize> {
    /// With a vector of zeros on top.
    modulus: Buffer<I::Vector>,
    /// `-1/m mod B`, and the lowest limb of `m`, each in every place.
    constants: Buffer<I::Vector>,
    /// Column 0 of each row, with 1 in place of the modulus's.
    first_column: Buffer<I::Vector>,
    /// The other columns in blocks, each of them row after row.
    matrix: Buffer<I::Vector>,
    /// The sums of `m0·m1` in columns 1 and up, as one number.
    matrix_excess: Buffer<I::Vector>,
}

/// The vectors in the next block, of so many that are left. None is alone, which would be slow,
/// and there are as few blocks as if all were full.
#[inline(always)]
fn block_len(left: usize) -> usize {
    match left {
        5 | 6 | 9 => 3,
        _ => left.min(BLOCK),
    }
}

impl<I: Isa, const W: usize> Reducer<I, W> {
    /// `modulus` has a vector of zeros on top. `inverses` are `-1/m mod B` as limbs, in every place.
    #[inline(always)]
    pub fn new(c: &Float<I>, rows: usize, modulus: &[I::Vector], inverses: I::Vector) -> Self {
        let (isa, vectors) = (c.isa(), modulus.len() - 1);
        let mut reducer = Self {
            modulus: modulus.into(),
            constants: [inverses, isa.spread(&places::<I, W>(isa, modulus)[0])][..].into(),
            first_column: buffer(c.zero(), rows * W / I::LANES),
            matrix: buffer(c.zero(), rows * vectors),
            matrix_excess: buffer(c.zero(), vectors),
        };
        // Each row is the next one divided by B.
        let mut row = buffer(c.zero(), vectors + 1);
        isa.words_mut(&mut row)[..W].fill(1f64.to_bits());
        reducer.set_row(isa, rows - 1, &row, modulus);
        for i in (0..rows - 1).rev() {
            reducer.divide_by_radix(c, &mut row);
            reducer.set_row(isa, i, &row, &row);
        }
        reducer.sum_matrix_excess(c);
        reducer
    }

    fn rows(&self) -> usize {
        self.first_column.len() * I::LANES / W
    }

    /// The first vector and the length of each block.
    fn blocks(&self) -> impl Iterator<Item = (usize, usize)> + use<I, W> {
        let (vectors, mut end) = (self.matrix_excess.len(), 0);
        core::iter::from_fn(move || {
            let (first, len) = (end, block_len(vectors - end));
            end += len;
            (len > 0).then_some((first, len))
        })
    }

    /// Takes column 0 from `lowest`, and the others from `row`.
    #[inline(always)]
    pub(super) fn set_row(&mut self, isa: I, i: usize, lowest: &[I::Vector], row: &[I::Vector]) {
        isa.words_mut(&mut self.first_column)[W * i..][..W]
            .copy_from_slice(&isa.words(lowest)[..W]);
        let (rows, row) = (self.rows(), &places::<I, W>(isa, row)[1..]);
        for (first, len) in self.blocks() {
            for w in 0..len {
                self.matrix[first * rows + i * len + w] =
                    isa.window(&row[I::LANES / W * (first + w)..]);
            }
        }
    }

    #[inline(always)]
    pub(super) fn sum_matrix_excess(&mut self, c: &Float<I>) {
        let (rows, mut below, mut spills) = (self.rows(), c.empty().upper, c.zero());
        for (first, len) in self.blocks() {
            for w in 0..len {
                let mut column = c.empty();
                for pair in self.matrix[first * rows..][..len * rows].chunks_exact(2 * len) {
                    c.mac(&mut column, pair[w], pair[len + w]);
                }
                self.matrix_excess[first + w] =
                    cut::<I, W>(c, &mut spills, fold::<I, W>(c, &mut below, column));
            }
        }
    }

    /// One Montgomery step on limbs with a vector of zeros on top: `x = x / B mod m`, at most
    /// `m + |x| / B` in magnitude.
    #[inline(always)]
    pub fn divide_by_radix(&self, c: &Float<I>, x: &mut [I::Vector]) {
        let (isa, mut below, mut spills) = (c.isa(), c.empty().upper, c.zero());
        let lowest = c.column(isa.spread(&places::<I, W>(isa, x)[0]));
        let quotient = c.low_product(lowest, self.constants[0]);
        for (x, &m) in x.iter_mut().zip(self.modulus.iter()) {
            let mut column = c.column(*x);
            c.mac(&mut column, quotient, m);
            *x = cut::<I, W>(c, &mut spills, fold::<I, W>(c, &mut below, column));
        }
        isa.words_mut(x).copy_within(W.., 0);
    }

    /// `out = folded / B^shift mod m`. `folded` has `shift` places more than `out`, and is spent.
    /// The matrix's `rows` are given again, since the caller may know them as a constant.
    #[inline(always)]
    pub fn reduce<const KNOWN: bool>(
        &self,
        c: &Float<I>,
        rows: usize,
        out: &mut [I::Vector],
        mut folded: &mut [I::Vector],
    ) {
        let (low_len, vectors) = (rows * W / I::LANES, out.len());
        cut_in_place::<I, W>(c, &mut folded[..=low_len], c.zero());
        loop {
            let (low, high) = folded.split_at_mut(low_len);
            let excess = self.pass::<KNOWN>(c, low, &mut high[..vectors]);
            if high.len() == vectors {
                // The top limb is far below B / 2, so it spills nothing.
                let mut spills = c.zero();
                for (out, &place) in out.iter_mut().zip(&*high) {
                    *out = cut::<I, W>(c, &mut spills, c.isa().fsub(place, excess));
                }
                return;
            }
            cut_in_place::<I, W>(c, &mut high[..=vectors], excess);
            folded = high;
        }
    }

    /// Adds `low / B^K mod m` to `high`. Returns what each of its places then has too much.
    #[inline(always)]
    fn pass<const KNOWN: bool>(
        &self,
        c: &Float<I>,
        low: &[I::Vector],
        high: &mut [I::Vector],
    ) -> I::Vector {
        let isa = c.isa();
        let (quotient, carry) = self.clear_first_column(c, low);
        let top = high.len() - 1;
        let (rows, excesses) = (low.len() * I::LANES / W, &self.matrix_excess[..high.len()]);
        let before = isa.fsub(high[top], excesses[top]);

        let mut pass =
            Pass { pairs: places::<I, W>(isa, low).as_chunks().0, quotient, last: c.empty() };
        let (matrix, mut first) = (&self.matrix[..rows * high.len()], 0);
        each_block::<KNOWN>(
            high.len().div_ceil(BLOCK),
            #[inline(always)]
            |_| {
                let len = block_len(high.len() - first);
                let (block, columns, excess) =
                    (&mut high[first..], &matrix[first * rows..], &excesses[first..]);
                match len {
                    2 => pass.block::<2>(c, block, columns, excess),
                    3 => pass.block::<3>(c, block, columns, excess),
                    _ => pass.block::<BLOCK>(c, block, columns, excess),
                }
                first += len;
            },
        );

        // Place 0 has no column below it, and so none of the excess's upper part.
        let parts = [c.carry(pass.last.upper), isa.fsub(pass.last.lower, before)];
        let spare = places::<I, W>(isa, &parts);
        let (upper, lower) =
            (isa.spread(&spare[I::LANES / W - 1]), isa.spread(&spare[spare.len() - 1]));
        high[0] = c.add(high[0], isa.raise::<W>(c.add(carry, upper), c.zero()));
        c.add(upper, lower)
    }

    /// The quotient that clears column 0, and what that column then carries, each in every place.
    #[inline(always)]
    fn clear_first_column(&self, c: &Float<I>, low: &[I::Vector]) -> (I::Vector, I::Vector) {
        // Two sums for one column halve its latency.
        let (mut sum, mut other) = (c.empty(), c.empty());
        for (&x, &m) in low.iter().zip(&self.first_column[..low.len()]) {
            c.mac(&mut sum, x, m);
            (sum, other) = (other, sum);
        }
        let sum = c.merge(sum, other);
        let mut column = c.column(total::<I, W>(c, sum.lower));
        let quotient = c.low_product(column, self.constants[0]);
        c.mac(&mut column, quotient, self.constants[1]);
        (quotient, c.add(total::<I, W>(c, c.carry(sum.upper)), c.carry(c.tighten(column).upper)))
    }
}

/// The sum of each job's places, in every place.
#[inline(always)]
fn total<I: Isa, const W: usize>(c: &Float<I>, parts: I::Vector) -> I::Vector {
    c.isa().over_limbs::<W>(
        parts,
        #[inline(always)]
        |a, b| c.add(a, b),
    )
}

/// What the blocks of one pass share.
struct Pass<'a, I: Isa, const W: usize> {
    /// The limbs that multiply the rows. The quotient takes the place of the very last.
    pairs: &'a [[[u64; W]; 2]],
    quotient: I::Vector,
    /// The last vector of columns so far.
    last: Column<I::Vector>,
}

impl<I: Isa, const W: usize> Pass<'_, I, W> {
    #[inline(always)]
    fn block<const N: usize>(
        &mut self,
        c: &Float<I>,
        high: &mut [I::Vector],
        matrix: &[I::Vector],
        matrix_excess: &[I::Vector],
    ) {
        let (isa, high, matrix_excess) = (c.isa(), &mut high[..N], &matrix_excess[..N]);
        let mut block = [c.empty(); N];
        for w in 0..N {
            block[w] = c.column(c.less(high[w], matrix_excess[w]));
        }
        let rows = &matrix.as_chunks::<N>().0.as_chunks::<2>().0[..self.pairs.len()];
        let ([pairs @ .., last], [rows @ .., last_rows]) = (self.pairs, rows) else { return };
        for (x, m) in pairs.iter().zip(rows) {
            let x = [isa.spread(&x[0]), isa.spread(&x[1])];
            for w in 0..N {
                c.mac_pair(&mut block[w], x, [m[0][w], m[1][w]]);
            }
        }
        let x = [isa.spread(&last[0]), self.quotient];
        for w in 0..N {
            c.mac_pair(&mut block[w], x, [last_rows[0][w], last_rows[1][w]]);
            high[w] = fold::<I, W>(c, &mut self.last.upper, block[w]);
        }
        self.last.lower = block[N - 1].lower;
    }
}
