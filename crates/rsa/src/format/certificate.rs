//! The public key of an X.509 certificate: RFC 5280, section 4.1.

use super::asn1;
use crate::key::Parts;
use crate::{Error, Result};
use pkcs8::der::asn1::AnyRef;
use pkcs8::der::{self, Decode, Reader, SliceReader};
use std::collections::HashSet;

/// The keys of the certificates that issued none of the others, in whatever order they come.
pub(super) fn leaves(chain: Vec<Result<Vec<u8>>>) -> Result<Vec<Result<Parts>>> {
    if !cfg!(feature = "x509") {
        return Err(Error::UnsupportedFormat {
            found: "a certificate",
            advice: "turn on the feature `x509`",
        });
    }
    let chain = chain.into_iter().collect::<Result<Vec<_>>>()?;
    let (mut issuers, mut subjects) = (HashSet::new(), Vec::new());
    for der in &chain {
        let [_serial, _algorithm, issuer, _validity, subject, key] =
            signed_fields(der).map_err(asn1::damaged)?;
        if issuer != subject {
            issuers.insert(issuer);
        }
        subjects.push((subject, key));
    }
    let leaves = subjects.iter().filter(|(subject, _)| !issuers.contains(subject));
    Ok(leaves.map(|(_, key)| asn1::spki(key)).collect())
}

#[cfg(feature = "jwk")]
pub(super) fn key(der: &[u8]) -> Result<Parts> {
    asn1::spki(signed_fields(der).map_err(asn1::damaged)?[5])
}

/// The six after the optional version, each as DER. None is interpreted, so the overlong serial
/// numbers of some authorities pass. What follows a certificate is OpenSSL's trust settings.
fn signed_fields(der: &[u8]) -> der::Result<[&[u8]; 6]> {
    let (certificate, _) = AnyRef::from_der_partial(der)?;
    let (signed, _) = AnyRef::from_der_partial(certificate.value())?;
    let (mut reader, mut fields) = (SliceReader::new(signed.value())?, [&[][..]; 6]);
    if der::Tag::peek(&reader)?.is_context_specific() {
        reader.tlv_bytes()?;
    }
    for field in &mut fields {
        *field = reader.tlv_bytes()?;
    }
    Ok(fields)
}
