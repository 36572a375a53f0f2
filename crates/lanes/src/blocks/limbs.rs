//! The limbs that blocks read and write.

use crate::columns::{Columns, Vector};

/// Columns in a block. Four hide the latency of an FMA, and fit AVX2's sixteen registers.
pub const BLOCK: usize = 4;

/// Zero limbs above a factor, so that a block may read past its top.
pub const PADDING: usize = BLOCK - 1;

/// Cuts a folded number into as many limbs as `out` has. The top one takes all that is left.
#[inline(always)]
pub fn cut_limbs<C: Columns>(c: &C, out: &mut [Vector<C>], folded: &[Vector<C>]) {
    let (top, mut spill) = (out.len() - 1, c.zero());
    for (limb, &folded) in out[..top].iter_mut().zip(folded) {
        *limb = c.cut(folded, &mut spill);
    }
    out[top] = c.add(folded[top], spill);
}
