//! Core kinds that several controllers use, with only the fields that they need.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_sdk::{Api, Key, Meta, Object, resource};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize, Deserialize)]
pub struct Namespace {
    pub metadata: Meta,
}
resource!(Namespace, "v1", "Namespace", "namespaces", Cluster);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Secret {
    pub metadata: Meta,
    #[serde(rename = "type", skip_serializing_if = "String::is_empty")]
    pub type_: String,
    /// The values are base64.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub data: BTreeMap<String, String>,
}
resource!(Secret, "v1", "Secret", "secrets", Namespaced);

impl Secret {
    pub fn value(&self, key: &str) -> Option<Vec<u8>> {
        BASE64_STANDARD.decode(self.data.get(key)?).ok()
    }

    pub fn set_value(&mut self, key: &str, value: impl AsRef<[u8]>) {
        self.data.insert(key.into(), BASE64_STANDARD.encode(value));
    }
}

#[derive(Serialize, Deserialize)]
pub struct ConfigMap {
    pub metadata: Meta,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub data: BTreeMap<String, String>,
}
resource!(ConfigMap, "v1", "ConfigMap", "configmaps", Namespaced);

#[derive(Serialize, Deserialize)]
pub struct Service {
    pub metadata: Meta,
    #[serde(default)]
    pub spec: ServiceSpec,
}
resource!(Service, "v1", "Service", "services", Namespaced);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ServiceSpec {
    #[serde(rename = "clusterIP")]
    pub cluster_ip: String,
    pub ports: Vec<ServicePort>,
}

#[derive(Serialize, Deserialize)]
pub struct ServicePort {
    pub port: u16,
}

/// An annotation's value, unless it is missing or empty.
pub fn annotation<'a>(metadata: &'a Meta, key: &str) -> Option<&'a str> {
    metadata.annotations.get(key).map(String::as_str).filter(|value| !value.is_empty())
}

/// Metadata for an apply that holds only if the object is still as it was read.
pub fn as_read(metadata: &Meta) -> Meta {
    let (uid, resource_version) = (metadata.uid.clone(), metadata.resource_version.clone());
    Meta { uid, resource_version, ..Meta::new(&metadata.namespace, &metadata.name) }
}

/// Sends a merge patch that holds only if the object is still the one that was read.
pub fn patch_as_read<K: Object>(api: Api<K>, read: &Meta, mut patch: Value) -> Result<K, davit_sdk::Error> {
    patch["metadata"]["resourceVersion"] = read.resource_version.as_str().into();
    api.merge_patch(Key::new(&read.namespace, &read.name), &patch)
}

/// Whether a create was refused because its namespace is being deleted.
pub fn is_namespace_terminating(error: &davit_sdk::Error) -> bool {
    let status = error.status().unwrap_or_default();
    status["details"]["causes"].as_array().into_iter().flatten().any(|cause| cause["reason"] == "NamespaceTerminating")
}
