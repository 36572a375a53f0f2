//! Lists the keys in a file, and picks the one that is meant.

use super::armour;
use super::asn1::{self, Shape};
use super::found::{Found, Wanted, only};
use crate::key::Parts;
use crate::{Error, KeyOptions, MAX_KEY_FILE_BYTES, Result};

pub(super) fn load(bytes: &[u8], wanted: Wanted, options: &KeyOptions) -> Result<Parts> {
    if bytes.len() > MAX_KEY_FILE_BYTES {
        return Err(Error::KeyFileTooLarge);
    }
    let mut found = Found::default();
    if asn1::is_der(bytes) {
        found.add_der(bytes)?;
    } else {
        found.add_text(&armour::text(bytes), wanted, options)?;
    }
    found.choose(wanted, options)
}

#[cfg(not(all(feature = "encrypted", feature = "jwk", feature = "openssh", feature = "x509")))]
fn needs_feature<T>(found: &'static str, advice: &'static str) -> Result<T> {
    Err(Error::UnsupportedFormat { found, advice })
}

impl Found {
    fn add_der(&mut self, bytes: &[u8]) -> Result<()> {
        let (shape, der) = asn1::shape(bytes)?;
        match shape {
            Shape::Pkcs1Private => self.private.push(asn1::pkcs1_private(der)),
            Shape::Pkcs8 => self.private.push(asn1::pkcs8(der)),
            #[cfg(feature = "encrypted")]
            Shape::EncryptedPkcs8 => self.locked.push(super::encrypted::locked(der)?),
            #[cfg(not(feature = "encrypted"))]
            Shape::EncryptedPkcs8 => {
                needs_feature("an encrypted key", "turn on the feature `encrypted`")?;
            }
            Shape::Pkcs1Public => self.public.push(asn1::pkcs1_public(der)),
            Shape::Spki => self.public.push(asn1::spki(der)),
            Shape::Certificate => self.certificates.push(Ok(der.to_vec())),
            Shape::OtherPrivate(name) => {
                self.private.push(Err(Error::OtherAlgorithm { found: name.into() }));
            }
            Shape::Pkcs12 => {
                return Err(Error::UnsupportedFormat {
                    found: "a PKCS#12 file",
                    advice: "take the key out with `openssl pkcs12 -nocerts -in OLD -out NEW`",
                });
            }
            Shape::Unknown => return Err(Error::NoKey),
        }
        Ok(())
    }

    fn add_text(&mut self, text: &[u8], wanted: Wanted, options: &KeyOptions) -> Result<()> {
        self.add_marked(text, wanted, options)?;
        if !self.is_empty() {
            return Ok(());
        }
        // Bare DER, or a whole file as Kubernetes and CI systems keep it.
        match armour::base64(text) {
            Ok(bare) if asn1::is_der(&bare) => self.add_der(&bare)?,
            Ok(file)
                if [&b"-----"[..], b"{\"", b"{\n", b"{\r"].iter().any(|s| file.starts_with(s)) =>
            {
                self.add_marked(&file, wanted, options)?;
            }
            _ => self.add_openssh_lines(text)?,
        }
        if self.is_empty() { Err(why_no_key(text)) } else { Ok(()) }
    }

    /// Adds the keys that braces or armour mark out.
    fn add_marked(&mut self, text: &[u8], wanted: Wanted, options: &KeyOptions) -> Result<()> {
        let as_jwk = armour::json_object(text).map_or(Ok(()), |json| self.add_jwk(json, options));
        // JSON that is no JWK may still quote a PEM key, as cloud providers' credentials do.
        if self.is_empty() || options.key_id.is_none() {
            armour::blocks(text).for_each(|block| self.add_block(block, wanted));
        }
        if self.is_empty() { as_jwk } else { Ok(()) }
    }

    fn add_block(&mut self, block: armour::Block, wanted: Wanted) {
        let armour::Block { label, cipher, contents } = block;
        let added = match (label.as_str(), cipher) {
            (label, _) if label.ends_with("CERTIFICATE") => {
                return self.certificates.push(contents.map(|der| der.to_vec()));
            }
            ("OPENSSHPRIVATEKEY", _) => contents.and_then(|bytes| self.add_openssh(&bytes, wanted)),
            (label, _) if !label.ends_with("KEY") => Ok(()),
            (_, None) => contents.and_then(|der| self.add_der(&der)),
            (label, Some(_)) if !label.starts_with("RSA") => {
                Err(Error::OtherAlgorithm { found: label.replace("PRIVATEKEY", "") })
            }
            #[cfg(feature = "encrypted")]
            (_, Some(cipher)) => (contents
                .and_then(|bytes| super::old_pem::locked(&cipher, bytes)))
            .map(|unlock| self.locked.push(unlock)),
            #[cfg(not(feature = "encrypted"))]
            (_, Some(_)) => needs_feature("an encrypted key", "turn on the feature `encrypted`"),
        };
        let list = if label.contains("PUBLIC") { &mut self.public } else { &mut self.private };
        list.extend(added.err().map(Err));
    }

    fn choose(self, wanted: Wanted, options: &KeyOptions) -> Result<Parts> {
        let Self { private: mut keys, mut locked, public, certificates } = self;
        let is_other = |key: &Result<Parts>| matches!(key, Err(Error::OtherAlgorithm { .. }));
        let no_private = keys.is_empty() && locked.is_empty();
        // Having the matching private key would not help if its algorithm is another.
        if wanted == Wanted::Public || (no_private && public.iter().all(is_other)) {
            keys.extend(public);
        }
        // Decrypting is slow on purpose, so one file gets one try.
        if locked.len() > 1 {
            return Err(Error::SeveralKeys { count: locked.len() + keys.len() });
        }
        if let Some(unlock) = locked.pop() {
            keys.push(unlock(options.password.as_ref().ok_or(Error::PasswordNeeded)?));
        }
        if keys.is_empty() {
            return if wanted == Wanted::Public {
                leaf(certificates)
            } else {
                Err(Error::NotPrivate)
            };
        }
        if !keys.iter().all(is_other) {
            keys.retain(|key| !is_other(key));
        }
        only(keys.into_iter().collect::<Result<_>>()?)
    }
}

/// Names what a text without a readable key holds instead.
fn why_no_key(text: &[u8]) -> Error {
    let labels: Vec<_> = armour::blocks(text).map(|block| block.label).collect();
    let has = |word: &str| labels.iter().any(|label| label.contains(word));
    let starts = |start: &str| text.trim_ascii_start().starts_with(start.as_bytes());
    let (found, advice) = if starts("PuTTY-User-Key-File") {
        ("a key in PuTTY's format", "convert it with `puttygen OLD -O private-openssh -o NEW`")
    } else if starts("---- BEGIN SSH2") {
        ("a key in RFC 4716's format", "convert it with `ssh-keygen -i -f OLD`")
    } else if starts("<RSAKeyValue") {
        ("a key in .NET's XML", "export it with `ExportPkcs8PrivateKeyPem`")
    } else if has("PGP") {
        ("OpenPGP data", "this needs an RSA key as PEM, DER, JWK or OpenSSH")
    } else if has("REQUEST") {
        ("a certificate request", "take its key out with `openssl req -pubkey -noout -in OLD`")
    } else if has("PKCS7") {
        ("a PKCS#7 file", "take its certificates out with `openssl pkcs7 -print_certs -in OLD`")
    } else if armour::names_a_key(text) {
        return Error::malformed("its `-----BEGIN` line is missing or altered");
    } else {
        return Error::NoKey;
    };
    Error::UnsupportedFormat { found, advice }
}

#[cfg(feature = "x509")]
use super::certificate::leaf;

#[cfg(not(feature = "x509"))]
fn leaf(_: Vec<Result<Vec<u8>>>) -> Result<Parts> {
    needs_feature("a certificate", "turn on the feature `x509`")
}

#[cfg(not(feature = "jwk"))]
impl Found {
    fn add_jwk(&mut self, _: &[u8], _: &KeyOptions) -> Result<()> {
        needs_feature("JSON", "turn on the feature `jwk`")
    }
}

#[cfg(not(feature = "openssh"))]
impl Found {
    fn add_openssh(&mut self, _: &[u8], _: Wanted) -> Result<()> {
        needs_feature("an OpenSSH key", "turn on the feature `openssh`")
    }

    fn add_openssh_lines(&mut self, text: &[u8]) -> Result<()> {
        if text.starts_with(b"ssh-") { self.add_openssh(text, Wanted::Public) } else { Ok(()) }
    }
}
