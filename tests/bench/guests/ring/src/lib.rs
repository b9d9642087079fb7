//! Passes a counter on to the next namespace, one higher, until it reaches its limit.

use davit_sdk::{prelude::*, resource};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

davit_sdk::plugin!(describe);

#[derive(Deserialize, JsonSchema)]
struct Settings {
    own: String,
    next: String,
}

#[derive(Serialize, Deserialize)]
struct Counter {
    metadata: Meta,
    data: Data,
}
resource!(Counter, "v1", "ConfigMap", "configmaps", Namespaced);

#[derive(Serialize, Deserialize)]
struct Data {
    count: String,
    limit: String,
}

fn describe(settings: &Settings) -> Result<Plugin<Settings>> {
    Ok(Plugin::new()
        .controller(Controller::of_watch("ring", Watch::of::<Counter>().within(&[&settings.own]), pass))
        .right(Right::to::<Counter>(&["create", "patch"]).within(&[&settings.next])))
}

fn pass(settings: &Settings, Counter { data, .. }: Counter) -> Result<Action> {
    let count: u64 = data.count.parse()?;
    if count < data.limit.parse()? {
        let data = Data { count: (count + 1).to_string(), ..data };
        Counter::api().force().apply(&Counter { metadata: Meta::new(&settings.next, "counter"), data })?;
    }
    Ok(Done)
}
