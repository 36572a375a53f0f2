use crate::input::Input;
use crate::key::KeyArgs;
use crate::lines::{Framing, Lines};
use crate::options::EngineOptions;
use crate::output::Output;
use crate::scheme::SchemeArgs;
use anyhow::{Context, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    key: KeyArgs,
    #[command(flatten)]
    scheme: SchemeArgs,
    /// Sign each line, without its LF or CRLF
    #[arg(long)]
    lines: bool,
    /// Write raw bytes instead of a line of hex for each signature
    #[arg(long)]
    binary: bool,
    /// The message, or with --lines the messages; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
}

pub fn run(args: &Args, options: &EngineOptions) -> Result<()> {
    let engine = if args.lines { options.engine() } else { options.engine_for_one_message() };
    let key = args.key.private(engine?)?;
    let scheme = args.scheme.for_signing(key.public_key())?;
    key.check_scheme(scheme)?;
    let (input, mut output) = (Input::open(&args.input)?, Output::new()?);
    if !args.lines {
        let message = input.hash(key.public_key().stream(scheme)?)?;
        return output.results(args.binary, [Ok(key.sign_stream(&message)?)]);
    }

    let progress = input.line_counter();
    let mut lines = Lines::new(input, Framing::Messages);
    while let Some((first, messages)) = lines.next_batch(key.engine())? {
        let signatures = (first..).zip(key.sign_batch(scheme, &messages));
        output.results(
            args.binary,
            signatures.map(|(n, s)| s.with_context(|| format!("line {n}"))),
        )?;
        progress.inc(messages.len() as u64);
    }
    Ok(())
}
