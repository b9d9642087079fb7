//! Keeps a Secret with the data of each ConfigMap labelled `mirror=true`.

use davit_sdk::k8s::api::core::v1::{ConfigMap, Secret};
use davit_sdk::prelude::*;

davit_sdk::plugin!(describe);

fn describe(_: &NoSettings) -> Result<Plugin<NoSettings>> {
    let sources = Watch::of::<ConfigMap>().labels("mirror=true");
    let copies = Watch::of::<Secret>().to_owner::<ConfigMap>();
    Ok(Plugin::new()
        .controller(Controller::of_watch("mirror", sources, mirror).watch(copies))
        .right(Right::to::<Secret>(&["create", "patch"])))
}

fn mirror(_: &NoSettings, source: ConfigMap) -> Result<Action> {
    let key = source.key();
    if let Some(secret) = Partial::<Secret>::api().get(&key)? {
        ensure!(secret.metadata.is_owned_by(&source), "Secret {key} belongs to something else");
    }
    let metadata = Meta::new(key.namespace(), key.name()).owned_by(&source).into();
    let secret = Secret { metadata, string_data: source.data, data: source.binary_data, ..Default::default() };
    Secret::api().force().apply(&secret)?;
    Ok(Done)
}

#[test]
fn scenarios() {
    davit_sim::scenarios(PLUGIN, "scenarios");
}
