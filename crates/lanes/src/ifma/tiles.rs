//! Eight exponentiations, one to a lane, in square tiles of about ten limbs.
//!
//! A tile of one factor's limbs and a window of as many columns stay in registers. Each limb of the
//! other factor makes a row of multiplications, after which the window slides up by a column.
//! Both halves of a product go straight to their columns, so a tile has no other arithmetic.
//!
//! The multiplier ignores the top twelve bits of a factor, so limbs are never masked.

use super::across::each;
use super::moduli::{LIMB_MASK, Moduli, RADIX, limbs};
use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512Ifma, Zmm};
use crate::own_product::{Lookup, Product, Residue, zeroed};
use crate::unrolled::as_constant;
use modlane_core::MAX_MODULUS_BITS;

/// The sides of tiles, the best first. Ten sums hide the multiplier's latency, and longer rows take
/// more code. With all of them, no length is rounded up by more than a seventh.
const SIDES: [usize; 7] = [10, 9, 8, 11, 12, 13, 7];

// For each limb, a column takes four halves of products. It must never wrap.
const _: () = assert!(4 * (limbs(MAX_MODULUS_BITS) + 13) + 1 < 1 << (64 - RADIX));

/// The side that pads a modulus of this length least.
fn side(bits: usize) -> usize {
    let least = SIDES.into_iter().min_by_key(|&side| limbs(bits).next_multiple_of(side));
    least.expect("there are sides")
}

/// A loop over the rows of a tile. Each takes a step of the look-up, while that lasts.
macro_rules! each_beside {
    ($lookup:ident, $j:ident < $end:ident => $body:block) => {
        let run = match &mut $lookup {
            Some(lookup) => lookup.next_run($end),
            None => None,
        };
        match run {
            Some(mut run) => each!($j < $end => {
                $body
                run.step($j);
            }),
            None => each!($j < $end => $body),
        }
    };
}

pub struct Tiles {
    isa: Avx512Ifma,
    side: usize,
    moduli: Moduli,
    /// The product, as sums with no carries between them.
    columns: Residue,
    /// What a window takes in where no column has been written yet.
    zeros: Residue,
}

impl Product for Tiles {
    type Isa = Avx512Ifma;
    const LANES: usize = 8;
    const RADIX: usize = RADIX;
    const MAX_BITS: usize = MAX_MODULUS_BITS;

    fn size(bits: usize) -> (usize, usize) {
        let limbs = limbs(bits).next_multiple_of(side(bits));
        (limbs, limbs)
    }

    fn new(isa: Avx512Ifma, moduli: &[&[u64]], bits: usize) -> Self {
        let (limbs, side) = (Self::size(bits).0, side(bits));
        Self {
            isa,
            side,
            moduli: Moduli::new::<Self>(isa, limbs + side, moduli),
            columns: zeroed(*isa, 2 * limbs),
            zeros: zeroed(*isa, side),
        }
    }

    fn multiply(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>) {
        as_constant!(self.side, T in [7 8 9 10 11 12 13] => self.multiply_in::<T>(x, y))
    }

    fn entries_per_limb(&self) -> usize {
        if self.hides_lookups() { 5 } else { 1 }
    }

    /// Longer sides leave no registers for it.
    fn hides_lookups(&self) -> bool {
        self.side <= 10
    }

    fn square_beside(&mut self, x: &mut [Zmm], times: usize, lookup: &mut Lookup<'_>) {
        as_constant!(self.side, T in [7 8 9 10] => self.isa.enable(
            #[inline(always)]
            || {
                for _ in 0..times {
                    self.run::<T>(x, None, Some(lookup));
                }
                lookup.finish(T);
            },
        ))
    }

    fn add(&mut self, x: &mut [Zmm], y: &[Zmm]) {
        let isa = self.isa;
        isa.enable(
            #[inline(always)]
            move || {
                let (mask, mut carry) = (isa.splat(LIMB_MASK), isa.splat(0));
                for (x, &y) in x.iter_mut().zip(y) {
                    *x = isa.add(isa.add(isa.and(*x, mask), isa.and(y, mask)), carry);
                    carry = isa.shift_right(*x, RADIX);
                }
            },
        );
    }

    fn wipe_scratch(&mut self) {
        self.columns.fill(self.isa.splat(0));
    }
}

impl Tiles {
    #[inline(never)]
    fn multiply_in<const T: usize>(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>) {
        self.isa.enable(
            #[inline(always)]
            || self.run::<T>(x, y, None),
        );
    }

    #[inline(always)]
    fn run<const T: usize>(
        &mut self,
        x: &mut [Zmm],
        y: Option<&[Zmm]>,
        lookup: Option<&mut Lookup<'_>>,
    ) {
        let (isa, x, columns) =
            (self.isa, x.as_chunks_mut::<T>().0, self.columns.as_chunks_mut().0);
        let (zeros, moduli) = (&self.zeros.as_chunks().0[0], &self.moduli);
        let (m, inverse) = (moduli.value.as_chunks().0, moduli.inverse_of_radix.as_chunks().0);
        match y {
            Some(y) => multiply(isa, columns, x, y.as_chunks().0, zeros),
            None => square(isa, columns, x, zeros),
        }
        let lowest = fold(isa, columns, &inverse[..x.len()], lookup);
        finish(isa, x, lowest, &columns[x.len()..], m, moduli.negated_inverse[0]);
    }
}

/// `columns = a·b`.
#[inline(always)]
fn multiply<const T: usize>(
    isa: Avx512Ifma,
    columns: &mut [[Zmm; T]],
    a: &[[Zmm; T]],
    b: &[[Zmm; T]],
    zeros: &[Zmm; T],
) {
    for (strip, a) in a.iter().enumerate() {
        let columns = &mut columns[strip..=strip + b.len()];
        let mut window = load(isa, if strip == 0 { zeros } else { &columns[0] });
        for k in 0..b.len() {
            let (out, next) = step(columns, k);
            let next = if strip == 0 || k + 1 == b.len() { zeros } else { next };
            sweep::<T, false>(isa, &mut window, a, &b[k], out, next);
        }
        store(isa, &mut columns[b.len()], &window);
    }
}

/// `columns = a·a`, with each cross product made once.
#[inline(always)]
fn square<const T: usize>(
    isa: Avx512Ifma,
    columns: &mut [[Zmm; T]],
    a: &[[Zmm; T]],
    zeros: &[Zmm; T],
) {
    for strip in 0..a.len() {
        let (b, columns) = (&a[strip..], &mut columns[2 * strip..=strip + a.len()]);
        let a = &b[0];
        let mut window = load(isa, if strip == 0 { zeros } else { &columns[0] });
        let (out, next) = step(columns, 0);
        let next = if strip == 0 || b.len() == 1 { zeros } else { next };
        sweep::<T, true>(isa, &mut window, a, &b[0], out, next);
        for k in 1..b.len() {
            let (out, next) = step(columns, k);
            let next = if strip == 0 || k + 1 == b.len() { zeros } else { next };
            sweep::<T, false>(isa, &mut window, a, &b[k], out, next);
        }
        store(isa, &mut columns[b.len()], &window);

        // No later strip reaches these two tiles. A doubled limb would not fit the multiplier.
        let done = columns[..2].as_flattened_mut();
        each!(i < T => {
            let (low, high) = (isa.reload(&done[2 * i]), isa.reload(&done[2 * i + 1]));
            isa.put(&mut done[2 * i], isa.add_low_product(isa.add(low, low), a[i], a[i]));
            isa.put(&mut done[2 * i + 1], isa.add_high_product(isa.add(high, high), a[i], a[i]));
        });
    }
}

/// Adds `1/B mod m` times each column below the top one of the low half, a column further up.
/// Those columns are spent, and what that top one has become is returned.
#[inline(always)]
fn fold<const T: usize>(
    isa: Avx512Ifma,
    columns: &mut [[Zmm; T]],
    inverse: &[[Zmm; T]],
    mut lookup: Option<&mut Lookup<'_>>,
) -> Zmm {
    // A strip takes the last column of the tile before, so the first strip has no first row.
    let mut taken = isa.splat(0);
    for strip in 0..inverse.len() {
        let (digits, columns) = columns[strip..=strip + inverse.len()].split_at_mut(1);
        let (mut window, first) = (load(isa, &digits[0]), load(isa, &inverse[0]));
        each_beside!(lookup, j < T => {
            isa.put(&mut digits[0][j], taken);
            if j > 0 || strip > 0 {
                window[j] = isa.add(window[j], isa.shift_right(taken, RADIX));
                taken = row(isa, &mut window, j, &first, taken, &columns[0][j]);
            } else {
                taken = row(isa, &mut window, j, &[], taken, &columns[0][j]);
            }
        });
        for (k, a) in inverse[1..].iter().enumerate() {
            let (a, (out, next)) = (load(isa, a), step(columns, k));
            each_beside!(lookup, j < T => {
                let column = if j > 0 || strip > 0 {
                    row(isa, &mut window, j, &a, isa.reload(&digits[0][j]), &next[j])
                } else {
                    row(isa, &mut window, j, &[], taken, &next[j])
                };
                isa.put(&mut out[j], column);
            });
        }
        store(isa, &mut columns[inverse.len() - 1], &window);
    }
    taken
}

/// The Montgomery step that clears the column `lowest`, and the carries of those above it.
#[inline(always)]
fn finish<const T: usize>(
    isa: Avx512Ifma,
    out: &mut [[Zmm; T]],
    lowest: Zmm,
    above: &[[Zmm; T]],
    m: &[[Zmm; T]],
    inverse: Zmm,
) {
    let quotient = isa.add_low_product(isa.splat(0), lowest, inverse);
    let mut below = m[0][0];
    let mut sum = isa.add_low_product(lowest, below, quotient);
    for (k, (out, above)) in out.iter_mut().zip(above).enumerate() {
        // `m` has a tile of zeros on top.
        let m = &m[k..k + 2].as_flattened()[1..];
        each!(i < T => {
            let column = isa.add_high_product(isa.reload(&above[i]), below, quotient);
            below = isa.reload(&m[i]);
            sum = isa.add(isa.add_low_product(column, below, quotient), isa.shift_right(sum, RADIX));
            isa.put(&mut out[i], sum);
        });
    }
}

/// Adds `a·b` to the window, which leaves its columns in `out` and slides over `next`.
/// A `TRIANGLE` has only the products of each limb of `b` with lower limbs of `a`.
#[inline(always)]
fn sweep<const T: usize, const TRIANGLE: bool>(
    isa: Avx512Ifma,
    window: &mut [Zmm; T],
    a: &[Zmm; T],
    b: &[Zmm; T],
    out: &mut [Zmm; T],
    next: &[Zmm; T],
) {
    let a = load(isa, a);
    each!(j < T => {
        let (a, b) = if TRIANGLE { (&a[..j], a[j]) } else { (&a[..], isa.reload(&b[j])) };
        let column = row(isa, window, j, a, b, &next[j]);
        isa.put(&mut out[j], column);
    });
}

/// Adds `a·b` to the window from place `j` on. Returns that column, whose place `next` takes.
#[inline(always)]
fn row<const T: usize>(
    isa: Avx512Ifma,
    window: &mut [Zmm; T],
    j: usize,
    a: &[Zmm],
    b: Zmm,
    next: &Zmm,
) -> Zmm {
    for (i, &a) in a.iter().enumerate() {
        let place = &mut window[(j + i) % T];
        *place = isa.add_low_product(*place, a, b);
    }
    let column = core::mem::replace(&mut window[j], isa.reload(next));
    for (i, &a) in a.iter().enumerate() {
        let place = &mut window[(j + i + 1) % T];
        *place = isa.add_high_product(*place, a, b);
    }
    column
}

/// The tile that the window is on, and the one that it slides over.
#[inline(always)]
fn step<const T: usize>(columns: &mut [[Zmm; T]], k: usize) -> (&mut [Zmm; T], &[Zmm; T]) {
    let (done, rest) = columns.split_at_mut(k + 1);
    (&mut done[k], &rest[0])
}

/// Limb by limb, or the compiler calls `memcpy`.
#[inline(always)]
fn load<const T: usize>(isa: Avx512Ifma, tile: &[Zmm; T]) -> [Zmm; T] {
    let mut limbs = [isa.splat(0); T];
    each!(i < T => { limbs[i] = isa.reload(&tile[i]) });
    limbs
}

#[inline(always)]
fn store<const T: usize>(isa: Avx512Ifma, tile: &mut [Zmm; T], limbs: &[Zmm; T]) {
    each!(i < T => { isa.put(&mut tile[i], limbs[i]) });
}
