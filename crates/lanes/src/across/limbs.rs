//! Folding and cutting, where the next place is in the next lanes.

use crate::columns::{Column, Columns, Float};
use crate::isa::{AcrossOps, FloatOps};
use crate::unrolled::unrolled;

/// What these kernels need of an instruction set.
pub trait Isa: FloatOps + AcrossOps {}

impl<I: FloatOps + AcrossOps> Isa for I {}

/// Vectors of columns in a block. Four hide the latency of an FMA, and fit AVX2's registers.
pub const BLOCK: usize = 4;

/// Vectors of zeros below and above a factor, so that a block may read past its ends.
pub const BELOW: usize = 1;
pub const ABOVE: usize = BLOCK - 1;

/// Runs `work` on each of `0..count`. Where lengths are `KNOWN` to the compiler, each block gets code
/// of its own, with no test of which digits reach it. `work` must be `#[inline(always)]`.
#[inline(always)]
pub fn each_block<const KNOWN: bool>(count: usize, mut work: impl FnMut(usize)) {
    if KNOWN {
        assert!(count <= 6);
        unrolled!(i in [0 1 2 3 4 5] {
            if i < count {
                work(i);
            }
        });
    } else {
        for i in 0..count {
            work(i);
        }
    }
}

/// Each job's limbs, one place at a time.
#[inline(always)]
pub fn places<I: Isa, const W: usize>(isa: I, vectors: &[I::Vector]) -> &[[u64; W]] {
    isa.words(vectors).as_chunks().0
}

/// The lower parts of `column`, plus the upper parts of the places below them. `below` holds the
/// upper parts of the vector before, and then this one's.
#[inline(always)]
pub fn fold<I: Isa, const W: usize>(
    c: &Float<I>,
    below: &mut I::Vector,
    column: Column<I::Vector>,
) -> I::Vector {
    let upper = c.isa().raise::<W>(core::mem::replace(below, column.upper), column.upper);
    c.fold(Column { upper, ..column }, column)
}

/// The limbs of a folded vector. `spills` holds those of the vector before, and then this one's.
#[inline(always)]
pub fn cut<I: Isa, const W: usize>(
    c: &Float<I>,
    spills: &mut I::Vector,
    folded: I::Vector,
) -> I::Vector {
    let (remainder, own) = c.split(folded);
    c.add(remainder, c.isa().raise::<W>(core::mem::replace(spills, own), own))
}

/// Cuts all but the last vector, after taking `excess` off each place. The last takes their spill.
#[inline(always)]
pub fn cut_in_place<I: Isa, const W: usize>(
    c: &Float<I>,
    folded: &mut [I::Vector],
    excess: I::Vector,
) {
    let (isa, mut spills) = (c.isa(), c.zero());
    if let [rest @ .., last] = folded {
        for place in rest {
            *place = cut::<I, W>(c, &mut spills, isa.fsub(*place, excess));
        }
        *last = c.add(*last, isa.raise::<W>(spills, c.zero()));
    }
}
