//! One pass over one Ingress: pair its Routes with its paths, mend the difference, and report.

use std::collections::{BTreeSet, HashMap};

use davit_sdk::{Kind, OwnerReference, event::Event, prelude::*};
use serde_json::{Value, json};

use super::{
    BY_OWNER, NAME,
    kinds::{Ingress, IngressClass},
    route::{Route, Spec},
    wanted::{DESTINATION_CA, wanted},
};
use crate::kinds::patch_as_read;
use davit_sdk::name::is_object_name;

const CLASS: &str = "kubernetes.io/ingress.class";
const RECONCILE_LABELS: &str = "route.openshift.io/reconcile-labels";
/// The API server adds five random characters to this many.
const NAME_STEM: usize = 58;

pub fn reconcile(ingress: &Ingress) -> Result<Action> {
    if ingress.metadata.deletion_timestamp.is_some() || !is_ours(ingress)? {
        return Ok(Done);
    }
    let gaps = convert(ingress).inspect_err(|error| {
        event(ingress, "FailedIngressToRouteConversion", format!("{error:#}")).warning().emit();
    })?;
    if !gaps.is_empty() {
        event(ingress, "IncompleteIngressToRouteRules", format!("no Route for {}", gaps.join("; "))).emit();
    }
    Ok(Done)
}

fn is_ours(ingress: &Ingress) -> Result<bool> {
    Ok(match ingress.annotation(CLASS).or(ingress.spec.ingress_class_name.as_deref()) {
        Some(name) => {
            is_object_name(name) && IngressClass::api().get(name)?.is_some_and(|class| class.spec.controller == NAME)
        }
        None => true,
    })
}

/// Returns why some paths have no Route. One failed write does not stop the others.
fn convert(ingress: &Ingress) -> Result<Vec<String>> {
    let (wanted, copy_labels) = (wanted(ingress)?, reconciles_labels(ingress));
    let mut missing: HashMap<_, _> = wanted.routes.iter().map(|spec| (spec.place(), spec)).collect();
    let (mut routers, mut failures) = (BTreeSet::new(), vec![]);
    let mut note = |spec: &Spec, outcome: Result<(), davit_sdk::Error>| {
        let describe = |error| spec.without_key(format!("the Route for {}{}: {error}", spec.host, spec.path));
        failures.extend(outcome.err().map(describe));
    };

    let owned = owned_routes(ingress)?;
    for route in &owned {
        match missing.remove(&route.spec.place()) {
            Some(spec) => {
                routers.extend(route.routers());
                note(spec, Route::api().edit(route.key(), |route| mend(route, ingress, spec, copy_labels)).map(drop));
            }
            None => note(&route.spec, Route::api().delete(route).map(drop)),
        }
    }
    for spec in wanted.routes.iter().filter(|spec| missing.contains_key(&spec.place())) {
        note(spec, Route::api().create(&new_route(ingress, spec)).map(drop));
    }
    failures.extend(report(ingress, routers).err().map(|error| error.to_string()));
    ensure!(failures.is_empty(), failures.join("; "));
    Ok(wanted.gaps)
}

/// Oldest first, so that of two for one path the one that routers prefer is kept.
fn owned_routes(ingress: &Ingress) -> Result<Vec<Route>> {
    let Meta { namespace, name, .. } = &ingress.metadata;
    let mut routes = Route::api().within(namespace).indexed(BY_OWNER, name).list()?;
    routes.retain(|route| {
        let is_ingress = |owner: &OwnerReference| {
            let group = Kind::group_of(&owner.api_version);
            owner.kind == "Ingress" && owner.name == *name && matches!(group, "networking.k8s.io" | "extensions")
        };
        let mut controllers = route.metadata.owner_references.iter().filter(|owner| owner.controller == Some(true));
        route.metadata.deletion_timestamp.is_none() && controllers.any(is_ingress)
    });
    routes.sort_by_key(|route| route.metadata.creation_timestamp);
    Ok(routes)
}

fn new_route(ingress: &Ingress, spec: &Spec) -> Route {
    let Meta { namespace, name, labels, annotations, .. } = ingress.metadata.clone();
    let stem: String = name.chars().chain(['-']).take(NAME_STEM).collect();
    let generate_name = stem.trim_end_matches('.').into();
    let metadata = Meta { namespace, generate_name, labels, annotations, ..Meta::default() }.owned_by(ingress);
    Route { metadata, spec: spec.clone(), status: Value::Null }
}

fn mend(route: &mut Route, ingress: &Ingress, spec: &Spec, copy_labels: bool) {
    route.spec.become_like(spec, ingress.annotation(DESTINATION_CA).is_none());
    route.metadata.annotations = ingress.metadata.annotations.clone();
    if copy_labels {
        route.metadata.labels = ingress.metadata.labels.clone();
    }
    for owner in route.metadata.owner_references.iter_mut().filter(|owner| owner.controller == Some(true)) {
        *owner = OwnerReference::controller(ingress);
    }
}

fn reconciles_labels(ingress: &Ingress) -> bool {
    match ingress.annotation(RECONCILE_LABELS).map(str::trim) {
        Some("1" | "t" | "T" | "true" | "True" | "TRUE") => true,
        Some("0" | "f" | "F" | "false" | "False" | "FALSE") | None => false,
        Some(other) => {
            event(ingress, "InvalidAnnotationValue", format!("{RECONCILE_LABELS} is {other:?}, not true or false"))
                .emit();
            false
        }
    }
}

fn report(ingress: &Ingress, routers: BTreeSet<&str>) -> Result<(), davit_sdk::Error> {
    let entries: Vec<_> = routers.into_iter().map(|hostname| json!({"hostname": hostname})).collect();
    if ingress.status["loadBalancer"]["ingress"].as_array().map_or(&[][..], Vec::as_slice) != entries {
        let status = json!({"loadBalancer": {"ingress": Some(entries).filter(|entries| !entries.is_empty())}});
        patch_as_read(Ingress::api().status(), &ingress.metadata, json!({"status": status}))?;
    }
    Ok(())
}

fn event(ingress: &Ingress, reason: &str, message: String) -> Event {
    Event::new(Ingress::kind(), ingress, reason, message).source("ingress-to-route-controller")
}
