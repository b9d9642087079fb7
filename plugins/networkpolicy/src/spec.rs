//! The `spec` of a NetworkPolicy, whole, so that whatever someone adds to one shows as a difference.
//!
//! It is written as the server stores it: an empty list is left out, and a port always has its protocol.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub pod_selector: Selector,
    pub policy_types: Vec<String>,
    /// No policy here has any.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ingress: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub egress: Vec<Rule>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rule {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    to: Vec<Peer>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ports: Vec<Port>,
}

impl Rule {
    /// `None` without peers: such a rule would allow every destination.
    pub fn new(to: impl IntoIterator<Item = impl Into<Peer>>, ports: Vec<Port>) -> Option<Self> {
        let to: Vec<_> = to.into_iter().map(Into::into).collect();
        (!to.is_empty()).then_some(Self { to, ports })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Peer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ip_block: Option<IpBlock>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_selector: Option<Selector>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_selector: Option<Selector>,
}

impl From<IpBlock> for Peer {
    fn from(block: IpBlock) -> Self {
        Self { ip_block: Some(block), ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct IpBlock {
    pub cidr: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
}

/// A port of a rule. A port of an Endpoints object reads as one too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    #[serde(default = "tcp")]
    protocol: String,
    /// A number or a name.
    #[serde(skip_serializing_if = "Option::is_none")]
    port: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    end_port: Option<u16>,
}

fn tcp() -> String {
    "TCP".into()
}

impl Port {
    pub fn new(protocol: &str, number: u16) -> Self {
        Self { protocol: protocol.into(), port: Some(number.into()), end_port: None }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    match_labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    match_expressions: Vec<Expression>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Expression {
    key: String,
    operator: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<String>,
}

impl Selector {
    /// `key=value`.
    pub fn label(key: &str, value: &str) -> Self {
        Self { match_labels: [(key.into(), value.into())].into(), ..Self::default() }
    }

    /// `key in (value)`.
    pub fn expression(key: &str, value: &str) -> Self {
        let expression = Expression { key: key.into(), operator: "In".into(), values: vec![value.into()] };
        Self { match_expressions: vec![expression], ..Self::default() }
    }
}
