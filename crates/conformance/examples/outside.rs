//! A backend from outside modlane's crates, and the conformance suite on it.
//!
//! It is Montgomery's method on one word, in four lanes. It needs `modlane`, `modlane-core`,
//! `modlane-conformance`, `subtle` and `zeroize`.

use modlane::Engine;
use modlane_core::{Kernel, ModMul, Modulus, Uint};
use std::array::from_fn;
use subtle::{ConditionallySelectable, ConstantTimeEq};
use zeroize::Zeroizing;

const LANES: usize = 4;

/// A word for each lane.
type Words = Zeroizing<[u64; LANES]>;

/// Residues are `x·2^64 mod m`, fully reduced.
struct Arithmetic {
    bits: [usize; LANES],
    m: Words,
    /// `−1/m mod 2^64`.
    inverse: Words,
}

impl Arithmetic {
    /// `x mod m`, for `x` below `2m`.
    fn reduced(&self, lane: usize, x: u64) -> u64 {
        let (less, borrow) = x.overflowing_sub(self.m[lane]);
        u64::conditional_select(&less, &x, u8::from(borrow).into())
    }

    /// `x·y / 2^64 mod m`.
    fn product(&self, lane: usize, x: u64, y: u64) -> u64 {
        let product = u128::from(x) * u128::from(y);
        let quotient = (product as u64).wrapping_mul(self.inverse[lane]);
        let sum = product + u128::from(quotient) * u128::from(self.m[lane]);
        self.reduced(lane, (sum >> 64) as u64)
    }
}

impl ModMul for Arithmetic {
    type Residue = Words;

    /// A bit at a time, with 64 zeros below the value.
    fn enter(&mut self, values: &[&Uint]) -> Words {
        Words::new(from_fn(|lane| {
            let words = values[lane].words().iter().rev().chain(&[0]);
            let bits = words.flat_map(|word| (0..64).rev().map(move |i| word >> i & 1));
            bits.fold(0, |x, bit| self.reduced(lane, 2 * x + bit))
        }))
    }

    fn mul(&mut self, x: &mut Words, y: &Words) {
        **x = from_fn(|lane| self.product(lane, x[lane], y[lane]));
    }

    fn square(&mut self, x: &mut Words) {
        self.mul(x, &x.clone());
    }

    fn lookup(&mut self, out: &mut Words, table: &[Words], indices: &[u64]) {
        for (i, entry) in (0u64..).zip(table) {
            for lane in 0..LANES {
                out[lane].conditional_assign(&entry[lane], i.ct_eq(&indices[lane]));
            }
        }
    }

    fn leave(&mut self, x: &Words) -> Vec<Uint> {
        let value = |lane| Uint::from_words(&[self.product(lane, x[lane], 1)], self.bits[lane]);
        (0..LANES).map(value).collect()
    }
}

struct OneWord;

impl Kernel for OneWord {
    const NAME: &'static str = "one-word";
    const LANES: usize = LANES;
    const MAX_BITS: usize = 63;

    type Arithmetic = Arithmetic;

    fn prepare(&self, moduli: &[&Modulus]) -> Arithmetic {
        let m = Words::new(from_fn(|lane| moduli[lane].value().words()[0]));
        // Each step of Newton's method doubles the right bits, from three.
        let step = |m: u64, x: u64| x.wrapping_mul(2u64.wrapping_sub(m.wrapping_mul(x)));
        let inverse = Words::new(m.map(|m| (0..5).fold(m, |x, _| step(m, x)).wrapping_neg()));
        Arithmetic { bits: from_fn(|lane| moduli[lane].bits()), m, inverse }
    }
}

fn main() -> Result<(), modlane::Error> {
    let engine = Engine::from_backend(OneWord);
    modlane_conformance::check(&engine);

    let m = modlane::Modulus::from_be_bytes(&[101])?.with_engine(engine);
    let power = m.residue(&[2])?.pow(&[10])?;
    println!("one-word conforms, and 2^10 mod 101 is {}", power.to_be_bytes()[0]);
    Ok(())
}

#[test]
fn it_conforms() {
    main().unwrap();
}

/// The same, with a fault in one lane.
#[test]
#[should_panic(expected = "faulty ")]
fn the_suite_finds_a_fault() {
    struct Faulty;
    impl Kernel for Faulty {
        const NAME: &'static str = "faulty";
        const LANES: usize = LANES;
        const MAX_BITS: usize = 63;
        type Arithmetic = Arithmetic;

        fn prepare(&self, moduli: &[&Modulus]) -> Arithmetic {
            let mut arithmetic = OneWord.prepare(moduli);
            arithmetic.inverse[3] ^= 1 << 63;
            arithmetic
        }
    }
    modlane_conformance::check(&Engine::from_backend(Faulty));
}
