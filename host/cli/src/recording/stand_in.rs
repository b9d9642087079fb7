//! What takes a secret's place. Equal secrets get equal stand-ins, in whatever encoding they appear, so a plugin that
//! is given a stand-in and passes it on does just what the recording shows.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, RandomState},
    ops::{Bound, Range},
};

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD},
};
use serde_json::Value;

const PREFIX: &str = "redacted-";
const LENGTH: usize = PREFIX.len() + 16;
/// Shorter values are not searched for: they would blank out ordinary words.
pub const SHORTEST: usize = 6;

/// Makes stand-ins with a key that is never written, so that a guess at a secret cannot be checked against one.
#[derive(Default)]
pub struct Namer(RandomState);

impl Namer {
    /// White space around the value stays, since plugins trim it.
    pub fn stand_in(&self, value: &[u8]) -> Vec<u8> {
        let (start, core) = (value.len() - value.trim_ascii_start().len(), value.trim_ascii());
        if core.is_empty() || is_stand_in(core) {
            return value.into();
        }
        let name = format!("{PREFIX}{:016x}", self.0.hash_one(core));
        [&value[..start], name.as_bytes(), &value[start + core.len()..]].concat()
    }
}

fn is_stand_in(text: &[u8]) -> bool {
    text.len() == LENGTH && text.strip_prefix(PREFIX.as_bytes()).is_some_and(|n| n.iter().all(u8::is_ascii_hexdigit))
}

/// Where the stand-ins in a text are.
pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    let places = text.match_indices(PREFIX).map(|(start, _)| start..start + LENGTH);
    places.filter(|place| text.as_bytes().get(place.clone()).is_some_and(is_stand_in))
}

/// Secrets in each form that they may take, with what replaces that form.
#[derive(Default)]
pub struct Table {
    forms: BTreeMap<Vec<u8>, Vec<u8>>,
    beginnings: HashSet<[u8; SHORTEST]>,
    pub bytes: usize,
}

impl Table {
    /// Adds those forms of `value`, and of its lines, that have at least `shortest` bytes.
    pub fn add(&mut self, namer: &Namer, value: &[u8], shortest: usize) {
        let parts = value.split(|byte| *byte == b'\n').chain([value]).map(<[u8]>::trim_ascii);
        for whole in parts.clone().chain([value]).filter(|whole| whole.len() >= shortest) {
            for encoding in [BASE64_STANDARD, BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
                self.insert(encoding.encode(whole).into(), encoding.encode(namer.stand_in(whole)).into());
            }
        }
        for part in parts.filter(|part| part.len() >= shortest) {
            let stand_in = namer.stand_in(part);
            self.insert(part.into(), stand_in.clone());
            if let Ok(text) = str::from_utf8(part) {
                let quoted = Value::from(text).to_string();
                let in_form: String = url::form_urlencoded::byte_serialize(part).collect();
                for form in [&quoted[1..quoted.len() - 1], &in_form, &in_form.replace('+', "%20")] {
                    self.insert(form.into(), stand_in.clone());
                }
            }
        }
    }

    fn insert(&mut self, form: Vec<u8>, stand_in: Vec<u8>) {
        if let Some(beginning) = form.first_chunk().filter(|_| !self.forms.contains_key(&form)) {
            self.beginnings.insert(*beginning);
            self.bytes += form.len() + 128;
            self.forms.insert(form, stand_in);
        }
    }

    /// The longest form that `text` starts with, and its replacement.
    fn at(&self, mut text: &[u8]) -> Option<(&[u8], &[u8])> {
        while self.beginnings.contains(text.first_chunk::<SHORTEST>()?) {
            let (form, stand_in) =
                self.forms.range::<[u8], _>((Bound::Unbounded, Bound::Included(text))).next_back()?;
            if text.starts_with(form) {
                return Some((form, stand_in));
            }
            text = &text[..form.iter().zip(text).take_while(|(a, b)| a == b).count()];
        }
        None
    }
}

/// Replaces the secrets of some tables.
pub struct Search<'a> {
    pub tables: Vec<&'a Table>,
    /// Names that are shown anyway. A secret that is part of one is not searched for.
    pub public: &'a str,
}

impl Search<'_> {
    /// `text` without secrets of `shortest` bytes or more, or `None` if it has none.
    pub fn replace(&self, text: &[u8], shortest: usize) -> Option<Vec<u8>> {
        if self.tables.iter().all(|table| table.forms.is_empty()) {
            return None;
        }
        let plain = self.replace_forms(text, shortest);
        self.replace_encoded(plain.as_deref().unwrap_or(text), shortest).or(plain)
    }

    fn replace_forms(&self, text: &[u8], shortest: usize) -> Option<Vec<u8>> {
        let is_public = |form: &[u8]| str::from_utf8(form).is_ok_and(|form| self.public.contains(form));
        splice(text, |rest| {
            if rest.get(..LENGTH).is_some_and(is_stand_in) {
                return (LENGTH, None);
            }
            let found = self.tables.iter().filter_map(|table| table.at(rest)).max_by_key(|(form, _)| form.len());
            let found = found.filter(|(form, _)| form.len() >= shortest && !is_public(form));
            found.map_or((1, None), |(form, stand_in)| (form.len(), Some(stand_in.into())))
        })
    }

    /// Looks inside base64, where a secret may be one part among others, as in `user:password`.
    fn replace_encoded(&self, text: &[u8], shortest: usize) -> Option<Vec<u8>> {
        splice(text, |rest| {
            let digits = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).count();
            if digits < SHORTEST {
                return (digits.max(1), None);
            }
            let inner = rest.get(..digits.next_multiple_of(4)).and_then(|run| BASE64_STANDARD.decode(run).ok());
            match inner.and_then(|inner| self.replace(&inner, shortest)) {
                Some(inner) => (digits.next_multiple_of(4), Some(BASE64_STANDARD.encode(inner).into())),
                None => (digits, None),
            }
        })
    }
}

/// `step` takes what is left of the text, and says how many bytes to pass and what, if anything, replaces them.
fn splice(text: &[u8], step: impl Fn(&[u8]) -> (usize, Option<Vec<u8>>)) -> Option<Vec<u8>> {
    let (mut result, mut copied, mut position) = (vec![], 0, 0);
    while position < text.len() {
        let (length, replacement) = step(&text[position..]);
        if let Some(replacement) = replacement {
            result.extend_from_slice(&text[copied..position]);
            result.extend(replacement);
            copied = position + length;
        }
        position += length;
    }
    (copied > 0).then(|| [&result, &text[copied..]].concat())
}
