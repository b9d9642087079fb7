//! Merges an applied configuration into a live object.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::paths::{is_granular, item_step};
use crate::cluster::{
    json::Json,
    schema::{ANY, Schema, Shape, type_of},
};

/// A configuration may have only declared fields of the right type, and items that can be told apart.
pub fn check(schema: &Schema, config: &Value) -> Result<(), String> {
    if config.is_null() || schema.shape == Shape::Any {
        return Ok(());
    }
    let is_numeric = config.is_number() && matches!(schema.shape, Shape::Integer | Shape::IntOrText);
    if !schema.admits(config) && !is_numeric {
        return Err(format!(": expected {}, got {}", schema.expects(), type_of(config)));
    }
    for (key, value) in config.entries() {
        let inner = schema.member(key).ok_or_else(|| format!(".{key}: field not declared in schema"))?;
        check(inner, value).map_err(|why| format!(".{key}{why}"))?;
    }
    let mut seen = BTreeSet::new();
    for (index, item) in config.items().iter().enumerate() {
        check(schema.item(), item).map_err(|why| format!("[{index}]{why}"))?;
        if !schema.keys.is_empty() && schema.identity(item).entries().next().is_none() {
            return Err(format!("[{index}]: the item omits its key fields {:?}", schema.keys));
        }
        if !schema.atomic && !seen.insert(item_step(schema, item)) {
            return Err(format!(": duplicate entries for key {}", schema.identity(item)));
        }
    }
    Ok(())
}

pub fn merge(schema: &Schema, live: &Value, config: &Value) -> Value {
    match (live, config) {
        _ if !is_granular(schema, live) => config.clone(),
        (Value::Object(old), Value::Object(new)) => {
            let untouched = old.iter().filter(|(key, _)| !new.contains_key(*key));
            let merged = new.iter().map(|(key, it)| (key, merge(schema.member(key).unwrap_or(&ANY), &live[key], it)));
            untouched.map(|(key, it)| (key, it.clone())).chain(merged).collect()
        }
        (Value::Array(old), Value::Array(new)) => merge_items(schema, old, new).into(),
        // A null says nothing about the parts of a map or list.
        (_, Value::Null) if live.entries().next().is_some() || !live.items().is_empty() => live.clone(),
        _ => config.clone(),
    }
}

/// The configuration's items come in its order. Each other item stays ahead of the shared item that it preceded.
fn merge_items(schema: &Schema, live: &[Value], config: &[Value]) -> Vec<Value> {
    let places: BTreeMap<_, _> =
        live.iter().enumerate().map(|(place, item)| (item_step(schema, item), place)).collect();
    let steps: Vec<_> = config.iter().map(|item| item_step(schema, item)).collect();
    let applied: BTreeSet<_> = steps.iter().collect();
    let mut rest = live.iter().enumerate().peekable();
    let is_others = |item: &Value| !applied.contains(&item_step(schema, item));
    let mut merged = Vec::new();
    let mut next_shared = steps.iter().filter_map(|step| places.get(step).copied()).peekable();
    for (item, step) in config.iter().zip(&steps) {
        let stop = next_shared.peek().copied();
        while let Some((_, passed)) = rest.next_if(|(place, _)| Some(*place) != stop) {
            merged.extend(is_others(passed).then(|| passed.clone()));
        }
        merged.push(match places.get(step) {
            Some(place) => {
                next_shared.next();
                merge(schema.item(), &live[*place], item)
            }
            None => item.clone(),
        });
    }
    merged.extend(rest.map(|(_, item)| item).filter(|item| is_others(item)).cloned());
    merged
}
