//! The objects, with only the fields that are used.

use davit_sdk::{Meta, resource};
use serde::{Deserialize, Serialize};

use crate::spec::{Port, Spec};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NetworkPolicy {
    pub metadata: Meta,
    #[serde(default)]
    pub spec: Spec,
}
resource!(NetworkPolicy, "networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", Namespaced);

#[derive(Deserialize)]
pub struct Namespace {
    pub metadata: Meta,
    #[serde(default)]
    status: NamespaceStatus,
}
resource!(Namespace, "v1", "Namespace", "namespaces", Cluster);

#[derive(Default, Deserialize)]
struct NamespaceStatus {
    phase: Option<String>,
}

impl Namespace {
    /// A missing phase counts as `Active`, which is the server's default.
    pub fn is_active(&self) -> bool {
        self.metadata.deletion_timestamp.is_none() && self.status.phase.as_ref().is_none_or(|phase| phase == "Active")
    }
}

#[derive(Deserialize)]
pub struct Endpoints {
    metadata: Meta,
    #[serde(default)]
    pub subsets: Vec<Subset>,
}
resource!(Endpoints, "v1", "Endpoints", "endpoints", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Subset {
    /// Those that are ready.
    pub addresses: Vec<Address>,
    pub ports: Vec<Port>,
}

#[derive(Deserialize)]
pub struct Address {
    pub ip: String,
}

/// No schema checks the Shoot inside, so any of its fields may be null.
#[derive(Deserialize)]
pub struct Cluster {
    pub metadata: Meta,
    #[serde(default)]
    pub spec: ClusterSpec,
}
resource!(Cluster, "extensions.gardener.cloud/v1alpha1", "Cluster", "clusters", Cluster);

#[derive(Default, Deserialize)]
pub struct ClusterSpec {
    pub shoot: Option<Shoot>,
}

#[derive(Deserialize)]
pub struct Shoot {
    pub kind: Option<String>,
    pub spec: Option<Networked<String>>,
    pub status: Option<Networked<Vec<String>>>,
}

#[derive(Deserialize)]
pub struct Networked<T> {
    pub networking: Option<Networks<T>>,
}

#[derive(Deserialize)]
pub struct Networks<T> {
    nodes: Option<T>,
    pods: Option<T>,
    services: Option<T>,
}

impl<T> Networks<T> {
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        [&self.nodes, &self.pods, &self.services].into_iter().flatten()
    }
}
