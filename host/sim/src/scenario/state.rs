//! The state of a world, without what may differ between two runs that did the same.

use std::{collections::BTreeMap, sync::LazyLock};

use davit_contract::Cause;
use davit_engine::diff;
use regex_lite::Regex;
use serde_json::{Value, json};

use crate::world::{Name, World, remove_metadata, text};

static TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z").expect("the pattern is sound"));

/// Objects by name, and collections by URL. Objects whose names were generated from one prefix share an entry.
#[derive(PartialEq)]
pub(super) struct State(BTreeMap<String, Vec<Value>>);

impl State {
    pub async fn of(world: &World, varies: &BTreeMap<String, Vec<String>>) -> Result<Self, String> {
        let mut objects = vec![];
        for kind in world.kinds().iter().filter(|kind| kind.plural != "events") {
            match world.client.items(kind, "", false).await {
                Ok(items) => objects.extend(items),
                // Such as a review, which is not stored.
                Err(error) if matches!(error.cause, Cause::NotServed | Cause::Invalid) => {}
                Err(error) => return Err(error.message),
            }
        }
        let mut aliases = BTreeMap::new();
        for object in &objects {
            let (metadata, mut name) = (&object["metadata"], Name::of(object));
            if let Some(prefix) = metadata["generateName"].as_str() {
                aliases.insert(std::mem::replace(&mut name.name, format!("{prefix}*")), name.name.clone());
            }
            aliases.insert(text(&metadata["uid"]).to_owned(), format!("(the UID of {name})"));
        }
        let mut state = BTreeMap::<_, Vec<_>>::new();
        for mut object in objects {
            remove_metadata(&mut object, &["resourceVersion", "managedFields", "generation"]);
            for pointer in varies.get(text(&object["kind"])).into_iter().flatten() {
                let steps = pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~"));
                blank(&mut object, &steps.collect::<Vec<_>>());
            }
            if !object.is_null() {
                disguise(&mut object, &aliases);
                state.entry(Name::of(&object).to_string()).or_default().push(object);
            }
        }
        for (url, items) in world.tap.replies.lock().collections() {
            let mut items = json!(items);
            blank(&mut items, &["*".into(), "id".into()]);
            disguise(&mut items, &aliases);
            state.insert(url.clone(), serde_json::from_value(items).unwrap_or_default());
        }
        state.values_mut().for_each(|alike| alike.sort_by_cached_key(Value::to_string));
        Ok(Self(state))
    }

    /// What is different in `other`.
    pub fn differences(&self, other: &Self) -> Vec<String> {
        let mut lines = vec![];
        for name in self.0.keys().chain(other.0.keys().filter(|name| !self.0.contains_key(*name))) {
            let [ours, theirs] = [self, other].map(|state| state.0.get(name).map_or(&[][..], |alike| alike));
            match (ours.len(), theirs.len()) {
                (1, 0) => lines.push(format!("{name} is missing")),
                (0, 1) => lines.push(format!("{name} is extra")),
                (expected, found) if expected != found => lines.push(format!("{name}: {found} in place of {expected}")),
                _ => {
                    let changes = ours.iter().zip(theirs).flat_map(|(old, new)| diff::lines(old, new));
                    lines.extend(changes.map(|line| format!("{name}: {line}")));
                }
            }
        }
        lines
    }
}

fn blank(value: &mut Value, steps: &[String]) {
    let Some((step, rest)) = steps.split_first() else { return *value = Value::Null };
    let wanted = |name: &str| step == "*" || step == name;
    match value {
        Value::Object(fields) => fields.iter_mut().filter(|(name, _)| wanted(name)).for_each(|(_, v)| blank(v, rest)),
        Value::Array(items) => {
            (0..).zip(items).filter(|(at, _): &(u32, _)| wanted(&at.to_string())).for_each(|(_, v)| blank(v, rest));
        }
        _ => {}
    }
}

/// Replaces times, UIDs and generated names, inside longer texts too.
fn disguise(value: &mut Value, aliases: &BTreeMap<String, String>) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| name != "observedGeneration" && name != "resourceVersion");
            fields.values_mut().for_each(|value| disguise(value, aliases));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| disguise(item, aliases)),
        Value::String(text) => {
            let is_gap = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '.';
            let alias = |part: &str| {
                let word = part.trim_end_matches(is_gap);
                let is_uid = word.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
                let alias = aliases.get(word).map(String::as_str).or(is_uid.then_some("(a UID)"));
                alias.map_or(part.into(), |alias| format!("{alias}{}", &part[word.len()..]))
            };
            let timeless = if text.contains('Z') { TIME.replace_all(text, "(a time)") } else { text.as_str().into() };
            *text = timeless.split_inclusive(is_gap).map(alias).collect();
        }
        _ => {}
    }
}
