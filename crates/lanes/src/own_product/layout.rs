//! Between numbers and limbs in vectors, in constant time.
//!
//! In memory the lanes of limb 0 come first, then those of limb 1, and so on. Lanes 8 to 15 are
//! the upper halves of lanes 0 to 7.

use super::product::{Product, Residue};
use crate::buffer::buffer;
use crate::convert;
use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512, Zmm};
use modlane_core::limbs;

/// The words from one limb of a lane to its next.
const fn stride<P: Product>() -> usize {
    const { assert!(16 % P::LANES == 0 && P::RADIX < 64 && (P::LANES < 16 || P::RADIX <= 32)) };
    if P::LANES < 8 { P::LANES } else { 8 }
}

/// Zeros.
pub fn zeroed(isa: Avx512, vectors: usize) -> Residue {
    buffer(isa.splat(0), vectors)
}

/// The limbs of a value for each lane. What does not fit is dropped.
pub fn pack<'v, P: Product>(
    isa: Avx512,
    vectors: usize,
    values: impl IntoIterator<Item = &'v [u64]>,
) -> Residue {
    let mut packed = zeroed(isa, vectors);
    let mut lanes: [&[u64]; 16] = [&[]; _];
    lanes.iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
    let bits = 64 * lanes.iter().fold(0, |words, value| value.len().max(words));
    // Limb by limb, so that the lanes wait for memory together.
    let rows = isa.words_mut(&mut packed).chunks_exact_mut(stride::<P>());
    for (row, first) in rows.zip((0..bits).step_by(P::RADIX)) {
        for (lane, value) in lanes[..P::LANES].iter().enumerate() {
            row[lane % 8] |= limbs::bits_at(value, first, P::RADIX) << (lane / 8 * 32);
        }
    }
    packed
}

/// `-1/m` as one limb for each lane.
pub fn negated_inverses<P: Product>(isa: Avx512, moduli: &[&[u64]]) -> Residue {
    let mut inverses = limbs::zeroed(moduli.len());
    for (inverse, m) in inverses.iter_mut().zip(moduli) {
        *inverse = convert::negated_inverse(m, P::RADIX);
    }
    pack::<P>(isa, 1, inverses.chunks(1))
}

/// The limbs of one lane.
pub fn limbs_in_lane<P: Product>(
    isa: Avx512,
    packed: &[Zmm],
    lane: usize,
) -> impl Iterator<Item = i64> {
    let limb = move |row: &[u64]| row[lane % 8] >> (lane / 8 * 32) & ((1 << P::RADIX) - 1);
    isa.words(packed).chunks_exact(stride::<P>()).map(move |row| limb(row) as i64)
}
