//! Keeps secrets and control characters out of what the host prints.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

/// Shorter values would blank out ordinary words.
const SHORTEST_SECRET: usize = 6;
const LONGEST_TEXT: usize = 4096;
pub const REDACTED: &str = "[redacted]";

/// Values that must not be printed.
#[derive(Default)]
pub struct Secrets {
    forms: BTreeSet<String>,
    size: usize,
}

impl Secrets {
    /// Adds a value as it may appear: plain, line by line, escaped, or in base64.
    pub fn add(&mut self, value: &[u8]) {
        if value.len() < SHORTEST_SECRET {
            return;
        }
        self.insert(BASE64_STANDARD.encode(value));
        for line in str::from_utf8(value)
            .unwrap_or_default()
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= SHORTEST_SECRET)
        {
            let escaped = Value::from(line).to_string();
            [line, &escaped[1..escaped.len() - 1]].into_iter().for_each(|form| self.insert(form.into()));
        }
    }

    fn insert(&mut self, form: String) {
        let size = form.len() + 64;
        self.size += if self.forms.insert(form) { size } else { 0 };
    }

    /// Adds what is secret in a Secret, a TokenRequest or a TokenReview.
    pub fn add_object(&mut self, json: &[u8]) {
        let object: Value = serde_json::from_slice(json).unwrap_or_default();
        let values = |field| {
            object[field].as_object().into_iter().flatten().filter_map(|(_, value): (_, &Value)| value.as_str())
        };
        values("data").filter_map(|value| BASE64_STANDARD.decode(value).ok()).for_each(|value| self.add(&value));
        let tokens = ["spec", "status"].into_iter().filter_map(|field| object[field]["token"].as_str());
        values("stringData").chain(tokens).for_each(|value| self.add(value.as_bytes()));
    }

    /// About how many bytes it takes.
    pub(crate) fn size(&self) -> usize {
        self.size
    }

    /// Each form of each value.
    pub fn forms(&self) -> impl Iterator<Item = &str> {
        self.forms.iter().map(String::as_str)
    }

    /// Marks the bytes of `text` that belong to a secret.
    fn mark(&self, text: &str, hidden: &mut [bool]) {
        for secret in self.forms.iter().filter(|secret| secret.len() <= text.len()) {
            text.match_indices(secret).for_each(|(start, _)| hidden[start..start + secret.len()].fill(true));
        }
    }
}

/// `text` without any of these secrets.
pub(crate) fn redact(text: &str, secrets: &[&Secrets]) -> String {
    let mut hidden = vec![false; text.len()];
    secrets.iter().for_each(|secrets| secrets.mark(text, &mut hidden));
    let mut shown = String::with_capacity(text.len());
    for (position, character) in text.char_indices() {
        match hidden[position] {
            false => shown.push(character),
            true if position == 0 || !hidden[position - 1] => shown.push_str(REDACTED),
            true => {}
        }
    }
    shown
}

/// A plugin's text as one line of bounded length, safe for a log or a terminal.
pub fn printable(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_TEXT)];
    let mut line = String::with_capacity(kept.len());
    for character in kept.chars() {
        // The ranges are line separators and the marks that reorder text.
        match character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            true => line.extend(character.escape_default()),
            false => line.push(character),
        }
    }
    line + if kept.len() < text.len() { "..." } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_go_in_each_form_even_where_they_overlap() {
        let mut secrets = Secrets::default();
        secrets.add_object(br#"{"data": {"a": "aHVudGVyMg==", "b": "b24="}, "stringData": {"c": "ter2\"x\n"}}"#);
        let text = r#"on hunter2"x, aHVudGVyMg== and "ter2\"x""#;
        assert_eq!(redact(text, &[&secrets]), r#"on [redacted], [redacted] and "[redacted]""#);
    }

    #[test]
    fn text_stays_on_its_line() {
        assert_eq!(printable("a\nb\x1b[2J é"), r"a\nb\u{1b}[2J é");
        assert_eq!(printable(&"é".repeat(9000)).len(), LONGEST_TEXT + 3);
    }
}
