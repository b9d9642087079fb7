//! The objects that Routes are made from, with only the fields that are used.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_sdk::{Meta, resource};
use serde::Deserialize;
use serde_json::Value;

pub const TLS: &str = "kubernetes.io/tls";

#[derive(Deserialize)]
pub struct Ingress {
    pub metadata: Meta,
    #[serde(default)]
    pub spec: IngressSpec,
    #[serde(default)]
    pub status: Value,
}
resource!(Ingress, "networking.k8s.io/v1", "Ingress", "ingresses", Namespaced);

impl Ingress {
    pub fn annotation(&self, name: &str) -> Option<&str> {
        self.metadata.annotations.get(name).map(String::as_str)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IngressSpec {
    pub ingress_class_name: Option<String>,
    pub tls: Vec<IngressTls>,
    pub rules: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IngressTls {
    pub hosts: Vec<String>,
    pub secret_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Rule {
    pub host: String,
    pub http: Option<Http>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Http {
    pub paths: Vec<Path>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Path {
    pub path: String,
    pub path_type: String,
    pub backend: Backend,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Backend {
    pub service: ServiceBackend,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServiceBackend {
    pub name: String,
    pub port: BackendPort,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct BackendPort {
    pub name: String,
    pub number: i32,
}

#[derive(Deserialize)]
pub struct IngressClass {
    metadata: Meta,
    #[serde(default)]
    pub spec: ClassSpec,
}
resource!(IngressClass, "networking.k8s.io/v1", "IngressClass", "ingressclasses", Cluster);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ClassSpec {
    pub controller: String,
}

#[derive(Deserialize)]
pub struct Service {
    metadata: Meta,
    #[serde(default)]
    pub spec: ServiceSpec,
}
resource!(Service, "v1", "Service", "services", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServiceSpec {
    pub ports: Vec<ServicePort>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServicePort {
    pub name: String,
    pub port: i32,
}

#[derive(Deserialize)]
pub struct Secret {
    metadata: Meta,
    #[serde(default)]
    pub r#type: String,
    #[serde(default)]
    data: BTreeMap<String, Option<String>>,
}
resource!(Secret, "v1", "Secret", "secrets", Namespaced);

impl Secret {
    /// `None` if the key is missing, or is not text.
    pub fn text(&self, key: &str) -> Option<String> {
        String::from_utf8(BASE64_STANDARD.decode(self.data.get(key)?.as_deref().unwrap_or_default()).ok()?).ok()
    }
}
