//! Whether two calls are the same, when the recorded one has stand-ins.
//!
//! A stand-in that the plugin had been given must come out again. Any other hides something that the plugin made up,
//! such as a password, and so matches whatever it makes up now.

use std::collections::HashMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{
    format::{Call, Plugin, Reconcile},
    stand_in,
};

/// By stand-in, the position of the first call that could have passed it on.
pub struct Givens(HashMap<String, usize>);

impl Givens {
    pub fn of(plugin: &Plugin, reconcile: &Reconcile) -> Self {
        let mut givens = Self(HashMap::new());
        if reconcile.redacted {
            givens.add(&plugin.settings, 0);
            givens.add(&reconcile.key.as_str().into(), 0);
            for (at, call) in reconcile.calls.iter().enumerate() {
                [&call.answer, &call.error].into_iter().for_each(|value| givens.add(value, at + 1));
            }
        }
        givens
    }

    fn add(&mut self, value: &Value, from: usize) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.add(item, from)),
            Value::Object(fields) => fields.values().for_each(|field| self.add(field, from)),
            Value::String(text) => {
                for text in decoded(text).iter().chain([text]) {
                    stand_in::find(text).for_each(|place| _ = self.0.entry(text[place].into()).or_insert(from));
                }
            }
            _ => {}
        }
    }

    /// Whether `new` is what was recorded at position `at`.
    pub fn matches(&self, at: usize, recorded: &Value, new: &Value) -> bool {
        match (recorded, new) {
            (Value::Array(old), Value::Array(new)) => {
                old.len() == new.len() && old.iter().zip(new).all(|(old, new)| self.matches(at, old, new))
            }
            (Value::Object(old), Value::Object(new)) => {
                let same = |(name, old)| new.get::<String>(name).is_some_and(|new| self.matches(at, old, new));
                old.len() == new.len() && old.iter().all(same)
            }
            (Value::String(old), Value::String(new)) => {
                old == new
                    || self.fits(at, old, new)
                    || decoded(old).is_some_and(|old| self.fits(at, &old, &decoded(new).unwrap_or_default()))
            }
            _ => recorded == new,
        }
    }

    /// Whether the texts agree before and after the stand-ins that the plugin had not been given.
    fn fits(&self, at: usize, old: &str, new: &str) -> bool {
        let is_given = |stand_in: &str| self.0.get(stand_in).is_some_and(|from| *from <= at);
        let open: Vec<_> = stand_in::find(old).filter(|place| !is_given(&old[place.clone()])).collect();
        let (Some(first), Some(last)) = (open.first(), open.last()) else { return false };
        new.strip_prefix(&old[..first.start]).is_some_and(|rest| rest.len() > old.len() - last.end)
            && new.ends_with(&old[last.end..])
    }

    /// `new`, with the recorded value in each field that matches, so that a diff shows only the others.
    pub fn excuse(&self, at: usize, recorded: &Value, new: &Value) -> Value {
        match new {
            _ if self.matches(at, recorded, new) => recorded.clone(),
            Value::Array(items) => {
                items.iter().enumerate().map(|(n, new)| self.excuse(at, &recorded[n], new)).collect()
            }
            Value::Object(fields) => {
                fields.iter().map(|(name, new)| (name.clone(), self.excuse(at, &recorded[name], new))).collect()
            }
            _ => new.clone(),
        }
    }
}

fn decoded(text: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&BASE64_STANDARD.decode(text).ok()?).into())
}

/// What a call does and to what, such as `apply Secret shop/a`.
pub fn subject(call: &Call) -> String {
    let joined =
        |parts: &[&str], with| parts.iter().filter(|part| !part.is_empty()).copied().collect::<Vec<_>>().join(with);
    let created = call.with["body"]["json"]["metadata"]["name"].as_str().filter(|_| call.text("name").is_empty());
    let kind = joined(&[call.text("kind"), call.text("subresource")], "/");
    let object = joined(&[call.text("namespace"), created.unwrap_or(call.text("name"))], "/");
    let words: &[&str] = match &*call.call {
        "write" => &[call.text("operation"), &kind, &object],
        "emit" => &["event", call.text("reason"), "on", &kind, &object],
        "http" => &[call.text("method"), call.text("url").split('?').next().unwrap_or_default()],
        name => {
            &[name, &kind, &object, call.text("key"), call.text("controller"), call.text("host"), call.text("group")]
        }
    };
    joined(words, " ")
}
