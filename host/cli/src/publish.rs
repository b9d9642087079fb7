//! Keeps the `plugins.davit.dev` objects in step with the host's status, if their CRD is installed.

use std::{collections::BTreeMap, time::Duration};

use davit_cluster::ApiServer;
use davit_contract::{Cause, Error, Kind, Operation};
use davit_engine::{Cluster, Engine, Request, Verb, check_plugin_name, exchange, status::PluginStatus};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};
use tracing::debug;

use crate::host::DEFAULT_NAMESPACE;

const INTERVAL: Duration = Duration::from_secs(1);
/// Between two looks for the CRD, and two tries of a write that failed.
const RETRY: Duration = Duration::from_secs(10);
/// What has not changed is written again this often, in case someone has deleted it.
const REFRESH: Duration = Duration::from_secs(300);

pub fn kind() -> Kind {
    Kind::new("davit.dev/v1alpha1", "Plugin", "plugins")
}

/// The objects have no namespace, so that `kubectl get` finds them from anywhere. No plugin's name has a dot.
pub fn object_name(namespace: &str, plugin: &str) -> String {
    if namespace == DEFAULT_NAMESPACE { plugin.into() } else { format!("{plugin}.{namespace}") }
}

pub async fn run(engine: &Engine, cluster: &ApiServer, namespace: &str) {
    loop {
        if cluster.kinds(&kind().api_version).await.is_ok_and(|kinds| !kinds.is_empty()) {
            follow(engine, cluster, namespace).await;
        }
        sleep(RETRY).await;
    }
}

/// Returns when the CRD has gone.
async fn follow(engine: &Engine, cluster: &ApiServer, namespace: &str) {
    // What was last sent for each plugin, and when it is due again.
    let mut sent = BTreeMap::<String, (Value, Instant)>::new();
    loop {
        let status = engine.status();
        // The holder speaks for a plugin. With none, any replica may say why.
        let is_ours = |plugin: &&PluginStatus| plugin.leader || plugin.holder.is_none();
        let ours = status.plugins.iter().filter(is_ours).filter(|plugin| check_plugin_name(&plugin.name).is_ok());
        let mut wanted: BTreeMap<_, _> = ours.map(|plugin| (plugin.name.clone(), summary(plugin))).collect();
        for (name, _) in sent.extract_if(.., |name, _| !wanted.contains_key(name)).collect::<Vec<_>>() {
            if status.plugins.iter().all(|plugin| plugin.name != name) {
                let reason = format!("to take its finalizers off and delete this object: davit release {name}");
                wanted.insert(name, json!({"state": "Removed", "reason": reason}));
            }
        }
        for (name, summary) in wanted {
            if sent.get(&name).is_some_and(|(last, due)| *last == summary && Instant::now() < *due) {
                continue;
            }
            let wait = match write(cluster, &object_name(namespace, &name), &summary).await {
                Ok(()) => REFRESH,
                Err(error) if error.cause == Cause::NotServed => return,
                Err(error) => {
                    debug!(plugin = name, "cannot write its status object: {}", error.message);
                    RETRY
                }
            };
            if summary["state"] != "Removed" {
                sent.insert(name, (summary, Instant::now() + wait));
            }
        }
        sleep(INTERVAL).await;
    }
}

fn summary(plugin: &PluginStatus) -> Value {
    let failure = plugin.controllers.iter().find_map(|controller| controller.last_error.clone());
    let refusal = plugin.refused.as_ref().map(|why| format!("update refused: {why}"));
    let error = refusal.or(failure).or(plugin.fights.first().map(ToString::to_string)).or(plugin.reason.clone());
    let mut summary = json!({
        "state": plugin.state, "reason": plugin.reason, "version": plugin.version, "digest": plugin.digest,
        "holder": plugin.holder, "lastError": error,
    });
    summary.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    summary
}

async fn write(cluster: &ApiServer, name: &str, summary: &Value) -> Result<(), Error> {
    let kind = kind();
    let body =
        json!({"apiVersion": kind.api_version, "kind": kind.name, "metadata": {"name": name}, "status": summary});
    let request = Request { name, ..Request::new(Verb::write(Operation::Apply(true), &body), &kind, "") };
    exchange::<Value>(cluster, &request).await.map(drop)
}
