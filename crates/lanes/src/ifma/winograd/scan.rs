//! One product, block by block. A block of the result replaces limbs that no later block reads.

use super::product::Factors;
use super::reduction::{Reducer, high_blocks, shift};
use super::sums::{Block, Sum, WIDTH, each};
use crate::isa::avx512::{Avx512Ifma, Zmm};
use crate::own_product::Run;
use crate::unrolled::unrolled;

pub struct Scan<'a, const SQUARE: bool> {
    pub isa: Avx512Ifma,
    pub reducer: Reducer<'a>,
    pub x: &'a mut [Zmm],
    pub y: &'a [Zmm],
    pub diagonal: &'a [Sum],
    /// Those that are taken off the low half, but for its last block.
    pub digits: &'a mut [[Zmm; 2]],
    /// For each pair of them and one more, the sum of `x0·x1` below it.
    pub excess: &'a mut [Sum],
    /// That sum for all the digits so far.
    pub paired: Sum,
    pub carry: Zmm,
    /// A part of a look-up, of which each block reads two vectors.
    pub run: Option<Run<'a>>,
}

impl<const SQUARE: bool> Scan<'_, SQUARE> {
    /// `KNOWN` is the length, or zero for any. Beyond five blocks to a half, a square and a product
    /// that were unrolled would not fit the op cache together.
    #[inline(always)]
    pub fn all<const KNOWN: usize>(mut self) {
        macro_rules! blocks {
            ($i:ident < $end:ident => $body:block) => {
                if const { KNOWN > 0 && high_blocks(KNOWN) <= 5 } {
                    unrolled!($i in [0 1 2 3 4] { if $i < $end $body })
                } else {
                    for $i in 0..$end $body
                }
            };
        }
        let (low, high) = (self.digits.len() / 2, high_blocks(self.x.len()));
        self.begin();
        blocks!(i < low => {
            self.take_block(i);
            self.look_up(2 * i, 2);
        });
        let last = self.clear();
        self.look_up(2 * (low + high), self.x.len() - 2 * (low + high));
        blocks!(i < high => {
            self.give_block(i, &last);
            self.look_up(2 * (low + i), 2);
        });
        self.end();
    }

    #[inline(always)]
    fn look_up(&mut self, first: usize, count: usize) {
        if let Some(run) = &mut self.run {
            for v in 0..count {
                run.step(first + v);
            }
        }
    }

    #[inline(always)]
    fn factors(&self) -> Factors<'_, SQUARE> {
        let b = if SQUARE { &*self.x } else { self.y };
        Factors { isa: self.isa, a: self.x, b, diagonal: self.diagonal }
    }

    /// Takes half a block, if the others then end with the low half.
    #[inline(always)]
    fn begin(&mut self) {
        if self.digits.len() % 2 == 1 {
            let mut columns = [Sum::zero(self.isa); 2];
            self.factors().add_lowest(&mut columns);
            self.take_pair(0, columns);
        }
    }

    #[inline(always)]
    fn take_pair(&mut self, pair: usize, [low, high]: [Sum; 2]) {
        let digits = [low.cut(self.isa, &mut self.carry), high.cut(self.isa, &mut self.carry)];
        self.paired.add_product(self.isa, digits[0], digits[1]);
        (self.digits[pair], self.excess[pair + 1]) = (digits, self.paired);
    }

    /// The block of the low half that starts with this pair of columns.
    #[inline(always)]
    fn low_block(&self, pair: usize) -> Block {
        let mut block = self.reducer.start(2 * pair);
        self.factors().add_block(&mut block, 2 * pair);
        self.reducer.add_pairs(&mut block, 2 * pair, self.digits);
        each!(w => { block[w] = block[w].less(self.isa, self.paired) });
        block
    }

    /// Makes digits of block `index`, which is not the last of the low half.
    #[inline(always)]
    fn take_block(&mut self, index: usize) {
        let pair = self.digits.len() % 2 + 2 * index;
        let [a, b, c, d] = self.low_block(pair);
        self.take_pair(pair, [a, b]);
        self.take_pair(pair + 1, [c, d]);
    }

    /// The digits of the last block of the low half.
    #[inline(always)]
    fn clear(&mut self) -> [[Zmm; 2]; 2] {
        let last = self.reducer.clear(self.low_block(self.digits.len()), &mut self.carry);
        self.paired.add_product(self.isa, last[0][0], last[0][1]);
        self.paired.add_product(self.isa, last[1][0], last[1][1]);
        last
    }

    /// Writes block `index` of the result.
    #[inline(always)]
    fn give_block(&mut self, index: usize, last: &[[Zmm; 2]; 2]) {
        let (isa, first) = (self.isa, shift(self.x.len()) + WIDTH * index);
        let mut block = self.reducer.start(first);
        self.factors().add_block(&mut block, first);
        let pairs = self.reducer.add_pairs(&mut block, first, self.digits);
        self.reducer.add_last_rows(&mut block, WIDTH * index, last);
        let paired = self.paired.less(isa, self.excess[pairs.start]);
        each!(w => {
            let limb = block[w].less(isa, paired).cut(isa, &mut self.carry);
            if let Some(place) = self.x.get_mut(WIDTH * index + w) {
                *place = limb;
            }
        });
    }

    #[inline(always)]
    fn end(self) {
        if let Some(top) = self.x.get_mut(WIDTH * high_blocks(self.x.len())) {
            *top = self.isa.add(self.carry, self.reducer.end());
        }
    }
}
