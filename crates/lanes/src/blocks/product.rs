//! Products and squares. Factors have `PADDING` zeros on top, and the result is folded.

use super::limbs::{BLOCK, PADDING};
use crate::columns::{Columns, Vector};
use crate::unrolled::unrolled;

type Block<C> = [<C as Columns>::Column; BLOCK];

/// In fewer limbs, the running sum costs more than pairs save.
const PAIRS_FROM: usize = 32;
// A column in pairs has a term for two limbs, and up to twelve from the diagonal and the padding.
// The bounds allow one for each limb.
const _: () = assert!(PAIRS_FROM / 2 + 12 < PAIRS_FROM);

/// `out = a * b`. It has whole blocks, and at least twice as many places as a factor has limbs.
#[inline(always)]
pub fn multiply<C: Columns>(
    c: &C,
    out: &mut [[Vector<C>; BLOCK]],
    a: &[Vector<C>],
    b: &[Vector<C>],
) {
    if C::PAIRED && a.len() - PADDING >= PAIRS_FROM {
        return multiply_in_pairs(c, out, a, b);
    }
    let (limbs, mut below) = (a.len() - PADDING, c.empty());
    for (index, out) in out.iter_mut().enumerate() {
        let (k, mut block) = (BLOCK * index, [c.empty(); BLOCK]);
        if k + 1 < limbs {
            // Limbs of `a` above k reach only the block's later columns.
            let (a, b) = (&a[k..k + BLOCK], &b[..BLOCK]);
            for row in 1..BLOCK {
                for w in row..BLOCK {
                    c.mac(&mut block[w], a[row], b[w - row]);
                }
            }
        }
        add_rows(c, &mut block, a, b, k, limbs.min(k + 1));
        fold_block(c, out, &mut below, &block);
    }
}

/// [`multiply`] with one product for each two places, since
/// `ai·bj + aj·bi = (ai − aj)(bj − bi) + ai·bi + aj·bj`. A running sum has the last two terms.
#[inline(always)]
fn multiply_in_pairs<C: Columns>(
    c: &C,
    out: &mut [[Vector<C>; BLOCK]],
    a: &[Vector<C>],
    b: &[Vector<C>],
) {
    #[inline(always)]
    fn add_pair<C: Columns>(c: &C, column: &mut C::Column, i: [Vector<C>; 2], j: [Vector<C>; 2]) {
        c.mac(column, c.less(i[0], j[0]), c.less(j[1], i[1]));
    }
    let (limbs, b, mut below) = (a.len() - PADDING, &b[..a.len()], c.empty());
    // The sum of `ai·bi` from place `first` on.
    let (mut diagonal, mut first) = (c.empty(), 0);
    for (index, out) in out.iter_mut().enumerate() {
        let (k, h, mut block) = (BLOCK * index, BLOCK / 2 * index, [c.empty(); BLOCK]);
        // The first rows may run off the top. Away from the diagonal, they skip the padding.
        let start = (k + 1).saturating_sub(limbs).min(h);
        let skips = k + 1 >= limbs && start + PADDING <= h;
        diagonal = c.tighten(diagonal);
        unrolled!(w in [0 1 2 3] {
            while first < start + if skips { w } else { 0 } {
                c.mac(&mut diagonal, c.less(c.zero(), a[first]), b[first]);
                first += 1;
            }
            if k + w < limbs {
                c.mac(&mut diagonal, a[k + w], b[k + w]);
            }
            block[w] = diagonal;
        });
        if skips {
            let (own, top) = (start..start + PADDING, limbs - PADDING..limbs);
            let (a, b, a_top, b_top) = (&a[own.clone()], &b[own], &a[top.clone()], &b[top]);
            for row in 0..PADDING {
                for (w, column) in block[..=row].iter_mut().enumerate() {
                    let j = PADDING - 1 + w - row;
                    add_pair(c, column, [a[row], b[row]], [a_top[j], b_top[j]]);
                }
            }
        }
        let (rows, others) = (first..h, h + 1..k + BLOCK - first);
        let others = a[others.clone()].windows(BLOCK).zip(b[others].windows(BLOCK));
        for ((&ai, &bi), (a, b)) in a[rows.clone()].iter().zip(&b[rows]).zip(others.rev()) {
            for w in 0..BLOCK {
                add_pair(c, &mut block[w], [ai, bi], [a[w], b[w]]);
            }
        }
        // The two rows that meet the diagonal.
        let (a, b) = (&a[h..h + BLOCK], &b[h..h + BLOCK]);
        for (i, j) in [(0, 1), (0, 2), (0, 3), (1, 2)] {
            add_pair(c, &mut block[i + j], [a[i], b[i]], [a[j], b[j]]);
        }
        // The two parts of a column above the product cancel, but only one of them would be kept.
        unrolled!(w in [1 2 3] {
            if k + w + 1 >= 2 * limbs {
                block[w] = c.empty();
            }
        });
        fold_block(c, out, &mut below, &block);
    }
}

/// `out = a * a`, with each cross product made once. `doubled` is scratch, padded like `a`.
/// `UNROLLED` is for a length that the compiler knows, of eleven blocks.
#[inline(always)]
pub fn square<C: Columns, const UNROLLED: bool>(
    c: &C,
    out: &mut [[Vector<C>; BLOCK]],
    a: &[Vector<C>],
    doubled: &mut [Vector<C>],
) {
    let mut below = c.empty();
    if UNROLLED {
        assert!(out.len() == 11);
        unrolled!(index in [0 1 2 3 4 5 6 7 8 9 10] {
            fold_block(c, &mut out[index], &mut below, &block_of_square(c, index, a, doubled));
        });
    } else {
        for (index, out) in out.iter_mut().enumerate() {
            fold_block(c, out, &mut below, &block_of_square(c, index, a, doubled));
        }
    }
}

#[inline(always)]
fn block_of_square<C: Columns>(
    c: &C,
    index: usize,
    a: &[Vector<C>],
    doubled: &mut [Vector<C>],
) -> Block<C> {
    let (k, h, mut block) = (BLOCK * index, BLOCK / 2 * index, [c.empty(); BLOCK]);
    // The two rows that meet the diagonal. Later blocks take them whole.
    let x = &a[h..h + BLOCK];
    let twice = [c.add(x[0], x[0]), c.add(x[1], x[1])];
    doubled[h..h + 2].copy_from_slice(&twice);
    c.mac(&mut block[0], x[0], x[0]);
    c.mac(&mut block[1], twice[0], x[1]);
    c.mac(&mut block[2], twice[0], x[2]);
    c.mac(&mut block[3], twice[0], x[3]);
    c.mac(&mut block[2], x[1], x[1]);
    c.mac(&mut block[3], twice[1], x[2]);
    add_rows(c, &mut block, doubled, a, k, h);
    block
}

/// Adds `a[i] * b[k + w - i]` to each column `w`, for every `i` below `end`, which is at most
/// `k + 1`.
#[inline(always)]
fn add_rows<C: Columns>(
    c: &C,
    block: &mut Block<C>,
    a: &[Vector<C>],
    b: &[Vector<C>],
    k: usize,
    end: usize,
) {
    let limbs = b.len() - PADDING;
    let mut start = (k + 1).saturating_sub(limbs).min(end);
    if k + 1 >= limbs && start + PADDING <= end {
        // The first rows run off the top of `b`: skip their products with the padding.
        let (a, b) = (&a[start..start + PADDING], &b[limbs - PADDING..limbs]);
        for row in 0..PADDING {
            for w in 0..=row {
                c.mac(&mut block[w], a[row], b[PADDING - 1 + w - row]);
            }
        }
        start += PADDING;
    }
    let b = &b[k + 1 - end..k + BLOCK - start];
    for (&a, b) in a[start..end].iter().zip(b.windows(BLOCK).rev()) {
        for w in 0..BLOCK {
            c.mac(&mut block[w], a, b[w]);
        }
    }
}

#[inline(always)]
fn fold_block<C: Columns>(
    c: &C,
    out: &mut [Vector<C>; BLOCK],
    below: &mut C::Column,
    block: &Block<C>,
) {
    for w in 0..BLOCK {
        out[w] = c.fold(*below, block[w]);
        *below = block[w];
    }
}
