//! The objects, with only the fields that are used.

use davit_sdk::{
    Meta,
    condition::{self, Condition},
    resource,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ClusterOperator {
    pub metadata: Meta,
    pub spec: OperatorSpec,
    #[serde(skip_serializing_if = "OperatorStatus::is_empty")]
    pub status: OperatorStatus,
}
resource!(ClusterOperator, "config.openshift.io/v1", "ClusterOperator", "clusteroperators", Cluster);

/// It has no fields, but the schema requires it.
#[derive(Default, Serialize, Deserialize)]
pub struct OperatorSpec {}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OperatorStatus {
    pub conditions: Vec<Condition>,
    pub versions: Vec<Version>,
    pub related_objects: Vec<Related>,
    /// Another controller writes this.
    #[serde(skip_serializing)]
    pub extension: Value,
}

impl OperatorStatus {
    fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version {
    pub name: String,
    pub version: String,
}

/// The schema requires all but `namespace`, even when they are empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Related {
    pub group: String,
    pub resource: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(Deserialize)]
pub struct IngressController {
    pub metadata: Meta,
    #[serde(default)]
    pub status: ControllerStatus,
}
resource!(IngressController, "operator.openshift.io/v1", "IngressController", "ingresscontrollers", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ControllerStatus {
    pub conditions: Vec<Condition>,
}

impl IngressController {
    pub fn condition(&self, type_: &str) -> Option<&Condition> {
        condition::find(&self.status.conditions, type_)
    }

    /// The condition of this type, if it is plainly `True` or `False` as `holds` says.
    pub fn reports(&self, type_: &str, holds: bool) -> Option<&Condition> {
        self.condition(type_).filter(|condition| condition.holds() == Some(holds))
    }
}

#[derive(Deserialize)]
pub struct Namespace {
    metadata: Meta,
}
resource!(Namespace, "v1", "Namespace", "namespaces", Cluster);

#[derive(Deserialize)]
pub struct Subscription {
    metadata: Meta,
}
resource!(Subscription, "operators.coreos.com/v1alpha1", "Subscription", "subscriptions", Namespaced);

#[derive(Deserialize)]
pub struct Crd {
    metadata: Meta,
}
resource!(Crd, "apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", Cluster);
