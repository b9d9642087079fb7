//! One object of a bundle.

use std::fmt;

use davit_sdk::{Dynamic, Kind, name, order::Stage, prelude::*};
use serde_json::Value;

use crate::{
    kinds::{self, Definition, Kinds},
    mark,
};

/// What `kubectl get` shows, and an apply would refuse or take for a precondition.
const SET_BY_THE_SERVER: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub struct Item {
    pub kind: Kind,
    pub key: Key,
    /// Its `metadata.annotations` is a map, if it is there.
    pub object: Value,
    /// For a CRD.
    pub defines: Option<Definition>,
}

/// What the cluster has under an item's name.
pub enum Stored<K> {
    Present(K),
    Absent,
    NotServed,
}

impl Item {
    /// `object` has an `apiVersion` and a `kind`. It goes in `fallback` if it needs a namespace and names none.
    pub fn new(mut object: Value, kinds: &Kinds, fallback: &str) -> Result<Self> {
        let text = |pointer: &str| match object.pointer(pointer) {
            None | Some(Value::Null) => Ok(String::new()),
            Some(Value::String(text)) => Ok(text.clone()),
            Some(_) => Err(anyhow!("`{}` must be text; put it in quotes", pointer[1..].replace('/', "."))),
        };
        let (name, namespace) = (text("/metadata/name")?, text("/metadata/namespace")?);
        ensure!(!name.is_empty(), "has no `metadata.name`");
        // The name becomes part of a path, a field selector and a right.
        let plain = name.len() <= 253 && name.chars().all(|c| c.is_ascii_graphic() && !r"/%,=\!".contains(c));
        ensure!(plain && name != "." && name != "..", "{name:?} cannot be used as a name");

        let (kind, namespaced) = kinds.find(&text("/apiVersion")?, &text("/kind")?, !namespace.is_empty())?;
        let namespace = match (namespaced, &*namespace) {
            (false, _) => "",
            (true, "") => fallback,
            (true, given) => given,
        };
        ensure!(!namespaced || name::is_label(namespace), "{namespace:?} is not a namespace's name");
        tidy(&mut object, namespace)?;
        let item = Self { kind, key: Key::new(namespace, &name), defines: Definition::of(&object), object };
        ensure!(
            item.defines.is_some() || item.stage() != Stage::Definitions,
            "needs a sound `spec.group`, `spec.names.kind`, `spec.names.plural` and `spec.versions`"
        );
        Ok(item)
    }

    pub fn stage(&self) -> Stage {
        Stage::of(self.kind.group(), &self.kind.name)
    }

    pub fn api(&self) -> Api<Dynamic> {
        Api::dynamic(self.kind.clone())
    }

    pub fn stored<K: Object>(&self) -> Result<Stored<K>> {
        match Api::of(self.kind.clone()).get(&self.key) {
            Ok(found) => Ok(found.map_or(Stored::Absent, Stored::Present)),
            Err(error) if error.cause() == Cause::NotServed => {
                kinds::check_plural(&self.kind).map(|()| Stored::NotServed)
            }
            Err(error) => Err(error.into()),
        }
    }
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name, self.key)
    }
}

/// Leaves what can be applied.
fn tidy(object: &mut Value, namespace: &str) -> Result<()> {
    object.as_object_mut().context("is not a map")?.remove("status");
    let metadata = object["metadata"].as_object_mut().context("`metadata` must be a map")?;
    metadata.retain(|key, value| !value.is_null() && key != "namespace" && !SET_BY_THE_SERVER.contains(&key.as_str()));
    if !namespace.is_empty() {
        metadata.insert("namespace".into(), namespace.into());
    }
    for key in ["labels", "annotations"] {
        let Some(map) = metadata.get_mut(key) else { continue };
        let map = map.as_object_mut().with_context(|| format!("`metadata.{key}` must be a map"))?;
        map.retain(|name, _| name != LAST_APPLIED && !name.starts_with(mark::PREFIX));
        if let Some((name, _)) = map.iter().find(|(_, value)| !value.is_string() && !value.is_null()) {
            bail!("{name:?} in `metadata.{key}` must be text; put it in quotes");
        }
    }
    Ok(())
}
