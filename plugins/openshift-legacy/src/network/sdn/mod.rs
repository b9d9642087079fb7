//! Publishes the cluster's network plan, and gives each node a pod subnet and each namespace a network ID.

mod cluster_network;
mod host_subnet;
mod net_namespace;
mod node;
mod plan;

use std::{rc::Rc, time::Duration};

use davit_sdk::prelude::*;

pub use self::plan::NetworkSettings;
use self::{
    cluster_network::{ClusterNetwork, Pod, Service},
    host_subnet::HostSubnet,
    net_namespace::{Namespace, NetNamespace},
    node::Node,
    plan::{Mode, Plan},
};
use crate::{
    frame::{Part, skipped},
    settings::Settings,
};

pub const NAME: &str = "openshift.io/sdn";
/// Every other key is the name of a node, of a namespace, or of both.
const PLAN: &str = "clusternetwork/default";

pub fn declare(settings: &Settings) -> Result<Part> {
    let Some(plan) = Plan::read(&settings.network)?.map(Rc::new) else {
        return Ok(skipped(NAME, "network.networkPluginName is not one of OpenShift SDN's"));
    };
    let (for_index, for_keys) = (plan.clone(), plan.clone());
    let subnets =
        Watch::of::<HostSubnet>().index_with(host_subnet::BY_SUBNET, move |_, subnet| subnet.filed_under(&for_index));
    let mut controller = Controller::new(NAME, move |_, key| reconcile(&for_keys, key))
        .startup_key(PLAN)
        .watch(Watch::of::<ClusterNetwork>().named(cluster_network::DEFAULT).to_key(PLAN))
        .watch(Watch::of::<Node>().on_paths(&["/status/addresses", "/status/conditions"]))
        .watch(subnets)
        .workers(1);
    let mut part = Part::new()
        .right(Right::to::<ClusterNetwork>(&["create", "patch"]))
        .right(Right::to::<HostSubnet>(&["create", "update", "patch", "delete"]))
        .right(Right::to::<Node>(&["patch"]).subresource("status"))
        .right(Right::to::<Pod>(&["list"]).everywhere())
        .right(Right::to::<Service>(&["list"]).everywhere())
        .right(Right::events().everywhere())
        // Checking a new plan reads every pod in one call.
        .cpu(Duration::from_secs(20));
    if plan.mode != Mode::Subnet {
        controller = controller
            .watch(Watch::of::<Partial<Namespace>>().on_paths(&[]))
            .watch(Watch::of::<NetNamespace>().index(net_namespace::BY_ID, "/netid"));
        part = part.right(Right::to::<NetNamespace>(&["create", "patch", "delete"]));
    }
    Ok(part.controller(controller))
}

fn reconcile(plan: &Plan, key: &Key) -> Result<Action> {
    if key.as_str() == PLAN {
        return cluster_network::settle(plan);
    }
    // Trouble with a node must not hold back a namespace of the same name.
    let of_node = host_subnet::reconcile(plan, key.name());
    let of_namespace = if plan.mode == Mode::Subnet { Ok(Done) } else { net_namespace::reconcile(plan, key.name()) };
    Ok(match (of_node?, of_namespace?) {
        (Done, action) | (action, _) => action,
    })
}

/// Reports on an object what only a change to it can mend.
fn refuse(object: &impl Resource, reason: &str, why: String) -> Action {
    davit_sdk::event::warning(object, reason, why.clone());
    Failed(why)
}
