//! Proves that a write would change nothing. Where it cannot, it says no.

use davit_contract::Operation;
use serde_json::{Map, Value};

use crate::cache::Entry;

/// A write, as far as the proof needs it.
pub(crate) struct Write<'a> {
    pub operation: Operation,
    pub body: &'a Value,
    pub manager: &'a str,
    /// Empty, or `status`.
    pub subresource: &'a str,
    /// Whether the kind has a `status` subresource, so that other writes leave `status` alone.
    pub has_status: bool,
}

pub(crate) fn changes_nothing(write: &Write, entry: &Entry) -> bool {
    let (object, applied) = entry.object_and_applied();
    let Ok(live) = serde_json::from_slice(&object) else { return false };
    match write.operation {
        Operation::Apply(_) => {
            serde_json::from_slice(&applied).is_ok_and(|applied: Vec<_>| apply(write, &live, &applied))
        }
        Operation::Update => *write.body == live,
        // A strategic patch merges more finely, so it changes nothing if it would not as a merge patch.
        Operation::MergePatch | Operation::StrategicPatch => merge(write.body, &live),
        Operation::JsonPatch => serde_json::from_value(write.body.clone()).is_ok_and(|patch: json_patch::Patch| {
            // Copies can double a document at each step.
            let cheap =
                patch.len() <= 64 && !patch.iter().any(|step| matches!(step, json_patch::PatchOperation::Copy(_)));
            let mut patched = live.clone();
            cheap && json_patch::patch(&mut patched, &patch).is_ok() && patched == live
        }),
        Operation::Create | Operation::Delete => false,
    }
}

fn merge(patch: &Value, live: &Value) -> bool {
    match (patch, live) {
        (Value::Object(patch), Value::Object(live)) => patch.iter().all(|(key, value)| match live.get(key) {
            // The cache drops `managedFields`, and so cannot tell that they are absent.
            None => value.is_null() && key != "managedFields" && !key.starts_with('$'),
            Some(live) => !value.is_null() && merge(value, live),
        }),
        _ => patch == live,
    }
}

/// An apply changes nothing if its fields are exactly those that its manager owns, and have the same values.
fn apply(write: &Write, live: &Value, applied: &[Value]) -> bool {
    let Some(mut desired) = write.body.as_object().cloned() else { return false };
    // These are never owned: they name the object, or are preconditions.
    let mut unowned_agree = ["apiVersion", "kind"].iter().all(|key| desired.remove(*key).as_ref() == live.get(key));
    if let Some(Value::Object(metadata)) = desired.get_mut("metadata") {
        for key in ["name", "namespace", "uid", "resourceVersion"] {
            unowned_agree &= metadata.remove(key).is_none_or(|value| value == live["metadata"][key]);
        }
        metadata.retain(|key, value| !(key == "creationTimestamp" && value.is_null()));
        if metadata.is_empty() {
            desired.remove("metadata");
        }
    }
    if write.has_status {
        desired.remove(if write.subresource.is_empty() { "status" } else { "spec" });
    }
    let own = applied.iter().find(|entry| {
        entry["manager"] == write.manager && entry["subresource"].as_str().unwrap_or_default() == write.subresource
    });
    unowned_agree
        && match own {
            Some(entry) => {
                let fields = entry["fieldsV1"].as_object();
                entry["apiVersion"] == live["apiVersion"]
                    && fields.is_some_and(|fields| same_fields(&desired, live, fields))
            }
            None => desired.is_empty(),
        }
}

/// `owned` is a node of `fieldsV1`. One without children stands for a whole value.
fn same(desired: &Value, live: &Value, owned: &Value) -> bool {
    let Some(owned) = owned.as_object() else { return false };
    match (desired, live) {
        _ if children(owned) == 0 => desired == live,
        (Value::Object(desired), _) => same_fields(desired, live, owned),
        (Value::Array(desired), Value::Array(live)) => same_items(desired, live, owned),
        _ => false,
    }
}

fn same_fields(desired: &Map<String, Value>, live: &Value, owned: &Map<String, Value>) -> bool {
    desired.len() == children(owned)
        && desired.iter().all(|(key, desired)| {
            live.get(key).zip(owned.get(&format!("f:{key}"))).is_some_and(|(live, owned)| same(desired, live, owned))
        })
}

fn same_items(desired: &[Value], live: &[Value], owned: &Map<String, Value>) -> bool {
    /// Matching is quadratic, so a longer list is left to the server.
    const LONGEST: usize = 512;
    if desired.len() != children(owned) || live.len() > LONGEST {
        return false;
    }
    // Each owned item at its place in the live list. `fieldsV1` records no order, but order is a change.
    let mut places = Vec::with_capacity(desired.len());
    for (path, fields) in owned.iter().filter(|(path, _)| *path != ".") {
        let Some(Ok(key)) = path.get(2..).map(serde_json::from_str::<Value>) else { return false };
        let is_it = |item: &Value| match (&path[..2], &key) {
            ("k:", Value::Object(key)) => key.iter().all(|(field, value)| item.get(field) == Some(value)),
            ("v:", _) => *item == key,
            _ => false,
        };
        let mut found = live.iter().enumerate().filter(|(_, item)| is_it(item));
        let (Some((place, _)), None) = (found.next(), found.next()) else { return false };
        places.push((place, fields));
    }
    places.sort_by_key(|(place, _)| *place);
    desired.iter().zip(places).all(|(desired, (place, fields))| same(desired, &live[place], fields))
}

fn children(node: &Map<String, Value>) -> usize {
    node.len() - usize::from(node.contains_key("."))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn skips(desired: Value, live: Value, owned: Value) -> bool {
        let object = |spec| json!({"apiVersion": "v1", "kind": "K", "metadata": {"name": "a"}, "spec": spec});
        let entry = json!({"manager": "me", "apiVersion": "v1", "fieldsV1": {"f:spec": owned}});
        let body = object(desired);
        let write =
            Write { operation: Operation::Apply(false), body: &body, manager: "me", subresource: "", has_status: true };
        apply(&write, &object(live), &[entry])
    }

    #[test]
    fn an_apply_is_skipped_only_when_owned_fields_and_values_are_the_same() {
        let env = json!({"f:env": {r#"k:{"name":"A"}"#: {".": {}, "f:name": {}}, r#"k:{"name":"B"}"#: {".": {}, "f:name": {}}}});
        let port = json!({"f:ports": {r#"k:{"port":80,"protocol":"TCP"}"#: {".": {}, "f:port": {}}}});
        let [a, b, other] = ["A", "B", "X"].map(|name| json!({"name": name}));
        for (why, desired, live, owned, skipped) in [
            ("others' fields", json!({"a": 1}), json!({"a": 1, "b": 2}), json!({"f:a": {}}), true),
            ("a new value", json!({"a": 2}), json!({"a": 1}), json!({"f:a": {}}), false),
            ("a dropped field", json!({"a": 1}), json!({"a": 1, "b": 2}), json!({"f:a": {}, "f:b": {}}), false),
            ("a field to co-own", json!({"a": 1, "b": 2}), json!({"a": 1, "b": 2}), json!({"f:a": {}}), false),
            (
                "part of an atomic map",
                json!({"m": {"a": 1}}),
                json!({"m": {"a": 1, "c": 2}}),
                json!({"f:m": {}}),
                false,
            ),
            ("absent is not false", json!({"a": false}), json!({}), json!({"f:a": {}}), false),
            ("others' items", json!({"env": [a, b]}), json!({"env": [a, other, b]}), env.clone(), true),
            ("a new order", json!({"env": [b, a]}), json!({"env": [a, b]}), env, false),
            (
                "a defaulted key",
                json!({"ports": [{"port": 80}]}),
                json!({"ports": [{"port": 80, "protocol": "TCP"}]}),
                port,
                true,
            ),
            ("a set", json!({"s": ["x"]}), json!({"s": ["y", "x"]}), json!({"f:s": {r#"v:"x""#: {}}}), true),
        ] {
            assert_eq!(skips(desired, live, owned), skipped, "{why}");
        }
    }

    #[test]
    fn a_merge_patch_is_skipped_exactly_when_applying_it_changes_nothing() {
        fn small(random: &mut fastrand::Rng, depth: u8) -> Value {
            match random.u8(..if depth == 0 { 2 } else { 5 }) {
                0 => Value::Null,
                1 => random.u8(..2).into(),
                _ => (0..random.u8(..3)).map(|_| (random.u8(..2).to_string(), small(random, depth - 1))).collect(),
            }
        }
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..20_000 {
            let (patch, live) = (small(&mut random, 2), small(&mut random, 2));
            let mut patched = live.clone();
            json_patch::merge(&mut patched, &patch);
            assert_eq!(merge(&patch, &live), patched == live, "{patch} on {live}");
        }
    }
}
