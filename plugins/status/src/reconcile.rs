//! One pass: read, decide, write.

use davit_sdk::prelude::*;

use crate::{
    INGRESS,
    kinds::{ClusterOperator, Crd, IngressController, Namespace, Subscription},
    related::{MESH_CRDS, MESH_NAMESPACE, MESH_SUBSCRIPTION, OPERAND_NAMESPACES, Present},
    settings::Settings,
    summary,
};

pub fn reconcile(settings: &Settings, _: &Key) -> Result<Action> {
    let operators = ClusterOperator::api();
    let operator = match operators.get(INGRESS)? {
        Some(operator) => operator,
        // RBAC can limit a creating apply to one name, but not a POST.
        None => operators.apply(&ClusterOperator { metadata: Meta::new("", INGRESS), ..Default::default() })?,
    };
    let controllers = IngressController::api().within(&settings.namespace).list()?;
    let present = look_around(settings)?;

    if let Some(status) = summary::next(settings, &controllers, &present, &operator.status, davit_sdk::now())? {
        operators.status().edit(INGRESS, |latest| {
            // If it has changed since it was read, another pass is already due.
            if latest.metadata.resource_version == operator.metadata.resource_version {
                latest.status = status;
            }
        })?;
    }
    Ok(Done)
}

fn look_around(settings: &Settings) -> Result<Present> {
    let mut present = Present::default();
    for (found, name) in present.namespaces.iter_mut().zip(OPERAND_NAMESPACES) {
        *found = exists::<Namespace>(name)?;
    }
    if settings.mesh_mode() {
        present.subscription = exists::<Subscription>(Key::new(MESH_NAMESPACE, MESH_SUBSCRIPTION))?;
        for (found, name) in present.crds.iter_mut().zip(MESH_CRDS) {
            *found = exists::<Crd>(name)?;
        }
    }
    Ok(present)
}

fn exists<K: Resource>(key: impl Into<Key>) -> Result<bool> {
    match Partial::<K>::api().get(key) {
        Err(error) if error.cause() == Cause::NotServed => Ok(false),
        found => Ok(found?.is_some()),
    }
}
