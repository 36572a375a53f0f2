//! The search through JSON.

use super::Search;
use crate::Result;
use crate::format::found::{Entry, Found, Rank, name};
use crate::format::json::{Object, Value};
use crate::format::{jwk, text};

/// Each level reads its part of the file once more. What lies deeper is not searched as JSON.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// At the top, or in a set at the top.
    Top,
    InSet,
    Elsewhere,
}

impl Search {
    /// Searches every object in `text`, and what stands between them.
    pub(super) fn json(&self, mut text: &[u8], found: &mut Found) -> Result<()> {
        while let Some(start) = text::json_start(text) {
            let (before, value);
            (before, (value, text)) = (&text[..start], Value::first(&text[start..])?);
            self.plain(before, found);
            let place = if self.layers == 0 { Place::Top } else { Place::InSet };
            self.json_value(value, place, 0, found);
        }
        self.plain(text, found);
        Ok(())
    }

    fn json_value(&self, value: Value<'_>, place: Place, depth: usize, found: &mut Found) {
        let value_in_reach = Some(value).filter(|_| depth < MAX_DEPTH);
        let nests = |items: &Vec<Value<'_>>| {
            items.iter().any(|item| item.starts(b'{') || item.starts(b'['))
        };
        if let Some(object) = value_in_reach.and_then(Value::object) {
            self.json_object(&object, place, depth, found);
        } else if let Some(items) = value_in_reach.and_then(Value::array).filter(nests) {
            items.into_iter().for_each(|item| self.json_value(item, place, depth + 1, found));
        } else {
            // A list of strings may be the lines of one key.
            self.plain(value.as_written(), found);
        }
    }

    fn json_object(&self, object: &Object<'_>, place: Place, depth: usize, found: &mut Found) {
        let is_set = object.get("keys").is_some_and(|keys| keys.starts(b'['));
        let is_expected = place != Place::Elsewhere && !is_set;
        if let Some(key) = jwk::key(object, is_expected) {
            if jwk::is_revoked(object) {
                found.revoke(&key);
            }
            let is_marked = place == Place::Top && object.get("kty").or(object.get("n")).is_some();
            let kid = object.get("kid").and_then(identifier);
            return found.entries.push(Entry {
                key,
                rank: if is_marked { Rank::Marked } else { Rank::Embedded },
                names: kid.map_or_else(|| self.names.clone(), |kid| vec![name(kid)]),
                verifies: Some(jwk::verifies(object)),
            });
        }
        let ids = object.0.iter().filter(|(label, _)| names_its_object(label));
        let ids = Vec::from_iter(ids.filter_map(|&(_, id)| identifier(id)).take(3).map(name));
        for (label, value) in &object.0 {
            let mut member = self.clone();
            let place = match (&**label, place) {
                ("keys", Place::Top) if depth == 0 && is_set => Place::Top,
                ("keys", _) if is_set => Place::InSet,
                _ => {
                    member.names.push(name(label));
                    member.names.extend_from_slice(&ids);
                    Place::Elsewhere
                }
            };
            member.json_value(*value, place, depth + 1, found);
        }
    }
}

/// As in `kid`, `KeyId`, `private_key_id`, `key_identifier` and `name`.
fn names_its_object(member: &str) -> bool {
    let member = member.to_ascii_lowercase();
    member.ends_with("id") || member.ends_with("identifier") || member == "name"
}

/// A string, or a number as some providers write.
fn identifier(id: Value<'_>) -> Option<String> {
    let number = || str::from_utf8(id.as_written()).ok().filter(|n| n.parse::<i128>().is_ok());
    id.text().or_else(|| number().map(Into::into))
}
