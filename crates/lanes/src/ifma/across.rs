//! One or two exponentiations with their 52-bit limbs across the vector, after Gueron and Krasnov.
//!
//! Two are interleaved, as `[p0, q0, p1, q1, …]`, so the halves of an RSA-2048 signature fill five
//! vectors exactly and share every instruction.

use super::moduli::{LIMB_MASK, MAX_BITS, Moduli, RADIX, limbs};
use crate::isa::InstructionSet;
use crate::isa::avx512::{Avx512Ifma, Zmm};
use crate::own_product::Product;
use crate::unrolled::unrolled;

/// The lengths for which a product is compiled. The longest sum still fits the registers.
const VECTORS: [usize; 7] = [1, 3, 5, 8, 10, 15, 20];
const MAX_VECTORS: usize = VECTORS[VECTORS.len() - 1];

// A row adds four halves of products and a smaller carry to each lane, and the lanes never wrap.
const _: () = assert!(5 * 8 * MAX_VECTORS < 1 << (64 - RADIX));

/// `W` jobs, where `W` is 1 or 2.
pub struct Rows<const W: usize> {
    isa: Avx512Ifma,
    limbs: usize,
    moduli: Moduli,
}

/// A loop over the vectors of a residue.
macro_rules! each {
    ($v:ident < $end:ident => $body:block) => {
        unrolled!($v in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19] {
            if $v < $end $body
        })
    };
}

/// Calls a method with the length of `$x` as a constant.
macro_rules! by_length {
    ($self:ident.$method:ident($x:ident, $y:ident)) => {
        by_length!($self.$method($x, $y), 1 3 5 8 10 15 20)
    };
    ($self:ident.$method:ident($x:ident, $y:ident), $($vectors:literal)*) => {
        match $x.len() {
            $($vectors => $self.$method::<$vectors>(&mut $x.as_chunks_mut().0[0], $y),)*
            _ => unreachable!("a length from the list"),
        }
    };
}

impl<const W: usize> Product for Rows<W> {
    type Isa = Avx512Ifma;
    const LANES: usize = W;
    const RADIX: usize = RADIX;
    const MAX_BITS: usize = MAX_BITS / W;
    const ENTRIES_PER_LIMB: usize = 3;

    fn size(words: usize) -> (usize, usize) {
        const { assert!(W * limbs(Self::MAX_BITS) <= 8 * MAX_VECTORS) };
        let limbs = limbs(64 * words);
        let vectors = VECTORS.into_iter().find(|vectors| 8 * vectors >= W * limbs);
        (limbs, vectors.expect("the modulus is supported"))
    }

    fn new(isa: Avx512Ifma, moduli: &[&[u64]], words: usize) -> Self {
        let (limbs, vectors) = Self::size(words);
        Self { isa, limbs, moduli: Moduli::new::<Self>(isa, vectors, moduli) }
    }

    fn multiply(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>) {
        by_length!(self.multiply_in(x, y));
    }

    fn add(&mut self, x: &mut [Zmm], y: &[Zmm]) {
        let (mut carries, y) = ([0; W], self.isa.words(y).as_chunks::<W>().0);
        for (x, y) in self.isa.words_mut(x).as_chunks_mut::<W>().0.iter_mut().zip(y) {
            for job in 0..W {
                let sum = x[job].wrapping_add(y[job]).wrapping_add(carries[job]);
                (x[job], carries[job]) = (sum & LIMB_MASK, sum >> RADIX);
            }
        }
    }

    /// Sums stay in registers.
    fn wipe_scratch(&mut self) {}
}

impl<const W: usize> Rows<W> {
    fn multiply_in<const V: usize>(&self, x: &mut [Zmm; V], y: Option<&[Zmm]>) {
        self.isa.enable(
            #[inline(always)]
            move || {
                let digits = &self.isa.words(y.unwrap_or(x)).as_chunks().0[..self.limbs];
                let sum = self.sum_rows(x, digits);
                self.cut(x, sum);
            },
        );
    }

    /// `a·digits / R mod m`, with each lane a few bits too wide.
    ///
    /// The upper halves of a row's products belong a limb higher, so they join the next row.
    #[inline(always)]
    fn sum_rows<const V: usize>(&self, a: &[Zmm; V], digits: &[[u64; W]]) -> [Zmm; V] {
        let (isa, zero) = (self.isa, self.isa.splat(0));
        let (m, inverse) = (&self.moduli.value[..V], &self.moduli.inverse_of_radix[..V]);
        let (mut sum, mut digit, mut taken) = ([zero; V], self.spread(&digits[0]), zero);
        each!(v < V => {
            sum[v] = isa.add_low_product(zero, a[v], digit);
        });
        for next_digit in &digits[1..] {
            let (next_digit, next_taken) = (self.spread(next_digit), self.lowest(sum[0]));
            each!(v < V => {
                // Summed apart, since they need not wait for the row before.
                let (a, inverse) = (self.operand::<V>(&a[v]), self.operand::<V>(&inverse[v]));
                let beside =
                    isa.add_low_product(isa.add_high_product(zero, a, digit), a, next_digit);
                let beside = isa.add_high_product(beside, inverse, taken);
                let lowered = isa.add(self.lowered(&sum, v), beside);
                sum[v] = isa.add_low_product(lowered, inverse, next_taken);
            });
            (digit, taken) = (next_digit, next_taken);
        }
        let quotient =
            self.lowest(isa.add_low_product(zero, sum[0], self.moduli.negated_inverse[0]));
        each!(v < V => {
            sum[v] = isa.add_low_product(sum[v], isa.reload(&m[v]), quotient);
        });
        each!(v < V => {
            let beside = isa.add_high_product(zero, self.operand::<V>(&a[v]), digit);
            let beside = isa.add_high_product(beside, self.operand::<V>(&inverse[v]), taken);
            let beside = isa.add_high_product(beside, isa.reload(&m[v]), quotient);
            sum[v] = isa.add(self.lowered(&sum, v), beside);
        });
        sum
    }

    /// Operands stay in registers only while there is room for both beside the sum.
    #[inline(always)]
    fn operand<const V: usize>(&self, vector: &Zmm) -> Zmm {
        if V <= 5 { *vector } else { self.isa.reload(vector) }
    }

    /// Vector `v` of the sum without its lowest limb, whose carry stays.
    #[inline(always)]
    fn lowered<const V: usize>(&self, sum: &[Zmm; V], v: usize) -> Zmm {
        let isa = self.isa;
        let above = if v + 1 < V { sum[v + 1] } else { isa.splat(0) };
        let lowered = isa.permute(sum[v], above, const { counting_from(W) });
        if v > 0 {
            return lowered;
        }
        // Opaque, or the compiler adds in a short vector and spends a shuffle to put that back.
        let lowest = isa.load(&[!0, if W == 2 { !0 } else { 0 }, 0, 0, 0, 0, 0, 0]);
        isa.add(lowered, isa.opaque(isa.and(isa.shift_right(sum[0], RADIX), lowest)))
    }

    /// The lowest limb of each job, in every place of a vector.
    #[inline(always)]
    fn lowest(&self, vector: Zmm) -> Zmm {
        self.isa.permute(vector, vector, const { repeating(W) })
    }

    /// One limb of each job, in every place of a vector.
    #[inline(always)]
    fn spread(&self, limb: &[u64; W]) -> Zmm {
        let [p, q] = [limb[0], limb[W - 1]];
        self.isa.load(&[p, q, p, q, p, q, p, q])
    }

    /// Moves every carry to its place, in a time that does not depend on how far it ripples.
    #[inline(always)]
    fn cut<const V: usize>(&self, out: &mut [Zmm; V], mut sum: [Zmm; V]) {
        /// Vectors whose lanes, as bits, leave room in a word for the carry out.
        const GROUP: usize = 7;
        let (isa, limb_mask) = (self.isa, self.isa.splat(LIMB_MASK));
        let (mut below, mut carries) = (isa.splat(0), [0; W]);
        for first in (0..V).step_by(GROUP) {
            // After one step, a lane can carry 1 at most. It makes a carry, or passes one on.
            let (group, mut makes, mut passes) = (first..V.min(first + GROUP), 0, 0);
            for v in group.clone() {
                let spills = isa.shift_right(sum[v], RADIX);
                let raised = isa.permute(below, spills, const { counting_from(8 - W) });
                (sum[v], below) = (isa.add(isa.and(sum[v], limb_mask), raised), spills);
                makes |= u64::from(isa.lanes_less(limb_mask, sum[v])) << (8 * (v - first));
                passes |= u64::from(isa.lanes_equal(limb_mask, sum[v])) << (8 * (v - first));
            }
            let takes = ripple(makes, passes, 8 * group.len(), &mut carries);
            for v in group {
                let takes = (takes >> (8 * (v - first))) as u8;
                out[v] = isa.and(isa.add_in_lanes(takes, sum[v], isa.splat(1)), limb_mask);
            }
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

const fn counting_from(first: usize) -> [u64; 8] {
    let n = first as u64;
    [n, n + 1, n + 2, n + 3, n + 4, n + 5, n + 6, n + 7]
}

const fn repeating(jobs: usize) -> [u64; 8] {
    let last = jobs as u64 - 1;
    [0, last, 0, last, 0, last, 0, last]
}

#[cfg(test)]
mod tests {
    use super::ripple;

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
}
