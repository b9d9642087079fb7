//! Sets of fields, in the terms of `fieldsV1`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::cluster::{
    json::Json,
    schema::{ANY, Schema, Shape},
};

/// Steps such as `f:spec`, `k:{"name":"a"}` and `v:"text"`.
pub type Path = Vec<String>;
pub type Paths = BTreeSet<Path>;

pub fn item_step(list: &Schema, item: &Value) -> String {
    format!("{}:{}", if list.keys.is_empty() { 'v' } else { 'k' }, list.identity(item))
}

/// Whether the parts of a value are owned one by one.
pub fn is_granular(schema: &Schema, value: &Value) -> bool {
    !schema.atomic && (value.is_object() || value.is_array() && schema.shape == Shape::List)
}

/// The parts of a value that can be owned, by their steps.
fn parts<'a>(schema: &'a Schema, value: Option<&'a Value>) -> BTreeMap<String, (&'a Schema, &'a Value)> {
    match value.filter(|value| is_granular(schema, value)) {
        Some(Value::Object(map)) => {
            map.iter().map(|(key, value)| (["f:", key].concat(), (schema.member(key).unwrap_or(&ANY), value))).collect()
        }
        Some(list) => list.items().iter().map(|item| (item_step(schema, item), (schema.item(), item))).collect(),
        None => BTreeMap::new(),
    }
}

fn is_declared(schema: &Schema, step: &str) -> bool {
    step.strip_prefix("f:").is_some_and(|key| schema.fields.contains_key(key))
}

/// What applying a value owns: leaves, items and the entries of maps, but not the declared fields that hold them.
pub fn of(schema: &Schema, value: &Value) -> Paths {
    fn walk(schema: &Schema, value: &Value, path: &mut Path, found: &mut Paths) {
        for (step, (inner, value)) in parts(schema, Some(value)) {
            let is_leaf = !is_granular(inner, value) || value.as_object().is_some_and(|map| map.is_empty());
            let is_owned = is_leaf || !is_declared(schema, &step);
            path.push(step);
            if is_owned {
                found.insert(path.clone());
            }
            walk(inner, value, path, found);
            path.pop();
        }
    }
    let mut found = Paths::new();
    walk(schema, value, &mut Path::new(), &mut found);
    found
}

/// Some paths, and the declared fields on the way to them. Such a field goes when its last owned part does.
pub fn with_parents<'a>(root: &Schema, paths: impl Iterator<Item = &'a Path>) -> Paths {
    let mut all = Paths::new();
    for path in paths {
        let mut schema = root;
        for (index, step) in path.iter().enumerate() {
            if (is_declared(schema, step) || index + 1 == path.len()) && !all.contains(&path[..=index]) {
                all.insert(path[..=index].to_vec());
            }
            schema = step.strip_prefix("f:").map_or(schema.item(), |key| schema.member(key).unwrap_or(&ANY));
        }
    }
    all
}

/// Removes some paths. As on the server, a map or list that is empty after losing a part becomes null.
pub fn remove(schema: &Schema, value: &mut Value, paths: &Paths, path: &mut Path) {
    let is_empty = |value: &Value| value.items().is_empty() && value.entries().next().is_none();
    if !is_granular(schema, value) || is_empty(value) {
        return;
    }
    let mut keeps = |step: String, inner: &Schema, value: &mut Value| {
        path.push(step);
        let first = paths.range(path.clone()..).next().filter(|first| first.starts_with(path));
        let is_removed = first == Some(path);
        if first.is_some() && !is_removed {
            remove(inner, value, paths, path);
        }
        path.pop();
        !is_removed
    };
    match value {
        Value::Object(map) => map.retain(|key, it| keeps(["f:", key].concat(), schema.member(key).unwrap_or(&ANY), it)),
        Value::Array(items) => items.retain_mut(|item| keeps(item_step(schema, item), schema.item(), item)),
        _ => {}
    }
    if is_empty(value) {
        *value = Value::Null;
    }
}

#[derive(Default)]
pub struct Difference {
    /// Added or modified.
    pub changed: Paths,
    pub removed: Paths,
}

impl Difference {
    pub fn between(schema: &Schema, old: &Value, new: &Value) -> Self {
        let mut difference = Self::default();
        difference.walk(schema, Some(old), Some(new), &mut Path::new());
        difference
    }

    pub fn touches(&self, path: &Path) -> bool {
        self.changed.contains(path) || self.removed.contains(path)
    }

    fn walk(&mut self, schema: &Schema, old: Option<&Value>, new: Option<&Value>, path: &mut Path) {
        if old == new {
            return;
        }
        let (mut before, after) = (parts(schema, old), parts(schema, new));
        let is_container = |value: &Value| value.is_null() || is_granular(schema, value);
        let has_parts = !(before.is_empty() && after.is_empty());
        match (old, new) {
            (_, None) => _ = self.removed.insert(path.clone()),
            (Some(old), Some(new)) if has_parts && is_container(old) && is_container(new) => {}
            _ => _ = self.changed.insert(path.clone()),
        }
        for (step, (inner, new)) in after {
            let old = before.remove(&step).map(|(_, old)| old);
            path.push(step);
            self.walk(inner, old, Some(new), path);
            path.pop();
        }
        for (step, (inner, old)) in before {
            path.push(step);
            self.walk(inner, Some(old), None, path);
            path.pop();
        }
    }
}

pub fn read(fields_v1: &Value) -> Paths {
    fn walk(node: &Value, path: &mut Path, found: &mut Paths) {
        if !path.is_empty() && (node.get(".").is_some() || node.entries().next().is_none()) {
            found.insert(path.clone());
        }
        for (step, child) in node.entries().filter(|(step, _)| *step != ".") {
            path.push(step.clone());
            walk(child, path, found);
            path.pop();
        }
    }
    let mut found = Paths::new();
    walk(fields_v1, &mut Path::new(), &mut found);
    found
}

pub fn write(paths: &Paths) -> Value {
    let mut root = json!({});
    // Backwards, a path comes after those below it.
    for path in paths.iter().rev() {
        match path.iter().fold(&mut root, |node, step| &mut node[step]) {
            leaf @ Value::Null => *leaf = json!({}),
            parent => parent["."] = json!({}),
        }
    }
    root
}

/// A path as a conflict shows it, such as `.spec.containers[name="a"].image`.
pub fn print(path: &Path) -> String {
    let steps = path.iter().map(|step| match step.split_once(':').unwrap_or_default() {
        ("f", key) => format!(".{key}"),
        ("k", keys) => {
            let keys: Value = keys.parse().unwrap_or_default();
            format!("[{}]", keys.entries().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(","))
        }
        (_, value) => format!("[={value}]"),
    });
    steps.collect()
}
