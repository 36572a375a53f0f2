//! Finds PEM armour in text, and ignores all that is not the key.
//!
//! The layout of the text is public: which characters are base64 digits, and what the others are.
//! No branch or address depends on which digit one is.

use crate::{Error, Result};
use base64ct::{Base64Unpadded, Encoding};
use modlane_core::mask::Mask;
use zeroize::Zeroizing;

pub(super) type SecretBytes = Zeroizing<Vec<u8>>;

const DASHES: &[u8] = b"-----";

pub(super) struct Block {
    /// Without its spaces.
    pub(super) label: String,
    /// The `DEK-Info` header of a key that is encrypted in OpenSSL's traditional way.
    pub(super) cipher: Option<String>,
    pub(super) contents: Result<SecretBytes>,
}

/// The input as UTF-8, by its byte-order mark if it has one.
pub(super) fn text(bytes: &[u8]) -> SecretBytes {
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let room = decoder.max_utf8_buffer_length(bytes.len()).expect("key files are short");
    let mut text = Zeroizing::new(vec![0; room]);
    let (_, _, len, _) = decoder.decode_to_utf8(bytes, &mut text, true);
    text.truncate(len);
    text
}

pub(super) fn blocks(mut text: &[u8]) -> impl Iterator<Item = Block> {
    std::iter::from_fn(move || {
        let start = (0..text.len()).find(|&i| boundary(&text[i..], b"BEGIN").is_some())?;
        let (label, body) = boundary(&text[start..], b"BEGIN")?;
        let (cipher, body) = cipher_header(body).map_or((None, body), |(c, rest)| (Some(c), rest));
        let digits;
        (digits, text) = split_at_dash(body);
        let contents = if boundary(text, b"END").is_some() {
            base64(digits)
        } else {
            Err(Error::TruncatedKey)
        };
        Some(Block { label, cipher, contents })
    })
}

fn split_at_dash(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().position(|&byte| layout(byte) == b'-').unwrap_or(text.len()))
}

/// The value of `DEK-Info` after `Proc-Type`, and what follows it. Line ends may have been lost,
/// so the value ends by its length.
fn cipher_header(body: &[u8]) -> Option<(String, &[u8])> {
    let rest = split_at_dash(body).1.strip_prefix(b"-Type:")?;
    let rest = split_at_dash(rest).1.strip_prefix(b"-Info:")?;
    let comma = rest.iter().take(32).position(|&byte| byte == b',')?;
    let iv_digits = if rest.trim_ascii_start().starts_with(b"AES") { 32 } else { 16 };
    let (value, rest) = rest.split_at_checked(comma + 1 + iv_digits)?;
    Some((String::from_utf8_lossy(value).into(), rest))
}

/// `text` from its first JSON object on.
pub(super) fn json_object(text: &[u8]) -> Option<&[u8]> {
    let braces = (0..text.len()).filter(|&i| layout(text[i]) == b'{');
    braces.map(|i| &text[i..]).find(|json| json[1..].trim_ascii_start().starts_with(b"\""))
}

/// Whether `text` has the label of a key, though perhaps not the dashes around it.
pub(super) fn names_a_key(text: &[u8]) -> bool {
    let labels = [b"VATE KEY", b"BLIC KEY"].map(|label| u64::from_le_bytes(*label));
    let (mut window, mut found) = (0, Mask::from_bit(0));
    for &byte in text {
        window = window >> 8 | u64::from(byte) << 56;
        found = found | Mask::equal(window, labels[0]) | Mask::equal(window, labels[1]);
    }
    found.declassify("the layout of a key file is public")
}

/// The label of a `-----WORD LABEL-----` that starts `text`, and what follows it.
fn boundary<'a>(text: &'a [u8], word: &[u8]) -> Option<(String, &'a [u8])> {
    if layout(*text.first()?) != b'-' {
        return None;
    }
    let rest = text.strip_prefix(DASHES)?.strip_prefix(word)?;
    let (label, rest) = split_at_dash(rest);
    let label = label.iter().copied().filter(u8::is_ascii_alphanumeric).map(char::from).collect();
    Some((label, &rest[rest.iter().take_while(|&&byte| layout(byte) == b'-').count()..]))
}

/// Decodes the base64 digits in `text`, apart from the letters of `\n`, `\r` and `\t`.
pub(super) fn base64(mut text: &[u8]) -> Result<SecretBytes> {
    let mut digits = Zeroizing::new(Vec::with_capacity(text.len()));
    while let [byte, rest @ ..] = text {
        text = match layout(*byte) {
            DIGIT => {
                digits.push(*byte);
                rest
            }
            b'\\' => match rest {
                // Java's and .NET's writers of JSON escape `=` and `+`.
                [b'n' | b'r' | b't', rest @ ..]
                | [b'u', b'0', b'0', b'3', b'D' | b'd', rest @ ..] => rest,
                [b'u', b'0', b'0', b'2', b'B' | b'b', rest @ ..] => {
                    digits.push(b'+');
                    rest
                }
                _ => rest,
            },
            _ => rest,
        };
    }
    let len = Base64Unpadded::decode_in_place(&mut digits).map(<[u8]>::len);
    digits.truncate(len.map_err(|_| Error::malformed("its base64 has lost or gained characters"))?);
    Ok(digits)
}

const DIGIT: u8 = b'A';

/// [`DIGIT`] for every base64 digit, and any other byte as it is.
pub(super) fn layout(byte: u8) -> u8 {
    let byte = u64::from(byte);
    // The top bit is set if neither difference is negative.
    let within =
        |low: u8, high: u8| !(byte.wrapping_sub(low.into()) | u64::from(high).wrapping_sub(byte));
    let digit = within(b'A', b'Z') | within(b'a', b'z') | within(b'/', b'9') | within(b'+', b'+');
    let kind = Mask::from_bit(digit >> 63).select(DIGIT.into(), byte) as u8;
    modlane_core::secret::declassify(kind, "the layout of a key file is public")
}
