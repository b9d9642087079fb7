//! A plugin for the end-to-end tests. Each controller takes the ConfigMaps whose label `probe` is its name.

mod controllers;
mod raw;
mod script;

use std::collections::BTreeMap;

use davit_sdk::{Kind, prelude::*};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

davit_sdk::plugin!(describe);
davit_sdk::crds!("../widgets.yaml");

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// The controllers to run besides `script`.
    controllers: Vec<String>,
    /// Each is a group, a resource and verbs.
    rights: Vec<Vec<String>>,
    /// What `script` caches.
    watches: Vec<Cached>,
    http: Vec<String>,
    dns: Vec<String>,
    /// Changing it makes a new version.
    edition: u32,
    /// How `describe` goes wrong: `spin`, `huge`, `rights` or `selectors`.
    fault: String,
}

#[derive(Deserialize, JsonSchema)]
struct Cached {
    kind: [String; 3],
    #[serde(default)]
    labels: String,
    #[serde(default)]
    optional: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct ConfigMap {
    metadata: Meta,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    data: BTreeMap<String, String>,
}
davit_sdk::resource!(ConfigMap, "v1", "ConfigMap", "configmaps", Namespaced);

fn kind([api_version, name, plural]: &[String; 3]) -> Kind {
    Kind::new(api_version, name, plural)
}

fn labelled(name: &str) -> Watch<Settings, ConfigMap> {
    Watch::of::<ConfigMap>().labels(&format!("probe={name}"))
}

fn describe(settings: &Settings) -> Result<Plugin<Settings>> {
    let mut scripts = Controller::of_watch("script", labelled("script"), script::run);
    for cached in &settings.watches {
        let watch = Watch::dynamic(kind(&cached.kind), true).labels(&cached.labels).cache_only();
        let watch = watch.index(&cached.kind[2], "/metadata/labels/team");
        scripts = scripts.watch(if cached.optional { watch.optional() } else { watch });
    }
    let mut plugin = Plugin::new().controller(scripts).field_manager("second").finalizer(controllers::FINALIZER);
    match &*settings.fault {
        "spin" => script::spin(),
        "huge" => plugin = plugin.finalizer(&"x".repeat(8 << 20)),
        "rights" => {
            let verbs = ["get"; 32];
            let names: Vec<_> = (0..1000).map(|number| number.to_string()).collect();
            let names: Vec<_> = names.iter().map(String::as_str).collect();
            plugin = (0..2).fold(plugin, |plugin, _| plugin.right(Right::on("", "pods", true, &verbs).named(&names)));
        }
        "selectors" => {
            let controller = Controller::new("greedy", |_, _| Ok(Done));
            plugin = plugin.controller((0..100).fold(controller, |it, number| it.watch(labelled(&number.to_string()))));
        }
        _ => {}
    }
    for name in &settings.controllers {
        plugin = plugin.controller(controllers::named(name)?);
    }
    for right in &settings.rights {
        let [group, resource, verbs @ ..] = &right[..] else { bail!("rights: each needs a group and a resource") };
        plugin = plugin.right(Right::on(group, resource, true, &verbs.iter().map(String::as_str).collect::<Vec<_>>()));
    }
    plugin = settings.http.iter().fold(plugin, |plugin, origin| plugin.http(origin));
    Ok(settings.dns.iter().fold(plugin, |plugin, host| plugin.dns(host)))
}
