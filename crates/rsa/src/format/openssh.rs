//! OpenSSH's private keys and public key lines.

use super::armour;
use super::found::{Found, Wanted};
use crate::key::Parts;
use crate::{Error, Result};
use ssh_key::public::KeyData;
use ssh_key::{Kdf, PrivateKey, PublicKey};

const MAX_BCRYPT_ROUNDS: u32 = 1024;

impl Found {
    pub(super) fn add_openssh(&mut self, bytes: &[u8], wanted: Wanted) -> Result<()> {
        let key = PrivateKey::from_bytes(bytes).map_err(Error::malformed)?;
        let public = public(key.public_key().key_data())?;
        if !key.is_encrypted() {
            self.private.push(private(&key, public));
        } else if wanted == Wanted::Public {
            self.public.push(Ok(public));
        } else if matches!(key.kdf(), Kdf::Bcrypt { rounds, .. } if *rounds > MAX_BCRYPT_ROUNDS) {
            return Err(Error::PasswordCost { limit: "1,024 rounds of bcrypt" });
        } else {
            self.locked.push(Box::new(move |password| {
                private(&key.decrypt(password).map_err(|_| Error::WrongPassword)?, public)
            }));
        }
        Ok(())
    }

    /// As in `.pub`, `authorized_keys` and `known_hosts`: a key follows its algorithm's name.
    pub(super) fn add_openssh_lines(&mut self, text: &[u8]) -> Result<()> {
        let text = str::from_utf8(text).map_err(Error::malformed)?;
        for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
            let words = || line.split_whitespace().map(|word| word.trim_matches(['"', '\'']));
            let key = words().zip(words().skip(1)).find(|(name, key)| {
                (name.contains("ssh-") || name.contains("ecdsa-")) && key.starts_with("AAAA")
            });
            self.public.extend(key.map(|(_, key)| {
                let key = PublicKey::from_bytes(&armour::base64(key.as_bytes())?);
                public(key.map_err(Error::malformed)?.key_data())
            }));
        }
        Ok(())
    }
}

fn public(key: &KeyData) -> Result<Parts> {
    let key = key.certificate().map_or(key, |certificate| certificate.public_key());
    let other =
        || Error::OtherAlgorithm { found: key.algorithm().as_str().escape_debug().collect() };
    let key = key.rsa().ok_or_else(other)?;
    Ok(Parts::public(key.n().as_bytes(), key.e().as_bytes()))
}

fn private(key: &PrivateKey, public: Parts) -> Result<Parts> {
    let key = key.key_data().rsa().ok_or_else(|| Error::malformed("its halves differ"))?.private();
    let primes = [key.p().as_bytes(), key.q().as_bytes()];
    Ok(public.with_secret(key.d().as_bytes(), &primes, &[], &[key.iqmp().as_bytes()]))
}
