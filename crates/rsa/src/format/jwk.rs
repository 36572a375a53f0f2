//! JSON Web Keys and their sets: RFC 7517, and RFC 7518 section 6.3.
//!
//! Secrets are borrowed from the input, and written into a buffer that never grows, so that no
//! copy of one is left behind.

use super::armour;
use super::export::SecretNumbers;
use super::found::Found;
use crate::key::{Parts, SecretParts};
use crate::{Error, KeyOptions, PrivateKey, PublicKey, Result};
use base64ct::{Base64UrlUnpadded, Encoding};
use modlane_core::Uint;
use serde::Deserialize;
use zeroize::Zeroizing;

/// A key, or a set of them.
#[derive(Deserialize)]
struct Jwk<'a> {
    keys: Option<Vec<Jwk<'a>>>,
    kid: Option<String>,
    kty: Option<&'a str>,
    n: Option<&'a str>,
    e: Option<&'a str>,
    d: Option<&'a str>,
    p: Option<&'a str>,
    q: Option<&'a str>,
    dp: Option<&'a str>,
    dq: Option<&'a str>,
    qi: Option<&'a str>,
    oth: Option<Vec<OtherPrime<'a>>>,
}

#[derive(Deserialize)]
struct OtherPrime<'a> {
    r: &'a str,
    d: &'a str,
    t: &'a str,
}

impl Found {
    /// Reads every object in `text`, and ignores what stands between them.
    pub(super) fn add_jwk(&mut self, mut text: &[u8], options: &KeyOptions) -> Result<()> {
        let mut keys = Vec::new();
        while let Some(json) = armour::json_object(text) {
            let mut objects = serde_json::Deserializer::from_slice(json).into_iter::<Jwk<'_>>();
            let mut root = objects.next().ok_or(Error::NoKey)?.map_err(damaged)?;
            keys.extend(root.keys.take().unwrap_or_else(|| vec![root]));
            text = &json[objects.byte_offset()..];
        }
        keys.retain(|key| key.kty.is_some() || (key.n.is_some() && key.e.is_some()));
        if let Some(id) = options.key_id.as_ref().filter(|_| !keys.is_empty()) {
            keys.retain(|key| key.kid.as_ref() == Some(id));
            if keys.is_empty() {
                return Err(Error::KeyIdNotFound { id: id.clone() });
            }
        }
        for key in keys {
            let list = if key.d.is_some() { &mut self.private } else { &mut self.public };
            list.push(key.parts());
        }
        Ok(())
    }
}

/// The parser's own message may quote a secret.
fn damaged(error: serde_json::Error) -> Error {
    if error.is_eof() {
        return Error::TruncatedKey;
    }
    let (line, column) = (error.line(), error.column());
    Error::malformed(format!("its JSON is not a valid JWK at line {line}, column {column}"))
}

impl Jwk<'_> {
    fn parts(&self) -> Result<Parts> {
        if let Some(other) = self.kty.filter(|&kind| kind != "RSA") {
            let found = format!("kty {:?}", other.chars().take(20).collect::<String>());
            return Err(Error::OtherAlgorithm { found });
        }
        let (n, e) = self.n.zip(self.e).ok_or_else(|| Error::malformed("the JWK lacks n or e"))?;
        let public = Parts::public(&decode(n)?, &decode(e)?);
        let Some(d) = self.d else { return Ok(public) };
        let others = self.oth.as_deref().unwrap_or_default();
        let list = |first: &[Option<&str>], field: usize| -> Result<Vec<Uint>> {
            let rest = others.iter().map(|other| Some([other.r, other.d, other.t][field]));
            // A list with a gap is worked out from the rest of the key.
            let whole: Option<Vec<_>> = first.iter().copied().chain(rest).collect();
            whole.unwrap_or_default().into_iter().map(number).collect()
        };
        let secret = SecretParts {
            exponent: number(d)?,
            primes: list(&[self.p, self.q], 0)?,
            exponents: list(&[self.dp, self.dq], 1)?,
            coefficients: list(&[self.qi], 2)?,
        };
        Ok(Parts { secret: Some(secret), ..public })
    }
}

fn number(text: &str) -> Result<Uint> {
    Ok(Uint::from_be_bytes(&decode(text)?))
}

fn decode(text: &str) -> Result<Zeroizing<Vec<u8>>> {
    let mut bytes = Zeroizing::new(text.trim_end_matches('=').as_bytes().to_vec());
    let len = Base64UrlUnpadded::decode_in_place(&mut bytes).map(<[u8]>::len);
    bytes.truncate(len.map_err(|_| Error::malformed("a number of the JWK is not base64url"))?);
    Ok(bytes)
}

/// Adds `"name":"number"` after `lead`. Base64 needs no escapes.
fn push(json: &mut String, lead: &str, name: &str, number: &[u8]) {
    let zeros = number.iter().take_while(|&&byte| byte == 0).count();
    let digits = Zeroizing::new(Base64UrlUnpadded::encode_string(&number[zeros..]));
    json.extend([lead, "\"", name, "\":\"", &digits, "\""]);
}

fn push_public(json: &mut String, key: &PublicKey) {
    push(json, r#"{"kty":"RSA","#, "n", key.modulus());
    push(json, ",", "e", key.exponent());
}

impl PublicKey {
    /// The key as a JWK, which has no place for a restriction to PSS.
    #[inline]
    pub fn to_jwk(&self) -> String {
        let mut json = String::new();
        push_public(&mut json, self);
        json + "}"
    }
}

impl PrivateKey {
    /// The key as a JWK, not encrypted. A JWK has no place for a restriction to PSS.
    #[inline]
    pub fn to_jwk(&self) -> Zeroizing<String> {
        let SecretNumbers { exponent, factors } = self.secret_numbers();
        // n, and each of the three lists, take a third more than the modulus.
        let room = 6 * self.public_key().byte_len() + 2 * exponent.len() + 64 * (2 + factors.len());
        let mut json = Zeroizing::new(String::with_capacity(room));
        push_public(&mut json, self.public_key());
        let ([q, dq, _], [p, dp, qi]) = (&factors[0], &factors[1]);
        for (name, number) in [("d", &exponent), ("p", p), ("q", q), ("dp", dp), ("dq", dq)] {
            push(&mut json, ",", name, number);
        }
        push(&mut json, ",", "qi", qi);
        for (i, [r, d, t]) in factors[2..].iter().enumerate() {
            push(&mut json, if i == 0 { r#","oth":[{"# } else { "},{" }, "r", r);
            push(&mut json, ",", "d", d);
            push(&mut json, ",", "t", t);
        }
        json.push_str(if factors.len() > 2 { "}]}" } else { "}" });
        json
    }
}
