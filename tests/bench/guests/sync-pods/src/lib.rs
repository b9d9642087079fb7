//! Reads the labels and images of each Pod, through a narrow type.

#[path = "../../../digest.rs"]
mod digest;

use davit_sdk::{log, prelude::*, resource};
use serde::Deserialize;

davit_sdk::plugin!(describe);

#[derive(Deserialize)]
struct Pod {
    metadata: Meta,
    spec: Spec,
}
resource!(Pod, "v1", "Pod", "pods", Namespaced);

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

fn describe(_: &NoSettings) -> Result<Plugin<NoSettings>> {
    Ok(Plugin::new().controller(Controller::of("sync-pods", read)))
}

fn read(_: &NoSettings, Pod { metadata, spec }: Pod) -> Result<Action> {
    let images = spec.init_containers.iter().chain(&spec.containers).map(|container| container.image.as_str());
    if let Some(line) = digest::report(&metadata.name, &metadata.labels, images) {
        log::info(line);
    }
    Ok(Done)
}
