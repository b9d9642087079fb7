//! Checks a custom object against its CRD's schema.

use std::{collections::BTreeSet, sync::OnceLock};

use regex_lite::Regex;
use serde_json::{Map, Value};

use super::{Schema, Shape, scalars, type_of};
use crate::cluster::{json::Json, refusal::Faults};

const KEYWORDS: &str = "required enum pattern format minimum maximum exclusiveMinimum exclusiveMaximum minLength \
    maxLength minItems maxItems minProperties maxProperties";

/// The keywords of one schema that constrain its value.
#[derive(Clone)]
pub struct Rules {
    keywords: Value,
    /// Compiled at first use. `None` if the pattern has syntax that only Go reads, such as `\p{L}`.
    pattern: OnceLock<Option<Regex>>,
}

impl Rules {
    pub fn parse(source: &Value) -> Option<Box<Self>> {
        let is_rule = |key: &str| !matches!(key, "type" | "description") && KEYWORDS.split(' ').any(|word| word == key);
        let keywords = source.entries().filter(|(key, _)| is_rule(key));
        let keywords: Map<_, _> = keywords.map(|(key, value)| (key.clone(), value.clone())).collect();
        (!keywords.is_empty()).then(|| Box::new(Self { keywords: keywords.into(), pattern: OnceLock::new() }))
    }

    fn check(&self, value: &Value, path: &str, faults: &mut Faults) {
        let rule = |keyword: &str| &self.keywords[keyword];
        for key in rule("required").items() {
            if value.is_object() && value.get(key.text()).is_none() {
                faults.require(&join(path, key.text()), &Value::Null);
            }
        }
        if !rule("enum").items().is_empty() {
            faults.one_of(path, value, rule("enum").items());
        }
        let mut refuse = |why: String| faults.invalid(path, value.clone(), format!("{path} in body {why}"));
        if let (Some(text), Some(pattern)) = (value.as_str(), rule("pattern").as_str())
            && self.pattern.get_or_init(|| Regex::new(pattern).ok()).as_ref().is_some_and(|regex| !regex.is_match(text))
        {
            refuse(format!("should match '{pattern}'"));
        }
        match (rule("format").text(), value.as_str()) {
            // Times before 1970 are valid, but cannot be parsed here.
            ("date-time", Some(text)) if !text.starts_with(['0', '1']) && scalars::time(text).is_none() => {
                refuse("must be of type date-time".into());
            }
            ("date-time", Some(text)) if text.len() < 20 => refuse("must be of type date-time".into()),
            ("byte", Some(text)) if scalars::base64(text).is_none() => refuse("must be of type byte".into()),
            _ => {}
        }
        let (size, least, most, unit) = match value {
            Value::Number(number) => (number.as_f64().unwrap_or_default(), "minimum", "maximum", ""),
            Value::String(text) => (text.chars().count() as f64, "minLength", "maxLength", " chars long"),
            Value::Array(items) => (items.len() as f64, "minItems", "maxItems", " items"),
            Value::Object(map) => (map.len() as f64, "minProperties", "maxProperties", " properties"),
            _ => return,
        };
        for (bound, exclusive, side, words) in
            [(least, "exclusiveMinimum", -1.0, "at least"), (most, "exclusiveMaximum", 1.0, "at most")]
        {
            if let Some(limit) = rule(bound).as_f64()
                && ((size - limit) * side > 0.0 || size == limit && rule(exclusive) == true)
            {
                refuse(format!("should be {words} {limit}{unit}"));
            }
        }
    }
}

/// As on the server, a value that an update leaves as it was passes, even if the schema has since become stricter.
pub fn check(schema: &Schema, value: &Value, old: Option<&Value>, path: &str, faults: &mut Faults) {
    if old == Some(value) || value.is_null() && schema.nullable {
        return;
    }
    if !schema.admits(value) {
        let (expected, found) = (schema.expects(), type_of(value));
        let message = format!("Invalid value: {found:?}: {path} in body must be of type {expected}: {found:?}");
        return faults.add("TypeInvalid", path, message);
    }
    if let Some(rules) = &schema.rules {
        rules.check(value, path, faults);
    }
    if schema.shape == Shape::Object {
        for (key, value) in value.entries().filter(|(key, _)| !path.is_empty() || *key != "metadata") {
            if let Some(inner) = schema.member(key) {
                check(inner, value, old.and_then(|old| old.get(key)), &join(path, key), faults);
            }
        }
    } else if schema.shape == Shape::List {
        let mut seen = BTreeSet::new();
        for (index, item) in value.items().iter().enumerate() {
            let path = format!("{path}[{index}]");
            if !schema.atomic && !seen.insert(schema.identity(item).to_string()) {
                faults.add("Duplicate", &path, format!("Duplicate value: {}", schema.identity(item)));
            }
            check(schema.item(), item, None, &path, faults);
        }
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { [path, ".", key].concat() }
}
