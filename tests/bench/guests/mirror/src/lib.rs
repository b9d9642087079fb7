//! The `mirror` example on narrow types.

use std::collections::BTreeMap;

use davit_sdk::{prelude::*, resource};
use serde::{Deserialize, Serialize};

davit_sdk::plugin!(describe);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ConfigMap {
    metadata: Meta,
    data: Option<BTreeMap<String, String>>,
    /// Left in base64, which is what a Secret wants.
    binary_data: Option<BTreeMap<String, String>>,
}
resource!(ConfigMap, "v1", "ConfigMap", "configmaps", Namespaced);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Secret {
    metadata: Meta,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    string_data: Option<BTreeMap<String, String>>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    data: Option<BTreeMap<String, String>>,
}
resource!(Secret, "v1", "Secret", "secrets", Namespaced);

fn describe(_: &NoSettings) -> Result<Plugin<NoSettings>> {
    let sources = Watch::of::<ConfigMap>().labels("mirror=true");
    let copies = Watch::of::<Secret>().to_owner::<ConfigMap>();
    Ok(Plugin::new()
        .controller(Controller::of_watch("mirror", sources, mirror).watch(copies))
        .right(Right::to::<Secret>(&["create", "patch"])))
}

fn mirror(_: &NoSettings, source: ConfigMap) -> Result<Action> {
    let key = source.key();
    if let Some(secret) = Secret::api().get(&key)? {
        ensure!(secret.metadata.is_owned_by(&source), "Secret {key} belongs to something else");
    }
    let metadata = Meta::new(key.namespace(), key.name()).owned_by(&source);
    Secret::api().force().apply(&Secret { metadata, string_data: source.data, data: source.binary_data })?;
    Ok(Done)
}
