//! JSON Web Keys: RFC 7517, and RFC 7518 section 6.3.

use super::export::SecretNumbers;
use super::found::{Key, Verifies};
use super::json::{Object, Value};
use super::{certificate, numbers, text};
use crate::key::Parts;
use crate::{Error, Hash, PrivateKey, PublicKey, Result, Scheme};
use base64ct::{Base64UrlUnpadded, Encoding};
use zeroize::Zeroizing;

/// In the order of [`numbers::NAMES`].
const NAMES: [&str; 8] = ["n", "e", "d", "p", "q", "dp", "dq", "qi"];
/// With no `kty`, a shorter `n` is something else's.
const LEAST_DIGITS: usize = 64;

/// The key that an object is, if it is one. Only where a JWK `is_expected` does a type alone make one.
pub(super) fn key(object: &Object<'_>, is_expected: bool) -> Option<Key> {
    // .NET writes the names of its XML.
    let [n, e, secrets @ ..] = std::array::from_fn::<_, 8, _>(|i| {
        object.get(NAMES[i]).or_else(|| object.get(numbers::NAMES[i][0]))
    });
    let (kty, chain) = (object.get("kty"), object.get("x5c"));
    let has_numbers = [n, e].iter().all(|number| number.is_some_and(|n| n.starts(b'"')));
    let has_modulus = has_numbers && n.is_some_and(|n| n.as_written().len() >= LEAST_DIGITS);
    let has_key = n.or(chain).or(object.get("crv")).is_some();
    if !(has_modulus || (kty.is_some() && (is_expected || has_key))) {
        return None;
    }
    let as_key = if secrets[0].is_some() { Key::Private } else { Key::Public };
    let kind = kty.map(|kty| kty.text().unwrap_or_default());
    if let Some(other) = kind.filter(|kind| !matches!(&**kind, "RSA" | "RSA-HSM")) {
        let found = format!("kty {:?}", other.chars().take(20).collect::<String>());
        return Some(as_key(Err(Error::OtherAlgorithm { found })));
    }

    let certified = chain.and_then(certified_key);
    let [d, p, q, dp, dq, qi] = secrets;
    let digits = |value: Option<Value<'_>>| value.map(Value::digits);
    let own = [n, e, d, p, q, dp, dq, qi].map(digits);
    let others = object.get("oth").and_then(Value::array).unwrap_or_default().into_iter();
    let others = Vec::from_iter(
        others
            .map(Value::object)
            .map(|other| ["r", "d", "t"].map(|name| digits(other.as_ref()?.get(name)))),
    );
    let others = Vec::from_iter(others.iter().map(borrowed));
    Some(match (numbers::key(borrowed(&own), &others), certified) {
        (_, Some(certified)) if n.or(d).is_none() => Key::Public(certified),
        (Key::Private(Ok(parts)) | Key::Public(Ok(parts)), Some(certified)) => {
            as_key(agreeing(parts, &certified))
        }
        (key, _) => key,
    })
}

fn borrowed<const N: usize>(numbers: &[Option<text::SecretBytes>; N]) -> [Option<&[u8]>; N] {
    numbers.each_ref().map(|number| number.as_deref().map(Vec::as_slice))
}

/// That of the first certificate in `x5c`.
fn certified_key(chain: Value<'_>) -> Option<Result<Parts>> {
    let first = *chain.array().unwrap_or_else(|| vec![chain]).first()?;
    Some(text::only_base64(&first.digits()).and_then(|der| certificate::key(&der)))
}

/// A certificate that cannot be read contradicts nothing.
fn agreeing(parts: Parts, certified: &Result<Parts>) -> Result<Parts> {
    let disagrees = match certified {
        Ok(certified) => certified.public_numbers() != parts.public_numbers(),
        Err(error) => matches!(error, Error::OtherAlgorithm { .. }),
    };
    if disagrees {
        return Err(Error::InconsistentKey {
            reason: "its x5c certifies another key than its n and e",
        });
    }
    Ok(parts)
}

/// As OpenID Federation marks a key.
pub(super) fn is_revoked(jwk: &Object<'_>) -> bool {
    jwk.get("revoked").is_some_and(|revoked| !revoked.starts(b'f'))
}

pub(super) fn verifies(jwk: &Object<'_>) -> Verifies {
    let text = |name| jwk.get(name).and_then(Value::text);
    let is_verify =
        |operation: &Value<'_>| matches!(operation.text().as_deref(), Some("sign" | "verify"));
    let operations = jwk.get("key_ops").and_then(Value::array).unwrap_or_default();
    let is_for_signatures = text("use").is_none_or(|purpose| purpose == "sig")
        && (operations.is_empty() || operations.iter().any(is_verify));
    match text("alg") {
        _ if !is_for_signatures => Verifies::Nothing,
        Some(name) if name.starts_with("RSA-OAEP") || name == "RSA1_5" => Verifies::Nothing,
        // Some providers write a name that is not JOSE's, such as "RSA".
        name => name.and_then(|name| scheme(&name)).map_or(Verifies::Anything, Verifies::Only),
    }
}

fn scheme(algorithm: &str) -> Option<Scheme> {
    let (padding, bits) = algorithm.split_at_checked(2)?;
    let hash = match bits {
        "256" => Hash::Sha256,
        "384" => Hash::Sha384,
        "512" => Hash::Sha512,
        _ => return None,
    };
    [("RS", Scheme::pkcs1(hash)), ("PS", Scheme::pss(hash))]
        .into_iter()
        .find_map(|(name, scheme)| (name == padding).then_some(scheme))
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
        modlane_core::entry::wiping(|| self.jwk())
    }

    #[inline]
    fn jwk(&self) -> Zeroizing<String> {
        let SecretNumbers { exponent, factors } = self.secret_numbers();
        // n, and each of the three lists, take a third more than the modulus.
        let room = 6 * self.public_key().byte_len() + 2 * exponent.len() + 64 * (2 + factors.len());
        // It never grows, so that no copy of a secret is left behind.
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
