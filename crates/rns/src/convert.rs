//! Between words and residues.

use crate::Base;
use crate::bounds::WIDTH;
use crate::channel::Channel;
use crate::extension::{HALF, estimate};
use crate::residues::{BLOCK, Block, Residues, each, each_mut};
use modlane_core::limbs::{self, Words};
use modlane_core::portable::Montgomery;
use modlane_core::{ModMul, Modulus};

/// Takes numbers of a fixed length into a base, times a factor in each channel.
pub(crate) struct Conversion {
    words: usize,
    scale: Residues,
}

impl Conversion {
    /// `factor` gives forms.
    pub fn new(base: &Base, words: usize, factor: impl Fn(usize, Channel) -> u32) -> Self {
        let scale = base.map(|i, c| c.mul(factor(i, c), c.pow(c.radix(), 2 * words as u32)));
        Self { words, scale }
    }

    /// `value` may be shorter than the fixed length.
    pub fn apply(&self, base: &Base, out: &mut [Block], value: &[u64]) {
        assert!(value.len() <= self.words);
        base.divide_out(out, &limbs::resized(value, self.words));
        for (i, residue) in each_mut(out).enumerate() {
            *residue = base.channel(i).mul(*residue, self.scale.at(i));
        }
    }
}

impl Base {
    /// `value / 2^(64 · its length)` in each channel: a Montgomery step for each half word.
    pub(crate) fn divide_out(&self, out: &mut [Block], value: &[u64]) {
        out.fill(Block::default());
        for digit in value.iter().flat_map(|word| [word & 0xFFFF_FFFF, word >> 32]) {
            for ((out, primes), inverses) in
                out.iter_mut().zip(&*self.primes).zip(&*self.negated_inverses)
            {
                for i in 0..BLOCK {
                    let channel = Channel { prime: primes.0[i], negated_inverse: inverses.0[i] };
                    out.0[i] = channel.reduce(digit.wrapping_add(out.0[i].into()));
                }
            }
        }
    }

    /// `Σ weight_i · M_i` and M, each with a word to spare.
    pub(crate) fn combine(&self, weights: &[Block]) -> (Words, Words) {
        let words = |channels: usize| (channels * WIDTH).div_ceil(64) + 1;
        let mut sum = limbs::zeroed(words(self.channels()));
        let mut product = limbs::resized(&[1], sum.len());
        for (i, (prime, weight)) in each(&self.primes).zip(each(weights)).enumerate() {
            let (sum, product) = (&mut sum[..words(i + 1)], &mut product[..words(i + 1)]);
            mul_word(sum, prime.into());
            limbs::mac_row(sum, product, weight.into());
            mul_word(product, prime.into());
        }
        (sum, product)
    }

    /// The number below M / 2 that is `weight_i · M_i` in each channel.
    pub(crate) fn reconstruct(&self, weights: &[Block]) -> Words {
        let (mut sum, mut product) = self.combine(weights);
        mul_word(&mut product, estimate(weights, HALF).into());
        limbs::sub(&mut sum, &product);
        sum
    }
}

/// `a *= b`, where the product fits.
pub(crate) fn mul_word(a: &mut [u64], b: u64) {
    let mut carry = 0;
    for a in a {
        (*a, carry) = limbs::mac(*a, b, carry, 0);
    }
}

/// `value mod modulus`, for any length.
pub(crate) fn remainder(value: &[u64], modulus: &Modulus) -> Words {
    scaled_remainder(value, &[1], modulus)
}

/// `value · factor mod modulus`, for a factor no longer than the modulus.
pub(crate) fn scaled_remainder(value: &[u64], factor: &[u64], modulus: &Modulus) -> Words {
    let mut positional = Montgomery::new(modulus);
    let mut product = positional.enter_words(value);
    // The factor is not in Montgomery form, so the product leaves it.
    positional.mul(&mut product, &limbs::resized(factor, modulus.words().len()));
    product
}
