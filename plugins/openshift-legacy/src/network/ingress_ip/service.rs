//! A Service's address, and the ordered writes that change it.
//!
//! The status is the record. An address enters it before `externalIPs` and leaves it last, so a stop between two
//! writes leaves nothing behind that the next pass cannot see.

use std::net::IpAddr;

use davit_sdk::{Error, Timestamp, event::Event, prelude::*, resource};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::kinds::patch_as_read;

#[derive(Deserialize)]
pub struct Service {
    metadata: Meta,
    #[serde(default)]
    pub spec: Spec,
    #[serde(default)]
    status: Value,
}
resource!(Service, "v1", "Service", "services", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    r#type: String,
    pub load_balancer_class: Option<String>,
    #[serde(rename = "loadBalancerIP")]
    pub load_balancer_ip: String,
    #[serde(rename = "externalIPs")]
    pub external_ips: Vec<String>,
}

impl Service {
    /// Empty if its first entry has only a host name.
    pub fn address(&self) -> Option<&str> {
        Some(self.status["loadBalancer"]["ingress"].get(0)?["ip"].as_str().unwrap_or_default())
    }

    pub fn is_load_balancer(&self) -> bool {
        self.spec.r#type == "LoadBalancer"
    }

    pub fn is_due_an_address(&self) -> bool {
        self.is_load_balancer() && self.spec.load_balancer_class.is_none() && self.metadata.deletion_timestamp.is_none()
    }

    /// Lower is older.
    pub fn seniority(&self) -> (Option<Timestamp>, &str) {
        (self.metadata.creation_timestamp, &self.metadata.uid)
    }

    pub fn assign(&self, address: IpAddr) -> Result<Self, Error> {
        self.set_ingress(json!([{"ip": address}]))
    }

    pub fn expose(&self, address: IpAddr) -> Result<(), Error> {
        if !self.spec.external_ips.iter().any(|text| text.parse() == Ok(address)) {
            self.set_external_ips([&self.spec.external_ips[..], &[address.to_string()]].concat())?;
        }
        Ok(())
    }

    pub fn clear(&self) -> Result<Self, Error> {
        let text = self.address().unwrap_or_default();
        let is_address = |other: &str| other == text || other.parse::<IpAddr>().is_ok_and(|ip| text.parse() == Ok(ip));
        let others: Vec<_> = self.spec.external_ips.iter().filter(|other| !is_address(other)).cloned().collect();
        match others.len() == self.spec.external_ips.len() {
            true => self.set_ingress(Value::Null),
            false => self.set_external_ips(others)?.set_ingress(Value::Null),
        }
    }

    /// Clears the address of a Service that will get another.
    pub fn take_back(&self, why: &str) -> Result<Self, Error> {
        // First, since nothing shows afterwards that it is due.
        self.warn("IngressIPReallocated", format!("{why}, so the Service gets another address"));
        self.clear()
    }

    pub fn warn(&self, reason: &str, message: String) {
        Event::new(Self::kind(), self, reason, message).warning().source("ingressip-controller").emit();
    }

    fn set_ingress(&self, ingress: Value) -> Result<Self, Error> {
        patch_as_read(Self::api().status(), &self.metadata, json!({"status": {"loadBalancer": {"ingress": ingress}}}))
    }

    fn set_external_ips(&self, addresses: Vec<String>) -> Result<Self, Error> {
        let addresses = Some(addresses).filter(|addresses| !addresses.is_empty());
        patch_as_read(Self::api(), &self.metadata, json!({"spec": {"externalIPs": addresses}}))
    }
}
