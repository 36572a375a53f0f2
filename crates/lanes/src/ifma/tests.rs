//! The largest factors that the contract allows, which no exponentiation is likely to meet.

use super::moduli::RADIX;
use super::{matrix::Matrix, rows::Rows, tiles::Tiles};
use crate::isa::avx512::Avx512Ifma;
use crate::own_product::{InstructionSet, Product, limbs_in_lane, pack};
use num_bigint::BigUint;

/// A result may exceed `x·y / R` by `excess(limbs)` times the modulus.
fn stays_exact_and_small<P: Product<Isa = Avx512Ifma>>(
    isa: Avx512Ifma,
    excess: fn(usize) -> usize,
) {
    let ones = |bits: usize| (BigUint::from(1u8) << bits) - 1u8;
    // Whole words, and the longest modulus that each number of limbs takes.
    let is_longest = |length| P::size(length) != P::size(P::MAX_BITS.min(length + 1));
    for length in (64..=P::MAX_BITS).filter(|&length| length % 64 == 0 || is_longest(length)) {
        let (limbs, vectors) = P::size(length);
        let (bits, largest) = (RADIX * limbs, ones(RADIX * limbs - 3));
        // `1/B mod m` is smallest for the first, and has nearly every bit set for the second.
        for m in [ones(length), ones(length) - ones(RADIX) + 1u8] {
            let mut product = P::new(isa, &vec![&m.to_u64_digits()[..]; P::LANES], length);
            let y = pack::<P>(*isa, vectors, vec![&largest.to_u64_digits()[..]; P::LANES]);
            for factor in [Some(&y[..]), None] {
                let mut x = y.clone();
                product.multiply(&mut x, factor);
                let result: Vec<_> = limbs_in_lane::<P>(*isa, &x, P::LANES - 1).collect();
                let result =
                    result.iter().rev().fold(BigUint::ZERO, |sum, &x| (sum << RADIX) + x as u64);
                assert_eq!((&result << bits) % &m, largest.pow(2) % &m, "{length} bits");
                assert!(result <= (largest.pow(2) >> bits) + excess(limbs) * &m, "{length} bits");
            }
        }
    }
}

#[modlane_needs::needs(ifma)]
#[test]
fn the_largest_factors_stay_exact_and_within_the_bound() {
    let isa = Avx512Ifma::detect().unwrap();
    stays_exact_and_small::<Tiles>(isa, |_| 2);
    stays_exact_and_small::<Rows<1>>(isa, |_| 2);
    stays_exact_and_small::<Rows<2>>(isa, |_| 2);
    stays_exact_and_small::<Matrix<1>>(isa, |limbs| limbs + 1);
    stays_exact_and_small::<Matrix<2>>(isa, |limbs| limbs + 1);
}

#[test]
fn a_prime_one_bit_too_long_shares_its_neighbours_size() {
    for size in [Matrix::<2>::size, Rows::<2>::size, Tiles::size] {
        assert_eq!([size(1025), size(1537)], [size(1023), size(1535)]);
    }
}
