use crate::input::Input;
use crate::key::KeyArgs;
use crate::lines::{Framing, Lines};
use crate::output::{Output, report};
use crate::progress::LINES_DONE;
use crate::rejected::Rejected;
use crate::scheme::SchemeArgs;
use anyhow::{Context, Result, bail, ensure};
use modlane_rsa::{Engine, Error, PublicKey, Scheme};
use std::path::PathBuf;

/// Many times the longest signature, however it is spaced.
const MAX_SIGNATURE_TEXT: usize = 64 << 10;
/// Enough signatures to repay waking a thread.
const DECODED_TOGETHER: usize = 256;
const NOT_HEX: &str = "the signature is not hex (raw bytes need --binary)";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    key: KeyArgs,
    /// What sign wrote; - is standard input
    #[arg(long, value_name = "FILE")]
    signature: PathBuf,
    #[command(flatten)]
    scheme: SchemeArgs,
    /// Verify each line, without its LF or CRLF, against the signature in the same position
    #[arg(long)]
    lines: bool,
    /// Read signatures as raw bytes instead of hex
    #[arg(long)]
    binary: bool,
    /// The message, or with --lines the messages; - is standard input
    #[arg(default_value = "-")]
    input: PathBuf,
}

pub fn run(args: &Args, engine: Engine) -> Result<()> {
    let key = args.key.public(engine)?;
    let scheme = args.scheme.for_verifying(&key)?;
    key.check_scheme(scheme)?;
    let verifier = Verifier { key, scheme, binary: args.binary };
    let (messages, signatures) = (Input::open(&args.input)?, Input::open(&args.signature)?);
    let verify = if args.lines { Verifier::lines } else { Verifier::whole };
    let count = verify(&verifier, messages, signatures)?;
    Output::new()?
        .line(format_args!("verified {count} signature{}", if count == 1 { "" } else { "s" }))
}

struct Verifier {
    key: PublicKey,
    scheme: Scheme,
    binary: bool,
}

impl Verifier {
    fn whole(&self, message: Input, signature: Input) -> Result<u64> {
        let signature = if self.binary { signature } else { signature.decoded() };
        let written = signature.read_all(MAX_SIGNATURE_TEXT)?;
        let signature = self.decode(&written).ok_or_else(|| Rejected(NOT_HEX.into()))?;
        let message = message.hash(self.key.stream(self.scheme)?)?;
        match fault(self.key.verify_stream(&message, &signature))? {
            Some(cause) => bail!(Rejected(cause)),
            None => Ok(1),
        }
    }

    fn lines(&self, messages: Input, signatures: Input) -> Result<u64> {
        let progress = messages.progress(LINES_DONE);
        let framing = if self.binary { Framing::Fixed(self.key.byte_len()) } else { Framing::Text };
        let mut signatures = Lines::new(signatures, framing);
        let mut messages = Lines::new(messages, Framing::Messages);
        let (mut count, mut failed) = (0, 0);
        while let Some((_, batch)) = messages.next_batch(self.key.engine())? {
            let mut rest = &batch[..];
            while !rest.is_empty() {
                let faults = match signatures.take(rest.len())? {
                    Some((_, written)) => self.faults(rest, &written),
                    None => rest.iter().map(|_| Ok(Some("there is no signature".into()))).collect(),
                };
                let judged;
                (judged, rest) = rest.split_at(faults.len());
                for (message, fault) in judged.iter().zip(faults) {
                    count += 1;
                    if let Some(cause) = fault.with_context(|| format!("line {count}"))? {
                        failed += 1;
                        let hint = oddity(message);
                        progress.suspend(|| report(format_args!("line {count}: {cause}{hint}")));
                    }
                }
            }
            progress.set_position(count);
        }

        while let Some((first, extra)) = signatures.next_batch(self.key.engine())? {
            let is_blank = |written| !self.binary && self.decode(written) == Some(vec![]);
            if let Some((line, _)) = (first..).zip(extra).find(|(_, written)| !is_blank(written)) {
                bail!(Rejected(format!("line {line}: there is a signature but no message")));
            }
        }
        ensure!(failed == 0, Rejected(format!("{failed} of {count} signatures failed")));
        Ok(count)
    }

    /// What is wrong with each signature, if anything.
    fn faults(&self, messages: &[&[u8]], written: &[&[u8]]) -> Vec<Result<Option<String>, Error>> {
        let decode =
            |part: &&[&[u8]]| part.iter().map(|text| self.decode(text)).collect::<Vec<_>>();
        let parts: Vec<_> = written.chunks(DECODED_TOGETHER).collect();
        let decoded: Vec<_> = self.key.engine().map(&parts, decode).into_iter().flatten().collect();
        let pairs = messages.iter().zip(&decoded).filter_map(|(m, s)| Some((m, s.as_ref()?)));
        let mut verdicts =
            self.key.verify_batch(self.scheme, &pairs.collect::<Vec<_>>()).into_iter();
        let judge = |signature: &Option<_>| match signature {
            Some(_) => fault(verdicts.next().expect("each pair gets a verdict")),
            None => Ok(Some(NOT_HEX.into())),
        };
        decoded.iter().map(judge).collect()
    }

    /// Hex may be in any case, spaced, wrapped, quoted, or have colons or `0x`.
    fn decode(&self, written: &[u8]) -> Option<Vec<u8>> {
        if self.binary {
            return Some(written.into());
        }
        if written.len() > MAX_SIGNATURE_TEXT {
            return None;
        }
        let mut digits = written.to_vec();
        digits.retain(|byte| !byte.is_ascii_whitespace() && !matches!(byte, b':' | b'"'));
        let start = if matches!(digits[..], [b'0', b'x' | b'X', ..]) { 2 } else { 0 };
        base16ct::mixed::decode_vec(&digits[start..]).ok()
    }
}

/// Tells a bad signature's cause from an error that stopped the verification.
fn fault(verdict: Result<(), Error>) -> Result<Option<String>, Error> {
    match verdict {
        Err(error) if error.is_bad_signature() => Ok(Some(error.to_string())),
        other => other.map(|()| None),
    }
}

/// What an editor would not show about a line that failed.
fn oddity(message: &[u8]) -> &'static str {
    if message.is_empty() {
        " (an empty line is a message too)"
    } else if message.contains(&b'\r') {
        " (a lone CR ends no line, and is part of the message)"
    } else if message.trim_ascii().len() < message.len() {
        " (white space at the line's ends is part of the message)"
    } else {
        ""
    }
}
