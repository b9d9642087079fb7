//! The egress rules of each policy.

use std::{collections::BTreeSet, net::IpAddr, sync::LazyLock};

use davit_sdk::prelude::*;

use crate::{
    cidr::Cidr,
    kinds::{Cluster, Endpoints},
    settings::Settings,
    spec::{IpBlock, Peer, Port, Rule, Selector},
};

static PRIVATE_V4: LazyLock<[Cidr; 4]> =
    LazyLock::new(|| ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10"].map(known));
static PRIVATE_V6: LazyLock<[Cidr; 2]> = LazyLock::new(|| ["fe80::/10", "fc00::/7"].map(known));

/// The fixed addresses of the node-local DNS cache.
const NODE_LOCAL_DNS: [&str; 2] = ["169.254.20.10/32", "fd30:1319:f1e:230b::1/128"];

/// One rule for each subset of the API server's Endpoints, then one for the addresses that its name `resolved` to.
pub fn api_server(settings: &Settings, endpoints: &Endpoints, resolved: &[IpAddr]) -> Result<Vec<Rule>> {
    let mut rules = vec![];
    // A rule without ports would open all of them.
    for subset in endpoints.subsets.iter().filter(|subset| !subset.ports.is_empty()) {
        let parse = |ip: &str| ip.parse().with_context(|| format!("Endpoints {} lists {ip:?}", endpoints.key()));
        let mut addresses = subset.addresses.iter().map(|address| parse(&address.ip)).collect::<Result<Vec<_>>>()?;
        let mut seen = BTreeSet::new();
        addresses.retain(|&address: &IpAddr| seen.insert(address));
        rules.extend(Rule::new(addresses.into_iter().map(host), subset.ports.clone()));
    }
    rules.extend(Rule::new(resolved.iter().copied().map(host), vec![Port::new("TCP", settings.api_server_port())]));
    Ok(rules)
}

pub fn public(settings: &Settings) -> Vec<Rule> {
    let v4 = known("0.0.0.0/0").carve(PRIVATE_V4.iter().chain(&settings.block_cidrs));
    let v6 = known("::/0").carve(PRIVATE_V6.iter().chain(settings.barred()));
    Rule::new(v4.into_iter().chain(v6), vec![]).into_iter().collect()
}

/// One rule for each family. `shoot` is the [`shoot_networks`] of the namespace, if it belongs to a Shoot.
pub fn private(settings: &Settings, shoot: &[Cidr]) -> Vec<Rule> {
    let carve = |range: &Cidr| range.carve(settings.barred().chain(shoot));
    let rule = |ranges: &[Cidr]| Rule::new(ranges.iter().filter_map(carve), vec![]);
    rule(&*PRIVATE_V4).into_iter().chain(rule(&*PRIVATE_V6)).collect()
}

pub fn blocked(settings: &Settings) -> Vec<Rule> {
    settings.block_cidrs.iter().filter_map(|range| Rule::new([range.block()], vec![])).collect()
}

pub fn dns(settings: &Settings) -> Vec<Rule> {
    let pods = ["kube-dns", "node-local-dns"].map(|app| Peer {
        ip_block: None,
        namespace_selector: Some(Selector::label("kubernetes.io/metadata.name", "kube-system")),
        pod_selector: Some(Selector::expression("k8s-app", app)),
    });
    let caches = NODE_LOCAL_DNS.into_iter().map(|range| known(range).block());
    let services = settings.services.iter().filter_map(Cidr::dns_address).map(host);
    let ports = [53, 8053].into_iter().flat_map(|number| [Port::new("UDP", number), Port::new("TCP", number)]);
    Rule::new(pods.into_iter().chain(caches.chain(services).map(Peer::from)), ports.collect()).into_iter().collect()
}

/// The networks of the Shoot that a Cluster embeds: those of its spec, then those of its status.
pub fn shoot_networks(cluster: &Cluster) -> Result<Vec<Cidr>> {
    let name = &cluster.metadata.name;
    let shoot = cluster.spec.shoot.as_ref().filter(|shoot| shoot.kind.is_some() || shoot.spec.is_some());
    let shoot = shoot.with_context(|| format!("Cluster {name} has no Shoot in spec.shoot"))?;
    let Some(wanted) = shoot.spec.as_ref().and_then(|spec| spec.networking.as_ref()) else { return Ok(vec![]) };
    let actual = shoot.status.iter().flat_map(|status| &status.networking).flat_map(|networks| networks.iter());
    let parse = |text: &String| text.parse().map_err(|error| anyhow!("in the Shoot of Cluster {name}, {error}"));
    wanted.iter().chain(actual.flatten()).map(parse).collect()
}

fn host(address: IpAddr) -> IpBlock {
    Cidr::from(address).block()
}

fn known(text: &str) -> Cidr {
    text.parse().expect("the ranges in this file are well formed")
}
