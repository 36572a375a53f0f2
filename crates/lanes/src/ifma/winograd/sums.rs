//! Columns of products of 51-bit limbs. A sum of two such limbs still fits the multiplier.

use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512Ifma, Zmm};

pub const RADIX: usize = 51;
/// The columns that are summed side by side. Their eight halves hide the multiplier's latency.
pub const WIDTH: usize = 4;

pub type Block = [Sum; WIDTH];

/// A loop over a block.
macro_rules! each {
    ($w:ident => $body:block) => {
        $crate::unrolled::unrolled!($w in [0 1 2 3] $body)
    };
}
pub(super) use each;

/// `low + 2^52·high`, both signed. The multiplier cuts one bit above the radix, so the halves of
/// neighbouring columns cannot share a sum.
#[derive(Clone, Copy)]
pub struct Sum {
    pub low: Zmm,
    pub high: Zmm,
}

impl Sum {
    #[inline(always)]
    pub fn of(isa: Avx512Ifma, low: Zmm) -> Self {
        Self { low, high: isa.splat(0) }
    }

    #[inline(always)]
    pub fn zero(isa: Avx512Ifma) -> Self {
        Self::of(isa, isa.splat(0))
    }

    #[inline(always)]
    pub fn add_product(&mut self, isa: Avx512Ifma, a: Zmm, b: Zmm) {
        self.low = isa.add_low_product(self.low, a, b);
        self.high = isa.add_high_product(self.high, a, b);
    }

    /// Adds `x[0]·c[0] + x[1]·c[1]`, and the excess `x[0]·x[1] + c[0]·c[1]`.
    #[inline(always)]
    pub fn add_pair(&mut self, isa: Avx512Ifma, x: [Zmm; 2], c: [Zmm; 2]) {
        self.add_product(isa, isa.add(x[0], c[1]), isa.add(x[1], c[0]));
    }

    #[inline(always)]
    pub fn less(self, isa: Avx512Ifma, other: Self) -> Self {
        Self { low: isa.sub(self.low, other.low), high: isa.sub(self.high, other.high) }
    }

    /// The limb of this sum and `carry`, which becomes the rest.
    #[inline(always)]
    pub fn cut(self, isa: Avx512Ifma, carry: &mut Zmm) -> Zmm {
        let low = isa.add(self.low, *carry);
        *carry = isa.add(isa.shift_right_signed(low, RADIX), isa.add(self.high, self.high));
        limb(isa, low)
    }
}

#[inline(always)]
pub fn limb(isa: Avx512Ifma, x: Zmm) -> Zmm {
    isa.and(x, isa.splat((1 << RADIX) - 1))
}
