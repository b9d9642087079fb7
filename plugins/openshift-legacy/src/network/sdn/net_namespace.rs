//! Each namespace's NetNamespace, which holds its network ID.

use davit_sdk::{event, name::is_label, prelude::*, resource};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    plan::{Mode, Plan},
    refuse,
};
use crate::{kinds::patch_as_read, network::pool};

/// NetNamespaces by their ID.
pub const BY_ID: &str = "netid";
const CHANGE: &str = "pod.network.openshift.io/multitenant.change-network";
/// The network that reaches all others, and the namespace that is in it from the start.
const GLOBAL_ID: u32 = 0;
const GLOBAL_NAMESPACE: &str = "default";
const FIRST_ID: u32 = 10;
pub const LAST_ID: u32 = (1 << 24) - 1;

#[derive(Deserialize)]
pub struct Namespace {
    metadata: Meta,
}
resource!(Namespace, "v1", "Namespace", "namespaces", Cluster);

#[derive(Serialize, Deserialize)]
pub struct NetNamespace {
    metadata: Meta,
    netname: String,
    netid: u32,
}
resource!(NetNamespace, "network.openshift.io/v1", "NetNamespace", "netnamespaces", Cluster);

pub fn reconcile(plan: &Plan, name: &str) -> Result<Action> {
    let (api, namespaces) = (NetNamespace::api(), Partial::<Namespace>::api);
    match (namespaces().get(name)?, api.get(name)?) {
        (None, None) => {}
        (Some(_), None) => {
            let netid = if name == GLOBAL_NAMESPACE { GLOBAL_ID } else { allocate()? };
            api.create(&NetNamespace { metadata: Meta::new("", name), netname: name.into(), netid })?;
        }
        // The cache of namespaces may lag. If it does, it queues this key when it has caught up.
        (None, Some(_)) if namespaces().live().get(name)?.is_some() => {}
        (None, Some(stored)) => _ = api.delete(&stored)?,
        (Some(_), Some(stored)) => return change(plan, &stored),
    }
    Ok(Done)
}

/// Carries out the change that the annotation asks for, if any.
fn change(plan: &Plan, stored: &NetNamespace) -> Result<Action> {
    let Some(request) = stored.metadata.annotations.get(CHANGE) else { return Ok(Done) };
    let refused = |why: &str| Ok(refuse(stored, "InvalidNetworkChange", format!("{CHANGE} is {request:?}, but {why}")));
    let netid = match (request.as_str(), request.strip_prefix("join:")) {
        _ if plan.mode != Mode::Multitenant => {
            event::warning(stored, "InvalidNetworkChange", format!("{} lets no network ID change", plan.plugin));
            stored.netid
        }
        ("global", _) => GLOBAL_ID,
        ("isolate", _) if stored.metadata.name == GLOBAL_NAMESPACE => {
            return refused("this namespace must stay global");
        }
        ("isolate", _) if stored.netid == GLOBAL_ID || is_held(stored.netid, Some(&stored.key()))? => allocate()?,
        ("isolate", _) => stored.netid,
        (_, Some(other)) => match is_label(other).then(|| NetNamespace::api().get(other)).transpose()?.flatten() {
            Some(other) => other.netid,
            None => return refused("there is no such NetNamespace"),
        },
        (_, None) => return refused("it must be global, isolate or join:NAMESPACE"),
    };
    let patch = json!({"metadata": {"annotations": {CHANGE: null}}, "netid": netid});
    patch_as_read(NetNamespace::api(), &stored.metadata, patch)?;
    Ok(Done)
}

fn is_held(id: u32, except: Option<&Key>) -> Result<bool> {
    pool::is_held::<NetNamespace>(BY_ID, &id.to_string(), except)
}

fn allocate() -> Result<u32> {
    let free = pool::find("netids", (LAST_ID - FIRST_ID + 1).into(), |position| {
        let id = FIRST_ID + position as u32;
        Ok((!is_held(id, None)?).then_some(id))
    })?;
    free.context("no network ID is free")
}
