//! What the server knows of the shape of a kind: from its Go types, or from a CRD.

pub(super) mod builtin;
pub(super) mod custom;
pub(super) mod decode;
mod scalars;
pub(super) mod validate;

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Shape {
    #[default]
    Any,
    Boolean,
    Integer,
    Number,
    Text,
    Base64,
    Time,
    Quantity,
    IntOrText,
    Object,
    List,
}

#[derive(Clone, Default)]
pub(super) struct Schema {
    /// The name of a built-in type.
    pub name: &'static str,
    pub shape: Shape,
    pub fields: BTreeMap<String, Field>,
    /// The items of a list, or the values of a map under other keys than `fields`.
    pub element: Option<Arc<Schema>>,
    /// Whether a list or map has one owner, and is replaced whole.
    pub atomic: bool,
    /// The fields that tell a list's items apart. A list that has none and is not atomic is a set.
    pub keys: Vec<String>,
    pub nullable: bool,
    pub rules: Option<Box<validate::Rules>>,
}

#[derive(Clone)]
pub(super) struct Field {
    pub schema: Arc<Schema>,
    pub default: Option<Value>,
    pub empty: Empty,
    /// The key by which a strategic patch merges this list; empty for a list of scalars.
    pub patch_key: Option<&'static str>,
}

/// How Go prints a field that was absent or empty.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Empty {
    /// As it came: the field is a pointer.
    Kept,
    Omitted,
    Zero,
    Null,
}

pub(super) static ANY: LazyLock<Arc<Schema>> = LazyLock::new(Arc::default);

impl Schema {
    /// The schema of an object's member, if it may have it.
    pub fn member(&self, key: &str) -> Option<&Schema> {
        match self.shape {
            Shape::Any => Some(self),
            _ => self.fields.get(key).map(|field| &*field.schema).or(self.element.as_deref()),
        }
    }

    pub fn item(&self) -> &Schema {
        self.element.as_deref().unwrap_or(&ANY)
    }

    /// Whether a value is of the JSON type that this takes.
    pub fn admits(&self, value: &Value) -> bool {
        match self.shape {
            Shape::Any => true,
            Shape::Boolean => value.is_boolean(),
            Shape::Integer => value.is_i64(),
            Shape::Number => value.is_number(),
            Shape::Text | Shape::Base64 | Shape::Time => value.is_string(),
            Shape::Quantity => value.is_string() || value.is_number(),
            Shape::IntOrText => value.is_string() || value.is_i64(),
            Shape::Object => value.is_object(),
            Shape::List => value.is_array(),
        }
    }

    /// What it takes, as OpenAPI names it.
    pub fn expects(&self) -> &'static str {
        match self.shape {
            Shape::Any => "any",
            Shape::Boolean => "boolean",
            Shape::Integer => "integer",
            Shape::Number => "number",
            Shape::Text | Shape::Base64 | Shape::Time | Shape::Quantity => "string",
            Shape::IntOrText => "integer,string",
            Shape::Object => "object",
            Shape::List => "array",
        }
    }

    /// What tells an item of this list from the others: its keys, with their defaults, or in a set the item itself.
    pub fn identity(&self, item: &Value) -> Value {
        if self.keys.is_empty() {
            return item.clone();
        }
        let default = |key: &str| self.item().fields.get(key)?.default.as_ref();
        self.keys
            .iter()
            .filter_map(|key| Some((key.clone(), item.get(key).or_else(|| default(key))?.clone())))
            .collect()
    }
}

/// The JSON type of a value, as OpenAPI names it.
pub(super) fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_i64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
