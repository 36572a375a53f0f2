//! Eight exponentiations, one to a lane, with fewer multiplications than tiles and more additions.
//!
//! One scan over blocks of columns sums the product and its reduction. A product comes out below
//! `x·y / R + 5m`: one `m` for the delayed digits, and one for each of the last four.

mod product;
mod reduction;
mod scan;
mod sums;

use crate::buffer::{Buffer, buffer};
use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512Ifma, Zmm};
use crate::own_product::{Lookup, Product, Residue, negated_inverses, pack, zeroed};
use modlane_core::MAX_MODULUS_BITS;
use product::sum_diagonal;
use reduction::{Constants, shift};
use scan::Scan;
use sums::{RADIX, Sum, WIDTH};

/// Spare bits above the modulus, so that no product ends in a subtraction.
const HEADROOM: usize = 8;
const MAX_LIMBS: usize = limbs(MAX_MODULUS_BITS);

const _: () = assert!(limbs(1025) == 21 && limbs(1537) == 31 && limbs(2049) == 41);
// Products stay below 6m, even when both factors are sums of two of them.
const _: () = assert!(12 * 12 < 1 << HEADROOM);
// Sums may wrap on the way. In the end each half is within 2^52 for each of a column's products,
// paired or not, and the high half counts twice. That must fit a signed word.
const _: () = assert!(3 * (2 * MAX_LIMBS + 16) < 1 << (63 - 52));

const fn limbs(bits: usize) -> usize {
    let limbs = (bits + HEADROOM).div_ceil(RADIX);
    if limbs > WIDTH { limbs } else { WIDTH + 1 }
}

pub struct Winograd {
    isa: Avx512Ifma,
    constants: Constants<Residue>,
    /// Those that have been taken off the low half.
    digits: Residue,
    /// For each pair of digits and one more, the sum of `x0·x1` below it.
    excess: Buffer<Sum>,
    diagonal: Buffer<Sum>,
}

impl Product for Winograd {
    type Isa = Avx512Ifma;
    const LANES: usize = 8;
    const RADIX: usize = RADIX;
    const MAX_BITS: usize = MAX_MODULUS_BITS;

    fn size(bits: usize) -> (usize, usize) {
        (limbs(bits), limbs(bits))
    }

    fn shift(limbs: usize) -> usize {
        shift(limbs)
    }

    fn new(isa: Avx512Ifma, moduli: &[&[u64]], bits: usize) -> Self {
        let (limbs, zero) = (limbs(bits), Sum::zero(isa));
        let modulus = pack::<Self>(*isa, limbs, moduli.iter().copied());
        let inverses = negated_inverses::<Self>(*isa, moduli);
        Self {
            isa,
            constants: isa.enable(
                #[inline(always)]
                || Constants::new(isa, modulus, inverses),
            ),
            digits: zeroed(*isa, shift(limbs) - WIDTH),
            excess: buffer(zero, (shift(limbs) - WIDTH) / 2 + 1),
            diagonal: buffer(zero, limbs + 1),
        }
    }

    fn held(bits: usize) -> usize {
        12 * (limbs(bits) + WIDTH)
    }

    fn entries_per_limb(&self) -> usize {
        1
    }

    fn multiply(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>) {
        match y {
            Some(y) => self.run::<false>(x, y, None),
            None => self.run::<true>(x, &[], None),
        }
    }

    fn hides_lookups(&self) -> bool {
        true
    }

    fn square_beside(&mut self, x: &mut [Zmm], times: usize, lookup: &mut Lookup<'_>) {
        (0..times).for_each(|_| self.run::<true>(x, &[], Some(lookup)));
        self.isa.enable(
            #[inline(always)]
            || lookup.finish(x.len()),
        );
    }

    fn add(&mut self, x: &mut [Zmm], y: &[Zmm]) {
        let isa = self.isa;
        isa.enable(
            #[inline(always)]
            move || {
                let mut carry = isa.splat(0);
                for (x, &y) in x.iter_mut().zip(y) {
                    *x = Sum::of(isa, isa.add(*x, y)).cut(isa, &mut carry);
                }
            },
        );
    }

    /// A product with B leaves several times `m`, which the last division takes off.
    fn divide(&mut self, one: &mut [Zmm], x: &[Zmm]) {
        one.swap(0, 1);
        self.multiply(one, Some(x));
        self.isa.enable(
            #[inline(always)]
            || self.constants.reducer(one.len()).divide_by_radix(one),
        );
    }

    fn wipe_scratch(&mut self) {
        self.digits.fill(self.isa.splat(0));
        self.excess.fill(Sum::zero(self.isa));
        self.diagonal.fill(Sum::zero(self.isa));
    }
}

impl Winograd {
    fn run<const SQUARE: bool>(
        &mut self,
        x: &mut [Zmm],
        y: &[Zmm],
        lookup: Option<&mut Lookup<'_>>,
    ) {
        // The primes of usual keys get code for their length alone. Their loops are so short that
        // finding the bounds would take a tenth of the time or more.
        match x.len() {
            21 => self.run_as::<SQUARE, 21>(x, y, lookup),
            31 => self.run_as::<SQUARE, 31>(x, y, lookup),
            41 => self.run_as::<SQUARE, 41>(x, y, lookup),
            _ => self.run_as::<SQUARE, 0>(x, y, lookup),
        }
    }

    /// `KNOWN` is the length, or zero for any.
    #[inline(never)]
    fn run_as<const SQUARE: bool, const KNOWN: usize>(
        &mut self,
        x: &mut [Zmm],
        y: &[Zmm],
        lookup: Option<&mut Lookup<'_>>,
    ) {
        let isa = self.isa;
        isa.enable(
            #[inline(always)]
            move || {
                let limbs = if KNOWN > 0 { KNOWN } else { x.len() };
                // This lets the compiler drop checks in the loops.
                assert!((WIDTH + 1..=MAX_LIMBS).contains(&limbs));
                let (x, y) = (&mut x[..limbs], if SQUARE { y } else { &y[..limbs] });
                let digits = self.digits[..shift(limbs) - WIDTH].as_chunks_mut().0;
                let (excess, diagonal) =
                    (&mut self.excess[..=digits.len()], &mut self.diagonal[..=limbs]);
                let run = match lookup {
                    Some(lookup) if SQUARE => lookup.next_run(limbs),
                    _ => None,
                };
                if !SQUARE {
                    sum_diagonal(isa, diagonal, x, y);
                }
                let (reducer, paired, carry) =
                    (self.constants.reducer(limbs), Sum::zero(isa), isa.splat(0));
                Scan::<SQUARE> { isa, reducer, x, y, diagonal, digits, excess, paired, carry, run }
                    .all::<KNOWN>();
            },
        );
    }
}
