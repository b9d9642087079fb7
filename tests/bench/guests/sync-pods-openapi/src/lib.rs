//! Reads the labels and images of each Pod, through `k8s-openapi`'s type.

#[path = "../../../digest.rs"]
mod digest;

use davit_sdk::{k8s::api::core::v1::Pod, log, prelude::*};

davit_sdk::plugin!(describe);

fn describe(_: &NoSettings) -> Result<Plugin<NoSettings>> {
    Ok(Plugin::new().controller(Controller::of("sync-pods", read)))
}

fn read(_: &NoSettings, pod: Pod) -> Result<Action> {
    let containers = pod.spec.iter().flat_map(|spec| spec.init_containers.iter().flatten().chain(&spec.containers));
    let images = containers.filter_map(|container| container.image.as_deref());
    let name = pod.metadata.name.as_deref().unwrap_or_default();
    if let Some(line) = digest::report(name, pod.metadata.labels.iter().flatten(), images) {
        log::info(line);
    }
    Ok(Done)
}
