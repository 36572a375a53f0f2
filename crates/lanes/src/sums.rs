//! Brings a sum of two residues back within every kernel's bound, by one estimated quotient.

use crate::columns::{Columns, Vector};
use crate::isa::InstructionSet;
use modlane_core::limbs::{self, Words};
use modlane_core::sums::Sign;
use modlane_core::{Modulus, Uint, arithmetic};
use zeroize::Zeroizing;

/// The leading bits of the modulus that the estimate looks at.
const LEADING: usize = 20;

/// A modulus that all lanes have.
pub struct Divisor {
    limbs: Words,
    radix: usize,
    /// The limb in which the leading bits begin, and its bits below them.
    start: (usize, usize),
    /// `2^(2·LEADING)` over the leading bits, of which a shorter modulus has fewer.
    reciprocal: Zeroizing<u64>,
}

impl Divisor {
    /// For numbers of `len` limbs.
    pub fn new(modulus: &Modulus, radix: usize, len: usize) -> Self {
        let (m, start) = (modulus.words(), modulus.bits().saturating_sub(LEADING));
        let mut digits = limbs::zeroed(len);
        digits.iter_mut().zip(limbs::digits(m, radix)).for_each(|(limb, digit)| *limb = digit);
        let leading = Uint::from_words(&[limbs::word_at(m, start)], modulus.bits() - start);
        let reciprocal = arithmetic::divide(&arithmetic::small(1 << (2 * LEADING)), &leading).0;
        Self {
            limbs: digits,
            radix,
            start: (start / radix, start % radix),
            reciprocal: reciprocal.words()[0].into(),
        }
    }

    /// `words` has signed limbs of at most 2^(radix+1), for `lanes` lanes in turn. Each lane's number
    /// is within 2^9·m of zero. It ends between 0.49·m and 1.51·m, in limbs from 0 to 2^radix − 1.
    #[inline(always)]
    pub fn reduce(&self, words: &mut [u64], lanes: usize, radix: usize) {
        let (lowest, skipped) = self.start;
        for lane in 0..lanes {
            // The number's bits from the modulus's leading ones up, within 4. They fit a word, so
            // what lies past one cancels.
            let mut leading = (words[lowest * lanes + lane] as i64 >> skipped) as u64;
            let mut shift = radix - skipped;
            for i in lowest + 1..self.limbs.len() {
                if shift >= 64 {
                    break;
                }
                (leading, shift) =
                    (leading.wrapping_add(words[i * lanes + lane] << shift), shift + radix);
            }
            // The true quotient within 2^−7, since both factors are right to 2^−18 of their size.
            let scaled = leading.wrapping_mul(*self.reciprocal);
            let quotient = scaled.wrapping_sub(1 << (2 * LEADING - 1)) as i64 >> (2 * LEADING);
            let mut carry = 0i64;
            for (row, &limb) in words.chunks_exact_mut(lanes).zip(&*self.limbs) {
                let less = (row[lane] as i64).wrapping_sub(quotient.wrapping_mul(limb as i64));
                carry = carry.wrapping_add(less);
                (row[lane], carry) = (carry as u64 & ((1 << radix) - 1), carry >> radix);
            }
        }
    }

    /// `x = x ± y` in folded form, for the limbs of `jobs` jobs.
    #[inline(always)]
    pub fn folded_sum<C: Columns>(
        &self,
        c: &C,
        (x, sign, y): (&mut [Vector<C>], Sign, &[Vector<C>]),
        jobs: usize,
    ) {
        let isa = c.isa();
        for (x, &y) in x.iter_mut().zip(y) {
            let (mut sum, y) = (c.export(*x), c.export(y));
            for (sum, y) in sum.iter_mut().zip(y) {
                *sum = sign.apply(*sum, y);
            }
            *x = isa.load(&sum);
        }
        self.reduce(isa.words_mut(x), jobs, self.radix);
        for x in x {
            *x = c.import(&isa.store(*x));
        }
    }
}
