//! One or two jobs across the vector, row by row, after Gueron and Krasnov. It needs no matrix.

use super::across::{add, counting_from, cut, each, lowered};
use super::moduli::{LIMB_MASK, Moduli, RADIX, limbs};
use crate::isa::avx512::{Avx512Ifma, Zmm};
use crate::isa::{AcrossOps, InstructionSet};
use crate::own_product::{Product, Residue, zeroed};
use crate::unrolled::as_constant;
use modlane_core::MAX_MODULUS_BITS;

/// The most vectors whose sum stays in registers. Longer rows hide the latency of memory.
const IN_REGISTERS: usize = 10;

// A row adds four halves of products and a smaller carry to each lane, and the lanes never wrap.
const _: () = assert!(5 * limbs(MAX_MODULUS_BITS) < 1 << (64 - RADIX));

/// `W` jobs, where `W` is 1 or 2.
pub struct Rows<const W: usize> {
    isa: Avx512Ifma,
    limbs: usize,
    moduli: Moduli,
    /// For a sum that is too long for the registers: itself, a factor and `1/B mod m`. In blocks of
    /// their own, loads would now and then be mistaken for the stores 4 KiB away, and wait.
    memory: Residue,
}

impl<const W: usize> Product for Rows<W> {
    type Isa = Avx512Ifma;
    const LANES: usize = W;
    const RADIX: usize = RADIX;
    const MAX_BITS: usize = MAX_MODULUS_BITS / W;

    fn size(bits: usize) -> (usize, usize) {
        let limbs = limbs(bits).max(2);
        (limbs, (W * limbs).div_ceil(8))
    }

    fn new(isa: Avx512Ifma, moduli: &[&[u64]], bits: usize) -> Self {
        let (limbs, vectors) = Self::size(bits);
        let memory = zeroed(*isa, if vectors > IN_REGISTERS { 3 * vectors } else { 0 });
        Self { isa, limbs, moduli: Moduli::new::<Self>(isa, vectors, moduli), memory }
    }

    fn entries_per_limb(&self) -> usize {
        3
    }

    fn multiply(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>) {
        if x.len() > IN_REGISTERS {
            return self.multiply_in_memory(x, y);
        }
        as_constant!(x.len(), V in [1 2 3 4 5 6 7 8 9 10] => {
            self.multiply_in::<V>(&mut x.as_chunks_mut().0[0], y)
        })
    }

    fn add(&mut self, x: &mut [Zmm], y: &[Zmm]) {
        add::<W>(self.isa, x, y);
    }

    fn wipe_scratch(&mut self) {
        self.memory.fill(self.isa.splat(0));
    }
}

impl<const W: usize> Rows<W> {
    fn multiply_in<const V: usize>(&self, x: &mut [Zmm; V], y: Option<&[Zmm]>) {
        self.isa.enable(
            #[inline(always)]
            move || {
                let digits = &self.isa.words(y.unwrap_or(x)).as_chunks().0[..self.limbs];
                let mut sum = self.sum_rows(x, digits);
                cut::<W>(self.isa, x, &mut sum, self.isa.splat(LIMB_MASK));
            },
        );
    }

    /// The method of [`Self::sum_rows`], in loops.
    fn multiply_in_memory(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>) {
        let (isa, limbs, moduli) = (self.isa, self.limbs, &self.moduli);
        let memory = &mut self.memory.as_chunks_mut().0[..x.len()];
        isa.enable(
            #[inline(always)]
            move || {
                let (zero, vectors) = (isa.splat(0), x.len());
                let digits = &isa.words(y.unwrap_or(x)).as_chunks::<W>().0[..limbs];
                let (mut digit, mut taken) = (isa.spread(&digits[0]), zero);
                for (v, &inverse) in moduli.inverse_of_radix[..vectors].iter().enumerate() {
                    memory[v] = [isa.add_low_product(zero, x[v], digit), x[v], inverse];
                }
                for next_digit in &digits[1..] {
                    let next = [isa.spread(next_digit), lowest::<W>(isa, memory[0][0])];
                    add_row::<W>(isa, memory, [digit, taken], next);
                    [digit, taken] = next;
                }

                let quotient = isa.add_low_product(zero, memory[0][0], moduli.negated_inverse[0]);
                let (m, quotient) = (&moduli.value[..vectors], lowest::<W>(isa, quotient));
                for v in 0..vectors {
                    memory[v][0] = isa.add_low_product(memory[v][0], m[v], quotient);
                }
                add_row::<W>(isa, memory, [digit, taken], [zero; 2]);
                let sum = memory.as_flattened_mut();
                for v in 0..vectors {
                    sum[v] = isa.add_high_product(sum[3 * v], m[v], quotient);
                }
                cut::<W>(isa, x, &mut sum[..vectors], isa.splat(LIMB_MASK));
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
        let (mut sum, mut digit, mut taken) = ([zero; V], isa.spread(&digits[0]), zero);
        each!(v < V => {
            sum[v] = isa.add_low_product(zero, a[v], digit);
        });
        for next_digit in &digits[1..] {
            let (next_digit, next_taken) = (isa.spread(next_digit), lowest::<W>(isa, sum[0]));
            each!(v < V => {
                // Summed apart, since they need not wait for the row before.
                let (a, inverse) = (self.operand::<V>(&a[v]), self.operand::<V>(&inverse[v]));
                let beside =
                    isa.add_low_product(isa.add_high_product(zero, a, digit), a, next_digit);
                let beside = isa.add_high_product(beside, inverse, taken);
                let lowered = isa.add(lowered::<W>(isa, &sum, v), beside);
                sum[v] = isa.add_low_product(lowered, inverse, next_taken);
            });
            (digit, taken) = (next_digit, next_taken);
        }
        let quotient =
            lowest::<W>(isa, isa.add_low_product(zero, sum[0], self.moduli.negated_inverse[0]));
        each!(v < V => {
            sum[v] = isa.add_low_product(sum[v], isa.reload(&m[v]), quotient);
        });
        each!(v < V => {
            let beside = isa.add_high_product(zero, self.operand::<V>(&a[v]), digit);
            let beside = isa.add_high_product(beside, self.operand::<V>(&inverse[v]), taken);
            let beside = isa.add_high_product(beside, isa.reload(&m[v]), quotient);
            sum[v] = isa.add(lowered::<W>(isa, &sum, v), beside);
        });
        sum
    }

    /// Operands stay in registers only while there is room for both beside the sum.
    #[inline(always)]
    fn operand<const V: usize>(&self, vector: &Zmm) -> Zmm {
        if V <= 5 { *vector } else { self.isa.reload(vector) }
    }
}

/// Takes the lowest limb off a sum in `memory`. Then adds the products of its two operands: the
/// upper halves with `last`, and the lower halves with `next`.
#[inline(always)]
fn add_row<const W: usize>(
    isa: Avx512Ifma,
    memory: &mut [[Zmm; 3]],
    last: [Zmm; 2],
    next: [Zmm; 2],
) {
    #[inline(always)]
    fn add(isa: Avx512Ifma, place: &mut [Zmm; 3], mut sum: Zmm, last: [Zmm; 2], next: [Zmm; 2]) {
        for i in 0..2 {
            sum = isa.add_high_product(sum, place[1 + i], last[i]);
            sum = isa.add_low_product(sum, place[1 + i], next[i]);
        }
        place[0] = sum;
    }
    let (top, mut vector) = (memory.len() - 1, memory[1][0]);
    let first = lowered::<W>(isa, &[memory[0][0], vector], 0);
    add(isa, &mut memory[0], first, last, next);
    for v in 1..top {
        let above = isa.reload(&memory[v + 1][0]);
        add(
            isa,
            &mut memory[v],
            isa.permute(vector, above, const { counting_from(W) }),
            last,
            next,
        );
        vector = above;
    }
    add(
        isa,
        &mut memory[top],
        isa.permute(vector, isa.splat(0), const { counting_from(W) }),
        last,
        next,
    );
}

/// The lowest limb of each job, in every place of a vector.
#[inline(always)]
fn lowest<const W: usize>(isa: Avx512Ifma, vector: Zmm) -> Zmm {
    let last = W as u64 - 1;
    isa.permute(vector, vector, [0, last, 0, last, 0, last, 0, last])
}
