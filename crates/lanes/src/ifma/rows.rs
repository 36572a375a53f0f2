//! One or two jobs across the vector, row by row, after Gueron and Krasnov. It needs no matrix.

use super::across::{add, cut, each, lowered};
use super::moduli::{LIMB_MASK, MAX_BITS, Moduli, RADIX, limbs};
use crate::isa::avx512::{Avx512Ifma, Zmm};
use crate::isa::{AcrossOps, InstructionSet};
use crate::own_product::Product;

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

    fn size(bits: usize) -> (usize, usize) {
        const { assert!(W * limbs(Self::MAX_BITS) <= 8 * MAX_VECTORS) };
        let limbs = limbs(bits).max(2);
        let vectors = VECTORS.into_iter().find(|vectors| 8 * vectors >= W * limbs);
        (limbs, vectors.expect("the modulus is supported"))
    }

    fn new(isa: Avx512Ifma, moduli: &[&[u64]], bits: usize) -> Self {
        let (limbs, vectors) = Self::size(bits);
        Self { isa, limbs, moduli: Moduli::new::<Self>(isa, vectors, moduli) }
    }

    fn multiply(&mut self, x: &mut [Zmm], y: Option<&[Zmm]>) {
        by_length!(self.multiply_in(x, y));
    }

    fn add(&mut self, x: &mut [Zmm], y: &[Zmm]) {
        add::<W>(self.isa, x, y);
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
                cut::<W, V>(self.isa, x, sum, self.isa.splat(LIMB_MASK));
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
            let (next_digit, next_taken) = (isa.spread(next_digit), self.lowest(sum[0]));
            each!(v < V => {
                // Summed apart, since they need not wait for the row before.
                let (a, inverse) = (self.operand::<V>(&a[v]), self.operand::<V>(&inverse[v]));
                let beside =
                    isa.add_low_product(isa.add_high_product(zero, a, digit), a, next_digit);
                let beside = isa.add_high_product(beside, inverse, taken);
                let lowered = isa.add(lowered::<W, V>(isa, &sum, v), beside);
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
            sum[v] = isa.add(lowered::<W, V>(isa, &sum, v), beside);
        });
        sum
    }

    /// Operands stay in registers only while there is room for both beside the sum.
    #[inline(always)]
    fn operand<const V: usize>(&self, vector: &Zmm) -> Zmm {
        if V <= 5 { *vector } else { self.isa.reload(vector) }
    }

    /// The lowest limb of each job, in every place of a vector.
    #[inline(always)]
    fn lowest(&self, vector: Zmm) -> Zmm {
        self.isa.permute(vector, vector, const { repeating(W) })
    }
}

const fn repeating(jobs: usize) -> [u64; 8] {
    let last = jobs as u64 - 1;
    [0, last, 0, last, 0, last, 0, last]
}
