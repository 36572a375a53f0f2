//! `encrypt` and `decrypt`.

use crate::input::Input;
use crate::key::KeyArgs;
use crate::output::Output;
use crate::rejected::Rejected;
use crate::scheme::HashName;
use anyhow::{Result, bail};
use modlane_rsa::{Engine, Error, Oaep, PublicKey};
use std::path::PathBuf;
use zeroize::Zeroizing;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    key: KeyArgs,
    /// OAEP's hash
    #[arg(long, default_value = "sha256", ignore_case = true)]
    hash: HashName,
    /// The hash of its mask function. Java uses sha1 [default: as --hash]
    #[arg(long, value_name = "HASH", ignore_case = true)]
    mgf1_hash: Option<HashName>,
    /// OAEP's label
    #[arg(long, value_name = "HEX", value_parser = parse_label)]
    label: Option<Box<[u8]>>,
    /// Raw bytes; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
}

fn parse_label(hex: &str) -> Result<Box<[u8]>, &'static str> {
    base16ct::mixed::decode_vec(hex).map(Into::into).map_err(|_| "expected pairs of hex digits")
}

impl Args {
    fn oaep(&self) -> Oaep<'_> {
        let mgf1 = self.mgf1_hash.unwrap_or(self.hash);
        Oaep::new(self.hash.into()).mgf1(mgf1.into()).label(self.label.as_deref().unwrap_or(&[]))
    }

    /// One byte more than the key holds is enough for the library to refuse.
    fn read(&self, key: &PublicKey) -> Result<Zeroizing<Vec<u8>>> {
        Input::open(&self.input)?.read_past(key.byte_len())
    }
}

pub fn encrypt(args: &Args, engine: Engine) -> Result<()> {
    let key = args.key.public(engine)?;
    Output::new()?.bytes(&key.encrypt(args.oaep(), &args.read(&key)?)?)
}

pub fn decrypt(args: &Args, engine: Engine) -> Result<()> {
    let key = args.key.private(engine)?;
    match key.decrypt(args.oaep(), &args.read(key.public_key())?) {
        Err(error @ Error::Decryption) => bail!(Rejected(error.to_string())),
        message => Output::new()?.bytes(&message?),
    }
}
