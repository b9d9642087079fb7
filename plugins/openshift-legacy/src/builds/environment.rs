//! Gives each variable of a strategy its value, since the builder gets them inside `BUILD` and not from the kubelet.

use std::collections::HashMap;

use davit_sdk::{name::is_object_name, prelude::*};
use serde_json::{Value, json};

use super::model::strategy_key;
use crate::{
    json::Json,
    kinds::{ConfigMap, Secret},
    loose::Build,
};

/// The most that all values together may grow to. Each `$(NAME)` can double them.
const MAX_BYTES: usize = 1 << 20;

pub fn resolve(build: &mut Build) -> Result<()> {
    let (mut known, mut room) = (HashMap::new(), MAX_BYTES);
    for variable in build.spec.each(&format!("strategy/{}/env", strategy_key(&build.spec))) {
        let name = variable["name"].text().to_owned();
        let value = match &variable["valueFrom"] {
            Value::Null => expand(variable["value"].text(), &known, room),
            source => fetch(source, &build.metadata).with_context(|| format!("the variable {name}"))?,
        };
        room = room.checked_sub(value.len()).context("the variables are larger than 1 MiB")?;
        *variable = json!({"name": name, "value": value});
        known.insert(name, value);
    }
    Ok(())
}

/// As Kubernetes does: `$$` is a dollar, and a reference to an unknown name stays. It stops once past `room`.
fn expand(mut text: &str, known: &HashMap<String, String>, room: usize) -> String {
    let mut value = String::new();
    while let Some((before, rest)) = text.split_once('$').filter(|_| value.len() <= room) {
        let reference = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let (part, after) = match reference.map(|(name, after)| (known.get(name), after)) {
            Some((Some(known), after)) => (known.as_str(), after),
            Some((None, after)) => (&text[before.len()..text.len() - after.len()], after),
            None => ("$", rest.strip_prefix('$').unwrap_or(rest)),
        };
        value.extend([before, part]);
        text = after;
    }
    value + text
}

fn fetch(source: &Value, build: &Meta) -> Result<String> {
    let (secret, map) = (&source["secretKeyRef"], &source["configMapKeyRef"]);
    let selector = if secret.is_object() { secret } else { map };
    if !selector.is_object() {
        return field(source["fieldRef"]["fieldPath"].text(), build);
    }
    let (name, key) = (selector["name"].text(), selector["key"].text());
    let value = match Key::new(&build.namespace, name) {
        _ if !is_object_name(name) => None,
        place if secret.is_object() => Secret::api()
            .get(place)?
            .and_then(|secret| secret.value(key))
            .map(|bytes| String::from_utf8_lossy(&bytes).into()),
        place => ConfigMap::api().get(place)?.and_then(|mut map| map.data.remove(key)),
    };
    value.or((selector["optional"] == true).then(String::new)).with_context(|| format!("{name:?} has no key {key:?}"))
}

fn field(path: &str, build: &Meta) -> Result<String> {
    let (path, key) =
        path.strip_suffix("']").and_then(|path| path.split_once("['")).map_or((path, None), |(p, k)| (p, Some(k)));
    let map = match (path, key) {
        ("metadata.name", None) => return Ok(build.name.clone()),
        ("metadata.namespace", None) => return Ok(build.namespace.clone()),
        ("metadata.uid", None) => return Ok(build.uid.clone()),
        ("metadata.labels", _) => &build.labels,
        ("metadata.annotations", _) => &build.annotations,
        _ => bail!("only a Secret's key, a ConfigMap's key or a field of the Build's metadata can give it a value"),
    };
    let all = || map.iter().map(|(key, value)| format!("{key}={}", json!(value))).collect::<Vec<_>>().join("\n");
    Ok(key.map_or_else(all, |key| map.get(key).cloned().unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_earlier_variables_are_expanded() {
        let known = HashMap::from([("A".into(), "$(A)é".into())]);
        assert_eq!(expand("$(A) $(B) $$(A) $ $( $", &known, 100), "$(A)é $(B) $(A) $ $( $");
    }
}
