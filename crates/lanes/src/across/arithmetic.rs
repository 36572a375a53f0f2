//! [`ModMul`] across the vector. Residues have the form and the bound of those in lanes.

use super::limbs::{ABOVE, BELOW, BLOCK, Isa, cut_in_place};
use super::product::{multiply, square};
use super::reduction::Reducer;
use super::shape::shapes;
use crate::buffer::{Buffer, buffer};
use crate::columns::{Columns, Float};
use crate::convert;
use crate::declare::Prepare;
use crate::scan::{halves, scan};
use crate::shape::{MAX_WORDS, Shape};
use crate::sums::Divisor;
use core::array::from_fn;
use modlane_core::radix::Radix;
use modlane_core::sums::Adder;
use modlane_core::{ModMul, Modulus, Uint, limbs};
use zeroize::Zeroizing;

/// Limbs, with zeros below and above them.
type Residue<I> = Buffer<<I as crate::isa::InstructionSet>::Vector>;

/// `W` jobs, where `W` is 1 or 2.
pub struct Across<I: Isa, const W: usize> {
    layout: Layout<I, W>,
    moduli: Vec<Modulus>,
    reducer: Reducer<I, W>,
    r_squared: Residue<I>,
    /// The number being reduced.
    folded: Buffer<I::Vector>,
    twice: Buffer<I::Vector>,
}

/// The sizes of one length.
#[derive(Clone, Copy)]
pub(super) struct Layout<I: Isa, const W: usize> {
    pub(super) columns: Float<I>,
    pub(super) shape: Shape,
    /// Those of a number.
    pub(super) vectors: usize,
}

impl<I: Isa, const W: usize> Layout<I, W> {
    /// One job's limbs in a vector.
    const WIDTH: usize = I::LANES / W;
    pub(super) const SHAPES: &[Shape; MAX_WORDS] = &shapes(Self::WIDTH, W);

    pub(super) fn new(isa: I, shape: Shape) -> Self {
        Self { columns: Float::new(isa, shape.radix), shape, vectors: Self::vectors(shape) }
    }

    #[inline(always)]
    fn vectors(shape: Shape) -> usize {
        shape.limbs.div_ceil(Self::WIDTH).max(2)
    }

    /// RSA-2048's primes on AVX2 get code for their length alone. Their loops are so short that
    /// finding the bounds would take a fifth of the time.
    pub(super) const HAS_KNOWN: bool = W == 2 && I::LANES == 4;
    const KNOWN: Shape = Self::SHAPES[1024 / 64 - 1];

    pub(super) fn is_known(&self) -> bool {
        let lengths = |shape: Shape| (shape.limbs, shape.rows, shape.passes);
        lengths(self.shape) == lengths(Self::KNOWN)
    }

    /// The same lengths, as constants if it [is known](Self::is_known).
    #[inline(always)]
    fn fixed<const KNOWN: bool>(&self) -> Self {
        let shape = Self::KNOWN;
        if KNOWN { Self { shape, vectors: Self::vectors(shape), ..*self } } else { *self }
    }

    /// The vectors that a reduction takes, and the blocks that a product fills.
    #[inline(always)]
    pub(super) fn folded_len(&self) -> (usize, usize) {
        (self.shape.shift() / Self::WIDTH + self.vectors, (2 * self.vectors).div_ceil(BLOCK))
    }

    /// Fills `folded` with the digits of each job's value, from digit `first` on.
    #[inline(always)]
    fn import(&self, folded: &mut [I::Vector], values: &[&[u64]], first: usize) {
        let (c, isa, radix) = (&self.columns, self.columns.isa(), self.shape.radix);
        for (job, value) in values.iter().enumerate() {
            for (place, limb) in (first..).zip(isa.words_mut(folded).as_chunks_mut::<W>().0) {
                limb[job] = limbs::bits_at(value, place * radix, radix);
            }
        }
        for place in folded {
            *place = c.import(&isa.store(*place));
        }
    }

    /// The limbs of values that have at most `factor_bits`.
    fn limbs_of(&self, values: &[&[u64]]) -> Residue<I> {
        let (c, mut x) = (&self.columns, buffer(self.columns.zero(), BELOW + self.vectors + ABOVE));
        c.isa().enable(
            #[inline(always)]
            || {
                self.import(&mut x[BELOW..][..self.vectors], values, 0);
                cut_in_place::<I, W>(c, &mut x[BELOW..][..=self.vectors], c.zero());
            },
        );
        x
    }
}

impl<I: Isa, const W: usize> Prepare for Across<I, W> {
    type Isa = I;
    const LANES: usize = W;
    const MAX_BITS: usize = 64 * MAX_WORDS;

    fn new(isa: I, moduli: &[&Modulus], bits: usize) -> Self {
        let layout = Layout::new(isa, Shape::of(Layout::<I, W>::SHAPES, bits));
        let (c, shape, vectors) = (layout.columns, layout.shape, layout.vectors);
        let words: [_; W] = from_fn(|job| moduli[job].words());
        let inverses =
            Zeroizing::new(from_fn(|i| convert::negated_inverse(words[i % W], shape.radix)));
        let modulus = &layout.limbs_of(&words)[BELOW..][..=vectors];
        let reducer = isa.enable(
            #[inline(always)]
            || Reducer::new(&c, shape.rows, modulus, c.split(c.import(&inverses)).0),
        );
        let (reduced, blocks) = layout.folded_len();
        let mut arithmetic = Self {
            layout,
            moduli: moduli.iter().map(|&m| m.clone()).collect(),
            reducer,
            r_squared: buffer(c.zero(), 0),
            folded: buffer(c.zero(), reduced.max(BLOCK * blocks)),
            twice: buffer(c.zero(), vectors + 1),
        };
        let radix = Radix { bits: shape.shift() * shape.radix, factor_bits: shape.factor_bits() };
        arithmetic.r_squared = radix.squared(&mut arithmetic, moduli, &|x| layout.limbs_of(x));
        arithmetic
    }

    fn bytes(bits: usize) -> usize {
        let shape = Shape::of(Layout::<I, W>::SHAPES, bits);
        (shape.rows + 9) * (Layout::<I, W>::vectors(shape) + 1) * size_of::<I::Vector>()
    }
}

impl<I: Isa, const W: usize> Across<I, W> {
    /// `x = folded / R mod m`.
    fn reduce<const KNOWN: bool>(&mut self, x: &mut [I::Vector]) {
        let (layout, reducer, folded) = (&self.layout, &self.reducer, &mut self.folded[..]);
        layout.columns.isa().enable(
            #[inline(always)]
            move || {
                let (c, fixed) = (&layout.columns, layout.fixed::<KNOWN>());
                reducer.reduce::<KNOWN>(
                    c,
                    fixed.shape.rows,
                    &mut x[BELOW..][..fixed.vectors],
                    &mut folded[..fixed.folded_len().0],
                );
                let Shape { radix, limbs, .. } = fixed.shape;
                c.isa().is_a_residue(&mut x[BELOW..][..fixed.vectors], W, radix, limbs);
            },
        );
    }

    fn mul_as<const KNOWN: bool>(&mut self, x: &mut [I::Vector], y: &[I::Vector]) {
        let (layout, folded, a) = (&self.layout, &mut self.folded[..], &x[..]);
        layout.columns.isa().enable(
            #[inline(always)]
            move || {
                let (c, fixed) = (&layout.columns, layout.fixed::<KNOWN>());
                let (a, b) = (&a[..BELOW + fixed.vectors + ABOVE], &y[BELOW..][..fixed.vectors]);
                multiply::<I, W, KNOWN>(
                    c,
                    Self::product_space(&fixed, folded),
                    a,
                    b,
                    fixed.shape.limbs,
                )
            },
        );
        self.reduce::<KNOWN>(x);
    }

    fn square_as<const KNOWN: bool>(&mut self, x: &mut [I::Vector]) {
        let (layout, folded, twice, a) =
            (&self.layout, &mut self.folded[..], &mut self.twice[..], &x[..]);
        layout.columns.isa().enable(
            #[inline(always)]
            move || {
                let (c, fixed) = (&layout.columns, layout.fixed::<KNOWN>());
                let (a, twice) =
                    (&a[..BELOW + fixed.vectors + ABOVE], &mut twice[..=fixed.vectors]);
                square::<I, W, KNOWN>(c, Self::product_space(&fixed, folded), a, twice)
            },
        );
        self.reduce::<KNOWN>(x);
    }

    /// The blocks of `folded` that a product fills, with zeros above them.
    #[inline(always)]
    fn product_space<'f>(
        layout: &Layout<I, W>,
        folded: &'f mut [I::Vector],
    ) -> &'f mut [[I::Vector; BLOCK]] {
        let (reduced, blocks) = layout.folded_len();
        let (product, above) = folded[..reduced.max(BLOCK * blocks)].split_at_mut(BLOCK * blocks);
        above.fill(layout.columns.zero());
        product.as_chunks_mut().0
    }
}

impl<I: Isa, const W: usize> ModMul for Across<I, W> {
    type Residue = Residue<I>;

    /// A long value is reduced from its low end, which divides it by R at each step.
    fn enter(&mut self, values: &[&Uint]) -> Residue<I> {
        let (layout, c, shape) = (self.layout, self.layout.columns, self.layout.shape);
        let bits = values.iter().map(|value| value.bits()).fold(0, usize::max);
        let values: [_; W] = from_fn(|job| values[job].words());
        let is_short = bits <= shape.factor_bits();
        let steps = if is_short { 0 } else { bits.div_ceil(shape.shift() * shape.radix) };
        let mut x = layout.limbs_of(if is_short { &values } else { &[] });
        for step in 0..steps {
            self.folded.fill(c.zero());
            c.isa().enable(
                #[inline(always)]
                || {
                    let low = &mut self.folded[..shape.shift() / Layout::<I, W>::WIDTH];
                    layout.import(low, &values, step * shape.shift());
                    for (place, &limbs) in low.iter_mut().zip(&x[BELOW..]) {
                        *place = c.add(*place, limbs);
                    }
                },
            );
            self.reduce::<false>(&mut x);
        }
        let r_squared = self.r_squared.clone();
        (0..=steps).for_each(|_| self.mul(&mut x, &r_squared));
        x
    }

    fn mul(&mut self, x: &mut Residue<I>, y: &Residue<I>) {
        if Layout::<I, W>::HAS_KNOWN && self.layout.is_known() {
            self.mul_as::<true>(x, y)
        } else {
            self.mul_as::<false>(x, y)
        }
    }

    fn square(&mut self, x: &mut Residue<I>) {
        if Layout::<I, W>::HAS_KNOWN && self.layout.is_known() {
            self.square_as::<true>(x)
        } else {
            self.square_as::<false>(x)
        }
    }

    fn adder(&self, modulus: &Modulus) -> Option<Adder<Residue<I>>> {
        let (isa, radix, vectors) =
            (self.layout.columns.isa(), self.layout.shape.radix, self.layout.vectors);
        let divisor = Divisor::new(modulus, radix, vectors * Layout::<I, W>::WIDTH);
        Some(Box::new(move |x, sign, y| {
            isa.enable(
                #[inline(always)]
                || {
                    let (c, x) = (Float::new(isa, radix), &mut x[BELOW..][..=vectors]);
                    divisor.folded_sum(&c, (&mut x[..vectors], sign, &y[BELOW..]), W);
                    cut_in_place::<I, W>(&c, x, c.zero());
                },
            )
        }))
    }

    fn words<'r>(&self, x: &'r mut Self::Residue) -> Option<&'r mut [u64]> {
        Some(self.layout.columns.isa().words_mut(x))
    }

    fn lookup(&mut self, out: &mut Residue<I>, table: &[Residue<I>], indices: &[u64]) {
        let (isa, out) = (self.layout.columns.isa(), &mut out[..BELOW + self.layout.vectors]);
        let indices = from_fn(|lane| halves(indices[lane % W], indices[lane % W]));
        scan(isa, BELOW, out, table, isa.load(&indices));
    }

    /// Dividing x·B by R, and then by B alone, leaves less than 2m in magnitude.
    fn leave(&mut self, x: &Residue<I>) -> Vec<Uint> {
        let Layout { columns: c, shape, vectors } = self.layout;
        let (isa, limbs) = (c.isa(), &x[BELOW..][..vectors]);
        self.folded.fill(c.zero());
        isa.words_mut(&mut self.folded)[W..][..I::LANES * vectors]
            .copy_from_slice(isa.words(limbs));
        let mut x = buffer(c.zero(), BELOW + vectors + 1);
        self.reduce::<false>(&mut x);
        isa.enable(
            #[inline(always)]
            || {
                self.reducer.divide_by_radix(&c, &mut x[BELOW..]);
                for place in x.iter_mut() {
                    *place = isa.load(&c.export(*place));
                }
            },
        );
        let limbs = isa.words(&x[BELOW..]).as_chunks::<W>().0;
        let job = |(job, modulus): (usize, &Modulus)| {
            convert::residue(limbs.iter().map(|limb| limb[job] as i64), shape.radix, modulus)
        };
        self.moduli.iter().enumerate().map(job).collect()
    }

    fn wipe_scratch(&mut self) {
        self.folded.fill(self.layout.columns.zero());
        self.twice.fill(self.layout.columns.zero());
    }
}
