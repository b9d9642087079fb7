//! What the admin sets.

use std::{
    net::IpAddr,
    num::{NonZeroU16, NonZeroU32},
};

use davit_sdk::{LabelSelector, name, prelude::*};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::cidr::{Cidr, Family};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// The cluster's address families. If any are given, `pods`, `services` and `nodes` must be of them.
    #[serde(default)]
    pub ip_families: Vec<Family>,
    /// The cluster's pod networks. There is no default: left out, they would be open as private networks.
    pub pods: Vec<Cidr>,
    /// The cluster's service networks; at least one. The DNS service is taken to be at address 10 of each.
    pub services: Vec<Cidr>,
    /// The cluster's node networks.
    #[serde(default)]
    pub nodes: Vec<Cidr>,
    /// Addresses that are barred unless a pod opts in, such as a cloud's metadata service.
    #[serde(default, rename = "blockCIDRs")]
    pub block_cidrs: Vec<Cidr>,
    /// More namespaces that get all six policies. An empty selector matches every namespace.
    #[serde(default)]
    pub additional_namespace_selectors: Vec<LabelSelector>,
    /// The name by which pods reach the API server, where that is through a load balancer.
    pub api_server_host: Option<String>,
    /// The port that goes with `apiServerHost`; 443 if left out.
    api_server_port: Option<NonZeroU16>,
    /// Whether to read Gardener's Cluster objects, which namespaces named `shoot-*` need.
    #[serde(default)]
    pub watch_clusters: bool,
    /// How many namespaces are handled at once.
    #[serde(default = "usual_concurrency")]
    pub concurrency: NonZeroU32,
}

fn usual_concurrency() -> NonZeroU32 {
    const { NonZeroU32::new(5).unwrap() }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        ensure!(!self.services.is_empty(), "services: needs at least one network, to find the DNS service in");
        for (position, range) in self.services.iter().enumerate() {
            ensure!(
                range.dns_address().is_some(),
                "services[{position}]: {range} is too small to hold the DNS service at its address 10; \
                 the prefix may be at most /28 for IPv4 and /124 for IPv6"
            );
        }
        for (key, ranges) in [("pods", &self.pods), ("services", &self.services), ("nodes", &self.nodes)] {
            for (position, range) in ranges.iter().enumerate() {
                let family = range.family();
                let listed = self.ip_families.is_empty() || self.ip_families.contains(&family);
                ensure!(listed, "{key}[{position}]: {range} is {family:?}, which `ipFamilies` lacks");
            }
        }
        match &self.api_server_host {
            None => ensure!(self.api_server_port.is_none(), "apiServerPort: has no use without `apiServerHost`"),
            Some(host) if host.parse::<IpAddr>().is_ok() => {
                bail!("apiServerHost: {host} is an address; give a name to resolve, or leave the key out")
            }
            Some(host) => ensure!(
                name::is_subdomain(host),
                "apiServerHost: {host:?} is not a lower-case host name such as api.example.com"
            ),
        }
        Ok(())
    }

    pub fn api_server_port(&self) -> u16 {
        self.api_server_port.map_or(443, NonZeroU16::get)
    }

    /// What neither private nor public egress may reach, of both families.
    pub fn barred(&self) -> impl Iterator<Item = &Cidr> + Clone {
        [&self.block_cidrs, &self.pods, &self.services, &self.nodes].into_iter().flatten()
    }
}
