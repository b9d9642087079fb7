//! What becomes of JSON that passes through a built-in Go type.

use serde_json::{Map, Value, json};

use super::{Empty, Schema, Shape, scalars, type_of};
use crate::cluster::kinds::defaults;

/// Drops unknown and empty fields, fills in defaults, and makes scalars canonical. An error names the bad field.
pub fn decode(schema: &Schema, value: &mut Value) -> Result<(), String> {
    if value.is_null() {
        *value = zero(schema);
    }
    if !schema.admits(value) {
        return Err(format!(": expected {}, got {}", schema.expects(), type_of(value)));
    }
    match (schema.shape, &mut *value) {
        (Shape::Object, Value::Object(map)) if schema.element.is_none() => {
            decode_fields(schema, map)?;
            defaults::fill(schema.name, value);
        }
        (Shape::Object, Value::Object(map)) => {
            for (key, value) in map {
                decode(schema.item(), value).map_err(|why| format!(".{key}{why}"))?;
            }
        }
        (Shape::List, Value::Array(items)) => {
            for (index, item) in items.iter_mut().enumerate() {
                decode(schema.item(), item).map_err(|why| format!("[{index}]{why}"))?;
            }
        }
        (Shape::Base64 | Shape::Time | Shape::Quantity, value) => {
            let text = value.as_str().map_or_else(|| value.to_string(), String::from);
            let (canonical, what) = match schema.shape {
                Shape::Base64 => (scalars::base64(&text), "illegal base64 data"),
                Shape::Time => (scalars::time(&text), "not an RFC 3339 time"),
                _ => (scalars::quantity(&text), "not a quantity"),
            };
            *value = canonical.ok_or_else(|| format!(": {what}"))?.into();
        }
        _ => {}
    }
    Ok(())
}

fn decode_fields(schema: &Schema, map: &mut Map<String, Value>) -> Result<(), String> {
    map.retain(|key, value| {
        schema.fields.get(key).is_some_and(|field| {
            let is_omitted = field.empty == Empty::Omitted && field.schema.admits(value) && is_empty(value);
            // Storage does not tell an empty list from none.
            !(value.is_null()
                || is_omitted
                || field.empty == Empty::Null && value.as_array().is_some_and(Vec::is_empty))
        })
    });
    for (key, field) in &schema.fields {
        let value = match (map.get_mut(key), &field.default, field.empty) {
            (Some(value), ..) => value,
            (None, Some(default), _) => map.entry(key).or_insert(default.clone()),
            (None, None, Empty::Zero) => map.entry(key).or_insert(Value::Null),
            (None, None, Empty::Null) => {
                map.insert(key.clone(), Value::Null);
                continue;
            }
            (None, None, _) => continue,
        };
        decode(&field.schema, value).map_err(|why| format!(".{key}{why}"))?;
    }
    Ok(())
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
        _ => value == "" || value == 0 || value == false,
    }
}

/// A Go type's zero value, without defaults.
pub fn zero(schema: &Schema) -> Value {
    match schema.shape {
        Shape::Any | Shape::Time => Value::Null,
        Shape::Boolean => false.into(),
        Shape::Integer | Shape::Number | Shape::IntOrText => 0.into(),
        Shape::Text | Shape::Base64 => "".into(),
        Shape::Quantity => "0".into(),
        Shape::List => json!([]),
        Shape::Object => {
            let printed = schema.fields.iter().filter_map(|(key, field)| match field.empty {
                Empty::Zero => Some((key.clone(), zero(&field.schema))),
                Empty::Null => Some((key.clone(), Value::Null)),
                Empty::Kept | Empty::Omitted => None,
            });
            printed.collect()
        }
    }
}
