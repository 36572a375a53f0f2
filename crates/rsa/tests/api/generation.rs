use crate::tools::Folder;
use crate::{numbers, weak};
use modlane_rsa::{Error, PrivateKey};
use num_bigint::BigUint;

fn gcd(a: BigUint, b: BigUint) -> BigUint {
    if b == BigUint::ZERO { a } else { gcd(b.clone(), a % b) }
}

#[test]
fn a_new_key_meets_fips_186_5() {
    for bits in (1024..1034).chain([2048]) {
        let mut found = Vec::new();
        let key = PrivateKey::generate_with(bits, &weak(), |p| found.push(p.primes_found()));
        assert!(found.is_sorted() && found.contains(&1) && found.last() == Some(&2));
        let [n, e, d, p, q, ..] = numbers(&key.unwrap());
        let half = bits as u64 / 2;
        assert_eq!((n.bits(), &e), (bits as u64, &65_537u32.into()));
        for prime in [&p, &q] {
            assert!(prime.bits() >= half && (prime * prime).bits() == 2 * prime.bits());
            assert_eq!(&BigUint::from(2u8).modpow(prime, prime), &2u8.into());
        }
        assert!(((&p).max(&q) - (&p).min(&q)).bits() > half - 100 && d.bits() > half);
        let lambda = (&p - 1u8) * (&q - 1u8) / gcd(p - 1u8, q - 1u8);
        assert_eq!(Some(d), e.modinv(&lambda));
    }
}

#[modlane_testkit::needs(openssl)]
#[test]
fn openssl_finds_a_new_key_valid() {
    let folder = Folder::new();
    folder.write("key.pem", PrivateKey::generate(2048).unwrap().to_pem());
    assert_eq!(folder.openssl("pkey -in key.pem -check -noout"), b"Key is valid\n");
}

#[test]
fn a_size_outside_the_limits_is_refused() {
    for bits in [0, 1024, 2046, 16_385, usize::MAX] {
        assert_eq!(PrivateKey::generate(bits).unwrap_err(), Error::KeySize { bits });
    }
    let error = PrivateKey::generate_with(1023, &weak(), |_| ()).unwrap_err();
    assert_eq!(error, Error::KeySize { bits: 1023 });
}
