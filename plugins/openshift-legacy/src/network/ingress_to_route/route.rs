//! A Route, and which of its fields are left to others. No type here is `Debug`: a Route holds a private key.

use davit_sdk::{Meta, resource};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize, Deserialize)]
pub struct Route {
    pub metadata: Meta,
    #[serde(default)]
    pub spec: Spec,
    #[serde(default, skip_serializing)]
    pub status: Value,
}
resource!(Route, "route.openshift.io/v1", "Route", "routes", Namespaced);

/// The fields that the controller sets or removes. An edit keeps the others, `to.weight` among them.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub host: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub path: String,
    pub wildcard_policy: String,
    pub to: Target,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<Port>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternate_backends: Vec<Value>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    pub kind: String,
    pub name: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Port {
    pub target_port: Value,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Tls {
    pub termination: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub insecure_edge_termination_policy: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub certificate: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub key: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub ca_certificate: String,
    #[serde(rename = "destinationCACertificate", skip_serializing_if = "String::is_empty")]
    pub destination_ca_certificate: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external_certificate: Option<Value>,
}

/// What pairs a Route with a path of an Ingress: host, whether it is a wildcard, and path.
pub type Place = (String, bool, String);

impl Spec {
    pub fn place(&self) -> Place {
        (self.host.clone(), self.wildcard_policy == "Subdomain", self.path.clone())
    }

    /// Becomes `wanted`, but for the TLS fields that people may set on the Route.
    pub fn become_like(&mut self, wanted: &Self, keep_destination_ca: bool) {
        let old = std::mem::replace(self, wanted.clone());
        let (Some(old), Some(new)) = (old.tls, &mut self.tls) else { return };
        // A passthrough Route may have no certificates, and may not allow plain HTTP.
        let passthrough = new.termination == "passthrough";
        if !passthrough {
            new.ca_certificate = old.ca_certificate;
        }
        if !passthrough || old.insecure_edge_termination_policy != "Allow" {
            new.insecure_edge_termination_policy = old.insecure_edge_termination_policy;
        }
        if new.termination == "reencrypt" && keep_destination_ca {
            new.destination_ca_certificate = old.destination_ca_certificate;
        }
    }

    /// A server's refusal may quote what it was sent. This cuts it short where the private key begins.
    pub fn without_key(&self, mut message: String) -> String {
        let lines = self.tls.iter().flat_map(|tls| tls.key.lines()).map(str::trim).filter(|line| line.len() >= 8);
        if let Some(start) = lines.filter_map(|line| message.find(line)).min() {
            message.replace_range(start.., "[private key]");
        }
        message
    }
}

impl Route {
    /// The host names of the routers that have admitted it.
    pub fn routers(&self) -> impl Iterator<Item = &str> {
        let is_admission = |condition: &Value| condition["type"] == "Admitted" && condition["status"] == "True";
        let routers = self.status["ingress"].as_array().into_iter().flatten();
        routers
            .filter(move |router| router["conditions"].as_array().is_some_and(|all| all.iter().any(is_admission)))
            .filter_map(|router| router["routerCanonicalHostname"].as_str().filter(|name| !name.is_empty()))
    }
}
