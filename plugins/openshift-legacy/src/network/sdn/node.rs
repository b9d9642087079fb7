//! A node's address, and the condition that the SDN clears.

use std::net::Ipv4Addr;

use davit_sdk::{now, prelude::*, resource};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::kinds::patch_as_read;

#[derive(Deserialize)]
pub struct Node {
    pub metadata: Meta,
    #[serde(default)]
    status: Status,
}
resource!(Node, "v1", "Node", "nodes", Cluster);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    addresses: Vec<Address>,
    conditions: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Address {
    r#type: String,
    address: String,
}

impl Node {
    /// Its first internal IPv4 address.
    pub fn ip(&self) -> Option<Ipv4Addr> {
        let internal = self.status.addresses.iter().filter(|address| address.r#type == "InternalIP");
        internal.filter_map(|address| address.address.parse().ok()).next()
    }

    /// Some clouds mark a new node as waiting for a route, which an overlay network never makes.
    pub fn clear_missing_route(&self) -> Result<()> {
        let waits = |condition: &Value| {
            condition["type"] == "NetworkUnavailable"
                && condition["status"] != "False"
                && condition["reason"] == "NoRouteCreated"
        };
        let Some(position) = self.status.conditions.iter().position(waits) else { return Ok(()) };
        let mut conditions = self.status.conditions.clone();
        let condition = &mut conditions[position];
        condition["status"] = "False".into();
        condition["reason"] = "RouteCreated".into();
        condition["message"] = "The SDN cleared this condition: its overlay needs no route".into();
        condition["lastTransitionTime"] = format!("{:.0}", now()).into();
        patch_as_read(Self::api().status(), &self.metadata, json!({"status": {"conditions": conditions}}))?;
        Ok(())
    }
}
