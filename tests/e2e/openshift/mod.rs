//! What the scenarios of `openshift-legacy` cannot show: real watches, crashes, load, and real peers.

mod allocators;
mod chain;
mod credentials;
mod import;
mod rights;
mod scale;

use davit_tests::{Cluster, Host, Seen};
use serde_json::{Value, json};

/// A host with these controllers of one plugin, and more of its YAML. It is not started.
fn install<'a>(
    cluster: &'a Cluster,
    name: &str,
    controllers: &[&str],
    mut config: Value,
    namespaces: &[&str],
) -> Host<'a> {
    config["settings"]["controllers"] = controllers.iter().map(|name| format!("openshift.io/{name}")).collect();
    let host = Host::new(cluster);
    host.install(name, "openshift-legacy", &serde_saphyr::to_string(&config).unwrap(), namespaces);
    host
}

fn object(api_version: &str, kind: &str, namespace: &str, name: &str) -> Value {
    let mut object = json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    if !namespace.is_empty() {
        object["metadata"]["namespace"] = namespace.into();
    }
    object
}

fn assert_a_restart_writes_nothing(host: &mut Host, name: &str) {
    host.settle(name);
    assert!(host.stop().success());
    host.proxy.forget();
    host.start();
    host.settle(name);
    let writes = host.proxy.seen(Seen::is_write);
    assert!(writes.is_empty(), "{writes:?}");
}
