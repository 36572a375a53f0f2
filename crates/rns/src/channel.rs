use crate::bounds::WIDTH;
use modlane_core::mask::Mask;

/// Arithmetic modulo one prime `2^28 − μ`, which may be secret. Operands and results are below
/// [`LOOSE`](crate::bounds::LOOSE). The *form* of `a` is `a·R`, and products of forms are forms.
#[derive(Clone, Copy)]
pub(crate) struct Channel {
    pub prime: u32,
    /// `−1/prime mod R`.
    pub negated_inverse: u32,
}

/// The full product.
#[inline]
pub(crate) fn wide(a: u32, b: u32) -> u64 {
    u64::from(a).wrapping_mul(b.into())
}

impl Channel {
    /// The form of 1, which is 16μ.
    #[inline]
    pub fn one(self) -> u32 {
        (self.prime << (32 - WIDTH)).wrapping_neg()
    }

    /// The form of R.
    #[inline]
    pub fn radix(self) -> u32 {
        // (16μ)² is below 2^34, so one fold at 2^28 makes it loose.
        let (square, offset) = (wide(self.one(), self.one()), self.one() >> (32 - WIDTH));
        let (high, low) = ((square >> WIDTH) as u32, square as u32 & ((1 << WIDTH) - 1));
        high.wrapping_mul(offset).wrapping_add(low)
    }

    /// The same residue, below 2^49 + 2^32.
    #[inline]
    pub fn fold(self, sum: u64) -> u64 {
        wide((sum >> 32) as u32, self.one()).wrapping_add(sum & 0xFFFF_FFFF)
    }

    /// `sum / R`, by a Montgomery step, for a sum below 2^57.
    #[inline]
    pub fn reduce(self, sum: u64) -> u32 {
        let quotient = (sum as u32).wrapping_mul(self.negated_inverse);
        (sum.wrapping_add(wide(quotient, self.prime)) >> 32) as u32
    }

    /// `a·b / R`.
    #[inline]
    pub fn mul(self, a: u32, b: u32) -> u32 {
        self.reduce(wide(a, b))
    }

    /// `a·R`.
    #[inline]
    pub fn form(self, a: u32) -> u32 {
        self.mul(a, self.radix())
    }

    /// `−a`.
    pub fn negate(self, a: u32) -> u32 {
        self.mul(a, self.prime.wrapping_sub(self.one()))
    }

    /// Raises a form to a secret exponent below 2^28.
    pub fn pow(self, base: u32, exponent: u32) -> u32 {
        (0..WIDTH).rev().fold(self.one(), |power, bit| {
            let factor =
                Mask::from_bit((exponent >> bit).into()).select(base.into(), self.one().into());
            self.mul(self.mul(power, power), factor as u32)
        })
    }

    /// Inverts a form, by Fermat's little theorem.
    pub fn invert(self, a: u32) -> u32 {
        self.pow(a, self.prime.wrapping_sub(2))
    }

    /// Whether `a` is a multiple of the prime.
    pub fn is_zero(self, a: u32) -> Mask {
        Mask::equal(a.into(), 0) | Mask::equal(a.into(), self.prime.into())
    }
}
