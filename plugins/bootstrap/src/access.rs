//! The watches and rights that a bundle needs. They are the same for both actions, so that one grant serves both.

use std::collections::{BTreeMap, BTreeSet};

use davit_sdk::{Dynamic, Kind, order::Stage, prelude::*};

use crate::{bundle::Bundle, item::Item, settings::Settings};

const RBAC: &str = "rbac.authorization.k8s.io";
/// Each watch is a connection. Past this many objects of a kind in one place, one watch of the kind serves them all.
const MAX_WATCHED_BY_NAME: usize = 16;
/// The host's limits for one plugin.
const MAX_WATCHES: usize = 512;
const MAX_RIGHTS: usize = 1024;

type BundleWatch = Watch<Settings, Dynamic>;

/// The namespace of a right or watch; `None` is the whole cluster.
type Place<'a> = Option<&'a str>;

pub fn needed(bundle: &Bundle) -> Result<(Vec<BundleWatch>, Vec<Right>)> {
    let own: BTreeSet<_> =
        bundle.items.iter().filter(|i| i.stage() == Stage::Namespaces).map(|i| i.key.name()).collect();
    let mut groups = BTreeMap::<_, (&Kind, BTreeSet<&str>)>::new();
    let mut bound = BTreeMap::<_, BTreeSet<&str>>::new();
    for item in &bundle.items {
        // A Role cannot lie in a namespace that is yet to be made, and would go with it.
        let place = Some(item.key.namespace()).filter(|namespace| !namespace.is_empty() && !own.contains(namespace));
        let group = groups.entry((item.stage(), &item.kind.api_version, &item.kind.plural, place));
        group.or_insert((&item.kind, BTreeSet::new())).1.insert(item.key.name());
        if let Some((roles, name)) = bound_role(item).with_context(|| item.to_string())? {
            bound.entry((roles, place)).or_default().insert(name);
        }
    }

    let (mut watches, mut rights) = (vec![], vec![]);
    for ((.., place), (kind, names)) in groups {
        let (names, verbs) = (Vec::from_iter(names), verbs(kind));
        if names.len() > MAX_WATCHED_BY_NAME {
            watches.push(watch(kind, place));
            rights.push(right(kind.group(), &kind.plural, verbs, place).named(&names));
            continue;
        }
        for name in names {
            watches.push(watch(kind, place).named(name));
            rights.push(right(kind.group(), &kind.plural, verbs, place).named(&[name]));
        }
    }
    for ((roles, place), names) in bound {
        rights.push(right(RBAC, roles, &["bind"], place).named(&Vec::from_iter(names)));
    }
    // Destroy spares a CRD that still has objects.
    let defined = bundle.items.iter().filter_map(|item| item.defines.as_ref());
    rights.extend(defined.map(|defined| right(&defined.group, &defined.plural, &["list"], None)));

    ensure!(
        watches.len() <= MAX_WATCHES && rights.len() <= MAX_RIGHTS,
        "the objects need {} watches and {} rights, and the limits are {MAX_WATCHES} and {MAX_RIGHTS}; \
         share them out between two plugins",
        watches.len(),
        rights.len()
    );
    Ok((watches, rights))
}

/// Kubernetes lets no one write a role with rights that they lack, unless they may `escalate` it.
fn verbs(kind: &Kind) -> &'static [&'static str] {
    match (kind.group(), &*kind.name) {
        (RBAC, "Role" | "ClusterRole") => &["create", "patch", "delete", "escalate"],
        _ => &["create", "patch", "delete"],
    }
}

/// The plural and name of a binding's role, on which its writer needs `bind`.
fn bound_role(item: &Item) -> Result<Option<(&'static str, &str)>> {
    if item.kind.group() != RBAC || !item.kind.name.ends_with("Binding") {
        return Ok(None);
    }
    let role = &item.object["roleRef"];
    let name = role["name"].as_str().filter(|name| !name.is_empty() && name.chars().all(|c| c.is_ascii_graphic()));
    match (role["kind"].as_str(), name) {
        (Some("Role"), Some(name)) => Ok(Some(("roles", name))),
        (Some("ClusterRole"), Some(name)) => Ok(Some(("clusterroles", name))),
        _ => bail!("`roleRef` must name a Role or a ClusterRole"),
    }
}

/// Optional, since the bundle itself may bring the kind and take it away.
fn watch(kind: &Kind, place: Place) -> BundleWatch {
    let watch = Watch::dynamic(kind.clone(), false).optional();
    place.into_iter().fold(watch, |watch, namespace| watch.within(&[namespace]))
}

fn right(group: &str, plural: &str, verbs: &[&str], place: Place) -> Right {
    place.into_iter().fold(Right::on(group, plural, false, verbs), |right, namespace| right.within(&[namespace]))
}
