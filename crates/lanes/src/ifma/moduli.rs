//! The limbs and the reduction that all kernels of `ifma` share.
//!
//! With radix B, a Montgomery step waits for its quotient, and the next step waits for it. So,
//! after Orup, every step but the last takes off the lowest limb and adds that many times
//! `1/B mod m`. Only the last has a quotient. A product comes out below `x·y / R + 2m`.

use crate::isa::avx512::Avx512Ifma;
use crate::own_product::{Product, Residue, negated_inverses, pack};
use modlane_core::limbs::{self, Words};

/// The width of the multiplier's factors, and of each half of its product.
pub const RADIX: usize = 52;
pub const LIMB_MASK: u64 = (1 << RADIX) - 1;

/// Spare bits above the modulus, so that no product ends in a subtraction.
const HEADROOM: usize = 6;

// Products stay below 3m, even when both factors are sums of two of them.
const _: () = assert!(6 * 6 < 1 << HEADROOM);

/// The fewest limbs for a modulus of this length.
pub const fn limbs(bits: usize) -> usize {
    (bits + HEADROOM).div_ceil(RADIX)
}

/// A modulus for each lane, with its constants.
pub struct Moduli {
    pub value: Residue,
    /// `1/B mod m`.
    pub inverse_of_radix: Residue,
    /// One limb: `-1/m mod B`.
    pub negated_inverse: Residue,
}

impl Moduli {
    pub fn new<P: Product>(isa: Avx512Ifma, vectors: usize, moduli: &[&[u64]]) -> Self {
        let inverses: Vec<_> = moduli.iter().map(|m| inverse_of_radix(m)).collect();
        Self {
            value: pack::<P>(*isa, vectors, moduli.iter().copied()),
            inverse_of_radix: pack::<P>(*isa, vectors, inverses.iter().map(|x| &x[1..])),
            negated_inverse: negated_inverses::<P>(*isa, moduli),
        }
    }
}

/// `(1 + m·(−1/m mod B)) / B`, above one word of zeros.
fn inverse_of_radix(m: &[u64]) -> Words {
    let mut multiple = limbs::zeroed(m.len() + 1);
    limbs::mul(&mut multiple, m, &[limbs::negated_inverse(m[0]) << (64 - RADIX)]);
    limbs::add(&mut multiple, &[1 << (64 - RADIX)]);
    multiple
}
