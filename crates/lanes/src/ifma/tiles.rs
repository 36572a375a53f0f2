//! Eight exponentiations, one to a lane, in tiles of ten limbs by ten.
//!
//! One factor's ten limbs and a window of ten columns stay in registers. Each limb of the other
//! factor makes a row of twenty multiplications, after which the window slides up by a column.
//! Both halves of a product go straight to their columns, so a tile has no other arithmetic.
//!
//! The multiplier ignores the top twelve bits of a factor, so limbs are never masked.

use super::moduli::{LIMB_MASK, MAX_BITS, Moduli, RADIX, limbs};
use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512Ifma, Zmm};
use crate::own_product::{Product, Residue, zeroed};
use crate::unrolled::unrolled;

/// Ten sums hide the multiplier's latency, and ten limbs hold 512 bits with room to spare.
const TILE: usize = 10;

type Tile = [Zmm; TILE];

// For each limb, a column takes four halves of products. It must never wrap.
const _: () = assert!(4 * limbs(MAX_BITS).next_multiple_of(TILE) + 1 < 1 << (64 - RADIX));

/// A loop over a tile.
macro_rules! each {
    ($i:ident => $body:block) => {
        unrolled!($i in [0 1 2 3 4 5 6 7 8 9] $body)
    };
}

pub struct Tiles {
    isa: Avx512Ifma,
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
    const MAX_BITS: usize = MAX_BITS;
    const ENTRIES_PER_LIMB: usize = 1;

    fn size(bits: usize) -> (usize, usize) {
        let limbs = limbs(bits).next_multiple_of(TILE);
        (limbs, limbs)
    }

    fn new(isa: Avx512Ifma, moduli: &[&[u64]], bits: usize) -> Self {
        let (limbs, _) = Self::size(bits);
        Self {
            isa,
            moduli: Moduli::new::<Self>(isa, limbs + TILE, moduli),
            columns: zeroed(*isa, 2 * limbs),
            zeros: zeroed(*isa, TILE),
        }
    }

    fn multiply(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>) {
        let (isa, x, columns) = (self.isa, x.as_chunks_mut().0, self.columns.as_chunks_mut().0);
        let (zeros, moduli) = (&self.zeros.as_chunks().0[0], &self.moduli);
        let (m, inverse) = (moduli.value.as_chunks().0, moduli.inverse_of_radix.as_chunks().0);
        isa.enable(
            #[inline(always)]
            move || {
                match y {
                    Some(y) => multiply(isa, columns, x, y.as_chunks().0, zeros),
                    None => square(isa, columns, x, zeros),
                }
                let lowest = fold(isa, columns, &inverse[..x.len()]);
                finish(isa, x, lowest, &columns[x.len()..], m, moduli.negated_inverse[0]);
            },
        );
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

/// `columns = a·b`.
#[inline(always)]
fn multiply(isa: Avx512Ifma, columns: &mut [Tile], a: &[Tile], b: &[Tile], zeros: &Tile) {
    for (strip, a) in a.iter().enumerate() {
        let (a, columns) = (load(isa, a), &mut columns[strip..=strip + b.len()]);
        let mut window = load(isa, if strip == 0 { zeros } else { &columns[0] });
        for k in 0..b.len() {
            let (out, next) = step(columns, k);
            let next = if strip == 0 || k + 1 == b.len() { zeros } else { next };
            sweep::<false>(isa, &mut window, &a, &b[k], out, next);
        }
        store(isa, &mut columns[b.len()], &window);
    }
}

/// `columns = a·a`, with each cross product made once.
#[inline(always)]
fn square(isa: Avx512Ifma, columns: &mut [Tile], a: &[Tile], zeros: &Tile) {
    for strip in 0..a.len() {
        let (b, columns) = (&a[strip..], &mut columns[2 * strip..=strip + a.len()]);
        let a = load(isa, &b[0]);
        let mut window = load(isa, if strip == 0 { zeros } else { &columns[0] });
        let (out, next) = step(columns, 0);
        let next = if strip == 0 || b.len() == 1 { zeros } else { next };
        sweep::<true>(isa, &mut window, &a, &b[0], out, next);
        for k in 1..b.len() {
            let (out, next) = step(columns, k);
            let next = if strip == 0 || k + 1 == b.len() { zeros } else { next };
            sweep::<false>(isa, &mut window, &a, &b[k], out, next);
        }
        store(isa, &mut columns[b.len()], &window);

        // No later strip reaches these two tiles. A doubled limb would not fit the multiplier.
        let done = columns[..2].as_flattened_mut();
        each!(i => {
            let (low, high) = (isa.reload(&done[2 * i]), isa.reload(&done[2 * i + 1]));
            isa.put(&mut done[2 * i], isa.add_low_product(isa.add(low, low), a[i], a[i]));
            isa.put(&mut done[2 * i + 1], isa.add_high_product(isa.add(high, high), a[i], a[i]));
        });
    }
}

/// Adds `1/B mod m` times each column below the top one of the low half, a column further up.
/// Those columns are spent, and what that top one has become is returned.
#[inline(always)]
fn fold(isa: Avx512Ifma, columns: &mut [Tile], inverse: &[Tile]) -> Zmm {
    // A strip takes the last column of the tile before, so the first strip has no first row.
    let mut taken = isa.splat(0);
    for strip in 0..inverse.len() {
        let (digits, columns) = columns[strip..=strip + inverse.len()].split_at_mut(1);
        let (mut window, first) = (load(isa, &digits[0]), load(isa, &inverse[0]));
        each!(j => {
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
            each!(j => {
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
fn finish(
    isa: Avx512Ifma,
    out: &mut [Tile],
    lowest: Zmm,
    above: &[Tile],
    m: &[Tile],
    inverse: Zmm,
) {
    let quotient = isa.add_low_product(isa.splat(0), lowest, inverse);
    let mut below = m[0][0];
    let mut sum = isa.add_low_product(lowest, below, quotient);
    for (k, (out, above)) in out.iter_mut().zip(above).enumerate() {
        // `m` has a tile of zeros on top.
        let m = &m[k..k + 2].as_flattened()[1..];
        each!(i => {
            let column = isa.add_high_product(isa.reload(&above[i]), below, quotient);
            below = isa.reload(&m[i]);
            sum = isa.add(isa.add_low_product(column, below, quotient), isa.shift_right(sum, RADIX));
            isa.put(&mut out[i], sum);
        });
    }
}

/// Adds `a·b` to the window, which leaves its ten columns in `out` and slides over `next`.
/// A `TRIANGLE` has only the products of each limb of `b` with lower limbs of `a`.
#[inline(always)]
fn sweep<const TRIANGLE: bool>(
    isa: Avx512Ifma,
    window: &mut Tile,
    a: &Tile,
    b: &Tile,
    out: &mut Tile,
    next: &Tile,
) {
    each!(j => {
        let (a, b) = if TRIANGLE { (&a[..j], a[j]) } else { (&a[..], isa.reload(&b[j])) };
        let column = row(isa, window, j, a, b, &next[j]);
        isa.put(&mut out[j], column);
    });
}

/// Adds `a·b` to the window from place `j` on. Returns that column, whose place `next` takes.
#[inline(always)]
fn row(isa: Avx512Ifma, window: &mut Tile, j: usize, a: &[Zmm], b: Zmm, next: &Zmm) -> Zmm {
    for (i, &a) in a.iter().enumerate() {
        let place = &mut window[(j + i) % TILE];
        *place = isa.add_low_product(*place, a, b);
    }
    let column = core::mem::replace(&mut window[j], isa.reload(next));
    for (i, &a) in a.iter().enumerate() {
        let place = &mut window[(j + i + 1) % TILE];
        *place = isa.add_high_product(*place, a, b);
    }
    column
}

/// The tile that the window is on, and the one that it slides over.
#[inline(always)]
fn step(columns: &mut [Tile], k: usize) -> (&mut Tile, &Tile) {
    let (done, rest) = columns.split_at_mut(k + 1);
    (&mut done[k], &rest[0])
}

/// Limb by limb, or the compiler calls `memcpy`.
#[inline(always)]
fn load(isa: Avx512Ifma, tile: &Tile) -> Tile {
    let mut limbs = [isa.splat(0); TILE];
    each!(i => { limbs[i] = isa.reload(&tile[i]) });
    limbs
}

#[inline(always)]
fn store(isa: Avx512Ifma, tile: &mut Tile, limbs: &Tile) {
    each!(i => { isa.put(&mut tile[i], limbs[i]) });
}
