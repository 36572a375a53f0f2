//! Handshakes of `openssl s_client` with a rustls server on loopback.

use modlane_rustls::{BatchSigner, PrivateKey, RsaSigningKey};
use rustls::crypto::ring;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use rustls::sign::SigningKey;
use rustls::{Error, InconsistentKeys, ServerConfig, ServerConnection, SignatureScheme, Stream};
use std::io::Write;
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{fs, thread};
use tempfile::TempDir;

const KEY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../rsa/tests/keys/rsa2048.pem");
const OTHER_KEY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../rsa/tests/keys/rsa3072.pem");

/// A folder with key.pem and a self-signed cert.pem.
struct Identity(TempDir);

impl Identity {
    fn new(key_options: &str) -> Self {
        let identity = Self(TempDir::new().unwrap());
        fs::copy(KEY, identity.0.path().join("key.pem")).unwrap();
        identity.openssl(&format!("req -x509 -subj /CN=localhost -out cert.pem {key_options}"));
        identity
    }

    /// Runs a command that must succeed, and returns all that it printed.
    fn openssl(&self, args: &str) -> String {
        let mut command = Command::new("openssl");
        command.args(args.split_whitespace()).current_dir(&self.0).stdin(Stdio::null());
        let output = command.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.success(), "openssl {args}: {printed}");
        printed
    }

    fn server(&self, signer: &BatchSigner) -> Result<Arc<ServerConfig>, Error> {
        let cert = CertificateDer::from_pem_file(self.0.path().join("cert.pem")).unwrap();
        let key = PrivateKeyDer::from_pem_file(self.0.path().join("key.pem")).unwrap();
        #[allow(deprecated, reason = "the other provider takes minutes to build")]
        let provider = modlane_rustls::wrap_with_signer(ring::default_provider(), signer.clone());
        let builder = ServerConfig::builder_with_provider(provider.into());
        let builder = builder.with_safe_default_protocol_versions()?.with_no_client_auth();
        builder.with_single_cert(vec![cert], key).map(Arc::new)
    }

    /// Connects `s_client`, which checks the certificate and the signature, and returns its log.
    fn handshake(&self, config: &Arc<ServerConfig>, options: &str) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let mut connection = ServerConnection::new(config.clone()).unwrap();
        let server = thread::spawn(move || {
            let mut socket = listener.accept()?.0;
            Stream::new(&mut connection, &mut socket).write_all(b"greetings\n")?;
            connection.send_close_notify();
            Stream::new(&mut connection, &mut socket).flush()
        });
        let checks = "-CAfile cert.pem -verify_return_error -brief -ign_eof";
        let log = self.openssl(&format!("s_client -connect {address} {checks} {options}"));
        server.join().unwrap().unwrap();
        assert!(log.contains("greetings") && log.contains("Verification: OK"), "{log}");
        log
    }
}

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
    fs::copy(OTHER_KEY, identity.0.path().join("key.pem")).unwrap();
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
