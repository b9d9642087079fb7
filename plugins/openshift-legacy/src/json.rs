//! Lenient access to JSON that no schema has checked. What is absent or of another type reads as empty, and no write
//! panics.

use davit_sdk::Timestamp;
use serde_json::{Map, Value};

pub trait Json {
    fn text(&self) -> &str;
    /// Text that is not empty.
    fn given(&self) -> Option<&str> {
        Some(self.text()).filter(|text| !text.is_empty())
    }
    /// Whether it is the text `true`, in any letter case.
    fn says_true(&self) -> bool {
        self.text().eq_ignore_ascii_case("true")
    }
    fn time(&self) -> Option<Timestamp> {
        self.text().parse().ok()
    }
    fn count(&self) -> i64;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// The first item of a list that has this text in a field, or null.
    fn with(&self, field: &str, text: &str) -> &Value {
        self.items().iter().find(|item| item[field] == text).unwrap_or(&Value::Null)
    }
    /// The value at a path such as `spec/strategy`. All on the way becomes an object.
    fn at(&mut self, path: &str) -> &mut Value;
    /// As [`at`](Self::at), for one field of any name.
    fn field(&mut self, name: &str) -> &mut Value;
    /// The items of the list at a path, which is not made if it is missing.
    fn each(&mut self, path: &str) -> &mut [Value];
    /// It becomes a list, if it is not one.
    fn list(&mut self) -> &mut Vec<Value>;
    /// Sets a field. Null, empty text and an empty list remove it.
    fn put(&mut self, field: &str, value: impl Into<Value>);
    /// Sets a field that is absent or empty text.
    fn fill(&mut self, field: &str, value: impl Into<Value>);
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn count(&self) -> i64 {
        // Sums and products of these cannot overflow.
        self.as_i64().unwrap_or_default().clamp(i32::MIN.into(), i32::MAX.into())
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn at(&mut self, path: &str) -> &mut Value {
        path.split('/').fold(self, Self::field)
    }

    fn field(&mut self, name: &str) -> &mut Value {
        fields(self).entry(name).or_insert(Value::Null)
    }

    fn each(&mut self, path: &str) -> &mut [Value] {
        let found = path.split('/').try_fold(self, |value, field| value.get_mut(field));
        found.and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
    }

    fn list(&mut self) -> &mut Vec<Value> {
        if !self.is_array() {
            *self = Value::Array(vec![]);
        }
        self.as_array_mut().expect("it has just been made a list")
    }

    fn put(&mut self, field: &str, value: impl Into<Value>) {
        match value.into() {
            empty if empty.is_null() || empty == "" || empty.as_array().is_some_and(Vec::is_empty) => {
                _ = self.as_object_mut().map(|fields| fields.remove(field));
            }
            value => _ = fields(self).insert(field.into(), value),
        }
    }

    fn fill(&mut self, field: &str, value: impl Into<Value>) {
        if self[field].is_null() || self[field] == "" {
            self.put(field, value);
        }
    }
}

fn fields(value: &mut Value) -> &mut Map<String, Value> {
    if !value.is_object() {
        *value = Map::new().into();
    }
    value.as_object_mut().expect("it has just been made an object")
}

/// Without nulls, empty lists and empty objects, which all mean the same as an absent field.
pub fn compact(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let fields = fields.iter().map(|(name, value)| (name.clone(), compact(value)));
            let fields: Map<_, _> = fields.filter(|(_, value)| !value.is_null()).collect();
            if fields.is_empty() { Value::Null } else { fields.into() }
        }
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Array(items) => items.iter().map(compact).collect(),
        other => other.clone(),
    }
}

/// A time as Kubernetes stores it.
pub fn stamp(time: Timestamp) -> String {
    format!("{time:.0}")
}
