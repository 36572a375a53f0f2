//! A table look-up in small steps, which a square takes between its multiplications.
//!
//! A look-up waits for memory and a square for the multiplier, so each hides the other. Every entry
//! is still read, in an order that depends on lengths alone.

use crate::buffer::Buffer;
use crate::isa::avx512::{Avx512, Zmm};
use crate::scan::Indices;
use modlane_core::scan::Scan;

/// The entries that are read side by side.
pub const GROUP: usize = 4;

/// What is left of a look-up.
pub struct Lookup<'a> {
    indices: Indices<Avx512>,
    out: &'a mut [Zmm],
    table: &'a [[Buffer<Zmm>; GROUP]],
    /// The next group of entries, and its next vector.
    group: usize,
    first: usize,
}

/// Some vectors of a group of entries.
pub struct Run<'a> {
    indices: Indices<Avx512>,
    out: &'a mut [Zmm],
    entries: [(Zmm, &'a [Zmm]); GROUP],
}

impl<'a> Lookup<'a> {
    #[inline(always)]
    pub fn new(
        indices: Indices<Avx512>,
        out: &'a mut [Zmm],
        table: &'a [[Buffer<Zmm>; GROUP]],
    ) -> Self {
        out.iter_mut().for_each(|kept| indices.0.put(kept, indices.zero()));
        Self { indices, out, table, group: 0, first: 0 }
    }

    /// `len` divides the vectors of a residue.
    #[inline(always)]
    pub fn next_run(&mut self, len: usize) -> Option<Run<'_>> {
        let (indices, group, first) = (self.indices, self.group, self.first);
        let [a, b, c, d] = self.table.get(group)?;
        (self.group, self.first) =
            if first + len < self.out.len() { (group, first + len) } else { (group + 1, 0) };
        let entries = [
            (indices.wanted(GROUP * group), &a[first..][..len]),
            (indices.wanted(GROUP * group + 1), &b[first..][..len]),
            (indices.wanted(GROUP * group + 2), &c[first..][..len]),
            (indices.wanted(GROUP * group + 3), &d[first..][..len]),
        ];
        Some(Run { indices, out: &mut self.out[first..][..len], entries })
    }

    /// Reads all that is left.
    #[inline(always)]
    pub fn finish(&mut self, len: usize) {
        while let Some(mut run) = self.next_run(len) {
            for v in 0..len {
                run.step(v);
            }
        }
    }
}

impl Run<'_> {
    /// Reads vector `v`.
    #[inline(always)]
    pub fn step(&mut self, v: usize) {
        let (isa, mut kept) = (self.indices.0, self.indices.0.reload(&self.out[v]));
        for (wanted, entry) in self.entries {
            kept = self.indices.keep(kept, wanted, &isa.reload(&entry[v]));
        }
        isa.put(&mut self.out[v], kept);
    }
}
