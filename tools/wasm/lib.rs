//! Every way to sign that might start a thread or read a clock, which this target cannot.

use modlane_rsa::signer::BatchSigner;
use modlane_rsa::{Engine, Hash, PrivateKey, Scheme};
use wasm_bindgen::prelude::{JsError, wasm_bindgen};

/// The signatures, back to back: one alone, one through the signer, and the rest as a batch.
#[wasm_bindgen]
pub fn sign(pem: &str, messages: Vec<String>, tuned: bool) -> Result<Vec<u8>, JsError> {
    let engine = Engine::builder().low_latency(tuned).calibrate(tuned).build()?;
    let (key, scheme) =
        (PrivateKey::from_bytes(pem)?.with_engine(engine), Scheme::pkcs1(Hash::Sha256));
    let mut signatures = vec![
        key.sign(scheme, messages[0].as_bytes())?,
        BatchSigner::shared().sign_blocking(&key, scheme, &*messages[1])?,
    ];
    for signature in key.sign_batch(scheme, &messages[2..]) {
        signatures.push(signature?);
    }
    let pairs = Vec::from_iter(messages.iter().zip(&signatures));
    key.public_key().verify_batch(scheme, &pairs).into_iter().collect::<Result<(), _>>()?;
    Ok(signatures.concat())
}
