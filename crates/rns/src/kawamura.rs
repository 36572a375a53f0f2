use crate::bounds::{MAX_BITS, kawamura_channels};
use crate::convert::{Conversion, remainder};
use crate::extension::HALF;
use crate::{Base, Extension, Reduction, Residues, Steps};
use modlane_core::Modulus;
use modlane_core::limbs::{self, Words};

/// Montgomery reduction `(x·y + q·p) / M` with two bases and the Cox-Rower base extension. The
/// quotient q is found in the first base, and the division is done in the second, of product M′.
///
/// F is M, and the bound is 2p. A number holds `x mod m_i` for the first base and then
/// `x / M′_j mod m′_j`, which are the weights that extend it back, for the second.
pub struct Kawamura {
    /// Secret: the first has no factor of p.
    pub bases: [Base; 2],
    /// `−R² / (p·M_i)` in the first base, and `R³·M′_j / M` in the second.
    pub scales: [Residues; 2],
    /// From the weights of q to `q·p / (M·M′_j)`. It may add M to q, which the bound allows for.
    pub forward: Extension,
    /// From the second base to the first, exactly.
    pub back: Extension,
    conversions: [Conversion; 2],
    factor: Words,
    one: Residues,
}

impl Kawamura {
    /// The constants of an odd modulus.
    ///
    /// # Panics
    /// Past [`MAX_BITS`].
    pub fn new(modulus: &Modulus) -> Self {
        assert!(modulus.is_odd() && modulus.bits() <= MAX_BITS);
        let (p, channels) = (modulus.words(), kawamura_channels(modulus.bits()));
        let bases = Base::pair_for(p, channels);
        let [first, second] = &bases;

        // These are all forms.
        let [p_in_first, p_in_second] = bases.each_ref().map(|base| {
            let mut forms = Residues::zeroed(channels);
            Conversion::new(base, p.len(), |_, c| c.radix()).apply(base, &mut forms, p);
            forms
        });
        let [first_cofactors, second_cofactors] = bases.each_ref().map(Base::cofactors);
        let over_cofactors = second.map(|j, c| c.invert(second_cofactors.at(j)));
        let over_product = second.map(|_, c| c.invert(first.product_in(c)));

        let scales = [
            first.map(|i, c| {
                c.form(c.negate(c.invert(c.mul(p_in_first.at(i), first_cofactors.at(i)))))
            }),
            second.map(|j, c| c.form(c.form(c.mul(second_cofactors.at(j), over_product.at(j))))),
        ];
        let forward = Extension::between(first, second, 0, |j, c| {
            c.mul(p_in_second.at(j), c.mul(over_product.at(j), over_cofactors.at(j)))
        });
        let back = Extension::between(second, first, HALF, |_, c| c.one());
        let conversions = [
            Conversion::new(first, p.len() + 1, |_, c| c.one()),
            Conversion::new(second, p.len() + 1, |j, _| over_cofactors.at(j)),
        ];
        let factor = remainder(&first.product(), modulus);
        let one = convert(&bases, &conversions, &[1]);
        Self { bases, scales, forward, back, conversions, factor, one }
    }
}

fn convert(bases: &[Base; 2], conversions: &[Conversion; 2], value: &[u64]) -> Residues {
    let mut x = Residues::zeroed(2 * bases[0].channels());
    for (i, half) in x.chunks_exact_mut(bases[0].primes.len()).enumerate() {
        conversions[i].apply(&bases[i], half, value);
    }
    x
}

impl Reduction for Kawamura {
    fn bytes(bits: usize) -> usize {
        let channels = kawamura_channels(bits);
        2 * channels * (channels + 16) * size_of::<u32>()
    }

    fn channels(&self) -> usize {
        2 * self.bases[0].channels()
    }

    fn factor(&self) -> &[u64] {
        &self.factor
    }

    fn residues(&self, value: &[u64]) -> Residues {
        convert(&self.bases, &self.conversions, value)
    }

    fn integer(&self, x: &Residues) -> Words {
        limbs::resized(&self.bases[1].reconstruct(&x[x.len() / 2..]), self.factor.len() + 1)
    }

    fn multiply(&self, steps: &dyn Steps, product: &mut Residues, x: &Residues, y: &Residues) {
        let half = product.len() / 2;
        let (weights, addend) = product.split_at_mut(half);
        steps.product(&self.bases[0], weights, &x[..half], &y[..half], &self.scales[0]);
        steps.product(&self.bases[1], addend, &x[half..], &y[half..], &self.scales[1]);
    }

    fn reduce(&self, steps: &dyn Steps, out: &mut Residues, product: &Residues) {
        let (weights, addend) = product.split_at(product.len() / 2);
        let (first, second) = out.split_at_mut(weights.len());
        steps.extend(&self.bases[1], second, weights, &self.forward, Some(addend));
        steps.extend(&self.bases[0], first, second, &self.back, None);
    }

    fn without_factor(&self, steps: &dyn Steps, x: &Residues) -> Residues {
        let (mut out, mut product) = (x.clone(), x.clone());
        self.multiply(steps, &mut product, x, &self.one);
        self.reduce(steps, &mut out, &product);
        out
    }
}
