//! Lenient access to JSON, in which what is absent reads as empty.

use serde_json::Value;

pub(super) trait Json {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// The items of the list in a field.
    fn items_mut(&mut self, key: &str) -> &mut [Value];
    /// A text field of `metadata`.
    fn meta(&self, key: &str) -> &str;
    /// Whether it is a list with this text.
    fn lists(&self, text: &str) -> bool;
    /// Removes a field, and returns it or null.
    fn remove(&mut self, key: &str) -> Value;
    /// Sets a field; null removes it.
    fn put(&mut self, key: &str, value: impl Into<Value>);
    /// Sets a field that is absent.
    fn fill(&mut self, key: &str, value: impl Into<Value>);
    /// Keeps some items of the list in a field, and removes the field if none is left.
    fn keep(&mut self, key: &str, wanted: impl FnMut(&Value) -> bool);
    /// Adds text to the list in a field, unless it is there.
    fn enlist(&mut self, key: &str, text: &str);

    fn is_terminating(&self) -> bool {
        !self.meta("deletionTimestamp").is_empty()
    }
}

impl Json for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn items_mut(&mut self, key: &str) -> &mut [Value] {
        self.get_mut(key).and_then(Value::as_array_mut).map_or(&mut [], Vec::as_mut_slice)
    }

    fn meta(&self, key: &str) -> &str {
        self["metadata"][key].text()
    }

    fn lists(&self, text: &str) -> bool {
        self.items().iter().any(|item| item == text)
    }

    fn remove(&mut self, key: &str) -> Value {
        self.as_object_mut().and_then(|map| map.remove(key)).unwrap_or_default()
    }

    fn put(&mut self, key: &str, value: impl Into<Value>) {
        match value.into() {
            Value::Null => _ = self.remove(key),
            value => self[key] = value,
        }
    }

    fn fill(&mut self, key: &str, value: impl Into<Value>) {
        if self[key].is_null() {
            self.put(key, value);
        }
    }

    fn keep(&mut self, key: &str, wanted: impl FnMut(&Value) -> bool) {
        if let Value::Array(mut items) = self.remove(key) {
            items.retain(wanted);
            self.put(key, (!items.is_empty()).then_some(items));
        }
    }

    fn enlist(&mut self, key: &str, text: &str) {
        if !self[key].lists(text) {
            self[key] = self[key].items().iter().cloned().chain([text.into()]).collect();
        }
    }
}

/// The value at a path such as `.spec.replicas`, or null.
pub(super) fn at<'a>(object: &'a Value, path: &str) -> &'a Value {
    path.split('.').filter(|step| !step.is_empty()).fold(object, |value, step| &value[step])
}

/// A patch that sets the value at a path such as `.spec.replicas`.
pub(super) fn nested(path: &str, value: Value) -> Value {
    path.rsplit('.').filter(|step| !step.is_empty()).fold(value, |value, step| Value::from_iter([(step, value)]))
}

/// Whether two objects agree outside some of their fields.
pub(super) fn same_but(a: &Value, b: &Value, ignored: &[&str]) -> bool {
    let counts = |(key, _): &(&String, &Value)| !ignored.contains(&key.as_str());
    a.entries().filter(counts).eq(b.entries().filter(counts))
}

/// Turns `1.0` into `1`, as Go prints it.
pub(super) fn round_whole_numbers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(round_whole_numbers),
        Value::Object(map) => map.values_mut().for_each(round_whole_numbers),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 9e18) {
                *value = (whole as i64).into();
            }
        }
        _ => {}
    }
}
