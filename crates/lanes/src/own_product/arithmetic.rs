use super::layout::{limbs_in_lane, pack, zeroed};
use super::lookup::Lookup;
use super::product::{Product, Residue};
use crate::convert;
use crate::declare::Prepare;
use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512, Zmm};
use crate::scan::{Indices, halves, scan};
use crate::sums::Divisor;
use core::iter::repeat_n;
use modlane_core::radix::Radix;
use modlane_core::sums::Adder;
use modlane_core::{ModMul, Modulus, Uint, limbs};

/// The [`ModMul`] of a [`Product`].
pub struct OwnProduct<P> {
    isa: Avx512,
    /// The most that enter at once.
    words: usize,
    limbs: usize,
    vectors: usize,
    moduli: Vec<Modulus>,
    product: P,
    r_squared: Residue,
    /// The residue of 2^(64·words), once a long value has needed it.
    weight: Option<Residue>,
}

impl<P: Product> Prepare for OwnProduct<P> {
    type Isa = P::Isa;
    const LANES: usize = P::LANES;
    const MAX_BITS: usize = P::MAX_BITS;

    fn new(isa: P::Isa, moduli: &[&Modulus], bits: usize) -> Self {
        let (limbs, vectors) = P::size(bits);
        let product = P::new(isa, &moduli.iter().map(|m| m.words()).collect::<Vec<_>>(), bits);
        let words = P::RADIX * limbs / 64;
        let (isa, owned) = (isa.into(), moduli.iter().map(|&m| m.clone()).collect());
        let (r_squared, weight) = (zeroed(isa, 0), None);
        let mut arithmetic =
            Self { isa, words, limbs, vectors, moduli: owned, product, r_squared, weight };
        let radix = Radix { bits: P::RADIX * P::shift(limbs), factor_bits: P::RADIX * limbs - 4 };
        let pack = |values: &[&[u64]]| pack::<P>(isa, vectors, values.iter().copied());
        arithmetic.r_squared = radix.squared(&mut arithmetic, moduli, &pack);
        arithmetic
    }

    fn bytes(bits: usize) -> usize {
        // Besides: R², the weight, and a vector's worth of bookkeeping for each lane.
        (P::held(bits) + 2 * P::size(bits).1 + P::LANES) * size_of::<Zmm>()
    }
}

impl<P: Product> OwnProduct<P> {
    #[inline(always)]
    fn is_a_residue(&self, x: &mut [Zmm]) {
        self.isa.is_a_residue(x, P::LANES, P::RADIX, self.limbs);
    }

    /// Takes values of at most `words` words.
    fn enter_short<'v>(&mut self, values: impl IntoIterator<Item = &'v [u64]>) -> Residue {
        let mut x = pack::<P>(self.isa, self.vectors, values);
        self.product.multiply(&mut x, Some(&self.r_squared));
        self.is_a_residue(&mut x);
        x
    }

    #[inline(always)]
    fn in_lanes(&self, indices: &[u64]) -> Zmm {
        let index = |i: usize| indices[i % P::LANES];
        self.isa.load(&core::array::from_fn(|i| halves(index(i), index(i + 8))))
    }

    fn new_weight(&mut self) -> Residue {
        let mut root = limbs::zeroed(self.words);
        root[self.words / 2] = 1 << (32 * (self.words % 2));
        let mut weight = self.enter_short(repeat_n(&root[..], P::LANES));
        self.square(&mut weight);
        weight
    }
}

impl<P: Product> ModMul for OwnProduct<P> {
    type Residue = Residue;

    /// A long value goes in by Horner's rule, in pieces that are below R.
    fn enter(&mut self, values: &[&Uint]) -> Residue {
        let words = self.words;
        let piece = |i| values.iter().map(move |x| x.words().chunks(words).nth(i).unwrap_or(&[]));
        let top = (values.iter().map(|x| x.words().len()).fold(1, usize::max) - 1) / words;
        let mut x = self.enter_short(piece(top));
        if top > 0 {
            let weight = self.weight.take().unwrap_or_else(|| self.new_weight());
            for i in (0..top).rev() {
                let next = self.enter_short(piece(i));
                self.mul(&mut x, &weight);
                self.product.add(&mut x, &next);
            }
            self.weight = Some(weight);
        }
        x
    }

    fn mul(&mut self, x: &mut Residue, y: &Residue) {
        self.product.multiply(x, Some(y));
        self.is_a_residue(x);
    }

    fn square(&mut self, x: &mut Residue) {
        self.product.multiply(x, None);
        self.is_a_residue(x);
    }

    fn adder(&self, modulus: &Modulus) -> Option<Adder<Residue>> {
        if P::IS_REDUCED {
            return None;
        }
        let (isa, divisor) = (self.isa, Divisor::new(modulus, P::RADIX, self.limbs));
        Some(Box::new(move |x, sign, y| {
            let (x, mask) = (isa.words_mut(x), (1 << P::RADIX) - 1);
            isa.enable(
                #[inline(always)]
                || {
                    for (x, y) in x.iter_mut().zip(isa.words(y)) {
                        *x = sign.apply(*x & mask, y & mask);
                    }
                    divisor.reduce(x, P::LANES, P::RADIX);
                },
            );
        }))
    }

    fn words<'r>(&self, x: &'r mut Self::Residue) -> Option<&'r mut [u64]> {
        (P::LANES <= 8).then(|| self.isa.words_mut(x))
    }

    fn lookup(&mut self, out: &mut Residue, table: &[Residue], indices: &[u64]) {
        scan(self.isa, 0, out, table, self.in_lanes(indices));
    }

    fn square_and_lookup(
        &mut self,
        (x, times): (&mut Residue, usize),
        out: &mut Residue,
        table: &[Residue],
        indices: &[u64],
    ) {
        let (true, (groups, [])) = (self.product.hides_lookups(), table.as_chunks()) else {
            (0..times).for_each(|_| self.square(x));
            return self.lookup(out, table, indices);
        };
        let mut lookup = self.isa.enable(
            #[inline(always)]
            || Lookup::new(Indices(self.isa, self.in_lanes(indices)), out, groups),
        );
        self.product.square_beside(x, times, &mut lookup);
    }

    fn leave(&mut self, x: &Residue) -> Vec<Uint> {
        let mut value = pack::<P>(self.isa, self.vectors, repeat_n(&[1][..], P::LANES));
        self.product.divide(&mut value, x);
        let lane = |(lane, modulus)| {
            convert::residue(limbs_in_lane::<P>(self.isa, &value, lane), P::RADIX, modulus)
        };
        self.moduli.iter().enumerate().map(lane).collect()
    }

    fn window(&self, exponent_bits: usize) -> usize {
        let cost = |window: &usize| {
            let (product, entries) = (self.product.entries_per_limb() * self.limbs, 1 << window);
            exponent_bits.div_ceil(*window) * (product + entries) + entries * product
        };
        (1..=5).min_by_key(cost).unwrap_or(1)
    }

    fn wipe_scratch(&mut self) {
        self.product.wipe_scratch();
    }
}
