//! 52-bit limbs across the vector, for `W` jobs, where `W` is 1 or 2.
//!
//! Two are interleaved, as `[p0, q0, p1, q1, …]`, so the halves of an RSA-2048 signature fill five
//! vectors exactly and share every instruction.

use super::moduli::{LIMB_MASK, RADIX};
use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512Ifma, Zmm};

/// A loop over vectors that are in registers.
macro_rules! each {
    ($v:ident < $end:ident => $body:block) => {
        $crate::unrolled::unrolled!($v in [0 1 2 3 4 5 6 7 8 9 10 11 12] {
            if const { $v < $end } $body
        })
    };
}
pub(super) use each;

/// `x = x + y`, which must fit.
pub fn add<const W: usize>(isa: Avx512Ifma, x: &mut [Zmm], y: &[Zmm]) {
    let (mut carries, y) = ([0; W], isa.words(y).as_chunks::<W>().0);
    for (x, y) in isa.words_mut(x).as_chunks_mut::<W>().0.iter_mut().zip(y) {
        for job in 0..W {
            let sum = x[job].wrapping_add(y[job]).wrapping_add(carries[job]);
            (x[job], carries[job]) = (sum & LIMB_MASK, sum >> RADIX);
        }
    }
}

/// Vector `v` of the sum without its lowest limb, whose carry stays.
#[inline(always)]
pub fn lowered<const W: usize>(isa: Avx512Ifma, sum: &[Zmm], v: usize) -> Zmm {
    let above = if v + 1 < sum.len() { sum[v + 1] } else { isa.splat(0) };
    let lowered = isa.permute(sum[v], above, const { counting_from(W) });
    if v > 0 {
        return lowered;
    }
    // Opaque, or the compiler adds in a short vector and spends a shuffle to put that back.
    let lowest = isa.load(&[!0, if W == 2 { !0 } else { 0 }, 0, 0, 0, 0, 0, 0]);
    isa.add(lowered, isa.opaque(isa.and(isa.shift_right(sum[0], RADIX), lowest)))
}

/// Moves every carry to its place, in a time that does not depend on how far it ripples.
/// The last vector keeps the bits of `last_mask`, which may let a job's top limb stay uncut.
#[inline(always)]
pub fn cut<const W: usize>(isa: Avx512Ifma, out: &mut [Zmm], sum: &mut [Zmm], last_mask: Zmm) {
    /// Vectors whose lanes, as bits, leave room in a word for the carry out.
    const GROUP: usize = 7;
    let (limb_mask, vectors) = (isa.splat(LIMB_MASK), sum.len());
    let (mut below, mut carries) = (isa.splat(0), [0; W]);
    for first in (0..vectors).step_by(GROUP) {
        // After one step, a lane can carry 1 at most. It makes a carry, or passes one on.
        let (group, mut makes, mut passes) = (first..vectors.min(first + GROUP), 0, 0);
        for v in group.clone() {
            let limb_mask = if v + 1 == vectors { last_mask } else { limb_mask };
            let spills = isa.shift_right(sum[v], RADIX);
            let raised = isa.permute(below, spills, const { counting_from(8 - W) });
            (sum[v], below) = (isa.add(isa.and(sum[v], limb_mask), raised), spills);
            makes |= u64::from(isa.lanes_less(limb_mask, sum[v])) << (8 * (v - first));
            passes |= u64::from(isa.lanes_equal(limb_mask, sum[v])) << (8 * (v - first));
        }
        let takes = ripple(makes, passes, 8 * group.len(), &mut carries);
        for v in group {
            let limb_mask = if v + 1 == vectors { last_mask } else { limb_mask };
            let takes = (takes >> (8 * (v - first))) as u8;
            out[v] = isa.and(isa.add_in_lanes(takes, sum[v], isa.splat(1)), limb_mask);
        }
    }
}

/// Which of `lanes` lanes take a carry, as bits. One scalar addition ripples those of a job, and
/// the other job's lanes pass them on.
#[inline(always)]
fn ripple<const W: usize>(makes: u64, passes: u64, lanes: usize, carries: &mut [u64; W]) -> u64 {
    let (all, mut takes) = ((1 << lanes) - 1, 0);
    for (job, carry) in carries.iter_mut().enumerate() {
        let own = (u64::MAX / ((1 << W) - 1)) << job & all;
        let sum = ((makes & own) << 1).wrapping_add((passes | !own) & all).wrapping_add(*carry);
        (takes, *carry) = (takes | (sum ^ passes) & own, sum >> lanes);
    }
    takes
}

pub const fn counting_from(first: usize) -> [u64; 8] {
    let n = first as u64;
    [n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7]
}

#[cfg(test)]
mod tests {
    use super::*;
    use modlane_needs::needs;

    /// Random limbs all but never ripple, so every pattern of six lanes is tried, in two groups.
    fn ripples_like_one_lane_at_a_time<const W: usize>() {
        for (makes, passes) in (0..64).flat_map(|a| (0..64).map(move |b| (a, b & !a))) {
            let (mut expected, mut carries) = (0, [0; W]);
            for lane in 0..6 {
                let carry = &mut carries[lane % W];
                expected |= *carry << lane;
                *carry = (makes >> lane | passes >> lane & *carry) & 1;
            }
            let mut carried = [0; W];
            let low = ripple(makes & 3, passes & 3, 2, &mut carried);
            let high = ripple(makes >> 2, passes >> 2, 4, &mut carried);
            assert_eq!((low | high << 2, carried), (expected, carries), "{makes:b} {passes:b}");
        }
    }

    #[test]
    fn carries_ripple_within_their_own_job() {
        ripples_like_one_lane_at_a_time::<1>();
        ripples_like_one_lane_at_a_time::<2>();
    }

    /// A carry starts at each limb of each job, by a spill or in the first step, and runs through
    /// every number of limbs that are all ones: within a vector, over its edge, from one group of
    /// vectors to the next, and into an uncut top limb. The other job is all ones, and must stay so.
    fn cuts_like_one_limb_at_a_time<const W: usize, const V: usize>(isa: Avx512Ifma) {
        let limbs = 8 * V / W;
        let runs = (0..limbs - 1).flat_map(|first| (first + 1..limbs).map(move |end| (first, end)));
        for ((first, end), job) in runs.flat_map(|run| (0..W).map(move |job| (run, job))) {
            for (spill, top_mask) in [(1, LIMB_MASK), (4095, LIMB_MASK), (4095, u64::MAX)] {
                let mut sum = [isa.splat(LIMB_MASK); V];
                let words = isa.words_mut(&mut sum);
                (words[W * first + job], words[W * end + job]) = (spill << RADIX | 5, 1 << 51);
                let (mut expected, mut carries) = (words.to_vec(), [0; W]);
                let mask = |i: usize| if i < 8 * V - W { LIMB_MASK } else { top_mask };
                for (i, word) in expected.iter_mut().enumerate() {
                    let whole = *word + carries[i % W];
                    (*word, carries[i % W]) = (whole & mask(i), whole >> RADIX);
                }
                let last_mask = isa.load(&core::array::from_fn(|i| mask(8 * V - 8 + i)));
                let mut out = [isa.splat(0); V];
                cut::<W>(isa, &mut out, &mut sum, last_mask);
                assert_eq!(isa.words(&out), expected, "job {job}, limbs {first} to {end}");
            }
        }
    }

    #[needs(ifma)]
    #[test]
    fn every_run_of_carries_is_cut_exactly() {
        let isa = Avx512Ifma::detect().unwrap();
        cuts_like_one_limb_at_a_time::<1, 1>(isa);
        cuts_like_one_limb_at_a_time::<1, 8>(isa);
        cuts_like_one_limb_at_a_time::<2, 5>(isa);
        cuts_like_one_limb_at_a_time::<2, 15>(isa);
    }
}
