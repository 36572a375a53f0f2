//! Numbers that stay in a backend's form between calls.

use crate::cases::{max_bits, sample};
use crate::numbers::Rng;
use modlane::{Engine, Error, Modulus};
use num_bigint::BigUint;

pub fn residues_and_fixed_bases(backend: &Engine) {
    let (mut rng, max) = (Rng::new(9), max_bits(backend));
    for bits in sample([130, 1, 1024], 3).map(|bits| max.min(bits)) {
        let [n, x, y, e] = [rng.odd(bits), rng.below(2 * bits), rng.below(bits), rng.below(24)];
        let m = Modulus::from_be_bytes(&n.to_bytes_be()).unwrap().with_engine(backend.clone());
        let check = |what: &str, bytes: &[u8], expected: BigUint| {
            let numbers =
                format!("{} {what}\nm = {n:x}\nx = {x:x}\ny = {y:x}\ne = {e:x}", backend.name());
            assert_eq!(BigUint::from_bytes_be(bytes), expected % &n, "{numbers}");
        };

        // The last is longer than the table allows for.
        let exponents = [e.clone(), BigUint::ZERO, rng.exactly(40)];
        let fixed = m.fixed_base(&x.to_bytes_be(), 24).unwrap();
        for exponents in [&exponents[..2], &exponents] {
            let bytes: Vec<_> = exponents.iter().map(BigUint::to_bytes_be).collect();
            for (power, exponent) in fixed.pow_batch(&bytes).into_iter().zip(exponents) {
                check("fixed base", &power.unwrap(), x.modpow(exponent, &n));
            }
        }

        let (a, b) = match [&x, &y].map(|value| m.residue(&value.to_bytes_be())) {
            // A backend that takes only whole jobs has no residues to check.
            [Err(Error::BackendUnavailable { .. }), _] => continue,
            [a, b] => (a.unwrap(), b.unwrap()),
        };
        for (what, residue, expected) in [
            ("product", a.mul(&b), &x * &y),
            ("sum", a.add(&b), &x + &y),
            ("squares", Ok(a.square_times(3)), x.pow(8)),
            ("power", a.pow(&e.to_bytes_be()), x.modpow(&e, &n)),
            ("public power", b.pow_vartime(&e.to_bytes_be()), y.modpow(&e, &n)),
        ] {
            check(what, &residue.unwrap().to_be_bytes(), expected);
        }
    }
}
