//! Products and squares. Factors have `PADDING` zeros on top, and the result is folded.

use super::limbs::{BLOCK, PADDING};
use crate::columns::{Columns, Vector};

type Block<C> = [<C as Columns>::Column; BLOCK];

/// `out = a * b`. It has whole blocks, and at least twice as many places as a factor has limbs.
#[inline(always)]
pub fn multiply<C: Columns>(
    c: &C,
    out: &mut [[Vector<C>; BLOCK]],
    a: &[Vector<C>],
    b: &[Vector<C>],
) {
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

/// `out = a * a`, with each cross product made once. `doubled` is scratch, padded like `a`.
#[inline(always)]
pub fn square<C: Columns>(
    c: &C,
    out: &mut [[Vector<C>; BLOCK]],
    a: &[Vector<C>],
    doubled: &mut [Vector<C>],
) {
    let mut below = c.empty();
    for (index, out) in out.iter_mut().enumerate() {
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
        fold_block(c, out, &mut below, &block);
    }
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
