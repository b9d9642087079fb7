//! The ClusterNetwork `default`, which must agree with the settings before anything is given out.

use std::{collections::BTreeSet, net::Ipv4Addr};

use davit_sdk::{log, prelude::*, resource};
use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};

use super::{
    host_subnet::HostSubnet,
    plan::{Plan, VXLAN_PORT},
    refuse,
};

pub const DEFAULT: &str = "default";
const SHOWN_MISFITS: usize = 10;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ClusterNetwork {
    metadata: Meta,
    cluster_networks: Vec<Entry>,
    service_network: String,
    plugin_name: String,
    vxlan_port: Option<u16>,
    network: String,
    hostsubnetlength: u8,
}
resource!(ClusterNetwork, "network.openshift.io/v1", "ClusterNetwork", "clusternetworks", Cluster);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Entry {
    #[serde(rename = "CIDR")]
    cidr: String,
    #[serde(rename = "hostSubnetLength")]
    host_bits: u8,
}

#[derive(Deserialize)]
pub struct Pod {
    metadata: Meta,
    #[serde(default)]
    spec: Addressed,
    #[serde(default)]
    status: Addressed,
}
resource!(Pod, "v1", "Pod", "pods", Namespaced);

#[derive(Deserialize)]
pub struct Service {
    metadata: Meta,
    #[serde(default)]
    spec: Addressed,
}
resource!(Service, "v1", "Service", "services", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Addressed {
    host_network: bool,
    #[serde(rename = "podIP", alias = "clusterIP")]
    ip: String,
}

pub fn settle(plan: &Plan) -> Result<Action> {
    plan.complaints.iter().for_each(log::warn);
    let (api, wanted) = (ClusterNetwork::api(), ClusterNetwork::of(plan));
    let Some(stored) = api.get(DEFAULT)? else {
        misfits(plan)?.iter().for_each(log::warn);
        api.create(&wanted)?;
        return Ok(Done);
    };

    if masked(&stored.service_network) != wanted.service_network {
        let (old, new) = (&stored.service_network, &wanted.service_network);
        let why = format!("network.serviceNetworkCIDR may never change: it was {old}, and is now {new}");
        return Ok(refuse(&stored, "NetworkChangeRefused", why));
    }
    if stored.plugin_name != wanted.plugin_name || stored.networks() != wanted.networks() {
        let misfits = misfits(plan)?;
        if !misfits.is_empty() {
            let why = format!("the settings under `network` cannot change, since {}", misfits.join("; "));
            return Ok(refuse(&stored, "NetworkChangeRefused", why));
        }
    } else if stored.vxlan_port.unwrap_or(VXLAN_PORT) == plan.vxlan_port {
        return Ok(Done);
    }
    api.merge_patch(DEFAULT, &ClusterNetwork { metadata: stored.metadata, ..wanted })?;
    Ok(Done)
}

impl ClusterNetwork {
    fn of(plan: &Plan) -> Self {
        let entries = plan.ranges.iter().map(|r| Entry { cidr: r.network.to_string(), host_bits: r.host_bits });
        let cluster_networks: Vec<_> = entries.collect();
        let Entry { cidr: network, host_bits: hostsubnetlength } = cluster_networks[0].clone();
        Self {
            metadata: Meta::new("", DEFAULT),
            cluster_networks,
            service_network: plan.services.to_string(),
            plugin_name: plan.plugin.clone(),
            vxlan_port: Some(plan.vxlan_port),
            network,
            hostsubnetlength,
        }
    }

    fn networks(&self) -> BTreeSet<(String, u8)> {
        self.cluster_networks.iter().map(|entry| (masked(&entry.cidr), entry.host_bits)).collect()
    }
}

fn masked(cidr: &str) -> String {
    cidr.parse().map_or_else(|_| cidr.into(), |network: Ipv4Net| network.trunc().to_string())
}

/// The first few subnets and IPv4 addresses in use that lie outside the plan.
fn misfits(plan: &Plan) -> Result<Vec<String>> {
    let subnets =
        outside("the cluster networks", |subnet: HostSubnet| subnet.held().filter(|held| !plan.covers(*held)));
    let pods = outside("the cluster networks", |pod: Pod| {
        pod.status.ip.parse().ok().filter(|ip: &Ipv4Addr| !pod.spec.host_network && !plan.covers((*ip).into()))
    });
    let services = outside("the service network", |service: Service| {
        service.spec.ip.parse().ok().filter(|ip: &Ipv4Addr| !plan.services.contains(ip))
    });
    subnets.chain(pods).chain(services).take(SHOWN_MISFITS).collect()
}

fn outside<K: Resource, T: std::fmt::Display>(
    place: &str,
    stray: impl Fn(K) -> Option<T>,
) -> impl Iterator<Item = Result<String>> {
    K::api().items().filter_map(move |object| match object {
        Ok(object) => {
            let key = object.key();
            stray(object).map(|stray| Ok(format!("{} {key} has {stray}, outside {place}", K::kind().name)))
        }
        Err(error) => Some(Err(error.into())),
    })
}
