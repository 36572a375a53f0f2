//! Sums and differences in a kernel's form, which is linear in the value.

use crate::Modulus;
use crate::limbs;
use crate::mask::Mask;
use alloc::boxed::Box;

/// Which of the two. It is public.
#[derive(Clone, Copy, Debug)]
pub enum Sign {
    /// `x + y`.
    Plus,
    /// `x − y`.
    Minus,
}

impl Sign {
    /// On words, in two's complement.
    #[inline(always)]
    pub fn apply(self, x: u64, y: u64) -> u64 {
        match self {
            Self::Plus => x.wrapping_add(y),
            Self::Minus => x.wrapping_sub(y),
        }
    }

    /// On numbers that are below `m`, and stay so.
    pub fn apply_modulo(self, x: &mut [u64], y: &[u64], m: &[u64]) {
        match self {
            Self::Plus => limbs::add_mod(x, y, m),
            Self::Minus => limbs::sub_mod(x, y, m),
        }
    }
}

/// `x = x ± y`. It needs no scratch space, and so no turn at the cache, which takes as long as a sum.
/// It is kept with the modulus, so it must wipe itself and must not hold the modulus.
pub type Adder<R> = Box<dyn Fn(&mut R, Sign, &R) + Send + Sync>;

/// For words that are below the modulus.
pub fn reduced(modulus: &Modulus) -> Adder<limbs::Words> {
    let m = crate::arithmetic::copy(modulus.value());
    Box::new(move |x, sign, y| sign.apply_modulo(x, y, &m))
}

/// For numbers that need only fit `len` words.
pub fn within_words(modulus: &Modulus, len: usize) -> Adder<limbs::Words> {
    // The modulus, shifted until it fills them. Two of that undo a carry or a borrow.
    let (m, shift) = (modulus.words(), 64 * len - modulus.bits());
    let [mut multiple, mut negated] = [len + 1, len].map(limbs::zeroed);
    limbs::mul(&mut multiple[shift / 64..][..=m.len()], m, &[1 << (shift % 64)]);
    limbs::sub(&mut negated, &multiple[..len]);
    Box::new(move |x, sign, y| {
        let (x, y, multiple) = (&mut x[..len], &y[..len], &multiple[..len]);
        match sign {
            Sign::Plus => {
                let over = Mask::from_bit(limbs::add(x, y));
                let still_over = over & Mask::from_bit(limbs::add_if(x, &negated, over));
                limbs::add_if(x, &negated, still_over);
            }
            Sign::Minus => {
                let under = Mask::from_bit(limbs::sub(x, y));
                let still_under = under & !Mask::from_bit(limbs::add_if(x, multiple, under));
                limbs::add_if(x, multiple, still_under);
            }
        }
    })
}
