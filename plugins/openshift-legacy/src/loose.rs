//! Kinds whose `spec` and `status` stay plain JSON: their CRDs check little, and a write must keep every field.

use davit_sdk::{Error, prelude::*, resource};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

macro_rules! loose {
    ($($kind:ident $version:literal $plural:literal,)+) => {$(
        #[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
        pub struct $kind {
            pub metadata: Meta,
            #[serde(default, skip_serializing_if = "Value::is_null")]
            pub spec: Value,
            #[serde(default, skip_serializing_if = "Value::is_null")]
            pub status: Value,
        }
        resource!($kind, $version, stringify!($kind), $plural, Namespaced);
    )+};
}

loose! {
    Pod "v1" "pods",
    ReplicationController "v1" "replicationcontrollers",
    Build "build.openshift.io/v1" "builds",
    BuildConfig "build.openshift.io/v1" "buildconfigs",
    DeploymentConfig "apps.openshift.io/v1" "deploymentconfigs",
    ImageStream "image.openshift.io/v1" "imagestreams",
    TemplateInstance "template.openshift.io/v1" "templateinstances",
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub metadata: Meta,
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}
resource!(Image, "image.openshift.io/v1", "Image", "images", Cluster);

/// Writes `new` over the `old` that it was made from, if they differ. It is a conflict if `old` has changed since.
pub fn save<K: Object + Serialize + PartialEq>(api: Api<K>, old: &K, new: K) -> Result<K, Error> {
    if new == *old { Ok(new) } else { api.update(&new) }
}

/// An object as the JSON that a pod is given, without what changes from one write to the next.
pub fn encode<K: Resource + Serialize>(object: &K) -> Result<String> {
    let (mut json, kind) = (serde_json::to_value(object)?, K::kind());
    (json["apiVersion"], json["kind"]) = (kind.api_version.into(), kind.name.into());
    if let Some(metadata) = json["metadata"].as_object_mut() {
        metadata.retain(|name, _| name != "resourceVersion" && name != "generation");
    }
    Ok(json.to_string())
}
