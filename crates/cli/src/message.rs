//! The forms in which `sign` and `verify` take their messages.

use crate::encoding::{Encoding, recognise};
use crate::input::Input;
use crate::lines::{Framing, MAX_LINE};
use crate::scheme::{HashName, SchemeArgs};
use anyhow::{Context, Result, anyhow, bail};
use modlane_rsa::{Hash, PublicKey};
use std::borrow::Cow;

/// Many times the longest digest with a file's name.
const MAX_DIGEST_TEXT: usize = 16 << 10;

#[derive(clap::Args)]
pub struct MessageArgs {
    /// The input is the message's digest, for pkcs1 or pss: hex, base64, or without --lines raw bytes
    #[arg(long)]
    digest: bool,
    /// The input, or each line, is text that stands for the bytes: hex or base64
    #[arg(long, value_name = "ENCODING", ignore_case = true, hide_possible_values = true)]
    message_encoding: Option<Encoding>,
}

#[derive(Clone, Copy)]
pub enum Form {
    Bytes,
    Encoded(Encoding),
    Digest(Hash, Option<Encoding>),
}

impl MessageArgs {
    pub fn form(&self, scheme: &SchemeArgs, key: &PublicKey) -> Result<Form> {
        Ok(match self.message_encoding {
            encoding if self.digest => Form::Digest(scheme.hash_of_digests(key)?, encoding),
            encoding => encoding.map_or(Form::Bytes, Form::Encoded),
        })
    }
}

impl Form {
    pub fn is_digest(self) -> bool {
        matches!(self, Self::Digest(..))
    }

    pub fn framing(self) -> Framing {
        if matches!(self, Self::Bytes) { Framing::Messages } else { Framing::Text }
    }

    /// The one message, for every form but bytes, which are streamed.
    pub fn read_whole(self, input: Input) -> Result<Vec<u8>> {
        let context = format!("cannot use {}", input.name);
        let Self::Digest(hash, None) = self else {
            return Ok(self.decode(&input.decoded().read_all(MAX_LINE)?).context(context)?.into());
        };
        // Raw bytes may start as a byte-order mark does.
        let raw = input.read_all(MAX_DIGEST_TEXT)?.to_vec();
        let text = Input::from_bytes(raw.clone()).decoded().read_all(3 * MAX_DIGEST_TEXT)?;
        let written = recognise(&text, hash.output_len(), None).map(|(_, digest)| digest);
        let is_digest = |bytes: &Vec<u8>| HashName::with_len(bytes.len()).is_some();
        let digest = written.filter(|digest| is_digest(digest) || !is_digest(&raw));
        check_digest(digest.unwrap_or(raw), hash).context(context)
    }

    /// The messages of the lines from number `first` on, up to a bad one, and what is wrong with that.
    pub fn decode_lines<'a>(
        self,
        first: u64,
        lines: &[&'a [u8]],
    ) -> (Vec<Cow<'a, [u8]>>, Result<()>) {
        let mut messages = Vec::with_capacity(lines.len());
        let outcome = (first..).zip(lines).try_for_each(|(number, line)| {
            messages.push(self.decode(line).with_context(|| format!("line {number}"))?);
            Ok(())
        });
        (messages, outcome)
    }

    fn decode(self, text: &[u8]) -> Result<Cow<'_, [u8]>> {
        Ok(match self {
            Self::Bytes => text.into(),
            Self::Encoded(encoding) => encoding
                .decode(text)
                .ok_or_else(|| anyhow!("the message is not {}", encoding.name()))?
                .into(),
            Self::Digest(hash, named) => {
                let expected = named.map_or("hex or base64", Encoding::name);
                let digest = recognise(text, hash.output_len(), named);
                check_digest(
                    digest.ok_or_else(|| anyhow!("the digest is not {expected}"))?.1,
                    hash,
                )?
                .into()
            }
        })
    }
}

fn check_digest(digest: Vec<u8>, hash: Hash) -> Result<Vec<u8>> {
    let (expected, found) = (hash.output_len(), digest.len());
    if found != expected {
        let hint =
            HashName::with_len(found).map_or(String::new(), |name| format!(": use --hash {name}"));
        bail!("the digest's length is {found} bytes, and {hash} makes {expected}{hint}");
    }
    Ok(digest)
}
