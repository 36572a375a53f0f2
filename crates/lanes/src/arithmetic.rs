//! [`ModMul`] in blocks of columns. A residue is `x·R mod m` as padded limbs, where R = B^shift, and is
//! reduced only as far as [`RESIDUE_BOUND`](crate::shape::RESIDUE_BOUND).

use crate::blocks::{self, PADDING, Reducer, cut_limbs};
use crate::buffer::{Buffer, buffer};
use crate::columns::{Columns, Vector};
use crate::convert;
use crate::declare::Prepare;
use crate::isa::{InstructionSet, MAX_LANES};
use crate::scan::{halves, scan};
use crate::shape::{MAX_WORDS, Shape};
use crate::sums::Divisor;
use modlane_core::radix::Radix;
use modlane_core::sums::Adder;
use modlane_core::{ModMul, Modulus, Uint, limbs};
use zeroize::Zeroizing;

type Residue<C> = Buffer<Vector<C>>;

/// Limb i of every lane shares a vector.
pub struct InLanes<C: Columns> {
    columns: C,
    shape: Shape,
    moduli: Vec<Modulus>,
    reducer: Reducer<C>,
    r_squared: Residue<C>,
    /// The number being reduced.
    folded: Buffer<Vector<C>>,
    doubled: Residue<C>,
}

impl<C: Columns> Prepare for InLanes<C> {
    type Isa = C::Isa;
    const LANES: usize = C::Isa::LANES;
    const MAX_BITS: usize = 64 * MAX_WORDS;

    fn new(isa: C::Isa, moduli: &[&Modulus], bits: usize) -> Self {
        let shape = Shape::of(C::SHAPES, bits);
        let (c, words) = (C::new(isa, shape.radix), moduli.iter().map(|m| m.words()));
        let modulus = limbs_of(&c, shape, &words.clone().collect::<Vec<_>>());
        let mut inverses = Zeroizing::new([0; MAX_LANES]);
        for (inverse, m) in inverses.iter_mut().zip(words) {
            *inverse = convert::negated_inverse(m, shape.radix);
        }
        let reducer = isa.enable(
            #[inline(always)]
            || Reducer::new(&c, shape, &modulus, c.cut(c.import(&inverses), &mut c.zero())),
        );
        let mut arithmetic = Self {
            columns: c,
            shape,
            moduli: moduli.iter().map(|&m| m.clone()).collect(),
            reducer,
            r_squared: buffer(c.zero(), 0),
            folded: buffer(c.zero(), shape.shift() + shape.limbs + PADDING),
            doubled: buffer(c.zero(), shape.limbs + PADDING),
        };
        let radix = Radix { bits: shape.shift() * shape.radix, factor_bits: shape.factor_bits() };
        arithmetic.r_squared = radix.squared(&mut arithmetic, moduli, &|x| limbs_of(&c, shape, x));
        arithmetic
    }

    fn bytes(bits: usize) -> usize {
        let Shape { limbs, rows, .. } = Shape::of(C::SHAPES, bits);
        (rows + 7) * (limbs + PADDING) * size_of::<Vector<C>>()
    }
}

impl<C: Columns> InLanes<C> {
    /// RSA-2048's primes on AVX2's doubles get code for their length alone. Their loops are so
    /// short that finding the bounds would take a tenth of the time.
    const HAS_KNOWN: bool = cfg!(target_arch = "x86_64") && C::PAIRED && C::Isa::LANES == 4;
    const KNOWN: Shape = C::SHAPES[1024 / 64 - 1];

    fn is_known(&self) -> bool {
        let lengths = |shape: Shape| (shape.limbs, shape.rows, shape.passes);
        lengths(self.shape) == lengths(Self::KNOWN)
    }

    /// The same lengths, as constants if it [is known](Self::is_known).
    #[inline(always)]
    fn fixed<const KNOWN: bool>(shape: Shape) -> Shape {
        if KNOWN { Self::KNOWN } else { shape }
    }

    /// `x = folded / R mod m`.
    fn reduce<const KNOWN: bool>(&mut self, x: &mut [Vector<C>]) {
        let (c, shape, reducer, folded) =
            (&self.columns, self.shape, &self.reducer, &mut self.folded[..]);
        c.isa().enable(
            #[inline(always)]
            move || {
                let shape = Self::fixed::<KNOWN>(shape);
                reducer.reduce(
                    c,
                    shape.rows,
                    &mut x[..shape.limbs],
                    &mut folded[..shape.shift() + shape.limbs],
                );
                c.isa().is_a_residue(&mut x[..shape.limbs], Self::LANES, shape.radix, shape.limbs);
            },
        );
    }

    fn mul_as<const KNOWN: bool>(&mut self, x: &mut [Vector<C>], b: &[Vector<C>]) {
        let (c, shape, folded, a) = (&self.columns, self.shape, &mut self.folded[..], &x[..]);
        c.isa().enable(
            #[inline(always)]
            move || {
                let shape = Self::fixed::<KNOWN>(shape);
                let (a, b) = (&a[..shape.limbs + PADDING], &b[..shape.limbs + PADDING]);
                blocks::multiply(c, Self::product_space(c, shape, folded), a, b)
            },
        );
        self.reduce::<KNOWN>(x);
    }

    fn square_as<const KNOWN: bool>(&mut self, x: &mut [Vector<C>]) {
        let (c, shape, a) = (&self.columns, self.shape, &x[..]);
        let (folded, doubled) = (&mut self.folded[..], &mut self.doubled[..]);
        c.isa().enable(
            #[inline(always)]
            move || {
                let shape = Self::fixed::<KNOWN>(shape);
                let (a, doubled) =
                    (&a[..shape.limbs + PADDING], &mut doubled[..shape.limbs + PADDING]);
                blocks::square::<C, KNOWN>(c, Self::product_space(c, shape, folded), a, doubled)
            },
        );
        self.reduce::<KNOWN>(x);
    }

    /// The blocks of `folded` that a product fills, with zeros above them.
    #[inline(always)]
    fn product_space<'f>(
        c: &C,
        shape: Shape,
        folded: &'f mut [Vector<C>],
    ) -> &'f mut [[Vector<C>; 4]] {
        let (product, above) = folded.split_at_mut((2 * shape.limbs).next_multiple_of(4));
        for place in above.iter_mut().take(shape.shift() - shape.limbs) {
            *place = c.zero();
        }
        product.as_chunks_mut().0
    }
}

impl<C: Columns> ModMul for InLanes<C> {
    type Residue = Residue<C>;

    fn enter(&mut self, values: &[&Uint]) -> Residue<C> {
        let (c, shape) = (self.columns, self.shape);
        let bits = values.iter().map(|value| value.bits()).fold(0, usize::max);
        let values: Vec<_> = values.iter().map(|value| value.words()).collect();

        // A long value is reduced from its low end, which divides it by R at each step.
        let (mut x, steps) = if bits <= shape.factor_bits() {
            (limbs_of(&c, shape, &values), 0)
        } else {
            (buffer(c.zero(), shape.limbs + PADDING), bits.div_ceil(shape.shift() * shape.radix))
        };
        for step in 0..steps {
            self.folded.fill(c.zero());
            c.isa().enable(
                #[inline(always)]
                || {
                    let low = &mut self.folded[..shape.shift()];
                    digits(&c, low, &values, shape.radix, step * shape.shift());
                    for (place, &limb) in low.iter_mut().zip(x.iter()) {
                        *place = c.add(*place, limb);
                    }
                },
            );
            self.reduce::<false>(&mut x);
        }
        let r_squared = self.r_squared.clone();
        for _ in 0..=steps {
            self.mul(&mut x, &r_squared);
        }
        x
    }

    fn mul(&mut self, x: &mut Residue<C>, y: &Residue<C>) {
        if Self::HAS_KNOWN && self.is_known() {
            self.mul_as::<true>(x, y)
        } else {
            self.mul_as::<false>(x, y)
        }
    }

    fn square(&mut self, x: &mut Residue<C>) {
        if Self::HAS_KNOWN && self.is_known() {
            self.square_as::<true>(x)
        } else {
            self.square_as::<false>(x)
        }
    }

    fn adder(&self, modulus: &Modulus) -> Option<Adder<Residue<C>>> {
        let (isa, Shape { limbs, radix, .. }) = (self.columns.isa(), self.shape);
        let divisor = Divisor::new(modulus, radix, limbs);
        Some(Box::new(move |x, sign, y| {
            isa.enable(
                #[inline(always)]
                || {
                    let (c, x) = (C::new(isa, radix), &mut x[..limbs]);
                    divisor.folded_sum(&c, (x, sign, y), Self::LANES);
                    let mut spill = c.zero();
                    for limb in &mut x[..limbs - 1] {
                        *limb = c.cut(*limb, &mut spill);
                    }
                    x[limbs - 1] = c.add(x[limbs - 1], spill);
                },
            )
        }))
    }

    fn words<'r>(&self, x: &'r mut Self::Residue) -> Option<&'r mut [u64]> {
        Some(self.columns.isa().words_mut(x))
    }

    fn lookup(&mut self, out: &mut Residue<C>, table: &[Residue<C>], indices: &[u64]) {
        let (isa, out) = (self.columns.isa(), &mut out[..self.shape.limbs]);
        let lane = |i| indices.get(i).map_or(0, |&index| halves(index, index));
        scan(isa, 0, out, table, isa.load(&core::array::from_fn(lane)));
    }

    fn leave(&mut self, x: &Residue<C>) -> Vec<Uint> {
        // Dividing x·B by R, and then by B alone, leaves less than 2m in magnitude.
        let (c, Shape { limbs, radix, .. }) = (self.columns, self.shape);
        self.folded.fill(c.zero());
        self.folded[1..=limbs].copy_from_slice(&x[..limbs]);
        let mut x = buffer(c.zero(), limbs);
        self.reduce::<false>(&mut x);
        let mut integers = buffer([0; MAX_LANES], limbs);
        c.isa().enable(
            #[inline(always)]
            || {
                self.reducer.divide_by_radix(&c, &mut x);
                for (integer, &limb) in integers.iter_mut().zip(x.iter()) {
                    *integer = c.export(limb);
                }
            },
        );
        let lane = |(lane, modulus): (usize, &Modulus)| {
            convert::residue(integers.iter().map(|limb| limb[lane] as i64), radix, modulus)
        };
        self.moduli.iter().enumerate().map(lane).collect()
    }

    fn wipe_scratch(&mut self) {
        self.folded.fill(self.columns.zero());
        self.doubled.fill(self.columns.zero());
    }
}

/// Fills `folded` with digits of `radix` bits from each lane's value, starting at digit `first`.
#[inline(always)]
fn digits<C: Columns>(
    c: &C,
    folded: &mut [Vector<C>],
    values: &[&[u64]],
    radix: usize,
    first: usize,
) {
    for (place, folded) in (first..).zip(folded) {
        let mut lanes = [0; MAX_LANES];
        for (lane, value) in lanes.iter_mut().zip(values) {
            *lane = limbs::bits_at(value, place * radix, radix);
        }
        *folded = c.import(&lanes);
    }
}

/// Padded limbs of values that have at most `factor_bits`.
fn limbs_of<C: Columns>(c: &C, shape: Shape, values: &[&[u64]]) -> Residue<C> {
    let mut folded = buffer(c.zero(), shape.limbs);
    let mut limbs = buffer(c.zero(), shape.limbs + PADDING);
    c.isa().enable(
        #[inline(always)]
        || {
            digits(c, &mut folded, values, shape.radix, 0);
            cut_limbs(c, &mut limbs[..shape.limbs], &folded);
        },
    );
    limbs
}
