//! A CRD's schema, and the pruning and defaults that it brings.

use std::sync::Arc;

use serde_json::Value;

use super::{ANY, Empty, Field, Schema, Shape, builtin::BUILTIN, validate::Rules};
use crate::cluster::json::Json;

/// The schema of a whole object, from an `openAPIV3Schema`.
pub fn root(source: &Value) -> Arc<Schema> {
    let mut schema = parse(source);
    add_object_fields(&mut schema, BUILTIN.metadata.clone());
    Arc::new(schema)
}

fn add_object_fields(schema: &mut Schema, metadata: Arc<Schema>) {
    let text = Arc::new(Schema { shape: Shape::Text, ..Schema::default() });
    if std::mem::replace(&mut schema.shape, Shape::Object) == Shape::Any {
        schema.element = Some(ANY.clone());
    }
    for (key, inner) in [("apiVersion", text.clone()), ("kind", text), ("metadata", metadata)] {
        schema.fields.insert(key.into(), field(inner, None));
    }
}

fn field(schema: Arc<Schema>, default: Option<Value>) -> Field {
    Field { schema, default, empty: Empty::Kept, patch_key: None }
}

fn parse(source: &Value) -> Schema {
    let shape = match source["type"].text() {
        "object" => Shape::Object,
        "array" => Shape::List,
        "string" => Shape::Text,
        "integer" => Shape::Integer,
        "number" => Shape::Number,
        "boolean" => Shape::Boolean,
        _ if source["x-kubernetes-int-or-string"] == true => Shape::IntOrText,
        _ if source["properties"].is_object() => Shape::Object,
        _ => Shape::Any,
    };
    let element = match &source[if shape == Shape::List { "items" } else { "additionalProperties" }] {
        inner @ Value::Object(_) => Some(Arc::new(parse(inner))),
        inner => (inner == true || source["x-kubernetes-preserve-unknown-fields"] == true).then(|| ANY.clone()),
    };
    let fields = source["properties"].entries();
    let fields = fields.map(|(key, inner)| (key.clone(), field(Arc::new(parse(inner)), inner.get("default").cloned())));
    let mut schema = Schema {
        name: "",
        shape,
        fields: fields.collect(),
        element,
        atomic: match shape {
            Shape::List => !matches!(source["x-kubernetes-list-type"].text(), "map" | "set"),
            _ => source["x-kubernetes-map-type"] == "atomic",
        },
        keys: source["x-kubernetes-list-map-keys"].items().iter().map(|key| key.text().into()).collect(),
        nullable: source["nullable"] == true,
        rules: Rules::parse(source),
    };
    if source["x-kubernetes-embedded-resource"] == true {
        add_object_fields(&mut schema, ANY.clone());
    }
    schema
}

/// Drops the fields that the schema does not have, and the nulls that it does not allow.
pub fn prune(schema: &Schema, value: &mut Value) {
    match (schema.shape, value) {
        (Shape::Object, Value::Object(map)) => map.retain(|key, value| {
            schema.member(key).is_some_and(|inner| {
                prune(inner, value);
                !value.is_null() || inner.nullable || std::ptr::eq(inner, &**ANY)
            })
        }),
        (Shape::List, Value::Array(items)) => items.iter_mut().for_each(|item| prune(schema.item(), item)),
        _ => {}
    }
}

pub fn fill_defaults(schema: &Schema, value: &mut Value) {
    match (schema.shape, value) {
        (Shape::Object, Value::Object(map)) => {
            for (key, field) in &schema.fields {
                if let Some(default) = &field.default
                    && map.get(key).is_none_or(|value| value.is_null() && !field.schema.nullable)
                {
                    map.insert(key.clone(), default.clone());
                }
            }
            for (key, value) in map {
                fill_defaults(schema.member(key).unwrap_or(&ANY), value);
            }
        }
        (Shape::List, Value::Array(items)) => items.iter_mut().for_each(|item| fill_defaults(schema.item(), item)),
        _ => {}
    }
}
