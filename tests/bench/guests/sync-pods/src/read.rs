//! The work of `sync-pods` and `sync-custom`.

#[path = "../../../digest.rs"]
mod digest;

use davit_sdk::{log, prelude::*};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Workload {
    pub metadata: Meta,
    spec: Spec,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    #[serde(default)]
    init_containers: Vec<Container>,
    containers: Vec<Container>,
}

#[derive(Deserialize)]
struct Container {
    image: String,
}

pub fn read(_: &NoSettings, Workload { metadata, spec }: Workload) -> Result<Action> {
    let images = spec.init_containers.iter().chain(&spec.containers).map(|container| container.image.as_str());
    if let Some(line) = digest::report(&metadata.name, &metadata.labels, images) {
        log::info(line);
    }
    Ok(Done)
}
