//! Carries a change made on a typed copy over to the stored object, which may have fields that the type lacks.
//!
//! `before` and `after` are the typed copy as JSON. What `stored` has and `before` lacks is unknown to the type.

use serde_json::{Map, Value};

/// Fields that tell list items apart, in order of preference.
const IDENTITIES: [&str; 9] = ["uid", "name", "type", "key", "mountPath", "containerPort", "port", "ip", "id"];

#[derive(Debug, thiserror::Error)]
#[error(
    "an item of the list {0:?} has fields that the type lacks, and it is unclear which item it became; \
     add those fields to the type, or remove and add items in separate edits"
)]
pub(crate) struct Ambiguous(String);

/// The JSON merge patch that does to `stored` what turned `before` into `after`.
pub(crate) fn patch(stored: &Value, before: &Value, after: &Value) -> Result<Value, Ambiguous> {
    Ok(difference(stored, &rebase("", stored, before, after)?))
}

fn difference(from: &Value, to: &Value) -> Value {
    let (Value::Object(from), Value::Object(to)) = (from, to) else { return to.clone() };
    let removed = from.keys().filter(|key| !to.contains_key(*key)).map(|key| (key.clone(), Value::Null));
    let changed = to.iter().filter(|(key, value)| from.get(*key) != Some(value));
    let changed = changed.map(|(key, value)| (key.clone(), difference(from.get(key).unwrap_or(&Value::Null), value)));
    removed.chain(changed).collect()
}

fn rebase(field: &str, stored: &Value, before: &Value, after: &Value) -> Result<Value, Ambiguous> {
    match (stored, before, after) {
        _ if before == after => Ok(stored.clone()),
        (Value::Object(stored), Value::Object(before), Value::Object(after)) => rebase_fields(stored, before, after),
        // The type leaves out a struct that is all defaults, though the stored one may hold unknown fields.
        (Value::Object(stored), Value::Null, Value::Object(after)) => rebase_fields(stored, &Map::new(), after),
        (Value::Array(stored), Value::Array(before), Value::Array(after)) if stored.len() == before.len() => {
            let sources = pair(stored, before, after).ok_or_else(|| Ambiguous(field.into()))?;
            let items = after.iter().zip(sources).map(|(item, source)| match source {
                Some(source) => rebase(field, &stored[source], &before[source], item),
                None => Ok(item.clone()),
            });
            items.collect()
        }
        _ => Ok(after.clone()),
    }
}

fn rebase_fields(
    stored: &Map<String, Value>,
    before: &Map<String, Value>,
    after: &Map<String, Value>,
) -> Result<Value, Ambiguous> {
    let mut result = stored.clone();
    result.retain(|key, _| after.contains_key(key) || !before.contains_key(key));
    for (key, value) in after.iter().filter(|(key, value)| before.get(*key) != Some(value)) {
        let [stored, before] = [stored, before].map(|map| map.get(key).unwrap_or(&Value::Null));
        result.insert(key.clone(), rebase(key, stored, before, value)?);
    }
    Ok(result.into())
}

/// For each item of `after`, the position of the item that it was. `None` if a wrong guess could lose a field or
/// hand it to another item.
fn pair(stored: &[Value], before: &[Value], after: &[Value]) -> Option<Vec<Option<usize>>> {
    let mut sources = vec![None; after.len()];
    let mut taken = vec![false; before.len()];
    let same_length = before.len() == after.len();
    let identity =
        IDENTITIES.into_iter().find(|field| before.iter().chain(after).all(|item| item.get(field).is_some()));
    let same_identity = |old: usize, new: usize| identity.is_some_and(|field| before[old][field] == after[new][field]);

    for new in (0..after.len()).filter(|&new| same_length && before[new] == after[new]) {
        (sources[new], taken[new]) = (Some(new), true);
    }
    let mut claim = |is_source: &dyn Fn(usize, usize) -> bool| {
        for (new, source) in sources.iter_mut().enumerate().filter(|(_, source)| source.is_none()) {
            *source = (0..before.len()).find(|&old| !taken[old] && is_source(old, new));
            source.iter().for_each(|&old| taken[old] = true);
        }
    };
    claim(&|old, new| before[old] == after[new]);
    claim(&same_identity);
    // Changed where it stands: the type cannot tell its items apart, or it is the same but for its identity.
    claim(&|old, new| {
        let renamed = |field| is_renamed(&before[old], &after[new], field);
        same_length && old == new && identity.is_none_or(renamed)
    });

    let added = sources.contains(&None);
    let lost = |old: usize| !taken[old] && stored[old] != before[old];
    let twin_kept =
        |old: usize| (0..before.len()).any(|o| taken[o] && before[o] == before[old] && stored[o] != stored[old]);
    let maybe_changed = |old: usize| added && (identity.is_none() || sources.get(old) == Some(&None));
    (!(0..before.len()).any(|old| lost(old) && (maybe_changed(old) || twin_kept(old)))).then_some(sources)
}

fn is_renamed(old: &Value, new: &Value, identity: &str) -> bool {
    let (Value::Object(old), Value::Object(new)) = (old, new) else { return false };
    old.len() > 1
        && old.len() == new.len()
        && old.iter().all(|(key, value)| key == identity || new.get(key) == Some(value))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn list_after(stored: Value, before: Value, after: Value) -> Option<Value> {
        let wrap = |list| json!({"list": list});
        patch(&wrap(stored), &wrap(before), &wrap(after)).ok().map(|patch| patch["list"].clone())
    }

    #[test]
    fn only_what_changed_is_in_the_patch() {
        let stored = json!({"spec": {"a": 1, "b": 2, "unknown": 3}, "status": {"unknown": 4}});
        let before = json!({"spec": {"a": 1, "b": 2, "defaulted": 0}});
        let after = json!({"spec": {"a": 5, "defaulted": 0}, "status": {"ready": true}});
        let expected = json!({"spec": {"a": 5, "b": null}, "status": {"ready": true}});
        assert_eq!(patch(&stored, &before, &after).unwrap(), expected);
    }

    #[test]
    fn items_without_an_identity_are_followed_by_position() {
        let stored = json!([{"image": "a", "x": 1}, {"image": "a", "x": 2}]);
        let edited =
            list_after(stored, json!([{"image": "a"}, {"image": "a"}]), json!([{"image": "b"}, {"image": "a"}]));
        assert_eq!(edited, Some(json!([{"image": "b", "x": 1}, {"image": "a", "x": 2}])));
    }

    #[test]
    fn a_renamed_item_keeps_its_fields() {
        let stored = json!([{"name": "a", "image": "i", "x": 1}]);
        let edited = list_after(stored, json!([{"name": "a", "image": "i"}]), json!([{"name": "b", "image": "i"}]));
        assert_eq!(edited, Some(json!([{"name": "b", "image": "i", "x": 1}])));
    }

    #[test]
    fn a_guess_that_could_lose_or_misplace_a_field_is_refused() {
        for (stored, before, after) in [
            (json!([{"name": "a", "x": 1}]), json!([{"name": "a"}]), json!([{"name": "b"}])),
            (json!([{"v": 1, "x": 1}, {"v": 1, "x": 2}]), json!([{"v": 1}, {"v": 1}]), json!([{"v": 1}])),
            (json!([{"v": 1, "x": 1}]), json!([{"v": 1}]), json!([{"v": 2}, {"v": 3}])),
        ] {
            assert_eq!(list_after(stored.clone(), before, after), None, "{stored}");
        }
    }

    #[test]
    fn unknown_fields_follow_their_items_through_any_shuffle_change_removal_and_append() {
        let mut random = fastrand::Rng::with_seed(1);
        let known = |items: &[Value]| items.iter().map(|i| json!({"name": i["name"], "v": i["v"]})).collect::<Value>();
        for _ in 0..2000 {
            let stored: Vec<_> =
                (0..random.usize(1..7)).map(|n| json!({"name": n, "v": random.u8(..3), "x": n})).collect();
            let mut wanted = stored.clone();
            random.shuffle(&mut wanted);
            wanted.iter_mut().for_each(|item| item["v"] = random.u8(..3).into());
            match random.bool() {
                true => wanted.truncate(random.usize(..wanted.len())),
                false => wanted.push(json!({"name": "new", "v": 0})),
            }
            assert_eq!(list_after(stored.clone().into(), known(&stored), known(&wanted)), Some(wanted.into()));
        }
    }
}
