//! Numbers that stay in a backend's form between calls.

use crate::cases::{max_bits, quick, sample};
use crate::numbers::{Rng, ones, power_of_two};
use modlane::subtle::Choice;
use modlane::{Engine, Error, Modulus, Residues};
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
            ("selection", modlane::Residue::select(&a, &b, Choice::from(1)), y.clone()),
            ("squares", Ok(a.square_times(3)), x.pow(8)),
            ("power", a.pow(&e.to_bytes_be()), x.modpow(&e, &n)),
            ("public power", b.pow_vartime(&e.to_bytes_be()), y.modpow(&e, &n)),
        ] {
            check(what, &residue.unwrap().to_be_bytes(), expected);
        }
    }
}

/// `None` for a backend that takes only whole jobs.
fn modulus_with_residues(n: &BigUint, backend: &Engine) -> Option<Modulus> {
    let m = Modulus::from_be_bytes(&n.to_bytes_be()).unwrap().with_engine(backend.clone());
    (!matches!(m.zero(), Err(Error::BackendUnavailable { .. }))).then_some(m)
}

fn bytes(numbers: &[BigUint]) -> Vec<Vec<u8>> {
    numbers.iter().map(BigUint::to_bytes_be).collect()
}

#[track_caller]
fn check_all(n: &BigUint, found: &Residues, expected: impl Iterator<Item = BigUint>) {
    let found: Vec<_> = found.to_be_bytes().iter().map(|x| BigUint::from_bytes_be(x)).collect();
    assert_eq!(found, expected.map(|x| x % n).collect::<Vec<_>>(), "m = {n:x}");
}

/// Sums of products and of sums stay fit to be factors, wherever the modulus ends in its top limb.
pub fn sums(backend: &Engine) {
    let (mut rng, max) = (Rng::new(10), max_bits(backend));
    let lengths = (1..=210).chain([1024, 1028, 1236, 2048, 2068, 3316, 4096, 16_384]);
    for bits in sample(lengths, 43).filter(|&bits| bits <= max) {
        let least = power_of_two(bits - 1) | BigUint::from(1u8);
        for n in sample([rng.odd(bits), ones(bits), least], 3) {
            let Some(m) = modulus_with_residues(&n, backend) else { return };
            let mut values = vec![&n - 1u8, BigUint::ZERO, 1u8.into(), rng.below(bits), &n >> 1];
            let mut x = m.residues(&bytes(&values)).unwrap();
            for _ in 0..3 {
                let square = x.mul(&x).unwrap();
                let twice = square.add(&square).unwrap();
                x = x.neg().sub(&twice).unwrap().add(&x.add(&x).unwrap()).unwrap();
                values.iter_mut().for_each(|x| *x = (&*x + (&n - 1u8) * 2u8 * &*x * &*x) % &n);
            }
            check_all(&n, &x, values.into_iter());
        }
    }
}

/// Lists that leave their last lanes spare, and are long enough for each way to multiply powers.
pub fn lists_of_residues(backend: &Engine) {
    let (mut rng, n) = (Rng::new(11), ones(if max_bits(backend) < 127 { 31 } else { 127 }));
    let Some(m) = modulus_with_residues(&n, backend) else { return };
    for (len, exponent_bits) in sample([(19, 9), (0, 8), (1, 70), (2, 1400), (300, 40)], 5) {
        let values: Vec<_> = (0..len).map(|_| rng.below(140) | BigUint::from(1u8)).collect();
        let exponents: Vec<_> = (0..len).map(|i| rng.below(exponent_bits >> (i % 3))).collect();
        let (x, e) = (m.residues(&bytes(&values)).unwrap(), bytes(&exponents));
        let powers = values.iter().zip(&exponents).map(|(x, e)| x.modpow(e, &n));
        check_all(&n, &x.pow(&e).unwrap(), powers.clone());
        check_all(&n, &x.invert().unwrap(), values.iter().map(|x| x.modinv(&n).unwrap()));
        check_all(&n, &x.product().into(), [values.iter().product()].into_iter());
        for product in [x.product_of_powers(&e), x.product_of_powers_vartime(&e)] {
            check_all(&n, &product.unwrap().into(), [powers.clone().product()].into_iter());
        }
        if len < 20 && !quick() {
            let [g, h] = [rng.below(127), rng.below(127)];
            let tables = m.fixed_bases(&[(g.to_bytes_be(), 8), (h.to_bytes_be(), 140)]).unwrap();
            let rows: Vec<_> = e.into_iter().zip(bytes(&values)).map(<[_; 2]>::from).collect();
            let expected =
                exponents.iter().zip(&values).map(|(a, b)| g.modpow(a, &n) * h.modpow(b, &n));
            check_all(&n, &tables.pow_batch(&rows).unwrap(), expected);
        }
    }
}
