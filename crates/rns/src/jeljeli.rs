use crate::bounds::{MAX_BITS, jeljeli_channels};
use crate::convert::{Conversion, mul_word, remainder};
use crate::extension::HALF;
use crate::{Base, Extension, Reduction, Residues, Steps};
use alloc::vec::Vec;
use core::ops::Range;
use modlane_core::Modulus;
use modlane_core::limbs::{self, Words};

/// Reduction by a Chinese remainder sum whose terms are already reduced modulo p: with weights
/// `γ_i = x·y / M_i mod m_i`, the result is `Σ γ_i · (M_i mod p) + α · (−M mod p)`.
///
/// F is 1, and the bound is `p · 2^37`. Nothing is inverted modulo p, nor p modulo anything, so
/// the base may share factors with it.
pub struct Jeljeli {
    /// Public: it follows from the modulus's length.
    pub base: Base,
    /// `R² / M_i`.
    pub scale: Residues,
    /// Rows of `M_i mod p`, and the correction `−M mod p`.
    pub sum: Extension,
    conversion: Conversion,
    words: usize,
}

impl Jeljeli {
    /// The constants of an odd modulus.
    ///
    /// # Panics
    /// Past [`MAX_BITS`].
    pub fn new(modulus: &Modulus) -> Self {
        assert!(modulus.is_odd() && modulus.bits() <= MAX_BITS);
        let (p, base) = (modulus.words(), Base::largest(jeljeli_channels(modulus.bits())));
        let (channels, words) = (base.channels(), p.len() + 1);
        let cofactors = base.cofactors();
        let scale = base.map(|i, c| c.form(c.invert(cofactors.at(i))));

        let to_forms = Conversion::new(&base, p.len(), |_, c| c.radix());
        let forms = |value: &[u64]| {
            let mut row = Residues::zeroed(channels);
            to_forms.apply(&base, &mut row, value);
            row
        };
        // Each cofactor takes `channels − 1` steps, and each step divides by 2^64.
        let mut start = limbs::zeroed(channels);
        start[channels - 1] = 1;
        let mut rows = Vec::with_capacity(channels);
        let mut push = |cofactor: &[u64]| rows.push(forms(cofactor));
        each_cofactor(&base, p, &remainder(&start, modulus), 0..channels, &mut push);

        let mut correction = limbs::zeroed(p.len());
        limbs::sub_mod(&mut correction, &remainder(&base.product(), modulus), p);
        let sum = Extension::from_fn(channels, forms(&correction), HALF, |i, j| rows[i].at(j));
        let conversion = Conversion::new(&base, words, |_, c| c.one());
        Self { base, scale, sum, conversion, words }
    }
}

/// For each of `channels` in turn, gives `visit` the product of `outside` and all their other
/// primes, modulo p and over 2^64 for each. Halving takes n·log n steps where a loop takes n².
fn each_cofactor(
    base: &Base,
    p: &[u64],
    outside: &[u64],
    channels: Range<usize>,
    visit: &mut dyn FnMut(&[u64]),
) {
    if channels.len() == 1 {
        return visit(&outside[..p.len()]);
    }
    let middle = channels.start + channels.len() / 2;
    let (low, high) = (channels.start..middle, middle..channels.end);
    let negated_inverse = limbs::negated_inverse(p[0]);
    for (half, other) in [(low.clone(), high.clone()), (high, low)] {
        let mut product = limbs::resized(outside, p.len() + 1);
        for i in other {
            mul_word(&mut product, base.primes.at(i).into());
            let quotient = product[0].wrapping_mul(negated_inverse);
            let carry = limbs::mac_row(&mut product, p, quotient);
            let (high_word, top) = limbs::adc(product[p.len()], carry, 0);
            product.copy_within(1.., 0);
            (product[p.len() - 1], product[p.len()]) = (high_word, 0);
            limbs::reduce_once(&mut product[..p.len()], top, p);
        }
        each_cofactor(base, p, &product, half, visit);
    }
}

impl Reduction for Jeljeli {
    fn bytes(bits: usize) -> usize {
        let channels = jeljeli_channels(bits);
        channels * (channels + 16) * size_of::<u32>()
    }

    fn channels(&self) -> usize {
        self.base.channels()
    }

    fn factor(&self) -> &[u64] {
        &[1]
    }

    fn residues(&self, value: &[u64]) -> Residues {
        let mut x = Residues::zeroed(self.channels());
        self.conversion.apply(&self.base, &mut x, value);
        x
    }

    fn integer(&self, x: &Residues) -> Words {
        let weights = self.base.map(|i, c| c.mul(c.mul(x.at(i), 1), self.scale.at(i)));
        limbs::resized(&self.base.reconstruct(&weights), self.words)
    }

    fn multiply(&self, steps: &dyn Steps, weights: &mut Residues, x: &Residues, y: &Residues) {
        steps.product(&self.base, weights, x, y, &self.scale);
    }

    fn reduce(&self, steps: &dyn Steps, out: &mut Residues, weights: &Residues) {
        steps.extend(&self.base, out, weights, &self.sum, None);
    }
}
