//! Matching values against a scenario's patterns.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_engine::{diff::field, printable};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::world::{Name, text};

const OPERATORS: [&str; 9] =
    ["$exact", "$contains", "$unordered", "$length", "$matches", "$base64", "$json", "$uid", "$not"];

/// A pattern whose operators are all known and well formed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Value")]
pub struct Pattern(pub Value);

impl TryFrom<Value> for Pattern {
    type Error = String;

    fn try_from(pattern: Value) -> Result<Self, String> {
        for (operator, argument) in operators(&pattern) {
            match operator {
                "$length" if !argument.is_u64() => return Err("`$length` takes a number".into()),
                "$unordered" if !argument.is_array() => return Err("`$unordered` takes a list".into()),
                "$matches" if !argument.is_string() => return Err("`$matches` takes text".into()),
                "$matches" => _ = Regex::new(text(argument)).map_err(|error| format!("`$matches`: {error}"))?,
                "$uid" => _ = text(argument).parse::<Name>()?,
                _ if OPERATORS.contains(&operator) => {}
                _ => return Err(format!("unknown pattern `{operator}`; there are {}", OPERATORS.join(", "))),
            }
        }
        Ok(Self(pattern))
    }
}

/// Every operator in a pattern, with its argument.
pub(super) fn operators(pattern: &Value) -> Vec<(&str, &Value)> {
    let fields = pattern.as_object().into_iter().flatten();
    let own = fields.clone().filter(|(name, _)| is_operator(name)).map(|(name, argument)| (&**name, argument));
    let parts = fields.map(|(_, part)| part).chain(pattern.as_array().into_iter().flatten());
    own.chain(parts.flat_map(operators)).collect()
}

/// `$$` starts a field whose name starts with `$`.
pub(super) fn is_operator(name: &str) -> bool {
    name.starts_with('$') && !name.starts_with("$$")
}

fn field_name(name: &str) -> &str {
    name.strip_prefix('$').unwrap_or(name)
}

#[derive(Default)]
pub(super) struct Matcher {
    /// What each `$uid` stands for.
    pub uids: BTreeMap<String, Value>,
}

impl Matcher {
    /// One line for each place where `actual` does not match.
    pub fn mismatches(&self, path: &str, pattern: &Value, actual: &Value, exact: bool) -> Vec<String> {
        match (pattern, actual) {
            (Value::Object(fields), _) => self.in_fields(path, fields, actual, exact),
            (Value::Array(patterns), Value::Array(items)) if patterns.len() == items.len() => {
                let pairs = patterns.iter().zip(items).enumerate();
                pairs.flat_map(|(at, (p, item))| self.mismatches(&format!("{path}[{at}]"), p, item, exact)).collect()
            }
            (Value::Array(patterns), Value::Array(items)) => self.unpaired(path, patterns, items, exact),
            (Value::Number(a), Value::Number(b)) if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() => vec![],
            _ if pattern == actual => vec![],
            _ => vec![differs(path, pattern, actual)],
        }
    }

    fn matches(&self, pattern: &Value, actual: &Value, exact: bool) -> bool {
        self.mismatches("", pattern, actual, exact).is_empty()
    }

    fn in_fields(&self, path: &str, fields: &Map<String, Value>, actual: &Value, exact: bool) -> Vec<String> {
        let (operators, plain): (Vec<_>, Vec<_>) = fields.iter().partition(|(name, _)| is_operator(name));
        let mut lines: Vec<_> =
            operators.iter().flat_map(|(name, argument)| self.operate(path, name, argument, actual, exact)).collect();
        if !operators.is_empty() && plain.is_empty() {
            return lines;
        }
        let inner = |(name, pattern): &(&String, &Value)| {
            self.mismatches(&field(path, field_name(name)), pattern, &actual[field_name(name)], exact)
        };
        let inner: Vec<_> = plain.iter().flat_map(inner).collect();
        // What must be absent is, if its parent is: the server drops a map that has become empty.
        let may_be_absent = !plain.is_empty() && inner.is_empty();
        if !(actual.is_object() || actual.is_null() && may_be_absent) {
            return vec![differs(path, &fields.clone().into(), actual)];
        }
        let others = actual.as_object().into_iter().flatten().filter(|(name, value)| {
            exact && !value.is_null() && !plain.iter().any(|(wanted, _)| field_name(wanted) == *name)
        });
        lines.extend(
            inner.into_iter().chain(others.map(|(name, value)| differs(&field(path, name), &Value::Null, value))),
        );
        lines
    }

    fn operate(&self, path: &str, operator: &str, argument: &Value, actual: &Value, exact: bool) -> Vec<String> {
        let holds = match (operator, actual) {
            ("$exact", _) => return self.mismatches(path, argument, actual, true),
            ("$uid", _) => !actual.is_null() && self.uids.get(text(argument)) == Some(actual),
            ("$not", _) => !self.matches(argument, actual, exact),
            ("$length", _) => length(actual).is_some_and(|length| *argument == length),
            ("$matches", Value::String(found)) => Regex::new(text(argument)).is_ok_and(|regex| regex.is_match(found)),
            ("$unordered", Value::Array(items)) => {
                return self.unpaired(path, argument.as_array().map_or(&[], |list| list), items, exact);
            }
            ("$contains", _) => {
                let contains = |wanted: &Value| match actual {
                    Value::Array(items) => items.iter().any(|item| self.matches(wanted, item, false)),
                    Value::String(found) => wanted.as_str().is_some_and(|part| found.contains(part)),
                    _ => false,
                };
                let wanted = argument.as_array().map_or(std::slice::from_ref(argument), |each| each);
                let lacking = wanted.iter().filter(|wanted| !contains(wanted));
                return lacking.map(|wanted| differs(path, &json!({operator: wanted}), actual)).collect();
            }
            _ => match decode(operator, actual) {
                Some(decoded) => return self.mismatches(&format!("{path}({operator})"), argument, &decoded, exact),
                None => false,
            },
        };
        if holds { vec![] } else { vec![differs(path, &json!({operator: argument}), actual)] }
    }

    /// Pairs as many patterns with items as can be, and describes the rest.
    fn unpaired(&self, path: &str, patterns: &[Value], items: &[Value], exact: bool) -> Vec<String> {
        let fitting = |pattern| (0..items.len()).filter(|at| self.matches(pattern, &items[*at], exact)).collect();
        let (fits, mut holders): (Vec<Vec<_>>, _) = (patterns.iter().map(fitting).collect(), vec![None; items.len()]);
        let missing = (0..patterns.len()).filter(|at| !pair(*at, &fits, &mut holders, &mut vec![false; items.len()]));
        let mut lines: Vec<_> = missing.map(|at| printable(&format!("{path}: missing {}", patterns[at]))).collect();
        let extra = items.iter().zip(holders).filter(|(_, holder)| holder.is_none());
        lines.extend(extra.map(|(item, _)| printable(&format!("{path}: unexpected {item}"))));
        lines
    }

    /// A pattern that `actual` matches, and that is as much like this one as it can be.
    pub fn updated(&self, pattern: &Value, actual: &Value) -> Value {
        match (pattern, actual) {
            _ if self.matches(pattern, actual, false) => pattern.clone(),
            (Value::Array(patterns), Value::Array(items)) if patterns.len() == items.len() => {
                patterns.iter().zip(items).map(|(pattern, item)| self.updated(pattern, item)).collect()
            }
            (Value::Object(fields), _) if !actual.is_null() => {
                let part = |(name, old): (&String, &Value)| {
                    let new = match &**name {
                        _ if !is_operator(name) && actual.is_object() => self.updated(old, &actual[field_name(name)]),
                        _ if self.matches(&json!({name: old}), actual, false) => old.clone(),
                        "$exact" => actual.clone(),
                        "$unordered" if actual.is_array() => lasting(actual),
                        "$length" => length(actual)?.into(),
                        _ => self.updated(old, &decode(name, actual)?),
                    };
                    Some((name.clone(), new))
                };
                fields.iter().map(part).collect::<Option<Value>>().unwrap_or_else(|| lasting(actual))
            }
            _ => lasting(actual),
        }
    }
}

/// Finds an item for a pattern, moving other patterns to other items if need be.
fn pair(pattern: usize, fits: &[Vec<usize>], holders: &mut [Option<usize>], tried: &mut [bool]) -> bool {
    fits[pattern].iter().any(|&item| {
        let free = !std::mem::replace(&mut tried[item], true)
            && holders[item].is_none_or(|other| pair(other, fits, holders, tried));
        if free {
            holders[item] = Some(pattern);
        }
        free
    })
}

fn length(value: &Value) -> Option<usize> {
    let of_text = || value.as_str().map(|text| text.chars().count());
    value.as_array().map(Vec::len).or(value.as_object().map(Map::len)).or_else(of_text)
}

fn decode(operator: &str, actual: &Value) -> Option<Value> {
    match operator {
        "$base64" => Some(String::from_utf8_lossy(&BASE64_STANDARD.decode(actual.as_str()?).ok()?).into()),
        "$json" => serde_json::from_str(actual.as_str()?).ok(),
        _ => None,
    }
}

/// A value as a pattern, without what differs from one cluster to the next.
pub(super) fn lasting(value: &Value) -> Value {
    let passing = ["uid", "resourceVersion", "managedFields", "creationTimestamp"];
    let escaped = |name: &String| if name.starts_with('$') { format!("${name}") } else { name.clone() };
    match value {
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| !passing.contains(&name.as_str()));
            kept.map(|(name, value)| (escaped(name), lasting(value))).collect()
        }
        Value::Array(items) => items.iter().map(lasting).collect(),
        _ => value.clone(),
    }
}

fn differs(path: &str, expected: &Value, actual: &Value) -> String {
    let show = |value: &Value| if value.is_null() { "nothing".into() } else { value.to_string() };
    let actual = if actual["metadata"].is_object() { lasting(actual) } else { actual.clone() };
    printable(&format!("{path}: expected {}, found {}", show(expected), show(&actual)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_documented_and_any_can_be_updated_to_match() {
        let actual = json!({"a": 1, "list": [{"n": 1, "m": 2}, {"n": 2}], "text": "aGk=", "json": "[1]", "$ref": "r"});
        for (pattern, expected) in [
            (json!({"a": 1.0, "b": null, "c": {"d": null}, "$$ref": "r"}), true),
            (json!({"c": {}}), false),
            (json!({"a": null}), false),
            (json!({"a": {"b": null}}), false),
            (json!({"list": [{"n": 1}]}), false),
            (json!({"list": [{"n": 2}, {"n": 1}]}), false),
            (json!({"list": {"$unordered": [{}, {"n": 1}]}}), true),
            (json!({"list": {"$unordered": [{"n": 1}, {"m": 2}]}}), false),
            (json!({"list": {"$exact": [{"n": 1}, {"n": 2}]}}), false),
            (json!({"list": {"$length": 2, "$contains": [{"n": 2}, {"m": 2}]}}), true),
            (json!({"list": {"$length": 3}}), false),
            (json!({"list": {"$not": {"$contains": {"n": 2}}}}), false),
            (json!({"text": {"$base64": {"$matches": "^h.$"}}, "json": {"$json": [1]}}), true),
            (json!({"text": {"$base64": "ho"}}), false),
            (json!({"missing": {"$contains": "x"}}), false),
        ] {
            let matcher = Matcher::default();
            assert_eq!(matcher.matches(&pattern, &actual, false), expected, "{pattern}");
            assert!(matcher.matches(&matcher.updated(&pattern, &actual), &actual, false), "{pattern}");
        }
    }
}
