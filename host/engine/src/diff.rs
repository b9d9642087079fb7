//! How two JSON values differ, field by field.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::{REDACTED, printable};

/// Metadata that is the server's doing, or that a heading shows.
const IMPLIED: [&str; 7] =
    ["name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"];

/// As [`lines`], for what a write did to an object. Of Secret data and tokens it shows only whether they changed.
pub fn of_object(mut before: Value, mut after: Value) -> Vec<String> {
    for place in secret_places(&after) {
        mask(
            before.pointer_mut(place).unwrap_or(&mut Value::Null),
            after.pointer_mut(place).unwrap_or(&mut Value::Null),
        );
    }
    for fields in [&mut before, &mut after].into_iter().filter_map(Value::as_object_mut) {
        if let Some(Value::Object(metadata)) = fields.get_mut("metadata") {
            metadata.retain(|name, _| !IMPLIED.contains(&&**name));
        }
        fields.retain(|name, value| !matches!(&**name, "apiVersion" | "kind") && *value != serde_json::json!({}));
    }
    lines(&before, &after)
}

/// A request's body as [`of_object`] can show it. A JSON patch may hold anything, and shows as nothing.
pub(crate) fn as_kind(mut body: Value, kind: &str) -> Value {
    let Some(fields) = body.as_object_mut() else { return Value::Null };
    fields.insert("kind".into(), kind.into());
    body
}

/// Where an object holds secrets.
pub fn secret_places(object: &Value) -> &'static [&'static str] {
    match object["kind"].as_str() {
        Some("Secret") => {
            &["/data", "/stringData", "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration"]
        }
        Some("TokenRequest" | "TokenReview") => &["/spec/token", "/status/token"],
        _ => &[],
    }
}

fn mask(before: &mut Value, after: &mut Value) {
    if [&*before, &*after].iter().all(|side| side.is_object() || side.is_null()) {
        let names =
            [&*before, &*after].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys().cloned());
        names.collect::<BTreeSet<_>>().iter().for_each(|name| mask(&mut before[name], &mut after[name]));
    } else if before != after {
        let new = if before.is_null() { REDACTED } else { "[redacted, changed]" };
        for (value, shown) in [(before, REDACTED), (after, new)].into_iter().filter(|(value, _)| !value.is_null()) {
            *value = shown.into();
        }
    }
}

/// One line for each field that differs: `+ path: new`, `- path: old` or `~ path: old -> new`. A field that is `null`
/// counts as absent.
pub fn lines(old: &Value, new: &Value) -> Vec<String> {
    let mut lines = vec![];
    compare("", old, new, &mut lines);
    lines
}

/// The path of a field under `path`, such as `metadata.labels["a.b/c"]`.
pub fn field(path: &str, name: &str) -> String {
    let plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    match (plain, path) {
        (true, "") => name.into(),
        (true, _) => format!("{path}.{name}"),
        (false, _) => format!("{path}[{}]", Value::from(name)),
    }
}

fn compare(path: &str, old: &Value, new: &Value, lines: &mut Vec<String>) {
    let has_parts = |value: &Value| match value {
        Value::Object(fields) => !fields.is_empty(),
        Value::Array(items) => items.iter().any(Value::is_object),
        _ => false,
    };
    let both = |is: fn(&Value) -> bool| [old, new].iter().all(|side| is(side) || side.is_null());
    if old == new {
        return;
    }
    if (has_parts(old) || has_parts(new)) && both(Value::is_object) {
        let names = [old, new].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys());
        for name in names.collect::<BTreeSet<_>>() {
            compare(&field(path, name), &old[name], &new[name], lines);
        }
    } else if (has_parts(old) || has_parts(new)) && both(Value::is_array) {
        for position in 0..[old, new].iter().filter_map(|side| side.as_array()).map(Vec::len).max().unwrap_or(0) {
            compare(&format!("{path}[{position}]"), &old[position], &new[position], lines);
        }
    } else {
        let place = if path.is_empty() { String::new() } else { format!("{path}: ") };
        lines.push(printable(&match (old, new) {
            (Value::Null, _) => format!("+ {place}{new}"),
            (_, Value::Null) => format!("- {place}{old}"),
            _ => format!("~ {place}{old} -> {new}"),
        }));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_changed_field_has_a_line() {
        let old = json!({"a": {"b": 1, "c.d": "x"}, "list": [{"n": 1}], "words": ["p"], "same": {}});
        let new = json!({"a": {"b": 2}, "list": [{"n": 1}, {"n": 2}], "words": ["p", "q"], "same": {}, "e": {}});
        let expected =
            ["~ a.b: 1 -> 2", r#"- a["c.d"]: "x""#, "+ e: {}", "+ list[1].n: 2", r#"~ words: ["p"] -> ["p","q"]"#];
        assert_eq!(lines(&old, &new), expected);
    }
}
