//! Each node's HostSubnet, and those that people make for hosts outside the cluster.

use std::net::Ipv4Addr;

use davit_sdk::{event, log, prelude::*, resource};
use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    node::Node,
    plan::{Plan, overlap},
    refuse,
};
use crate::{kinds::patch_as_read, network::pool};

/// HostSubnets by the subnets of the plan that they touch, or under [`WIDE`] if those are too many.
pub const BY_SUBNET: &str = "subnet";
const WIDE: &str = "wide";
const MAX_TOUCHED: usize = 256;

const NODE_UID: &str = "pod.network.openshift.io/node-uid";
const ASSIGN: &str = "pod.network.openshift.io/assign-subnet";
const FIXED_ID: &str = "pod.network.openshift.io/fixed-vnid-host";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct HostSubnet {
    metadata: Meta,
    host: String,
    #[serde(rename = "hostIP")]
    host_ip: String,
    subnet: String,
    #[serde(rename = "egressIPs", skip_serializing_if = "Vec::is_empty")]
    egress_ips: Vec<String>,
    #[serde(rename = "egressCIDRs", skip_serializing_if = "Vec::is_empty")]
    egress_cidrs: Vec<String>,
}
resource!(HostSubnet, "network.openshift.io/v1", "HostSubnet", "hostsubnets", Cluster);

impl HostSubnet {
    /// `None` if its subnet is malformed, or only a placeholder.
    pub fn held(&self) -> Option<Ipv4Net> {
        self.subnet.parse().ok().filter(|_| !self.is_request()).map(|subnet: Ipv4Net| subnet.trunc())
    }

    pub fn filed_under(&self, plan: &Plan) -> Vec<String> {
        let touched = self.held().into_iter().flat_map(|held| plan.subnets_touching(held));
        let touched: Vec<_> = touched.take(MAX_TOUCHED + 1).map(|subnet| subnet.to_string()).collect();
        if touched.len() > MAX_TOUCHED { vec![WIDE.into()] } else { touched }
    }

    fn is_request(&self) -> bool {
        self.metadata.annotations.contains_key(ASSIGN)
    }

    fn is_valid(&self) -> bool {
        self.host == self.metadata.name && self.held().is_some() && self.host_ip.parse::<Ipv4Addr>().is_ok()
    }

    fn node_uid(&self) -> Option<&String> {
        self.metadata.annotations.get(NODE_UID)
    }
}

pub fn reconcile(plan: &Plan, name: &str) -> Result<Action> {
    let (mut node, mut stored) = (Node::api().get(name)?, HostSubnet::api().get(name)?);
    if let Some(request) = stored.take_if(|stored| stored.is_request()) {
        return grant(plan, request);
    }
    if let Some(subnet) = &stored
        && let Some(uid) = subnet.node_uid()
    {
        let is_owner = |node: &Option<Node>| node.as_ref().is_some_and(|node| node.metadata.uid == *uid);
        if !is_owner(&node) {
            // The cache of nodes may lag behind that of subnets.
            node = Node::api().live().get(name)?;
        }
        if !is_owner(&node) {
            HostSubnet::api().delete(subnet)?;
            stored = None;
        }
    }
    let Some(node) = node else { return Ok(Done) };
    let Some(ip) = node.ip() else {
        log::info("the node has no internal IPv4 address yet");
        return Ok(Done);
    };
    let action = match unfit(plan, ip) {
        Some(why) => Ok(refuse(&node, "InvalidNodeIP", format!("the node's address {ip} is {why}"))),
        None => keep(plan, &node, ip, stored).map(|()| Done),
    };
    node.clear_missing_route()?;
    action
}

fn unfit(plan: &Plan, ip: Ipv4Addr) -> Option<&'static str> {
    match () {
        () if ip.is_loopback() => Some("a loopback address"),
        () if plan.covers(ip.into()) => Some("inside a cluster network"),
        () if plan.services.contains(&ip) => Some("inside the service network"),
        () => None,
    }
}

fn keep(plan: &Plan, node: &Node, ip: Ipv4Addr, stored: Option<HostSubnet>) -> Result<()> {
    let (api, Meta { name, uid, .. }, host_ip) = (HostSubnet::api(), &node.metadata, ip.to_string());
    match stored {
        Some(stored) if stored.is_valid() => {
            if stored.host_ip != host_ip || stored.node_uid().is_none() {
                let patch = json!({"metadata": {"annotations": {NODE_UID: uid}}, "hostIP": host_ip});
                patch_as_read(api, &stored.metadata, patch)?;
            }
            return Ok(());
        }
        Some(invalid) => {
            event::warning(
                node,
                "InvalidHostSubnet",
                "its HostSubnet has a wrong host, hostIP or subnet, and is made anew",
            );
            api.delete(&invalid)?;
        }
        None => {}
    }
    let metadata = Meta { annotations: [(NODE_UID.into(), uid.clone())].into(), ..Meta::new("", name) };
    let subnet = allocate(plan, node)?;
    api.create(&HostSubnet { metadata, host: name.clone(), host_ip, subnet, ..HostSubnet::default() })?;
    Ok(())
}

/// Puts a subnet in the place of a request's placeholder.
fn grant(plan: &Plan, request: HostSubnet) -> Result<Action> {
    if request.host_ip.parse::<Ipv4Addr>().is_err() {
        return Ok(refuse(
            &request,
            "InvalidHostSubnet",
            format!("hostIP {:?} is not an IPv4 address", request.host_ip),
        ));
    }
    let mut metadata = Meta::new("", &request.metadata.name);
    match request.metadata.annotations.get(FIXED_ID) {
        Some(id) if id.parse().is_ok_and(|id: u32| id <= super::net_namespace::LAST_ID) => {
            metadata.annotations.insert(FIXED_ID.into(), id.clone());
        }
        Some(id) => {
            event::warning(&request, "InvalidHostSubnet", format!("{FIXED_ID} is dropped: {id:?} is no network ID"))
        }
        None => {}
    }
    metadata.resource_version = request.metadata.resource_version.clone();
    let mut granted = HostSubnet {
        host: metadata.name.clone(),
        metadata,
        host_ip: request.host_ip.clone(),
        subnet: allocate(plan, &request)?,
        egress_ips: request.egress_ips.clone(),
        egress_cidrs: request.egress_cidrs.clone(),
    };
    // One write, so that a stop cannot lose the request. Only OpenShift's own server refuses to change a subnet.
    match HostSubnet::api().update(&granted) {
        Err(error) if error.cause() == Cause::Invalid && error.to_string().contains("subnet: ") => {
            HostSubnet::api().delete(&request)?;
            granted.metadata.resource_version.clear();
            HostSubnet::api().create(&granted)?
        }
        other => other?,
    };
    Ok(Done)
}

fn allocate(plan: &Plan, asker: &impl Resource) -> Result<String> {
    let wide: Vec<_> = HostSubnet::api().indexed(BY_SUBNET, WIDE).list()?.iter().filter_map(HostSubnet::held).collect();
    let free = pool::find("subnets", plan.size(), |position| {
        let subnet = plan.subnet(position).filter(|subnet| !wide.iter().any(|held| overlap(*held, *subnet)));
        match subnet.map(|subnet| subnet.to_string()) {
            Some(subnet) if !pool::is_held::<HostSubnet>(BY_SUBNET, &subnet, None)? => Ok(Some(subnet)),
            _ => Ok(None),
        }
    })?;
    free.ok_or_else(|| {
        let why = "no subnet is free; add a network to network.clusterNetworks";
        event::warning(asker, "NoSubnetFree", why);
        anyhow!(why)
    })
}
