//! The bundle `tbd-platform`.

use std::path::Path;

use davit_manifests::manifests;
use davit_sdk::prelude::*;
use serde_json::{Value, json};

use crate::settings::Size;

/// That of the platform's own installer, so that either can carry on where the other left off.
pub const MANAGER: &str = "platform-bootstrapper";

pub fn objects(size: Size, local: bool) -> Result<Vec<Value>> {
    let mut objects = manifests::parse(Path::new("tbd-platform"), include_str!("tbd-platform.yaml"))?;
    let spec = &mut objects.last_mut().context("the bundle is empty")?["spec"];
    for component in ["certificates", "identity"] {
        spec["platform"][component]["deploymentSize"] = json!(size);
    }
    spec["cloud"]["local"] = json!(local);
    Ok(objects)
}
