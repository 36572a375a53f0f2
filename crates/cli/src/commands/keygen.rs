use crate::input::is_dash;
use crate::output::Output;
use crate::progress::status;
use anyhow::{Context, Result, ensure};
use modlane_rsa::{Engine, KeyOptions, PrivateKey};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The modulus's length
    #[arg(long, value_name = "N", default_value = "2048")]
    bits: usize,
    /// 3 sign faster than 2, but FIPS and some libraries refuse them. 4 need 4096 bits, and 5 need 8192
    #[arg(long, value_name = "N", default_value = "2")]
    primes: usize,
    /// A new file, which only its owner may read; - is standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Admit lengths from 1024 bits
    #[arg(long)]
    allow_weak: bool,
}

pub fn run(args: &Args, engine: Engine) -> Result<()> {
    if is_dash(&args.out) {
        return Output::new()?.bytes(generate(args, engine)?.to_pem().as_bytes());
    }
    let name = args.out.display();
    // This only spares the wait. `save` is what cannot overwrite.
    ensure!(args.out.symlink_metadata().is_err(), "{name} exists, and keygen never overwrites");
    let pem = generate(args, engine)?.to_pem();
    save(&args.out, pem.as_bytes()).with_context(|| format!("cannot write {name}"))
}

fn generate(args: &Args, engine: Engine) -> Result<PrivateKey> {
    let options = KeyOptions::new().engine(engine).allow_weak(args.allow_weak).primes(args.primes);
    let line = status("{spinner} {msg} primes found, {human_pos} candidates in {elapsed}");
    Ok(PrivateKey::generate_with(args.bits, &options, |progress| {
        line.set_message(format!("{} of {}", progress.primes_found(), args.primes));
        line.set_position(progress.candidates());
    })?)
}

/// Leaves the whole file, or none.
fn save(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create_new(true).open(path)?;
    let written = file.write_all(content).and_then(|()| file.sync_all());
    drop(file);
    written.inspect_err(|_| drop(fs::remove_file(path)))
}
