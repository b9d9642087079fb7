//! What the admin sets for all builds.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::model::strategy_key;
use crate::json::Json;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
pub enum Strategy {
    Docker,
    Source,
    Custom,
    JenkinsPipeline,
}

type Object = Map<String, Value>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Defaults {
    env: Vec<Object>,
    image_labels: Vec<Object>,
    node_selector: BTreeMap<String, String>,
    pub(super) annotations: BTreeMap<String, String>,
    resources: BTreeMap<String, Object>,
    #[serde(rename = "gitHTTPProxy")]
    git_http_proxy: String,
    #[serde(rename = "gitHTTPSProxy")]
    git_https_proxy: String,
    git_no_proxy: String,
    source_strategy_defaults: SourceDefaults,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct SourceDefaults {
    incremental: Option<bool>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Overrides {
    force_pull: Option<bool>,
    image_labels: Vec<Object>,
    node_selector: BTreeMap<String, String>,
    pub(super) annotations: BTreeMap<String, String>,
    pub(super) tolerations: Vec<Object>,
}

/// Each value is the text of a file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Files {
    /// The authority of the integrated registry.
    #[serde(rename = "serviceCA")]
    pub(super) service_ca: String,
    /// Those of other registries, by `host` or `host..port`.
    #[serde(rename = "registryCAs")]
    pub(super) registry_cas: BTreeMap<String, String>,
    /// Authorities for everything else, such as a proxy.
    #[serde(rename = "trustedCABundle")]
    pub(super) trusted_ca_bundle: String,
    pub(super) registries_conf: String,
    #[serde(rename = "policyJSON")]
    pub(super) policy_json: String,
}

impl Defaults {
    /// Fills in what a Build's `spec` lacks.
    pub(super) fn apply(&self, spec: &mut Value) {
        let key = strategy_key(spec);
        for (path, entries) in
            [(&*format!("strategy/{key}/env"), &self.env), ("output/imageLabels", &self.image_labels)]
        {
            for entry in entries {
                let list = spec.at(path).list();
                if list.iter().all(|other| other.get("name") != entry.get("name")) {
                    list.push(entry.clone().into());
                }
            }
        }
        if !self.node_selector.is_empty() {
            spec.fill("nodeSelector", json!(self.node_selector));
        }
        for (bound, amounts) in &self.resources {
            amounts.iter().for_each(|(name, amount)| spec.at("resources").at(bound).fill(name, amount.clone()));
        }
        let proxies = [
            ("httpProxy", &self.git_http_proxy),
            ("httpsProxy", &self.git_https_proxy),
            ("noProxy", &self.git_no_proxy),
        ];
        if let Some(git) = spec.pointer_mut("/source/git").filter(|git| git.is_object()) {
            proxies.into_iter().for_each(|(field, value)| git.fill(field, &**value));
        }
        if let Some(source) = spec.pointer_mut("/strategy/sourceStrategy").filter(|source| source.is_object()) {
            source.fill("incremental", self.source_strategy_defaults.incremental);
        }
    }
}

impl Overrides {
    pub(super) fn apply(&self, spec: &mut Value) {
        if let Some(force) = self.force_pull {
            let key = strategy_key(spec);
            spec.at("strategy").at(key).put("forcePull", force);
        }
        for label in &self.image_labels {
            let list = spec.at("output/imageLabels").list();
            list.retain(|other| other.get("name") != label.get("name"));
            list.push(label.clone().into());
        }
        self.node_selector.iter().for_each(|(key, value)| *spec.at("nodeSelector").field(key) = json!(value));
    }
}
