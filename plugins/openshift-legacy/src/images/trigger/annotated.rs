//! The triggers that ordinary workloads list in an annotation.

use davit_sdk::{Dynamic, Kind, event::Event, prelude::*};
use serde::Deserialize;
use serde_json::Value;

use super::{follow, report};
use crate::{json::Json, settings::Settings};

const TRIGGERS: &str = "image.openshift.io/triggers";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Trigger {
    from: Value,
    field_path: String,
    #[serde(default)]
    paused: bool,
}

/// Those that are not paused.
fn parse(text: &str) -> Result<Vec<Trigger>> {
    let mut triggers: Vec<Trigger> = serde_json::from_str(text)?;
    triggers.sort_by(|a, b| a.field_path.cmp(&b.field_path));
    if let Some(pair) = triggers.windows(2).find(|pair| pair[0].field_path == pair[1].field_path) {
        bail!("two entries have the fieldPath {:?}", pair[0].field_path);
    }
    triggers.retain(|trigger| !trigger.paused);
    Ok(triggers)
}

/// A malformed annotation counts as one reference to nothing, so that it is reported.
pub fn follows(object: &Meta) -> Vec<Value> {
    let Some(text) = object.annotations.get(TRIGGERS) else { return vec![] };
    parse(text).map_or(vec![Value::Null], |triggers| triggers.into_iter().map(|trigger| trigger.from).collect())
}

pub fn update(settings: &Settings, kind: Kind, key: Key) -> Result<Action> {
    let api = Api::dynamic(kind.clone());
    let Some(object) = api.get(&key)? else { return Ok(Done) };
    let Some(text) = object["metadata"]["annotations"][TRIGGERS].as_str() else { return Ok(Done) };
    let invalid = |error| {
        let message = format!("{TRIGGERS}: {error:#}");
        Event::new(kind.clone(), &object, "InvalidImageTrigger", &*message).warning().emit();
        Ok(Failed(message))
    };
    let pod = if kind.name == "CronJob" { "spec.jobTemplate.spec.template.spec" } else { "spec.template.spec" };
    let update = || {
        let mut new = object.0.clone();
        for trigger in match parse(text) {
            Ok(triggers) => triggers,
            Err(error) => return invalid(error),
        } {
            let Some(path) = trigger.field_path.strip_prefix(pod) else { continue };
            let Some(container) = select(new.at(&pod.replace('.', "/")), path) else {
                return invalid(anyhow!("{:?} is not the image of one of its containers", trigger.field_path));
            };
            follow(settings, &trigger.from, key.namespace())?
                .into_iter()
                .for_each(|image| container.put("image", image));
        }
        if new != object.0 {
            api.update(&Dynamic(new))?;
        }
        Ok(Done)
    };
    report(kind.clone(), &object, update())
}

/// The container of a path such as `.containers[0].image` or `.initContainers[?(@.name=="app")].image`.
fn select<'a>(pod: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    let (list, selector) = path.strip_prefix('.')?.strip_suffix("].image")?.split_once('[')?;
    let containers = pod.each(Some(list).filter(|list| matches!(*list, "containers" | "initContainers"))?);
    match selector.strip_prefix("?(@.name==\"").and_then(|rest| rest.strip_suffix("\")")) {
        Some(name) => containers.iter_mut().find(|container| container["name"] == name),
        None => containers.get_mut(selector.parse::<usize>().ok()?),
    }
}
