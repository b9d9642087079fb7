//! Passes a counter on to the next namespace, one higher, until it reaches its limit.

use std::sync::Arc;

use k8s_openapi::api::core::v1::ConfigMap;
use kube::{
    Api, Client,
    api::{ObjectMeta, Patch, PatchParams},
    runtime::{Controller, watcher},
};

use crate::{Error, cache, drive};

pub async fn run(client: Client, own: &str, next: &str) {
    let (counters, changes) = cache::<ConfigMap>(Api::namespaced(client.clone(), own), watcher::Config::default());
    drive(Controller::for_stream(changes, counters), Api::namespaced(client, next), pass).await;
}

async fn pass(counter: Arc<ConfigMap>, next: Arc<Api<ConfigMap>>) -> Result<(), Error> {
    let mut data = counter.data.clone().unwrap_or_default();
    let [count, limit] = ["count", "limit"].map(|key| data.get(key).and_then(|text| text.parse::<u64>().ok()));
    if let Some(count) = count.filter(|_| count < limit) {
        data.insert("count".into(), (count + 1).to_string());
        let metadata = ObjectMeta { name: Some("counter".into()), ..ObjectMeta::default() };
        let counter = ConfigMap { metadata, data: Some(data), ..ConfigMap::default() };
        next.patch("counter", &PatchParams::apply("ring").force(), &Patch::Apply(&counter)).await?;
    }
    Ok(())
}
