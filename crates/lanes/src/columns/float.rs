//! Signed limbs in doubles, after Emmart, Zheng and Weems.
//!
//! A column's upper part carries a bias that pins its last place at B, so one FMA rounds a product
//! to a multiple of B and a second recovers what was rounded off. Every value is an integer, so
//! none is subnormal.

use super::sums::Columns;
use crate::isa::{FloatOps, MAX_LANES};
use crate::shape::{MAX_WORDS, Shape, shapes};

/// Around 1.5·2^52, doubles are the integers, and their low bits are the distance from it.
const ROUNDER: f64 = (3u64 << 51) as f64;

/// The most that a limb is, and that one product adds to a column's upper and lower parts.
pub const fn magnitudes(radix: usize) -> (u128, u128, u128) {
    let b = 1u128 << radix;
    // A limb is a balanced remainder plus one spill, which comes from a value below 2^53.
    let limb = b / 2 + (1 << 53) / b + 1;
    (limb, limb * limb + b / 2, b / 2)
}

/// Whether no sum leaves the range in which it is exact.
const fn is_exact(shape: Shape) -> bool {
    let (b, (limb, upper, lower)) = (1u128 << shape.radix, magnitudes(shape.radix));
    let (limbs, rows, passes) = (shape.limbs as u128, shape.rows as u128, shape.passes as u128);

    // A pair of the reduction is a product of two sums of limbs, so it counts as four. One of a
    // product only turns two terms of the diagonal into two others.
    let most_products = if limbs > 2 * rows { limbs } else { 2 * rows };
    let upper_keeps_its_last_place = (most_products + 1) * upper < b << 51;

    // A pass adds its pairs' lower parts; their upper parts, less the excess of the limbs but
    // with that of the matrix; and a limb each for the lower parts of the two excesses.
    let product = limbs * (lower + upper / b + 1);
    let pass = rows / 2 * (lower + 3 * (upper / b + 2)) + 2 * limb;
    upper_keeps_its_last_place && product + passes * pass < 1 << 53
}

#[derive(Clone, Copy)]
pub struct Float<I: FloatOps> {
    isa: I,
    /// 1.5·2^52·B.
    bias: I::Vector,
    inverse_radix: I::Vector,
    minus_radix: I::Vector,
    one: I::Vector,
}

/// Exactly `(upper - bias) + lower`.
#[derive(Clone, Copy)]
pub struct Column<V> {
    pub upper: V,
    pub lower: V,
}

impl<I: FloatOps> Float<I> {
    #[inline(always)]
    fn constant(&self, value: f64) -> I::Vector {
        self.isa.splat(value.to_bits())
    }

    /// A column's upper part, in units of B.
    #[inline(always)]
    pub fn carry(&self, upper: I::Vector) -> I::Vector {
        self.fold(Column { upper, lower: self.zero() }, self.empty())
    }

    /// The balanced remainder of a folded value, and its multiple of B.
    #[inline(always)]
    pub fn split(&self, folded: I::Vector) -> (I::Vector, I::Vector) {
        let (isa, rounder) = (self.isa, self.constant(ROUNDER));
        let spill = isa.fsub(isa.fma(folded, self.inverse_radix, rounder), rounder);
        (isa.fma(spill, self.minus_radix, folded), spill)
    }

    /// Adds the multiple of B nearest `a * b` to `upper`, and returns the rest.
    #[inline(always)]
    fn rounded_off(&self, upper: &mut I::Vector, a: I::Vector, b: I::Vector) -> I::Vector {
        self.isa.fma_error(upper, a, b)
    }
}

impl<I: FloatOps> Columns for Float<I> {
    type Isa = I;
    type Column = Column<I::Vector>;

    const SHAPES: &[Shape; MAX_WORDS] = &shapes!(47, 30, is_exact);
    const PAIRED: bool = true;

    fn new(isa: I, radix: usize) -> Self {
        let (b, splat) = ((1u64 << radix) as f64, |value: f64| isa.splat(value.to_bits()));
        Self {
            isa,
            bias: splat(ROUNDER * b),
            inverse_radix: splat(1.0 / b),
            minus_radix: splat(-b),
            // Opaque, or the compiler turns a multiplication by it back into an addition.
            one: core::hint::black_box(splat(1.0)),
        }
    }

    #[inline(always)]
    fn isa(&self) -> I {
        self.isa
    }

    #[inline(always)]
    fn import(&self, lanes: &[u64; MAX_LANES]) -> I::Vector {
        let rounder = self.constant(ROUNDER);
        self.isa.fsub(self.isa.or(self.isa.load(lanes), rounder), rounder)
    }

    #[inline(always)]
    fn export(&self, limb: I::Vector) -> [u64; MAX_LANES] {
        let shifted = self.isa.store(self.isa.fadd(limb, self.constant(ROUNDER)));
        shifted.map(|bits| bits.wrapping_sub(ROUNDER.to_bits()))
    }

    #[inline(always)]
    fn add(&self, a: I::Vector, b: I::Vector) -> I::Vector {
        self.isa.fadd(a, b)
    }

    #[inline(always)]
    fn empty(&self) -> Self::Column {
        // The compiler may drop an addition of −0, and not one of +0.
        self.column(self.constant(-0.0))
    }

    #[inline(always)]
    fn column(&self, folded: I::Vector) -> Self::Column {
        Column { upper: self.bias, lower: folded }
    }

    #[inline(always)]
    fn less(&self, a: I::Vector, b: I::Vector) -> I::Vector {
        self.isa.fsub(a, b)
    }

    #[inline(always)]
    fn mac(&self, column: &mut Self::Column, a: I::Vector, b: I::Vector) {
        column.lower = self.isa.fadd(column.lower, self.rounded_off(&mut column.upper, a, b));
    }

    /// Six operations for two products in place of eight. The last addition is an FMA, which
    /// leaves three for each kind of pipe.
    #[inline(always)]
    fn mac_pair(&self, column: &mut Self::Column, x: [I::Vector; 2], m: [I::Vector; 2]) {
        let (a, b) = (self.isa.fadd(x[0], m[1]), self.isa.fadd(x[1], m[0]));
        let rest = self.rounded_off(&mut column.upper, a, b);
        column.lower = self.isa.fma(rest, self.one, column.lower);
    }

    #[inline(always)]
    fn merge(&self, a: Self::Column, b: Self::Column) -> Self::Column {
        let upper = self.isa.fadd(a.upper, self.isa.fsub(b.upper, self.bias));
        Column { upper, lower: self.isa.fadd(a.lower, b.lower) }
    }

    #[inline(always)]
    fn tighten(&self, column: Self::Column) -> Self::Column {
        let upper = self.isa.fadd(column.upper, column.lower);
        Column { upper, lower: self.isa.fadd(column.lower, self.isa.fsub(column.upper, upper)) }
    }

    #[inline(always)]
    fn low_product(&self, column: Self::Column, factor: I::Vector) -> I::Vector {
        self.rounded_off(&mut { self.bias }, self.tighten(column).lower, factor)
    }

    #[inline(always)]
    fn fold(&self, below: Self::Column, column: Self::Column) -> I::Vector {
        self.isa.fma(self.isa.fsub(below.upper, self.bias), self.inverse_radix, column.lower)
    }

    #[inline(always)]
    fn fold_less(
        &self,
        below: Self::Column,
        column: Self::Column,
        excess: Self::Column,
    ) -> I::Vector {
        let carried = self.isa.fsub(below.upper, excess.upper);
        self.isa.fma(carried, self.inverse_radix, self.isa.fsub(column.lower, excess.lower))
    }

    /// The spill moves one place and never ripples, so limbs do not wait for each other.
    #[inline(always)]
    fn cut(&self, folded: I::Vector, spill: &mut I::Vector) -> I::Vector {
        let (remainder, outgoing) = self.split(folded);
        self.isa.fadd(remainder, core::mem::replace(spill, outgoing))
    }
}
