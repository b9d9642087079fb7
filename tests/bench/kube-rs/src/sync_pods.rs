//! Reads the labels and images of each Pod.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{Pod, PodSpec};
use kube::{
    Api, Client, ResourceExt,
    runtime::{Controller, watcher},
};

use crate::{Error, Object, cache, digest, drive};

/// A type that stands for a Pod.
pub trait Images {
    fn images(&self) -> impl Iterator<Item = &str>;
}

impl Images for Pod {
    fn images(&self) -> impl Iterator<Item = &str> {
        images(self.spec.as_ref())
    }
}

pub fn images(spec: Option<&PodSpec>) -> impl Iterator<Item = &str> {
    let containers = spec.into_iter().flat_map(|spec| spec.init_containers.iter().flatten().chain(&spec.containers));
    containers.filter_map(|container| container.image.as_deref())
}

pub async fn run<K: Object + Images>(client: Client) {
    let (pods, changes) = cache::<K>(Api::all(client), watcher::Config::default());
    drive(Controller::for_stream(changes, pods), (), read).await;
}

async fn read<K: Object + Images>(pod: Arc<K>, _: Arc<()>) -> Result<(), Error> {
    if let Some(line) = digest::report(pod.meta().name.as_deref().unwrap_or_default(), pod.labels(), pod.images()) {
        eprintln!("{line}");
    }
    Ok(())
}
