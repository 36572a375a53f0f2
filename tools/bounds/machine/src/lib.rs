//! A lane holds either plain bits, or the number of a value of which only some facts are known.

mod floats;
mod integers;

use std::cell::{Cell, RefCell};

/// The top bits of such a number. No double or limb of a kernel has them.
const TAG: u64 = 0x7ff5 << 48;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Nothing is computed or checked.
    Idle,
    Doubles,
    /// Products of 32-bit halves.
    Words,
    /// The multiplier is meant to ignore the top twelve bits of a factor.
    IfmaTruncating,
    /// Factors must fit it.
    IfmaExact,
}

thread_local! {
    static KIND: Cell<Kind> = const { Cell::new(Kind::Idle) };
    static FLOATS: RefCell<floats::Values> = RefCell::default();
    static INTEGERS: RefCell<integers::Values> = RefCell::default();
}

fn kind() -> Kind {
    KIND.get()
}

/// Forgets all values.
pub fn start(kind: Kind) {
    KIND.set(kind);
    FLOATS.with_borrow_mut(floats::Values::clear);
    INTEGERS.with_borrow_mut(integers::Values::clear);
}

pub fn operations() -> usize {
    FLOATS.with_borrow(floats::Values::len) + INTEGERS.with_borrow(integers::Values::len)
}

fn lane(index: usize) -> u64 {
    TAG | index as u64
}

fn index(lane: u64) -> Option<usize> {
    (lane >> 32 == TAG >> 32).then_some(lane as u32 as usize)
}

/// What the kernels ask of a vector.
#[derive(Clone, Copy)]
pub enum Instruction {
    Import,
    FloatSum {
        sign: i8,
    },
    Fma,
    Add,
    Sub,
    And,
    /// On plain bits, such as a look-up's indices.
    EqualHalves,
    ShiftRight {
        signed: bool,
    },
    Mul32,
    AddLowProduct,
    AddHighProduct,
    /// The comparison of lanes with their masks, by which carries are found.
    FindCarries,
    /// Which lanes take one is not known.
    TakeCarries,
}

/// Runs it on each lane. Neighbours with the same operands share their result.
pub fn execute(instruction: Instruction, results: &mut [u64], operands: [&[u64]; 3]) {
    let mut before = None;
    for (i, result) in results.iter_mut().enumerate().filter(|_| kind() != Kind::Idle) {
        let own = operands.map(|vector| vector[i]);
        let known = before.filter(|&(operands, _)| operands == own).map(|(_, result)| result);
        *result = known.unwrap_or_else(|| on_a_lane(instruction, own));
        before = Some((own, *result));
    }
}

fn on_a_lane(instruction: Instruction, [a, b, c]: [u64; 3]) -> u64 {
    use Instruction::*;
    match instruction {
        Import => FLOATS.with_borrow_mut(|values| values.import(a, b)),
        FloatSum { sign } => FLOATS.with_borrow_mut(|values| values.add(a, sign, b)),
        Fma => FLOATS.with_borrow_mut(|values| values.fma(a, b, c)),
        Add => INTEGERS.with_borrow_mut(|values| values.add(a, b)),
        Sub => INTEGERS.with_borrow_mut(|values| values.sub(a, b)),
        And => INTEGERS.with_borrow_mut(|values| values.and(a, b)),
        EqualHalves => {
            assert!(index(a).or(index(b)).is_none(), "a range is compared for equality");
            [0xffff_ffff, 0xffff_ffff << 32].into_iter().filter(|half| (a ^ b) & half == 0).sum()
        }
        ShiftRight { signed } => {
            INTEGERS.with_borrow_mut(|values| values.shift_right(a, b, signed))
        }
        Mul32 => INTEGERS.with_borrow_mut(|values| values.mul32(a, b)),
        AddLowProduct => INTEGERS.with_borrow_mut(|values| values.add_low_product(a)),
        AddHighProduct => INTEGERS.with_borrow_mut(|values| values.add_high_product(a, b, c)),
        FindCarries => INTEGERS.with_borrow(|values| values.with_one_carry(a, b)),
        TakeCarries => INTEGERS.with_borrow_mut(|values| values.maybe_one_more(a)),
    }
}

/// Requires that a product's limbs are fit to be a factor's, and then forgets all else about them.
/// So one product and one square stand for any chain. The limbs from the top one up rest on the lemma
/// of a residue's bound.
pub fn residue(words: &mut [u64], jobs: usize, radix: usize, limbs: usize) {
    for (place, row) in words.chunks_mut(jobs).enumerate().filter(|_| kind() != Kind::Idle) {
        let checked = if place + 1 < limbs { &*row } else { &[] };
        let fresh = match kind() {
            Kind::Doubles => FLOATS.with_borrow_mut(|values| values.limb(checked, radix)),
            _ => INTEGERS.with_borrow_mut(|values| values.limb(checked, radix, jobs)),
        };
        row.fill(if place < limbs { fresh } else { 0 });
    }
}
