//! Seeded and worst-case numbers, and conversions to and from the oracle's.

use modlane_core::{Modulus, Uint};
use num_bigint::BigUint;
use proptest::prelude::Rng as _;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// A seeded source of test numbers.
pub struct Rng(TestRng);

impl Rng {
    /// The same seed gives the same numbers.
    pub fn new(seed: u64) -> Self {
        Self(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    /// A random word.
    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Random bytes.
    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        let mut bytes = vec![0; len];
        self.0.fill_bytes(&mut bytes);
        bytes
    }

    /// A number below `2^bits`.
    pub fn below(&mut self, bits: usize) -> BigUint {
        BigUint::from_bytes_le(&self.bytes(bits.div_ceil(8))) & ones(bits)
    }

    /// A number of exactly `bits` bits.
    pub fn exactly(&mut self, bits: usize) -> BigUint {
        self.below(bits) | power_of_two(bits - 1)
    }

    /// An odd number of exactly `bits` bits.
    pub fn odd(&mut self, bits: usize) -> BigUint {
        self.exactly(bits) | BigUint::from(1u8)
    }
}

/// `2^exponent`.
pub fn power_of_two(exponent: usize) -> BigUint {
    BigUint::from(1u8) << exponent
}

/// `2^bits - 1`.
pub fn ones(bits: usize) -> BigUint {
    power_of_two(bits) - 1u8
}

/// `limb` in every place of radix `2^radix`, cut to `bits`.
pub fn repeated(limb: u64, radix: usize, bits: usize) -> BigUint {
    (ones(bits.next_multiple_of(radix)) / ones(radix) * limb) & ones(bits)
}

/// `value` with a length of `bits`.
pub fn padded(value: &BigUint, bits: usize) -> Uint {
    assert!(value.bits() <= bits as u64);
    Uint::from_words(&value.to_u64_digits(), bits)
}

/// `value` with no leading zeros.
pub fn uint(value: &BigUint) -> Uint {
    padded(value, value.bits() as usize)
}

/// `value` as a modulus.
pub fn modulus(value: &BigUint) -> Modulus {
    Modulus::from_be_bytes(&value.to_bytes_be()).expect("a modulus within the limits")
}

/// The oracle's form of `value`.
pub fn big(value: &Uint) -> BigUint {
    BigUint::from_bytes_be(&value.to_be_bytes())
}
