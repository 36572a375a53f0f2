//! Lists the keys in a file.
//!
//! Text is taken apart the same way whoever wrote it: into JSON values, then into PEM blocks, and what
//! remains into words of base64. A word counts for what its bytes are, and text in base64 or in a
//! string is searched in turn.

use super::armour::{self, Block};
use super::found::{Found, Key, Names, Rank, Wanted, name};
use super::text::{self, contains, layout, starts_with};
use super::words::{self, Words};
use super::{der, numbers, unread};
use crate::{Error, Result};
use std::ops::Range;

#[cfg(feature = "jwk")]
mod structured;

/// Of text in strings or base64. Each level reads its part of the file once more.
const MAX_LAYERS: usize = 3;
/// How far from a key its name may stand.
const NAME_REACH: usize = 256;
/// Less than this of a key is an example in a comment.
const LEAST_DAMAGED_DIGITS: usize = 128;

pub(super) fn search(bytes: &[u8], wanted: Wanted) -> Result<Found> {
    let mut found = Found::default();
    if der::is_file(bytes) {
        found.add(der::read(bytes)?, Rank::Marked, Names::new());
    } else if let Some(error) = unread::binary(bytes) {
        return Err(error);
    } else {
        found = Search { wanted, layers: 0, names: Names::new() }.text(&text::utf8(bytes));
    }
    Ok(found)
}

/// A place in a file.
#[derive(Clone)]
struct Search {
    wanted: Wanted,
    layers: usize,
    names: Names,
}

impl Search {
    fn text(&self, text: &[u8]) -> Found {
        let mut found = Found::default();
        let Err(error) = self.json(text, &mut found) else { return found };
        let mut found = Found::default();
        self.plain(text, &mut found);
        // A part of a broken JWK set must not pass for the whole.
        if contains(text, r#""kty""#) || contains(text, r#""keys""#) {
            found.entries.retain(|entry| entry.rank == Rank::Marked);
        }
        found.note_unread(error);
        found
    }

    #[cfg(not(feature = "jwk"))]
    fn json(&self, text: &[u8], found: &mut Found) -> Result<()> {
        text::json_start(text)
            .map_or(Ok(()), |_| Err(unread::JSON))
            .map(|()| self.plain(text, found))
    }

    /// Text that is not JSON as it stands.
    fn plain(&self, escaped: &[u8], found: &mut Found) {
        let text = text::unescape(escaped);
        if text.len() < escaped.len()
            && text::json_start(&text).is_some()
            && self.layers < MAX_LAYERS
        {
            return found.adopt(self.deeper().text(&text), Rank::Marked);
        }
        let mut rest = &text[..];
        while let Some((before, block, after)) = armour::first_block(rest) {
            self.loose(before, found);
            self.named_by(before).block(block, found);
            rest = after;
        }
        self.loose(rest, found);
    }

    fn block(self, Block { label, cipher, contents }: Block, found: &mut Found) {
        let has = |word| label.contains(word);
        let key = match cipher {
            _ if label.ends_with("CERTIFICATE") => {
                Ok(Key::Certificate(contents.map(|der| der.to_vec())))
            }
            _ if has("PGP") => return found.note_unread(unread::OPENPGP),
            _ if has("REQUEST") => return found.note_unread(unread::REQUEST),
            _ if has("PKCS7") => return found.note_unread(unread::PKCS7),
            _ if !label.ends_with("KEY") => {
                return contents.iter().for_each(|der| self.embedded(der::read(der), false, found));
            }
            #[cfg(feature = "openssh")]
            _ if has("OPENSSH") => {
                contents.and_then(|bytes| super::openssh::private_key(&bytes, self.wanted))
            }
            #[cfg(not(feature = "openssh"))]
            _ if has("OPENSSH") => Err(unread::OPENSSH),
            None => contents.and_then(|der| der::read(&der)),
            Some(_) if !label.starts_with("RSA") => {
                Err(Error::OtherAlgorithm { found: label.replace("PRIVATEKEY", "") })
            }
            #[cfg(feature = "encrypted")]
            Some(cipher) => {
                contents.and_then(|bytes| super::old_pem::locked(&cipher, bytes)).map(Key::Locked)
            }
            #[cfg(not(feature = "encrypted"))]
            Some(_) => Err(unread::ENCRYPTED),
        };
        let as_key = if has("PUBLIC") { Key::Public } else { Key::Private };
        found.add(key.unwrap_or_else(|error| as_key(Err(error))), Rank::Marked, self.names);
    }

    /// Text with no JSON, escapes or armour.
    fn loose(&self, text: &[u8], found: &mut Found) {
        if let Some(error) = unread::other_armour(text) {
            return found.note_unread(error);
        }
        let words = Words::new(text);
        found.add_dnskeys(text, &self.names);
        for (i, key) in numbers::labelled(&words) {
            found.add(key, Rank::Embedded, self.named_by(&text[..words.span(i).start]).names);
        }
        let (mut i, mut used) = (0, 0);
        while i < words.len() {
            let before = &text[used..words.span(i).start];
            let value = self.value(&words, i, before, found);
            // A short word at its end may rather be the next one's name.
            let last = value.clone().and_then(|mut value| value.rfind(|&j| words.is_long(j)));
            used = last.map_or(used, |last| words.span(last).end);
            i = value.map_or(i + 1, |value| value.end);
        }
        unread::loose(text).into_iter().for_each(|error| found.note_unread(error));
    }

    /// Reads what starts at word `i`, if anything does, and returns its words.
    fn value(
        &self,
        words: &Words<'_>,
        i: usize,
        before: &[u8],
        found: &mut Found,
    ) -> Option<Range<usize>> {
        let head = words.head(i)?;
        if let Some(len) = der::announced_len(&head) {
            let value = words.holding(i, len);
            let digits = words.digits(value.clone());
            let is_cut = 3 * digits.len() / 4 < len;
            let whole_groups = if is_cut { &digits[..digits.len() / 4 * 4] } else { digits };
            let key = text::base64(whole_groups).and_then(|der| der::read(&der));
            self.named_by(before).embedded(key, digits.len() >= LEAST_DAMAGED_DIGITS, found);
            Some(value)
        } else if is_ssh_key(&head) {
            self.named_by(before).ssh_key(words, i, found);
            Some(i..i + 1)
        } else if let Some(error) = unread::binary(&head) {
            found.note_unread(error);
            None
        } else if words::is_text(&head) && self.layers < MAX_LAYERS {
            let value = words.holding_text(i);
            // A word that merely follows may have joined it, so its last group need not be whole.
            let digits = words.digits(value.clone());
            let bytes = text::base64(digits)
                .or_else(|_| text::base64(&digits[..digits.len() / 4 * 4]))
                .ok()?;
            let mut inner = self.named_by(before).deeper().text(&text::utf8(&bytes));
            inner.keep_the_plainest(self.wanted);
            found.adopt(inner, Rank::Embedded);
            Some(value)
        } else {
            None
        }
    }

    /// DER that nothing marks as a key. If it `is_long` and damaged, it may be the one that is meant.
    fn embedded(&self, key: Result<Key>, is_long: bool, found: &mut Found) {
        let key = match key {
            // An ECDSA signature, or Diffie-Hellman parameters, are two numbers as well.
            Ok(Key::Public(Ok(key))) if !key.may_be_rsa() => return,
            Ok(key) => key,
            Err(error @ (Error::TruncatedKey | Error::MalformedKey { .. })) if is_long => {
                Key::Private(Err(error))
            }
            Err(Error::NoKey | Error::MalformedKey { .. }) => return,
            Err(error) => return found.note_unread(error),
        };
        found.add(key, Rank::Embedded, self.names.clone());
    }

    fn ssh_key(mut self, words: &Words<'_>, i: usize, found: &mut Found) {
        let line = words.line_before(i);
        if starts_with(line, b"#") {
            return;
        }
        #[cfg(feature = "openssh")]
        let key =
            text::base64(words.digits(i..i + 1)).and_then(|key| super::openssh::public_key(&key));
        #[cfg(not(feature = "openssh"))]
        let key = Err(unread::OPENSSH);
        let key = Key::Public(key);
        let near = &line[line.len().saturating_sub(4 * NAME_REACH)..];
        if starts_with(line, b"@revoked") || contains(near, "@revoked") {
            found.revoke(&key);
        }
        let after = words.text[words.span(i).end..].iter().take(NAME_REACH);
        self.add_names(&Vec::from_iter(after.copied().take_while(|&byte| !is_line_end(byte))));
        // Its type stands before it on a line of OpenSSH's.
        let is_line =
            line.last().is_some_and(|&byte| text::is_space(byte)) && contains(near, "ssh-");
        found.add(key, if is_line { Rank::SshLine } else { Rank::Embedded }, self.names);
    }

    fn deeper(&self) -> Self {
        Self { layers: self.layers + 1, ..self.clone() }
    }

    /// With the words of the last line in `before` that has any.
    fn named_by(&self, before: &[u8]) -> Self {
        let near = &before[before.len().saturating_sub(NAME_REACH)..];
        let has_word = |line: &&[u8]| line.iter().any(|&byte| layout(byte) == text::DIGIT);
        let mut named = self.clone();
        named.add_names(near.rsplit(|&byte| is_line_end(byte)).find(has_word).unwrap_or_default());
        named
    }

    fn add_names(&mut self, line: &[u8]) {
        let parts = |&byte: &u8| {
            layout(byte).is_ascii() && !matches!(layout(byte), text::DIGIT | b'.' | b'@')
        };
        let names = line.split(parts).filter(|name| !name.is_empty());
        self.names.extend(names.map(name));
    }
}

fn is_line_end(byte: u8) -> bool {
    matches!(layout(byte), b'\n' | b'\r')
}

/// The length of its algorithm's name comes first.
fn is_ssh_key(head: &[u8]) -> bool {
    starts_with(head, &[0; 3])
        && ["ssh-", "ecdsa-", "sk-"].iter().any(|name| starts_with(&head[4..], name.as_bytes()))
}
