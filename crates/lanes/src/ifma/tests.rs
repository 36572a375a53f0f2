//! The largest factors that the contract allows, which no exponentiation is likely to meet.

use super::moduli::RADIX;
use super::{across::Rows, tiles::Tiles};
use crate::isa::avx512::Avx512Ifma;
use crate::own_product::{InstructionSet, Product, limbs_in_lane, pack};
use num_bigint::BigUint;

fn stays_exact_and_small<P: Product<Isa = Avx512Ifma>>(isa: Avx512Ifma) {
    let ones = |bits: usize| (BigUint::from(1u8) << bits) - 1u8;
    for words in 1..=P::MAX_BITS / 64 {
        let (limbs, vectors) = P::size(words);
        let (bits, largest) = (RADIX * limbs, ones(RADIX * limbs - 3));
        // `1/B mod m` is smallest for the first, and has nearly every bit set for the second.
        for m in [ones(64 * words), ones(64 * words) - ones(RADIX) + 1u8] {
            let mut product = P::new(isa, &vec![&m.to_u64_digits()[..]; P::LANES], words);
            let y = pack::<P>(*isa, vectors, vec![&largest.to_u64_digits()[..]; P::LANES]);
            for factor in [Some(&y[..]), None] {
                let mut x = y.clone();
                product.multiply(&mut x, factor);
                let result: Vec<_> = limbs_in_lane::<P>(*isa, &x, P::LANES - 1).collect();
                let result =
                    result.iter().rev().fold(BigUint::ZERO, |sum, &x| (sum << RADIX) + x as u64);
                assert_eq!((&result << bits) % &m, largest.pow(2) % &m, "{words} words");
                assert!(result <= (largest.pow(2) >> bits) + 2u8 * &m, "{words} words");
            }
        }
    }
}

#[modlane_needs::needs(ifma)]
#[test]
fn the_largest_factors_stay_exact_and_within_the_bound() {
    let isa = Avx512Ifma::detect().unwrap();
    stays_exact_and_small::<Tiles>(isa);
    stays_exact_and_small::<Rows<1>>(isa);
    stays_exact_and_small::<Rows<2>>(isa);
}
