//! A modulus's constants and residues as the kernels read them: rows with a 32-bit word for each
//! thread of a block.

use crate::driver::{Module, module};
use modlane_core::Modulus;
use modlane_rns::bounds::{jeljeli_channels, kawamura_channels};
use modlane_rns::{BLOCK, Base, Block, Extension, Jeljeli, Kawamura, Reduction, Residues};

/// The longest modulus of each module.
const CLASSES: [usize; 5] = [1024, 1536, 2048, 3072, 4096];

/// A base's rows before its matrix. `Row` in kernels/rns.cuh names them.
const VECTORS: usize = 5;

/// A reduction that has a kernel.
pub(crate) trait Method: Reduction + Sized {
    const NAME: &'static str;
    const BASES: usize;
    const MODULES: [Module; CLASSES.len()];

    fn of(modulus: &Modulus) -> Self;

    /// The size of each base for a modulus of this length.
    fn channels_for(bits: usize) -> usize;

    /// A base, the scale of its products, and the extension that leads into it.
    fn base(&self, index: usize) -> (&Base, &Residues, &Extension);
}

impl Method for Jeljeli {
    const NAME: &'static str = "cuda-rns-jeljeli";
    const BASES: usize = 1;
    const MODULES: [Module; CLASSES.len()] = [
        module!("rns_jeljeli_1024"),
        module!("rns_jeljeli_1536"),
        module!("rns_jeljeli_2048"),
        module!("rns_jeljeli_3072"),
        module!("rns_jeljeli_4096"),
    ];

    fn of(modulus: &Modulus) -> Self {
        Jeljeli::new(modulus)
    }

    fn channels_for(bits: usize) -> usize {
        jeljeli_channels(bits)
    }

    fn base(&self, _: usize) -> (&Base, &Residues, &Extension) {
        (&self.base, &self.scale, &self.sum)
    }
}

impl Method for Kawamura {
    const NAME: &'static str = "cuda-rns-kawamura";
    const BASES: usize = 2;
    const MODULES: [Module; CLASSES.len()] = [
        module!("rns_kawamura_1024"),
        module!("rns_kawamura_1536"),
        module!("rns_kawamura_2048"),
        module!("rns_kawamura_3072"),
        module!("rns_kawamura_4096"),
    ];

    fn of(modulus: &Modulus) -> Self {
        Kawamura::new(modulus)
    }

    fn channels_for(bits: usize) -> usize {
        kawamura_channels(bits)
    }

    fn base(&self, index: usize) -> (&Base, &Residues, &Extension) {
        (&self.bases[index], &self.scales[index], [&self.back, &self.forward][index])
    }
}

/// The index of the smallest class that holds a supported modulus.
pub(super) fn class(bits: usize) -> usize {
    CLASSES.partition_point(|&class| class < bits)
}

/// The sizes of one class. A shorter modulus leaves zeros in the spare rows and columns.
#[derive(Clone, Copy)]
pub(super) struct Geometry {
    bases: usize,
    channels: usize,
}

impl Geometry {
    pub(super) fn of<M: Method>(class: usize) -> Self {
        Self { bases: M::BASES, channels: M::channels_for(CLASSES[class]) }
    }

    pub(super) fn threads(self) -> usize {
        self.channels.next_multiple_of(32)
    }

    fn row_words(self) -> usize {
        self.threads() / 2
    }

    pub(super) fn number_words(self) -> usize {
        self.bases * self.row_words()
    }

    pub(super) fn constant_words(self) -> usize {
        (VECTORS + self.channels) * self.number_words()
    }

    pub(super) fn write_number(self, out: &mut [u64], x: &Residues) {
        for (row, blocks) in out.chunks_mut(self.row_words()).zip(x.chunks(x.len() / self.bases)) {
            write_blocks(row, blocks);
        }
    }

    /// A number with `channels` in all of its bases.
    pub(super) fn read_number(self, words: &[u64], channels: usize) -> Residues {
        let per_base = channels / self.bases;
        Residues::from_fn(channels, |i| {
            let place = i / per_base * self.threads() + i % per_base;
            (words[place / 2] >> (place % 2 * 32)) as u32
        })
    }

    /// `one` is 1 in the reduction's form.
    pub(super) fn write_constants(self, out: &mut [u64], method: &impl Method, one: &Residues) {
        let per_base = out.chunks_mut(self.constant_words() / self.bases);
        for (index, (out, one)) in per_base.zip(one.chunks(one.len() / self.bases)).enumerate() {
            let (base, scale, extension) = method.base(index);
            let vectors: [&[Block]; VECTORS] =
                [&base.primes, &base.negated_inverses, scale, one, &extension.correction];
            let mut rows = out.chunks_mut(self.row_words());
            vectors.into_iter().zip(&mut rows).for_each(|(vector, row)| write_blocks(row, vector));
            for (i, row) in rows.take(base.channels()).enumerate() {
                write_blocks(row, (0..one.len()).map(|j| &extension.strip(j).as_flattened()[i]));
            }
        }
    }
}

fn write_blocks<'a>(row: &mut [u64], blocks: impl IntoIterator<Item = &'a Block>) {
    for (words, block) in row.as_chunks_mut::<{ BLOCK / 2 }>().0.iter_mut().zip(blocks) {
        for (word, &[low, high]) in words.iter_mut().zip(block.0.as_chunks().0) {
            *word = u64::from(high) << 32 | u64::from(low);
        }
    }
}
