//! What a Service uses of a quota.

use davit_sdk::{Meta, Quantity, Timestamp, resource};
use serde::Deserialize;

use super::meter::Metered;

#[derive(Deserialize)]
pub struct Service {
    metadata: Meta,
    #[serde(default)]
    spec: Spec,
}
resource!(Service, "v1", "Service", "services", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    r#type: String,
    ports: Vec<Port>,
    allocate_load_balancer_node_ports: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Port {
    node_port: u32,
}

impl Metered for Service {
    fn uses(&self, key: &str, _: Timestamp) -> Quantity {
        let Spec { r#type, ports, allocate_load_balancer_node_ports } = &self.spec;
        let number = match (key, r#type.as_str()) {
            ("services", _) | ("services.loadbalancers", "LoadBalancer") => 1,
            ("services.nodeports", "LoadBalancer") if *allocate_load_balancer_node_ports == Some(false) => {
                ports.iter().filter(|port| port.node_port != 0).count()
            }
            ("services.nodeports", "LoadBalancer" | "NodePort") => ports.len(),
            _ => 0,
        };
        (number as u64).into()
    }
}
