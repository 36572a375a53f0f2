//! One or two jobs across the vector, with no chain from row to row.
//!
//! 1. The low half of the product, from shifted copies of one factor and the digits of the other.
//! 2. An exact carry pass, which makes digits of that half while the high half is multiplied.
//! 3. Those digits times a matrix whose row i is B^(i+1−N) mod m, and one Montgomery step. Its
//!    quotient is a dot product, and so is ready before the rows are.
//!
//! A product comes out below `x·y / R + (N + 1)·m`.

use super::across::{add, counting_from, cut, each, lowered};
use super::moduli::{LIMB_MASK, RADIX};
use crate::isa::avx512::{Avx512Ifma, Zmm};
use crate::isa::{AcrossOps, InstructionSet};
use crate::own_product::{Product, Residue, negated_inverses, pack, zeroed};
use crate::unrolled::{as_constant, unrolled};

/// The lengths for which a product is compiled. Two sums for each vector fit the registers.
const VECTORS: [usize; 6] = [3, 4, 5, 8, 9, 10];
const MAX_LIMBS: usize = 8 * VECTORS[VECTORS.len() - 1];

/// Spare bits above the modulus, so that no product ends in a subtraction.
const HEADROOM: usize = 12;

// Products stay below 2(N + 1)·m, even when both factors are sums of two of them.
const _: () = assert!(4 * 4 * (MAX_LIMBS + 1) <= 1 << HEADROOM);
// A column takes two halves of products for each limb and for each row, and never wraps.
const _: () = assert!(4 * MAX_LIMBS + 8 < 1 << (64 - RADIX));

/// `W` jobs, where `W` is 1 or 2.
pub struct Matrix<const W: usize> {
    isa: Avx512Ifma,
    /// A row for each digit but the last, and then the modulus.
    rows: Residue,
    /// What each digit adds to the quotient: its row's lowest limb times `−1/m`.
    quotients: Residue,
    /// The low half of a product.
    digits: Residue,
}

/// Calls a method with the length of `$x` as a constant.
macro_rules! by_length {
    ($x:ident, $V:ident => $call:expr) => {
        as_constant!($x.len(), $V in [3 4 5 8 9 10] => {
            let $x = &mut $x.as_chunks_mut::<$V>().0[0];
            $call
        })
    };
}

impl<const W: usize> Product for Matrix<W> {
    type Isa = Avx512Ifma;
    const LANES: usize = W;
    const RADIX: usize = RADIX;
    const MAX_BITS: usize = 4096 / W;

    fn size(bits: usize) -> (usize, usize) {
        const { assert!(Self::MAX_BITS + HEADROOM <= RADIX * MAX_LIMBS / W) };
        let vectors = VECTORS.into_iter().find(|v| RADIX * Self::LIMBS * v >= bits + HEADROOM);
        let vectors = vectors.expect("the modulus is supported");
        (Self::LIMBS * vectors, vectors)
    }

    fn new(isa: Avx512Ifma, moduli: &[&[u64]], bits: usize) -> Self {
        let (limbs, vectors) = Self::size(bits);
        let [rows, quotients, digits] =
            [limbs * vectors, vectors, vectors].map(|n| zeroed(*isa, n));
        let mut matrix = Self { isa, rows, quotients, digits };
        let modulus = pack::<Self>(*isa, vectors, moduli.iter().copied());
        matrix.rows[(limbs - 1) * vectors..].copy_from_slice(&modulus);
        let inverses = negated_inverses::<Self>(*isa, moduli);
        let inverses = &isa.words(&inverses)[..W];

        // Each row is the next one divided by B. The last digit stands for itself.
        let mut row = pack::<Self>(*isa, vectors, [&[1][..]; W]);
        for i in (0..limbs).rev() {
            if i + 1 < limbs {
                matrix.divide_by_radix(&mut row);
                matrix.rows[i * vectors..][..vectors].copy_from_slice(&row);
            }
            let quotients = &mut isa.words_mut(&mut matrix.quotients)[W * i..][..W];
            for (job, quotient) in quotients.iter_mut().enumerate() {
                *quotient = isa.words(&row)[job].wrapping_mul(inverses[job]);
            }
        }
        matrix
    }

    fn held(bits: usize) -> usize {
        let (limbs, vectors) = Self::size(bits);
        (limbs + 3) * vectors
    }

    fn entries_per_limb(&self) -> usize {
        3
    }

    fn multiply(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>) {
        by_length!(x, V => match y {
            Some(y) => self.multiply_in::<V, false>(x, y),
            None => self.multiply_in::<V, true>(x, &[]),
        });
    }

    fn add(&mut self, x: &mut [Zmm], y: &[Zmm]) {
        add::<W>(self.isa, x, y);
    }

    /// A product with B leaves several times `m`, which the last division takes off.
    fn divide(&mut self, one: &mut [Zmm], x: &[Zmm]) {
        self.isa.words_mut(one)[..2 * W].rotate_right(W);
        self.multiply(one, Some(x));
        self.divide_by_radix(one);
    }

    fn wipe_scratch(&mut self) {
        self.digits.fill(self.isa.splat(0));
    }
}

impl<const W: usize> Matrix<W> {
    /// Those of one job in a vector.
    const LIMBS: usize = 8 / W;

    /// One Montgomery step: `x = x / B mod m`, at most `m + (x − m) / B`.
    fn divide_by_radix(&self, x: &mut [Zmm]) {
        let isa = self.isa;
        by_length!(x, V => isa.enable(
            #[inline(always)]
            move || {
                let (limbs, zero) = (isa.words(x).as_chunks::<W>().0, isa.splat(0));
                let inverse = &isa.words(&self.quotients).as_chunks::<W>().0[limbs.len() - 1];
                let quotient = isa.add_low_product(zero, isa.spread(&limbs[0]), isa.spread(inverse));
                *x = self.finish([*x, [zero; V]], quotient);
            },
        ));
    }

    #[inline(never)]
    fn multiply_in<const V: usize, const SQUARE: bool>(&mut self, x: &mut [Zmm; V], y: &[Zmm]) {
        let isa = self.isa;
        isa.enable(
            #[inline(always)]
            move || {
                let y = if SQUARE { &*x } else { &y.as_chunks::<V>().0[0] };
                let mut below = isa.splat(0);
                let mut low = half::<W, V, SQUARE, false>(isa, x, y, &mut below);
                // The last digit is only added, so it keeps what would carry out of this half.
                let last_mask = isa.permute(isa.splat(LIMB_MASK), isa.splat(!0), counting_from(W));
                cut::<W>(isa, &mut self.digits[..V], &mut low, last_mask);
                let high = half::<W, V, SQUARE, true>(isa, x, y, &mut below);
                *x = self.reduce(high);
            },
        );
    }

    /// `high + digits / R mod m`.
    #[inline(always)]
    fn reduce<const V: usize>(&self, high: [Zmm; V]) -> [Zmm; V] {
        let (isa, zero) = (self.isa, self.isa.splat(0));
        let (digits, mut quotient) = (&self.digits[..V], zero);
        each!(v < V => {
            quotient = isa.add_low_product(quotient, digits[v], self.quotients[..V][v]);
        });
        let quotient = isa.over_limbs::<W>(
            quotient,
            #[inline(always)]
            |a, b| isa.add(a, b),
        );

        let mut sums = [[zero; V], high];
        sums[0][0] = isa.raise::<W>(digits[V - 1], zero);
        let digits = &isa.words(digits).as_chunks::<W>().0[..Self::LIMBS * V - 1];
        for (digit, row) in digits.iter().zip(self.rows.as_chunks::<V>().0) {
            add_row(isa, &mut sums, isa.spread(digit), row);
        }
        self.finish(sums, quotient)
    }

    /// Adds `quotient·m`, which clears the lowest limb, and takes that limb off.
    #[inline(always)]
    fn finish<const V: usize>(&self, mut sums: [[Zmm; V]; 2], quotient: Zmm) -> [Zmm; V] {
        let isa = self.isa;
        add_row(isa, &mut sums, quotient, &self.rows.as_chunks().0[Self::LIMBS * V - 1]);
        let [low, mut sum] = sums;
        each!(v < V => {
            sum[v] = isa.add(sum[v], lowered::<W>(isa, &low, v));
        });
        let mut limbs = sum;
        cut::<W>(isa, &mut limbs, &mut sum, isa.splat(LIMB_MASK));
        limbs
    }
}

/// Adds the low and the high halves of `digit·row` to a sum each.
#[inline(always)]
fn add_row<const V: usize>(isa: Avx512Ifma, sums: &mut [[Zmm; V]; 2], digit: Zmm, row: &[Zmm; V]) {
    each!(v < V => {
        let row = isa.reload(&row[v]);
        sums[0][v] = isa.add_low_product(sums[0][v], row, digit);
        sums[1][v] = isa.add_high_product(sums[1][v], row, digit);
    });
}

/// The columns of one half of `a·b`. `below` takes the high halves of products from the low half of
/// the columns to the other.
#[inline(always)]
fn half<const W: usize, const V: usize, const SQUARE: bool, const HIGH: bool>(
    isa: Avx512Ifma,
    a: &[Zmm; V],
    b: &[Zmm; V],
    below: &mut Zmm,
) -> [Zmm; V] {
    let (zero, limbs) = (isa.splat(0), 8 / W);
    let mut sums = [[zero; V]; 2];
    // Where a square's digit meets the diagonal depends on its shift.
    let middle = if SQUARE { limbs / 2 } else { limbs };
    for shift in 0..middle {
        add_shifted::<W, V, SQUARE, HIGH>(isa, &mut sums, a, b, shift, 0);
    }
    if SQUARE {
        for shift in middle..limbs {
            add_shifted::<W, V, SQUARE, HIGH>(isa, &mut sums, a, b, shift, 1);
        }
    }
    let [mut columns, high] = sums;
    each!(v < V => {
        columns[v] = isa.add(columns[v], isa.raise::<W>(*below, high[v]));
        *below = high[v];
        if SQUARE {
            let place = v + if HIGH { V } else { 0 };
            columns[v] = add_squares::<W>(isa, isa.add(columns[v], columns[v]), a[place / 2], place % 2);
        }
    });
    columns
}

/// Adds the squares of the limbs in the lower or the upper `half` of `a`.
#[inline(always)]
fn add_squares<const W: usize>(isa: Avx512Ifma, columns: Zmm, a: Zmm, half: usize) -> Zmm {
    // Each limb twice, for the low and then the high half of its square.
    let (twice, even) = match W {
        1 => ([0, 0, 1, 1, 2, 2, 3, 3], [!0, 0, !0, 0, !0, 0, !0, 0]),
        _ => ([0, 1, 0, 1, 2, 3, 2, 3], [!0, !0, 0, 0, !0, !0, 0, 0]),
    };
    let limbs = isa.permute(a, a, isa.store(isa.add(isa.load(&twice), isa.splat(4 * half as u64))));
    let even = isa.and(limbs, isa.load(&even));
    isa.add_high_product(isa.add_low_product(columns, limbs, even), limbs, isa.sub(limbs, even))
}

/// Adds the products of `a`, raised by `shift` limbs, with the digits that are so far up in each
/// vector of `b`. A square takes those above the diagonal, `diagonal` vectors above the digit's.
#[inline(always)]
fn add_shifted<const W: usize, const V: usize, const SQUARE: bool, const HIGH: bool>(
    isa: Avx512Ifma,
    sums: &mut [[Zmm; V]; 2],
    a: &[Zmm; V],
    b: &[Zmm; V],
    shift: usize,
    diagonal: usize,
) {
    let (zero, limbs, lanes) = (isa.splat(0), 8 / W, isa.load(&counting_from(0)));
    let order = isa.store(isa.add(lanes, isa.splat((8 - W * shift) as u64)));
    // The sign of each lane's distance from the diagonal, which is public.
    let last_unwanted = isa.splat((W * (2 * shift % limbs + 1) - 1) as u64);
    let above = isa.opaque(isa.shift_right_signed(isa.sub(last_unwanted, lanes), 63));
    unrolled!(v in [0 1 2 3 4 5 6 7 8 9 10] {
        // With no shift, the top copy is all zeros.
        if const { v <= V } && (v < V || shift > 0) {
            // The longest sums leave no registers for the digits, so they are read again each time.
            let b = if V > 8 { core::hint::black_box(b) } else { b };
            let digits = &isa.words(b).as_chunks::<W>().0[shift..][..limbs * (V - 1) + 1];
            let (low, high) = (a.get(v.wrapping_sub(1)), a.get(v));
            let copy = isa.permute(*low.unwrap_or(&zero), *high.unwrap_or(&zero), order);
            unrolled!(g in [0 1 2 3 4 5 6 7 8 9] {
                if const { g < V && (g + v >= V) == HIGH && (!SQUARE || v >= g) && v <= V } && (!SQUARE || v >= g + diagonal) {
                    let copy = if SQUARE && v == g + diagonal { isa.and(copy, above) } else { copy };
                    let (digit, place) = (isa.spread(&digits[limbs * g]), (g + v) % V);
                    sums[0][place] = isa.add_low_product(sums[0][place], copy, digit);
                    sums[1][place] = isa.add_high_product(sums[1][place], copy, digit);
                }
            });
        }
    });
}
