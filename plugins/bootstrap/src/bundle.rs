//! From the settings to checked objects in the order of installation.

use std::{collections::HashSet, path::Path};

use davit_manifests::manifests;
use davit_sdk::{name, prelude::*};
use serde_json::Value;

use crate::{
    item::Item,
    kinds::Kinds,
    platform,
    settings::{Bundled, Settings, Size},
};

const MAX_OBJECTS: usize = 1000;
const MAX_TEXT: usize = 16 << 20;

pub struct Bundle {
    pub items: Vec<Item>,
    /// The field manager, if it is not the plugin's own.
    pub manager: Option<&'static str>,
}

impl Bundle {
    pub fn of(settings: &Settings) -> Result<Self> {
        let (key, objects) = source(settings)?;
        let items = ordered(settings, objects).context(key)?;
        Ok(Self { items, manager: settings.bundle.map(|Bundled::TbdPlatform| platform::MANAGER) })
    }
}

/// The key that gives the objects, and the objects.
fn source(settings: &Settings) -> Result<(&'static str, Vec<Value>)> {
    let Settings { objects, manifests, bundle, deployment_size, local, namespace, .. } = settings;
    if bundle.is_none() {
        ensure!(deployment_size.is_none(), "deploymentSize: has no use without `bundle: tbd-platform`");
        ensure!(local.is_none(), "local: has no use without `bundle: tbd-platform`");
    }
    if let Some(namespace) = namespace {
        ensure!(bundle.is_none(), "namespace: has no use with `bundle`");
        ensure!(name::is_label(namespace), "namespace: {namespace:?} is not a namespace's name");
    }
    Ok(match (objects, manifests, bundle) {
        (Some(objects), None, None) => ("objects", manifests::flatten(Path::new("objects"), objects.clone())?),
        (None, Some(text), None) => {
            ensure!(text.len() <= MAX_TEXT, "manifests: is larger than the limit of {} MiB", MAX_TEXT >> 20);
            ("manifests", manifests::parse(Path::new("manifests"), text)?)
        }
        (None, None, Some(Bundled::TbdPlatform)) => {
            ("bundle", platform::objects(deployment_size.unwrap_or(Size::Small), local.unwrap_or(true))?)
        }
        _ => bail!("give exactly one of `objects`, `manifests` and `bundle`"),
    })
}

fn ordered(settings: &Settings, objects: Vec<Value>) -> Result<Vec<Item>> {
    ensure!(!objects.is_empty(), "has no objects");
    ensure!(objects.len() <= MAX_OBJECTS, "has {} objects; the limit is {MAX_OBJECTS}", objects.len());
    let kinds = Kinds::new(&objects, &settings.plurals)?;
    let namespace = settings.namespace.as_deref().unwrap_or("default");
    let (mut items, mut seen) = (vec![], HashSet::new());
    for (object, number) in objects.into_iter().zip(1..) {
        let which = format!("object {number} ({})", object["kind"].as_str().unwrap_or_default());
        let item = Item::new(object, &kinds, namespace).context(which)?;
        // Two versions of one object would undo each other for ever.
        ensure!(seen.insert((item.kind.to_string(), item.key.clone())), "has {item} twice");
        items.push(item);
    }
    items.sort_by_key(Item::stage);
    Ok(items)
}
