use crate::Base;
use crate::bounds::WIDTH;
use crate::channel::Channel;
use crate::residues::{BLOCK, Block, Residues, each};

/// [`BLOCK`] rows of [`BLOCK`] columns.
pub type Tile = [Block; BLOCK];

/// The offset that makes [`estimate`] exact for numbers below M / 2.
pub(crate) const HALF: u32 = 1 << (WIDTH - 1);

/// The constants of a Chinese remainder sum `Σ weight_i · row_i + α · correction`, with a row for
/// each channel of one base and a column for each channel of another. All are forms.
pub struct Extension {
    rows: usize,
    entries: Residues,
    /// The row that α multiplies.
    pub correction: Residues,
    /// Added to the sum of the weights, of which α is the part above 2^28.
    pub offset: u32,
}

/// α, the multiple of M by which `Σ weight_i · M_i` exceeds the number that it stands for.
pub(crate) fn estimate(weights: &[Block], offset: u32) -> u32 {
    (each(weights).map(u64::from).fold(offset.into(), u64::wrapping_add) >> WIDTH) as u32
}

impl Extension {
    /// `entry(row, column)` throughout.
    pub fn from_fn(
        rows: usize,
        correction: Residues,
        offset: u32,
        entry: impl Fn(usize, usize) -> u32,
    ) -> Self {
        let mut entries = Residues::zeroed(rows * correction.len() * BLOCK);
        for (strip, blocks) in entries.chunks_exact_mut(rows).enumerate() {
            for (row, block) in blocks.iter_mut().enumerate() {
                block.0 = core::array::from_fn(|i| entry(row, strip * BLOCK + i));
            }
        }
        Self { rows, entries, correction, offset }
    }

    /// Carries a number from one base to another, times the form `factor` in each new channel.
    pub(crate) fn between(
        from: &Base,
        to: &Base,
        offset: u32,
        factor: impl Fn(usize, Channel) -> u32,
    ) -> Self {
        // M_i is the product of the primes before i and of those after it.
        let running = |first: Residues, primes: &mut dyn Iterator<Item = u32>| {
            let mut products = alloc::vec![first];
            for (i, prime) in primes.enumerate() {
                products.push(to.map(|j, c| c.mul(products[i].at(j), c.form(prime))));
            }
            products
        };
        let rows = from.channels();
        let before = running(to.map(factor), &mut each(&from.primes));
        let after =
            running(to.map(|_, c| c.one()), &mut (0..rows).rev().map(|i| from.primes.at(i)));
        let correction = to.map(|j, c| c.negate(before[rows].at(j)));
        Self::from_fn(rows, correction, offset, |i, j| {
            to.channel(j).mul(before[i].at(j), after[rows - 1 - i].at(j))
        })
    }

    /// The columns of one block, from the first row to the last, as they lie in memory.
    #[inline]
    pub fn strip(&self, block: usize) -> &[Tile] {
        self.entries[block * self.rows..][..self.rows].as_chunks().0
    }

    /// One entry.
    pub fn at(&self, row: usize, column: usize) -> u32 {
        self.entries[column / BLOCK * self.rows + row].0[column % BLOCK]
    }
}
