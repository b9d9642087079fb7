//! Strategic merge patches.

use serde_json::{Value, json};

use super::{
    json::Json,
    schema::{ANY, Schema},
};

pub(super) enum Failure {
    /// A directive that is not modelled.
    Directive(String),
    /// An item lacks this merge key.
    NoKey(&'static str),
}

pub(super) fn merge(schema: &Schema, target: &mut Value, patch: &Value) -> Result<(), Failure> {
    if !patch.is_object() {
        *target = patch.clone();
        return Ok(());
    }
    if !target.is_object() || patch["$patch"] == "replace" || patch["$patch"] == "delete" {
        *target = json!({});
    }
    if patch["$patch"] == "delete" {
        return Ok(());
    }
    for (key, value) in patch.entries().filter(|(key, _)| *key != "$patch") {
        let patch_key = schema.fields.get(key).and_then(|field| field.patch_key);
        let inner = schema.member(key).unwrap_or(&ANY);
        if let Some(list) = key.strip_prefix("$deleteFromPrimitiveList/") {
            target.keep(list, |item| !value.items().contains(item));
        } else if key == "$retainKeys" || key.starts_with("$setElementOrder/") {
            return Err(Failure::Directive(key.clone()));
        } else if value.is_null() {
            target.remove(key);
        } else if let (Some(patch_key), Value::Array(items)) = (patch_key, value) {
            target[key] = merge_list(inner.item(), patch_key, target[key].items(), items)?.into();
        } else {
            merge(inner, &mut target[key], value)?;
        }
    }
    Ok(())
}

/// The patch's items keep its order, and the others theirs. A new item goes as early as that allows.
fn merge_list(schema: &Schema, key: &'static str, live: &[Value], patch: &[Value]) -> Result<Vec<Value>, Failure> {
    let same = |a: &Value, b: &Value| if key.is_empty() { a == b } else { a[key] == b[key] };
    let live = if patch.iter().any(|item| item["$patch"] == "replace") { &[] } else { live };
    let untouched = live.iter().enumerate().filter(|(_, item)| !patch.iter().any(|other| same(item, other)));
    let (mut untouched, mut merged) = (untouched.peekable(), Vec::<Value>::new());
    for item in patch.iter().filter(|item| item["$patch"].is_null()) {
        if !key.is_empty() && item[key].is_null() {
            return Err(Failure::NoKey(key));
        }
        if let Some(earlier) = merged.iter_mut().find(|other| same(item, other)) {
            merge(schema, earlier, item)?;
            continue;
        }
        let place = live.iter().position(|other| same(item, other));
        while let Some((_, before)) = untouched.next_if(|(at, _)| Some(*at) < place) {
            merged.push(before.clone());
        }
        let mut value = place.map(|place| live[place].clone()).unwrap_or_default();
        merge(schema, &mut value, item)?;
        merged.push(value);
    }
    merged.extend(untouched.map(|(_, item)| item.clone()));
    Ok(merged)
}
