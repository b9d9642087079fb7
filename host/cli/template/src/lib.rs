//! Keeps a ResourceQuota in each Namespace that has a `size` label.

use std::collections::BTreeMap;

use davit_sdk::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

davit_sdk::plugin!(describe);

/// `settings` in the plugin's YAML file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Settings {
    /// How many pods a Namespace of each size may have.
    sizes: BTreeMap<String, u32>,
}

// A type needs only the fields that the plugin uses.
#[derive(Deserialize)]
struct Namespace {
    metadata: Meta,
}
davit_sdk::resource!(Namespace, "v1", "Namespace", "namespaces", Cluster);

#[derive(Serialize, Deserialize)]
struct Quota {
    metadata: Meta,
    spec: QuotaSpec,
}
davit_sdk::resource!(Quota, "v1", "ResourceQuota", "resourcequotas", Namespaced);

#[derive(Serialize, Deserialize)]
struct QuotaSpec {
    #[serde(default)]
    hard: BTreeMap<String, String>,
}

/// What the plugin watches, and the rights that it wants besides.
fn describe(_: &Settings) -> Result<Plugin<Settings>> {
    let quotas = Watch::of::<Quota>().to_namespace();
    Ok(Plugin::new()
        .controller(Controller::of("quota", reconcile).watch(quotas))
        .right(Right::to::<Quota>(&["create", "patch", "delete"])))
}

/// Runs when a Namespace changes, or a quota in it. An error is retried with back-off.
fn reconcile(settings: &Settings, namespace: Namespace) -> Result<Action> {
    if namespace.metadata.deletion_timestamp.is_some() {
        return Ok(Done);
    }
    let key = Key::new(&namespace.metadata.name, "size");
    let existing = Quota::api().get(&key)?;
    let is_ours = |quota: &Quota| quota.metadata.is_owned_by(&namespace);

    let Some(size) = namespace.metadata.labels.get("size") else {
        if let Some(quota) = existing.filter(is_ours) {
            Quota::api().delete(&quota)?;
        }
        return Ok(Done);
    };
    let Some(pods) = settings.sizes.get(size) else {
        return Ok(Failed(format!("there is no size {size:?}")));
    };
    if !existing.iter().all(is_ours) {
        return Ok(Failed(format!("{key} belongs to something else")));
    }

    let metadata = Meta::new(key.namespace(), key.name()).owned_by(&namespace);
    let hard = BTreeMap::from([("pods".into(), pods.to_string())]);
    let spec = QuotaSpec { hard };
    // The host does not send an apply that would change nothing.
    Quota::api().force().apply(&Quota { metadata, spec })?;
    Ok(Done)
}

#[cfg(test)]
mod tests {
    use davit_sim::Sim;

    use super::*;

    #[test]
    fn a_deleted_quota_comes_back() {
        let mut sim = Sim::new(PLUGIN);
        sim.settings("sizes: {small: 10}");
        sim.apply(include_str!("../samples/shop.yaml"));
        sim.settle();
        sim.delete("ResourceQuota shop/size");
        sim.settle();
        let quota = sim.get("ResourceQuota shop/size");
        assert_eq!(quota["spec"]["hard"]["pods"], "10");
    }

    #[test]
    fn scenarios() {
        davit_sim::scenarios(PLUGIN, "scenarios");
    }
}
