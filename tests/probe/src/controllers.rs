//! Small controllers that each lean on one promise of the host.

use std::time::Duration;

use davit_sdk::{Kind, finalizer, log, memo, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{ConfigMap, Settings, labelled};

pub const FINALIZER: &str = "probe.davit.dev/clean-up";

pub fn named(name: &str) -> Result<Controller<Settings>> {
    let accounts = || Watch::of::<Account>().to_owner::<ConfigMap>();
    Ok(match name {
        "echo" => Controller::of_watch(name, labelled(name), echo),
        "parent" => {
            Controller::of_watch(name, labelled(name), parent).watch(accounts().index_with("owner", owner_uids))
        }
        "careless" => Controller::of_watch(name, labelled(name), careless),
        "restless" => Controller::of_watch(name, labelled(name), restless),
        "guarded" => Controller::of_watch(name, labelled(name), guarded),
        "gated" => Controller::new(name, gated).watch(labelled(name)).startup_key("start"),
        "mapped" => Controller::new(name, report).watch(labelled(name).on_paths(&["/data/to"]).map(referents)),
        "widgets" => Controller::new(name, report)
            .watch(Watch::dynamic(Kind::new("probe.davit.dev/v1", "Widget", "widgets"), true)),
        "lost" => Controller::new(name, report).watch(labelled(name).map(|_, _| crate::script::spin())),
        "hoarder" => {
            let values = |_: &Settings, _| (0..1000).map(|number| format!("{number:1000}")).collect();
            Controller::of_watch(name, labelled(name).index_with("all", values), hoarder)
        }
        "claim" => Controller::of_watch(name, labelled(name), claim),
        "editor" => Controller::of(name, editor),
        _ => bail!("controllers: there is no {name:?}"),
    })
}

#[derive(Serialize, Deserialize)]
struct Account {
    metadata: Meta,
}
davit_sdk::resource!(Account, "v1", "ServiceAccount", "serviceaccounts", Namespaced);

/// Copies `in` to `out`, and says so if its key is already running.
fn echo(_: &Settings, source: ConfigMap) -> Result<Action> {
    let key = source.key();
    if memo::update(key.as_str(), |running: Option<u32>| running.unwrap_or_default() + 1)? > 1 {
        log::error("OVERLAP");
    }
    // The live read keeps the call open for long enough to meet a reload.
    let written = ConfigMap::api()
        .live()
        .get(&key)
        .and_then(|_| ConfigMap::api().merge_patch(&key, &serde_json::json!({"data": {"out": source.data["in"]}})));
    memo::update(key.as_str(), |running: Option<u32>| running.unwrap_or(1) - 1)?;
    written?;
    Ok(Done)
}

fn owner_uids(_: &Settings, account: Account) -> Vec<String> {
    account.metadata.owner_references.into_iter().map(|owner| owner.uid).collect()
}

/// Makes or deletes one child a pass, until there are as many as `children` says.
fn parent(_: &Settings, parent: ConfigMap) -> Result<Action> {
    let Meta { namespace, name, uid, .. } = &parent.metadata;
    let api = || Account::api().within(namespace);
    let children = match parent.data["find"].as_str() {
        "index" => api().indexed("owner", uid).list()?,
        _ => api().list()?.into_iter().filter(|child| child.metadata.is_owned_by(&parent)).collect(),
    };
    match children.len().cmp(&parent.data["children"].parse()?) {
        std::cmp::Ordering::Less => {
            let metadata = Meta { generate_name: format!("{name}-"), ..Meta::new(namespace, "").owned_by(&parent) };
            api().create(&Account { metadata })?;
        }
        std::cmp::Ordering::Greater => _ = api().delete(&children[0])?,
        std::cmp::Ordering::Equal => log::info(format!("{name} has {}", children.len())),
    }
    Ok(Again(Duration::from_millis(50)))
}

/// Has a bug: it knows of its child only from the reply to the create.
fn careless(_: &Settings, parent: ConfigMap) -> Result<Action> {
    if !parent.data.contains_key("child") {
        let metadata = Meta { generate_name: "child-".into(), ..Meta::new(&parent.metadata.namespace, "") };
        let child = Account::api().create(&Account { metadata })?;
        ConfigMap::api().edit(parent.key(), |parent| _ = parent.data.insert("child".into(), child.metadata.name))?;
    }
    Ok(Done)
}

/// Has a bug: each of its writes brings another.
fn restless(_: &Settings, object: ConfigMap) -> Result<Action> {
    ConfigMap::api().edit(object.key(), |object| object.data.entry("count".into()).or_default().push('.'))?;
    Ok(Done)
}

/// Wants the field `owner` for itself.
fn claim(_: &Settings, object: ConfigMap) -> Result<Action> {
    let metadata = Meta::new(&object.metadata.namespace, &object.metadata.name);
    ConfigMap::api()
        .force()
        .apply(&ConfigMap { metadata, data: [("owner".into(), davit_sdk::plugin_name())].into() })?;
    Ok(Done)
}

fn hoarder(_: &Settings, _: ConfigMap) -> Result<Action> {
    ConfigMap::api().indexed("all", "").list()?;
    Ok(Done)
}

fn guarded(_: &Settings, object: ConfigMap) -> Result<Action> {
    let clean_up = || Ok(if object.data["hold"] == "true" { Failed("held".into()) } else { Done });
    finalizer::guard(&object, FINALIZER, || Ok(Done), clean_up)
}

fn gated(settings: &Settings, key: &Key) -> Result<Action> {
    if key.as_str() == "start" && settings.edition == 0 {
        return Ok(Failed("the ledger is unusable".into()));
    }
    report(settings, key)
}

fn referents(_: &Settings, object: ConfigMap) -> Result<Vec<Key>> {
    Ok(vec![object.data["to"].as_str().into()])
}

fn report(_: &Settings, key: &Key) -> Result<Action> {
    log::info(format!("ran {key} ."));
    Ok(Done)
}

/// Knows nothing of a Service but its ports' names and numbers.
#[derive(Serialize, Deserialize)]
struct Service {
    metadata: Meta,
    spec: Ports,
}
davit_sdk::resource!(Service, "v1", "Service", "services", Namespaced);

#[derive(Serialize, Deserialize)]
struct Ports {
    ports: Vec<Port>,
}

#[derive(Serialize, Deserialize)]
struct Port {
    name: String,
    port: u16,
}

fn editor(_: &Settings, service: Service) -> Result<Action> {
    Service::api().edit(service.key(), |service| {
        service.spec.ports.sort_by(|a, b| a.name.cmp(&b.name));
        service.spec.ports[0].port = 8000;
    })?;
    Ok(Done)
}
