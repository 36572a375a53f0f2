//! A binary of its own, in which nobody installs a provider.

use modlane_jwt::jsonwebtoken::errors::ErrorKind;
use modlane_jwt::jsonwebtoken::{Algorithm, AlgorithmFamily, Header, Validation};
use modlane_jwt::{Issuer, KeySet, PrivateKey};
use modlane_rsa::KeyOptions;
use serde_json::{Value, json};
use std::thread;

fn issuer(bits: usize, id: &str) -> Issuer {
    let key = PrivateKey::from_file(format!("../rsa/tests/keys/rsa{bits}.pem"));
    Issuer::new(key.unwrap()).with_key_id(id)
}

fn jwks(issuers: &[&Issuer]) -> String {
    json!({ "keys": Vec::from_iter(issuers.iter().map(|issuer| issuer.jwk())) }).to_string()
}

fn claims() -> Value {
    json!({ "exp": 4_000_000_000u64 })
}

fn token(issuer: &Issuer) -> String {
    issuer.issue_blocking(&claims()).unwrap()
}

fn decode(token: &str, keys: &KeySet) -> Result<Value, ErrorKind> {
    let decoded =
        modlane_jwt::decode(token, keys, &Validation::new_for_family(AlgorithmFamily::Rsa));
    decoded.map(|data| data.claims).map_err(|error| error.into_kind())
}

#[track_caller]
fn assert_no_key(token: &str, keys: &KeySet, cause: &str) {
    let error = decode(token, keys).unwrap_err();
    assert!(matches!(&error, ErrorKind::InvalidRsaKey(text) if text.contains(cause)), "{error:?}");
}

#[test]
fn the_kid_picks_the_key_and_the_claims_are_validated() {
    let [a, b] = [issuer(2048, "a"), issuer(3072, "b").with_algorithm(Algorithm::PS384)];
    let keys = KeySet::from_bytes(jwks(&[&a, &b])).unwrap();
    assert_eq!([&a, &b].map(|issuer| decode(&token(issuer), &keys)), [Ok(claims()), Ok(claims())]);
    assert_eq!(
        decode(&token(&issuer(2048, "a")).replace(".eyJl", ".eyJm"), &keys),
        Err(ErrorKind::InvalidSignature)
    );
    assert_eq!(decode(&token(&issuer(3072, "a")), &keys), Err(ErrorKind::InvalidSignature));
    assert_eq!(
        decode(&a.issue_blocking(&json!({ "exp": 1 })).unwrap(), &keys),
        Err(ErrorKind::ExpiredSignature)
    );
    assert_no_key(&token(&issuer(2048, "c")), &keys, r#"key ID "c""#);

    let rs256_only =
        modlane_jwt::decode::<Value>(token(&b), &keys, &Validation::new(Algorithm::RS256));
    assert_eq!(rs256_only.unwrap_err().into_kind(), ErrorKind::InvalidAlgorithm);

    let nameless = a.encode(&Header::new(Algorithm::RS256), &claims()).unwrap();
    assert_no_key(&nameless, &keys, "several keys");
    assert_eq!(decode(&nameless, &KeySet::from_bytes(jwks(&[&a])).unwrap()), Ok(claims()));
}

#[test]
fn the_sets_own_options_hold() {
    let weak = KeyOptions::new().allow_weak(true);
    let issuer = Issuer::new(PrivateKey::generate_with(1024, &weak, |_| ()).unwrap());
    let keys = KeySet::from_bytes_with(jwks(&[&issuer]), &weak).unwrap();
    assert_eq!(decode(&token(&issuer), &keys), Ok(claims()));
}

#[test]
fn a_set_is_replaced_while_tokens_are_verified() {
    let [old, kept, new] = [issuer(2048, "old"), issuer(3072, "kept"), issuer(4096, "new")];
    let keys = KeySet::from_bytes(jwks(&[&old, &kept])).unwrap();
    let (clone, steady) = (keys.clone(), token(&kept));
    let reader = thread::spawn(move || (0..300).all(|_| decode(&steady, &clone) == Ok(claims())));
    loop {
        for other in [&old, &new] {
            keys.clone().replace(&KeySet::from_bytes(jwks(&[&kept, other])).unwrap());
        }
        if reader.is_finished() {
            break;
        }
    }
    assert!(reader.join().unwrap());
    assert_eq!(decode(&token(&new), &keys), Ok(claims()));
    assert_no_key(&token(&old), &keys, "old");
}
