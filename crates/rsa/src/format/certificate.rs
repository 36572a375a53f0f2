//! The public key of an X.509 certificate.

use super::{asn1, found};
use crate::key::Parts;
use crate::{Error, Result};
use pkcs8::der::{Decode, Encode};
use std::collections::HashSet;
use x509_cert::certificate::{CertificateInner, Raw};

/// The key of the one certificate that issued none of the others, in whatever order they come.
pub(super) fn leaf(chain: Vec<Result<Vec<u8>>>) -> Result<Parts> {
    let (mut issuers, mut subjects) = (HashSet::new(), Vec::new());
    for der in chain {
        // `Raw` takes the overlong serial numbers that some authorities issue, and what follows
        // a certificate is OpenSSL's trust settings.
        let (certificate, _) =
            CertificateInner::<Raw>::from_der_partial(&der?).map_err(asn1::damaged)?;
        let signed = certificate.tbs_certificate();
        let subject = signed.subject().to_der().map_err(Error::malformed)?;
        let issuer = signed.issuer().to_der().map_err(Error::malformed)?;
        if issuer != subject {
            issuers.insert(issuer);
        }
        let key = signed.subject_public_key_info().to_der().map_err(Error::malformed)?;
        subjects.push((subject, key));
    }
    let leaves = subjects.iter().filter(|(subject, _)| !issuers.contains(subject));
    found::only(leaves.map(|(_, key)| asn1::spki(key)).collect::<Result<_>>()?)
}
