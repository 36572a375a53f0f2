//! Prints a self-signed certificate, made by rcgen and signed by modlane.
//!
//! `cargo run -p modlane-rustls --example rcgen KEY_FILE [HOST...]`

mod adapter;

use adapter::RcgenKey;
use modlane_rsa::PrivateKey;
use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let path = args.next().ok_or("give KEY_FILE [HOST...]")?;
    let key = RcgenKey::new(PrivateKey::from_file(path).map_err(|error| error.to_string())?)?;
    print!("{}", rcgen::CertificateParams::new(Vec::from_iter(args))?.self_signed(&key)?.pem());
    Ok(())
}
