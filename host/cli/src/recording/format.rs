//! The lines of a recording, as docs/recording.md describes them.
//!
//! Every later release must read what this one writes. A field or a type of line may be added if a reader can do
//! without it; any other change needs a new [`VERSION`], and a reader for both.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub const VERSION: u32 = 1;
/// Deeper JSON is kept as text, so that a whole line stays within what parsers accept.
const DEEPEST: usize = 100;

#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Line {
    DavitRecording {
        version: u32,
    },
    Plugin(Plugin),
    Reconcile(Reconcile),
    Gap {
        reconciles: u64,
    },
    #[serde(other)]
    Unknown,
}

/// What runs the reconciles of this name that follow.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plugin {
    pub name: String,
    pub digest: String,
    pub module: String,
    pub settings: Value,
    pub memory_bytes: u64,
    pub cpu_ms: u64,
    pub timeout_ms: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reconcile {
    pub plugin: String,
    pub controller: String,
    pub key: String,
    pub time: String,
    /// Whether anything in it, or in its settings, is a stand-in.
    pub redacted: bool,
    pub calls: Vec<Call>,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub call: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub with: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub answer: Value,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub error: Value,
}

#[derive(Clone, Debug, PartialEq, Hash, Serialize, Deserialize)]
#[serde(tag = "result", rename_all = "kebab-case")]
pub enum Outcome {
    Done,
    Again {
        ms: u64,
    },
    Retry {
        message: String,
    },
    Failed {
        message: String,
    },
    Trap {
        message: String,
    },
    /// The host ended it: its time ran out, or its plugin was removed.
    Stopped,
}

impl Line {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = serde_json::to_vec(self).expect("a line has only text for keys");
        bytes.push(b'\n');
        bytes
    }
}

impl Call {
    /// An argument that is text. One that is left out is empty.
    pub fn text(&self, name: &str) -> &str {
        self.with[name].as_str().unwrap_or_default()
    }

    pub fn agrees_on(&self, other: &Self, arguments: &[&str]) -> bool {
        arguments.iter().all(|name| self.with[name] == other.with[name])
    }
}

/// Bytes that must come back exactly.
pub fn from_bytes(bytes: &[u8]) -> Value {
    str::from_utf8(bytes).map_or_else(|_| json!({"base64": BASE64_STANDARD.encode(bytes)}), Value::from)
}

/// Bytes that may be JSON, whose spacing and order of keys do not matter.
pub fn from_document(bytes: &[u8]) -> Value {
    match serde_json::from_slice(bytes) {
        Ok(json @ (Value::Object(_) | Value::Array(_))) if depth(&json) <= DEEPEST => {
            [("json", json)].into_iter().collect()
        }
        _ => from_bytes(bytes),
    }
}

/// The reverse of [`from_bytes`] and [`from_document`].
pub fn to_bytes(value: &Value) -> Option<Vec<u8>> {
    match (value, value.get("json")) {
        (Value::String(text), _) => Some(text.clone().into()),
        (_, Some(json)) => Some(json.to_string().into()),
        _ => BASE64_STANDARD.decode(value["base64"].as_str()?).ok(),
    }
}

fn depth(json: &Value) -> usize {
    match json {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
