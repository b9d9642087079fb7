//! Summarises the IngressControllers of one namespace in the status of the ClusterOperator `ingress`, which
//! OpenShift reads to learn whether ingress works, which version runs and whether an upgrade may start.

mod conditions;
mod kinds;
mod reconcile;
mod related;
mod settings;
mod summary;
#[cfg(test)]
mod tests;
mod versions;

use davit_sdk::prelude::*;

use crate::{
    kinds::{ClusterOperator, Crd, IngressController, Namespace, Subscription},
    related::{MESH_CRDS, MESH_NAMESPACE, MESH_SUBSCRIPTION, OPERAND_NAMESPACES},
    settings::Settings,
};

/// The name of the ClusterOperator, and the only key.
const INGRESS: &str = "ingress";

davit_sdk::plugin!(describe);

fn describe(settings: &Settings) -> Result<Plugin<Settings>> {
    settings.check()?;
    let mut controller = Controller::new("status", reconcile::reconcile)
        .watch(Watch::of::<IngressController>().within(&[&settings.namespace]).to_key(INGRESS))
        .watch(Watch::of::<ClusterOperator>().named(INGRESS).to_key(INGRESS));
    for name in OPERAND_NAMESPACES {
        controller = controller.watch(existence::<Namespace>(name));
    }
    if settings.mesh_mode() {
        controller =
            controller.watch(existence::<Subscription>(MESH_SUBSCRIPTION).within(&[MESH_NAMESPACE]).optional());
        for name in MESH_CRDS {
            controller = controller.watch(existence::<Crd>(name));
        }
    }
    Ok(Plugin::new()
        .controller(controller)
        .right(Right::to::<ClusterOperator>(&["create", "patch"]).named(&[INGRESS]))
        .right(Right::to::<ClusterOperator>(&["patch"]).subresource("status").named(&[INGRESS])))
}

/// Watches one object come and go.
fn existence<K: Resource>(name: &str) -> Watch<Settings, Partial<K>> {
    Watch::of::<Partial<K>>().named(name).on_paths(&[]).to_key(INGRESS)
}
