//! Keys that lack their primes.

use crate::{key, numbers};
use modlane_core::{Error as ArithmeticError, ModExp, Modulus, MulJob, PowJob, Uint};
use modlane_rsa::traits::pkcs1::der::{Decode, Encode};
use modlane_rsa::traits::pkcs1::{EncodeRsaPrivateKey, RsaPrivateKeyRef, UintRef};
use modlane_rsa::{Engine, Error, KeyOptions, PrivateKey, PublicKey};

struct NoPowers;

impl ModExp for NoPowers {
    fn name(&self) -> &'static str {
        "no-powers"
    }

    fn supports(&self, _: &Modulus) -> Result<(), ArithmeticError> {
        Ok(())
    }

    fn mul(&self, _: &[MulJob<'_>]) -> Result<Vec<Uint>, ArithmeticError> {
        panic!("loading must not need the engine")
    }

    fn pow(&self, _: &[PowJob<'_>]) -> Result<Vec<Uint>, ArithmeticError> {
        panic!("loading must not need the engine")
    }
}

fn without_powers() -> KeyOptions {
    KeyOptions::new().engine(Engine::from_backend(NoPowers))
}

#[test]
fn two_primes_of_like_length_take_no_exponentiation() {
    let made = (2047..2056).map(|bits| PrivateKey::generate(bits).unwrap());
    for key in made.chain([2048, 3072, 4096].map(key)) {
        let [n, e, least, p, q, ..] = numbers(&key);
        for d in [least, e.modinv(&((&p - 1u8) * (&q - 1u8))).unwrap()] {
            let [n, e, d] = [&n, &e, &d].map(|number| number.to_bytes_be());
            let found = PrivateKey::from_components(&n, &e, &d, &[], &without_powers()).unwrap();
            assert_eq!(numbers(&found)[3], p.clone().max(q.clone()));
        }
    }
}

#[cfg(feature = "jwk")]
#[test]
fn a_public_key_is_never_factored_and_a_private_one_only_for_so_long() {
    let prime = Error::InconsistentKey { reason: "it has fewer than two primes" };
    for (name, bits, error) in
        [("prime-modulus.json", 13_168, prime), ("many-primes.json", 16384, Error::PrimesMissing)]
    {
        let file = crate::input(name);
        assert_eq!(PublicKey::from_bytes_with(&file, &without_powers()).unwrap().bits(), bits);
        assert_eq!(PrivateKey::from_bytes(&file), Err(error));
    }
}

#[test]
fn a_public_exponent_that_the_file_lacks_is_checked() {
    let [n, _, _, p, q, ..] = numbers(&key(2048));
    let der = key(2048).to_pkcs1_der().unwrap();
    let mut bare = RsaPrivateKeyRef::from_der(der.as_bytes()).unwrap();
    let d = num_bigint::BigUint::from(65_539u32).modinv(&(n + 1u8 - p - q)).unwrap().to_bytes_be();
    let zero = UintRef::new(&[0]).unwrap();
    (bare.public_exponent, bare.private_exponent) = (zero, UintRef::new(&d).unwrap());
    (bare.prime1, bare.prime2) = (zero, zero);
    assert!(matches!(
        PublicKey::from_bytes(bare.to_der().unwrap()),
        Err(Error::InconsistentKey { .. })
    ));
}
