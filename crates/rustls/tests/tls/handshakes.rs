//! Handshakes of `openssl s_client` with a rustls server on loopback.

use crate::identity::{Identity, KEY, OTHER_KEY, provider};
use modlane_rustls::{BatchSigner, PrivateKey, RsaSigningKey};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::SigningKey;
use rustls::{InconsistentKeys, SignatureAlgorithm, SignatureScheme};
use std::fs;

#[modlane_needs::needs(openssl)]
#[test]
fn openssl_completes_tls_12_and_13_with_every_scheme() {
    let identity = Identity::new("-key key.pem");
    let signer = BatchSigner::new();
    let config = identity.server(&signer).unwrap();
    for (version, padding) in [("2", "pkcs1"), ("2", "pss_rsae"), ("3", "pss_rsae")] {
        for bits in [256, 384, 512] {
            let options = format!("-tls1_{version} -sigalgs rsa_{padding}_sha{bits}");
            let log = identity.handshake(&config, &options);
            assert!(log.contains(&format!("Protocol version: TLSv1.{version}")), "{log}");
            assert!(log.contains(&format!("Hash used: SHA{bits}")), "{log}");
        }
    }
    assert_eq!(signer.stats().jobs(), 9);
}

#[modlane_needs::needs(openssl)]
#[test]
fn pkcs1_key_files_sign_through_the_signer_too() {
    let identity = Identity::new("-key key.pem");
    identity.openssl("rsa -traditional -in key.pem -out key.pem");
    let signer = BatchSigner::new();
    identity.handshake(&identity.server(&signer).unwrap(), "");
    assert_eq!(signer.stats().jobs(), 1);
}

#[modlane_needs::needs(openssl)]
#[test]
fn other_algorithms_stay_with_the_wrapped_provider() {
    for algorithm in ["ed25519", "ec -pkeyopt ec_paramgen_curve:P-256"] {
        let options = format!("-nodes -keyout key.pem -newkey {algorithm}");
        let identity = Identity::new(&options);
        let signer = BatchSigner::new();
        identity.handshake(&identity.server(&signer).unwrap(), "");
        assert_eq!(signer.stats().jobs(), 0);
    }
}

#[modlane_needs::needs(openssl)]
#[test]
fn unusable_keys_are_refused_at_start_up() {
    for (algorithm, cause) in [("rsa:1024", "1024"), ("rsa-pss", "RSA-PSS")] {
        let options = format!("-nodes -keyout key.pem -newkey {algorithm}");
        let identity = Identity::new(&options);
        let error = identity.server(&BatchSigner::new()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }

    let identity = Identity::new("-key key.pem");
    fs::copy(OTHER_KEY, identity.path("key.pem")).unwrap();
    let error = identity.server(&BatchSigner::new()).unwrap_err();
    assert_eq!(error, InconsistentKeys::KeyMismatch.into());
}

#[test]
fn pss_is_preferred_and_sha1_is_never_chosen() {
    use SignatureScheme::*;
    let key = RsaSigningKey::new(PrivateKey::from_file(KEY).unwrap()).unwrap();
    let chosen = |offered| key.choose_scheme(offered).map(|signer| signer.scheme());
    assert_eq!(chosen(&[RSA_PKCS1_SHA256, ED25519, RSA_PSS_SHA384]), Some(RSA_PSS_SHA384));
    assert_eq!(chosen(&[RSA_PKCS1_SHA1, ED25519]), None);
}

#[test]
fn a_signer_that_is_shut_down_fails_the_handshake() {
    let signer = BatchSigner::new();
    signer.shutdown_blocking();
    let key = RsaSigningKey::new(PrivateKey::from_file(KEY).unwrap()).unwrap().with_signer(signer);
    let signed = key.choose_scheme(&[SignatureScheme::RSA_PSS_SHA256]).unwrap().sign(b"transcript");
    assert!(signed.unwrap_err().to_string().contains("shut down"));
}

#[test]
fn the_ed25519_keys_of_older_rings_load() {
    // Their public key is under a constructed tag, which is not valid PKCS#8.
    let seed = [7; 32];
    let pair = ring::signature::Ed25519KeyPair::from_seed_unchecked(&seed).unwrap();
    let public = ring::signature::KeyPair::public_key(&pair).as_ref();
    let head = b"\x30\x53\x02\x01\x01\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
    let der =
        PrivatePkcs8KeyDer::from([&head[..], &seed, b"\xa1\x23\x03\x21\x00", public].concat());
    let key = modlane_rustls::wrap(provider()).key_provider.load_private_key(der.into()).unwrap();
    assert_eq!(key.algorithm(), SignatureAlgorithm::ED25519);
}
