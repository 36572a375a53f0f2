use crate::limbs::{self, Words};
use crate::radix::{self, Radix};
use crate::sums::{self, Adder};
use crate::{ModMul, Modulus, Uint, scan};
use alloc::{vec, vec::Vec};
use zeroize::Zeroizing;

/// Arithmetic modulo an odd `m` of k words on `x·R mod m`, fully reduced, where R = 2^(64k).
pub struct Montgomery {
    modulus: Modulus,
    negated_inverse: Zeroizing<u64>,
    product: Words,
}

impl Montgomery {
    /// The modulus must be odd.
    pub fn new(modulus: &Modulus) -> Self {
        Self {
            modulus: modulus.unowned(),
            negated_inverse: limbs::negated_inverse(modulus.words()[0]).into(),
            product: limbs::zeroed(2 * modulus.words().len()),
        }
    }

    /// `2^exponent mod m`, computed once for each modulus.
    pub fn power_of_two(modulus: &Modulus, exponent: usize) -> &Uint {
        radix::known_power(modulus, exponent).unwrap_or_else(|| {
            let len = modulus.words().len();
            let radix = Radix { bits: 64 * len, factor_bits: 0 };
            let pack = |values: &[&[u64]]| limbs::resized(values[0], len);
            radix.powers_of_two(&mut Self::new(modulus), &[modulus], exponent, &pack)[0]
        })
    }

    /// Horner's rule in steps of R.
    pub fn enter_words(&mut self, value: &[u64]) -> Words {
        let m = self.modulus.words();
        let r_squared = Self::power_of_two(&self.modulus, 128 * m.len()).words();
        let mut times_r = |x: &mut [u64]| {
            limbs::mul(&mut self.product, x, r_squared);
            reduce(x, &mut self.product, m, *self.negated_inverse);
        };
        let mut sum = limbs::zeroed(m.len());
        for (i, chunk) in value.chunks(m.len()).rev().enumerate() {
            if i > 0 {
                times_r(&mut sum);
            }
            let mut chunk = limbs::resized(chunk, m.len());
            times_r(&mut chunk);
            limbs::add_mod(&mut sum, &chunk, m);
        }
        sum
    }

    fn reduce(&mut self, out: &mut [u64]) {
        reduce(out, &mut self.product, self.modulus.words(), *self.negated_inverse);
    }
}

/// `out = product / R mod m`, for a product below `m·R`.
fn reduce(out: &mut [u64], product: &mut [u64], m: &[u64], negated_inverse: u64) {
    let top = limbs::montgomery_rows(product, m, negated_inverse);
    out.copy_from_slice(&product[m.len()..]);
    limbs::reduce_once(out, top, m);
}

impl ModMul for Montgomery {
    type Residue = Words;

    fn enter(&mut self, values: &[&Uint]) -> Words {
        self.enter_words(values[0].words())
    }

    fn mul(&mut self, x: &mut Words, y: &Words) {
        limbs::mul(&mut self.product, x, y);
        self.reduce(x);
    }

    fn square(&mut self, x: &mut Words) {
        limbs::square(&mut self.product, x);
        self.reduce(x);
    }

    fn adder(&self, modulus: &Modulus) -> Option<Adder<Words>> {
        Some(sums::reduced(modulus))
    }

    fn words<'r>(&self, x: &'r mut Words) -> Option<&'r mut [u64]> {
        Some(x)
    }

    fn lookup(&mut self, out: &mut Words, table: &[Words], indices: &[u64]) {
        scan::words(out, table, indices[0]);
    }

    fn leave(&mut self, x: &Words) -> Vec<Uint> {
        let mut value = limbs::zeroed(x.len());
        self.product.fill(0);
        self.product[..x.len()].copy_from_slice(x);
        self.reduce(&mut value);
        vec![Uint::from_words(&value, self.modulus.bits())]
    }

    fn wipe_scratch(&mut self) {
        self.product.fill(0);
    }
}
