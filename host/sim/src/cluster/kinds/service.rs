//! A Service's addresses and node ports.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use crate::cluster::json::Json;

/// Hands out addresses and ports in turn.
#[derive(Default)]
pub struct Allocator {
    addresses: u32,
    ports: u32,
}

impl Allocator {
    /// Gives a spec what its type needs, keeping what it had, and drops what a former type left behind.
    pub fn assign(&mut self, old: Option<&Value>, spec: &mut Value) {
        let old = old.unwrap_or(&Value::Null);
        let has_node_ports = |spec: &Value| spec["type"] == "NodePort" || spec["type"] == "LoadBalancer";
        let drop_unchanged = |spec: &mut Value, fields: &[&str]| {
            for field in fields {
                if spec.get(field) == old.get(field) {
                    spec.remove(field);
                }
            }
        };
        if spec["type"] != "LoadBalancer" {
            drop_unchanged(spec, &["allocateLoadBalancerNodePorts"]);
        }
        if !has_node_ports(spec) && spec.get("externalIPs").is_none() {
            drop_unchanged(spec, &["externalTrafficPolicy"]);
        }
        if spec["type"] == "ExternalName" {
            drop_unchanged(spec, &["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy", "internalTrafficPolicy"]);
        } else {
            self.assign_address(old, spec);
        }
        let (keeps, allocates) = (has_node_ports(spec), spec["allocateLoadBalancerNodePorts"] != false);
        for port in spec.items_mut("ports") {
            let before = old["ports"].items().iter().find(|before| before.get("name") == port.get("name"));
            let before = before.and_then(|before| before.get("nodePort")).cloned();
            if keeps {
                port.fill("nodePort", before);
                if allocates && port.get("nodePort").is_none() {
                    self.ports += 1;
                    port.put("nodePort", 30_100 + self.ports % 2600);
                }
            } else if has_node_ports(old) {
                port.remove("nodePort");
            }
        }
    }

    fn assign_address(&mut self, old: &Value, spec: &mut Value) {
        for field in ["clusterIP", "ipFamilies", "ipFamilyPolicy"] {
            spec.fill(field, old[field].clone());
        }
        if spec.get("clusterIP").is_none() {
            self.addresses += 1;
            spec.put("clusterIP", Ipv4Addr::from(u32::from(Ipv4Addr::new(10, 96, 1, 0)) + self.addresses).to_string());
        }
        if spec["clusterIPs"][0].text() != spec.get("clusterIP").map_or("", Json::text) {
            spec["clusterIPs"] = json!([spec["clusterIP"]]);
        }
        let is_open = spec["clusterIP"] == "None" && spec.get("selector").is_none();
        spec.fill("ipFamilyPolicy", if is_open { "RequireDualStack" } else { "SingleStack" });
        let is_dual = is_open && spec["ipFamilyPolicy"] != "SingleStack";
        spec.fill("ipFamilies", &["IPv4", "IPv6"][..1 + usize::from(is_dual)]);
    }
}
