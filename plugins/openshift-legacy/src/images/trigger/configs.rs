//! The triggers of DeploymentConfigs and BuildConfigs.

use davit_sdk::{event, prelude::*};
use serde_json::{Value, json};

use super::{follow, report};
use crate::{
    builds::instantiate::{self, Refusal, Request},
    json::Json,
    loose::{BuildConfig, DeploymentConfig, save},
    settings::Settings,
};

/// The tag that a DeploymentConfig's trigger follows by itself.
fn automatic(trigger: &Value) -> Option<Value> {
    let options = Some(&trigger["imageChangeParams"]).filter(|options| options["automatic"] == true)?;
    let mut from = options["from"].clone();
    from.fill("kind", "ImageStreamTag");
    Some(from)
}

pub fn deployed_from(config: &DeploymentConfig) -> Vec<Value> {
    config.spec["triggers"].items().iter().filter_map(automatic).collect()
}

pub fn update_deployment(settings: &Settings, key: Key) -> Result<Action> {
    let Some(config) = DeploymentConfig::api().get(&key)? else { return Ok(Done) };
    let update = || {
        let mut new = config.clone();
        for (position, trigger) in config.spec["triggers"].items().iter().enumerate() {
            let (Some(from), options) = (automatic(trigger), &trigger["imageChangeParams"]) else { continue };
            let last = options["lastTriggeredImage"].given().map(String::from);
            // A rollout with only some of its images would not run.
            let Some(image) = follow(settings, &from, key.namespace())?.or(last) else { return Ok(Done) };
            new.spec.each("triggers")[position].at("imageChangeParams").put("lastTriggeredImage", &*image);
            for list in ["template/spec/containers", "template/spec/initContainers"] {
                let named =
                    new.spec.each(list).iter_mut().filter(|c| options["containerNames"].items().contains(&c["name"]));
                named.for_each(|container| container.put("image", &*image));
            }
        }
        save(DeploymentConfig::api(), &config, new)?;
        Ok(Done)
    };
    report(DeploymentConfig::kind(), &config, update())
}

fn unpaused(config: &BuildConfig) -> impl Iterator<Item = (&Value, Value)> {
    instantiate::image_triggers(config).filter(|(options, _)| options["paused"] != true)
}

pub fn built_from(config: &BuildConfig) -> Vec<Value> {
    unpaused(config).map(|(_, from)| from).collect()
}

pub fn start_build(settings: &Settings, key: Key) -> Result<Action> {
    let config = BuildConfig::api().get(&key)?.filter(|config| config.metadata.deletion_timestamp.is_none());
    let Some(config) = config else { return Ok(Done) };
    let outcome = request(settings, &config).and_then(|request| instantiate::start(settings, &config, request));
    report(BuildConfig::kind(), &config, outcome.map(|()| Done)).or_else(|error| {
        if error.downcast_ref::<davit_sdk::Error>().is_none_or(|error| error.cause() != Cause::Conflict) {
            event::warning(&config, "BuildConfigTriggerFailed", format!("{error:#}"));
        }
        if error.is::<Refusal>() { Ok(Failed(error.to_string())) } else { Err(error) }
    })
}

fn request(settings: &Settings, config: &BuildConfig) -> Result<Option<Request>> {
    let mut moved = vec![];
    for (options, from) in unpaused(config) {
        let Some(image) = follow(settings, &from, &config.metadata.namespace)? else { continue };
        let is_built =
            [instantiate::recorded(config, &from), options].iter().any(|entry| entry["lastTriggeredImageID"] == image);
        if !is_built && moved.iter().all(|(other, _)| *other != from) {
            moved.push((from, image));
        }
    }
    let cause = |(from, image): &(Value, String)| json!({"message": "Image change", "imageChangeBuild": {"imageID": image, "fromRef": from}});
    let causes = moved.iter().map(cause).collect();
    Ok(moved.into_iter().next().map(|first| Request { causes, is_first: false, image: Some(first) }))
}
