//! A custom kind with the content of a Pod.

use k8s_openapi::{
    NamespaceResourceScope,
    api::core::v1::{PodSpec, PodStatus},
};
use kube::api::ObjectMeta;
use serde::Deserialize;

use crate::sync_pods::{Images, images};

#[derive(Clone, Debug, Deserialize)]
pub struct Replica {
    metadata: ObjectMeta,
    spec: Option<PodSpec>,
    #[expect(dead_code, reason = "a custom resource's type has its status")]
    status: Option<PodStatus>,
}

impl Images for Replica {
    fn images(&self) -> impl Iterator<Item = &str> {
        images(self.spec.as_ref())
    }
}

impl k8s_openapi::Resource for Replica {
    const API_VERSION: &str = "bench.davit.dev/v1";
    const GROUP: &str = "bench.davit.dev";
    const KIND: &str = "Replica";
    const VERSION: &str = "v1";
    const URL_PATH_SEGMENT: &str = "replicas";
    type Scope = NamespaceResourceScope;
}

impl k8s_openapi::Metadata for Replica {
    type Ty = ObjectMeta;

    fn metadata(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn metadata_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
