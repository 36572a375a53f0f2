//! The table look-up of every kernel, which reads all entries and keeps one by masks.

use crate::limbs::Words;
use core::hint::black_box;

/// A look-up on some kind of register. Every method is `#[inline(always)]`.
pub trait Scan: Copy {
    /// A residue.
    type Entry;
    /// A register's worth of one.
    type Stored;
    /// The same in a register.
    type Register: Copy;
    /// The most registers that are filled at once.
    const STRIP: usize;

    /// An entry's registers.
    fn parts(entry: &Self::Entry) -> &[Self::Stored];
    /// All zeros.
    fn zero(self) -> Self::Register;
    /// All ones in the lanes whose secret index is `entry`. The compiler must not see through it,
    /// or it could make the loads conditional.
    fn wanted(self, entry: usize) -> Self::Register;
    /// `kept | wanted & value`.
    fn keep(
        self,
        kept: Self::Register,
        wanted: Self::Register,
        value: &Self::Stored,
    ) -> Self::Register;
    /// The register as it is stored.
    fn store(self, kept: Self::Register) -> Self::Stored;

    /// Fills `out`, from place `first` on, from the entries of `table`, which are no shorter.
    #[inline(always)]
    fn scan(self, mut first: usize, out: &mut [Self::Stored], table: &[Self::Entry]) {
        while first < out.len() {
            let out = &mut out[first..];
            first += match out.len() {
                20.. if Self::STRIP >= 20 => strip::<Self, 20>(self, out, table, first),
                16.. if Self::STRIP == 16 => strip::<Self, 16>(self, out, table, first),
                11.. if Self::STRIP == 11 => strip::<Self, 11>(self, out, table, first),
                10.. if Self::STRIP >= 20 => strip::<Self, 10>(self, out, table, first),
                8.. if Self::STRIP >= 8 => strip::<Self, 8>(self, out, table, first),
                5.. if Self::STRIP != 16 => strip::<Self, 5>(self, out, table, first),
                4.. => strip::<Self, 4>(self, out, table, first),
                3 => strip::<Self, 3>(self, out, table, first),
                2 => strip::<Self, 2>(self, out, table, first),
                _ => strip::<Self, 1>(self, out, table, first),
            };
        }
    }
}

/// Fills `W` places of `out` from place `first` of the entries, and returns `W`.
#[inline(always)]
fn strip<S: Scan, const W: usize>(
    scan: S,
    out: &mut [S::Stored],
    table: &[S::Entry],
    first: usize,
) -> usize {
    let mut kept = [scan.zero(); W];
    for (i, entry) in table.iter().enumerate() {
        let (wanted, entry) = (scan.wanted(i), &S::parts(entry)[first..first + W]);
        for w in 0..W {
            kept[w] = scan.keep(kept[w], wanted, &entry[w]);
        }
    }
    for (out, kept) in out[..W].iter_mut().zip(kept) {
        *out = scan.store(kept);
    }
    W
}

/// All ones if `entry` is `index`. A `Mask`'s barrier is a call, which would spill a whole strip.
#[inline(always)]
pub fn mask(entry: usize, index: u64) -> u64 {
    let difference = black_box(entry as u64 ^ index);
    black_box(((difference | difference.wrapping_neg()) >> 63).wrapping_sub(1))
}

/// The look-up of one secret index on plain words, which the compiler vectorises.
pub fn words(out: &mut [u64], table: &[Words], index: u64) {
    #[derive(Clone, Copy)]
    struct Index(u64);

    impl Scan for Index {
        type Entry = Words;
        type Stored = u64;
        type Register = u64;
        const STRIP: usize = 16;

        #[inline(always)]
        fn parts(entry: &Words) -> &[u64] {
            entry
        }

        #[inline(always)]
        fn zero(self) -> u64 {
            0
        }

        #[inline(always)]
        fn wanted(self, entry: usize) -> u64 {
            mask(entry, self.0)
        }

        #[inline(always)]
        fn keep(self, kept: u64, wanted: u64, value: &u64) -> u64 {
            kept | wanted & value
        }

        #[inline(always)]
        fn store(self, kept: u64) -> u64 {
            kept
        }
    }
    Index(index).scan(0, out, table);
}
