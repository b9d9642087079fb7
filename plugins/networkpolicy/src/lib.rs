//! Keeps up to six NetworkPolicies in each selected namespace. One denies everything; each of the others opens one
//! class of egress to pods that ask for it with a label.

mod cidr;
mod kinds;
mod plan;
mod policy;
mod reconcile;
mod resolver;
mod rules;
mod settings;
mod spec;
#[cfg(test)]
mod tests;

use std::time::Duration;

use davit_sdk::prelude::*;

use crate::{
    kinds::{Cluster, Endpoints, Namespace, NetworkPolicy},
    policy::Policy,
    settings::Settings,
};

/// The controller whose keys are the names of namespaces.
const POLICIES: &str = "policies";

davit_sdk::plugin!(describe);

fn describe(settings: &Settings) -> Result<Plugin<Settings>> {
    settings.check()?;
    let names = Policy::ALL.map(Policy::name);

    let namespaces = Watch::of::<Namespace>().on_paths(&["/metadata/labels", "/status/phase"]);
    let api_server = Watch::of::<Endpoints>().within(&["default"]).named("kubernetes").on_paths(&["/subsets"]);
    let mut policies = Controller::of_watch(POLICIES, namespaces, reconcile::reconcile)
        .watch(api_server.map(|settings, _| reconcile::selected_namespaces(settings)))
        .workers(settings.concurrency.get());
    for name in names {
        policies = policies.watch(Watch::of::<NetworkPolicy>().named(name).to_namespace());
    }
    if settings.watch_clusters {
        // Optional, so that a missing CRD holds back one policy of the Shoots' namespaces, and not every `deny-all`.
        policies = policies.watch(Watch::of::<Cluster>().optional());
    }

    let mut plugin = Plugin::new()
        .controller(policies)
        .right(Right::to::<NetworkPolicy>(&["create", "patch", "delete"]).named(&names))
        .timeout(Duration::from_secs(180));
    if let Some(host) = &settings.api_server_host {
        // A controller of its own, so that a lookup never waits behind thousands of namespaces.
        let resolver = Controller::new("resolver", resolver::refresh)
            .watch(Watch::of::<Namespace>().cache_only())
            .every(Duration::from_secs(30), &format!("dns:{host}"));
        plugin = plugin.controller(resolver).dns(host);
    }
    Ok(plugin)
}
