//! Whether a DeploymentConfig is due a new version.

use davit_sdk::prelude::*;
use serde_json::{Value, json};

use super::revision::Revision;
use crate::{
    json::{Json, compact},
    loose::DeploymentConfig,
};

/// The `status.details` of the new version, if a trigger fires.
pub fn fired(config: &DeploymentConfig, latest: Option<&Revision>) -> Result<Option<Value>> {
    let (triggers, template) = (&config.spec["triggers"], config.template());
    let on_images: Vec<_> = triggers.items().iter().filter(|trigger| trigger["type"] == "ImageChange").collect();
    let on_config = triggers.with("type", "ConfigChange").is_object();
    let config_change = || json!({"message": "config change", "causes": [{"type": "ConfigChange"}]});
    if config.version() == 0 {
        let is_resolved = |trigger: &&Value| trigger["imageChangeParams"]["lastTriggeredImage"].given().is_some();
        return Ok(((on_config || !on_images.is_empty()) && on_images.iter().all(is_resolved)).then(config_change));
    }
    let Some(latest) = latest else { return Ok(None) };
    let deployed = &latest.spec["template"]["spec"]["containers"];
    let images = template["spec"]["containers"].items().iter().map(|container| container["image"].text());
    let cause =
        |image| json!({"type": "ImageChange", "imageTrigger": {"from": {"kind": "DockerImage", "name": image}}});
    let causes: Vec<_> = images.filter(|image| deployed.with("image", image).is_null()).map(cause).collect();
    if !on_images.is_empty() && !causes.is_empty() {
        return Ok(Some(json!({"message": "image change", "causes": causes})));
    }
    // Not the ReplicationController's own template, which the server has added defaults to.
    Ok((on_config && compact(&latest.config()?.template()) != compact(&template)).then(config_change))
}
