//! Types for a plugin's settings struct, and how it is read.

use std::{borrow::Cow, ops::Deref, time::Duration};

use anyhow::{Result, anyhow};
use davit_contract::Selector;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// This plugin has no settings.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoSettings {}

/// A setting such as `30s` or `1h 30m`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Interval(pub Duration);

impl<'de> Deserialize<'de> for Interval {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        humantime::parse_duration(&String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}

impl Serialize for Interval {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&humantime::format_duration(self.0))
    }
}

impl JsonSchema for Interval {
    fn schema_name() -> Cow<'static, str> {
        "Interval".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "examples": ["30s", "1h 30m"]})
    }
}

/// A label selector with `matchLabels` and `matchExpressions`. A malformed one does not decode.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
pub struct LabelSelector(Selector);

impl Deref for LabelSelector {
    type Target = Selector;

    fn deref(&self) -> &Selector {
        &self.0
    }
}

impl JsonSchema for LabelSelector {
    fn schema_name() -> Cow<'static, str> {
        "LabelSelector".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "additionalProperties": false,
            "properties": {
                "matchLabels": {"type": "object", "additionalProperties": {"type": "string"}},
                "matchExpressions": {"type": "array", "items": {
                    "type": "object",
                    "required": ["key", "operator"],
                    "properties": {
                        "key": {"type": "string"},
                        "operator": {"enum": ["In", "NotIn", "Exists", "DoesNotExist"]},
                        "values": {"type": "array", "items": {"type": "string"}},
                    },
                }},
            },
        })
    }
}

/// Decodes settings. An error names the key, and a key that `S` does not have is one.
pub(crate) fn decode<S: de::DeserializeOwned>(json: &[u8]) -> Result<S> {
    let value: serde_json::Value = serde_json::from_slice(json)?;
    let mut unknown = None;
    let mut note = |path: serde_ignored::Path<'_>| _ = unknown.get_or_insert(path.to_string().replace(".?", ""));
    let settings = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(value, &mut note));
    match unknown {
        Some(key) => Err(anyhow!("unknown key `{key}`")),
        None => settings.map_err(|error| anyhow!("{error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, Deserialize)]
    struct Settings {
        every: Interval,
        #[serde(default)]
        selectors: Vec<LabelSelector>,
    }

    #[test]
    fn an_error_names_the_key() {
        let good: Settings = decode(br#"{"every": "1m 30s", "selectors": [{}]}"#).unwrap();
        assert_eq!((good.every.0.as_secs(), good.selectors[0].is_empty()), (90, true));
        for (json, expected) in [
            (r#"{}"#, "missing field `every`"),
            (r#"{"evry": "1s"}"#, "unknown key `evry`"),
            (r#"{"every": "soon"}"#, "every: "),
            (
                r#"{"every": "1s", "selectors": [{"matchExpressions": [{"key": "a", "operator": "In"}]}]}"#,
                "selectors[0]: ",
            ),
        ] {
            let error = decode::<Settings>(json.as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
