//! The example plugin, and the path from a dropped file to a write.

use std::fs;

use davit_tests::{Cluster, Host, Seen, becomes, davit, eventually, module, until};
use serde_json::{Value, json};

fn source(namespace: &str, name: &str, data: Value) -> Value {
    let metadata = json!({"namespace": namespace, "name": name, "labels": {"mirror": "true"}});
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
}

#[test]
fn a_dropped_module_does_nothing_until_granted_and_then_acts_as_its_own_account() {
    let cluster = Cluster::shared();
    cluster.namespace("dropped");
    cluster.apply(source("dropped", "a", json!({"k": "v"})));
    let mut host = Host::new(cluster);
    host.start();
    host.proxy.forget();

    fs::copy(module("mirror"), host.file("dropped.wasm")).unwrap();
    let reason = host.wait_for("dropped", "AwaitingGrant");
    assert!(reason.contains("watch configmaps") && reason.contains("davit grant"), "{reason}");
    assert_eq!(host.proxy.seen(|_| true).len(), 0);

    assert!(
        davit().arg("grant").arg(host.file("dropped.wasm")).args(["-n", "dropped"]).output().unwrap().status.success()
    );
    until("the missing role to be named", || {
        host.plugin("dropped")["reason"].as_str().is_some_and(|r| r.contains("davit rbac"))
    });

    host.apply_rbac(&host.file(""));
    becomes(|| cluster.get("/api/v1/namespaces/dropped/secrets/a")["data"].take(), json!({"k": "dg=="}));
    let is_write = |entry: &Value| entry["verb"] == "patch" && entry["objectRef"]["namespace"] == "dropped";
    let entry = eventually("the audit entry", || cluster.audit().into_iter().find(is_write));
    assert_eq!(entry["impersonatedUser"]["username"], "system:serviceaccount:davit-system:davit-dropped");
    assert_eq!(entry["user"]["username"], "system:serviceaccount:davit-system:davit");
}

#[test]
fn copies_follow_their_sources_and_a_restart_writes_nothing() {
    let cluster = Cluster::shared();
    cluster.namespace("copies");
    let data = |name: &str| cluster.get(&format!("/api/v1/namespaces/copies/secrets/{name}"))["data"].take();
    let theirs = json!({"namespace": "copies", "name": "taken"});
    cluster.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": theirs, "data": {"k": "bWluZQ=="}}));
    for name in ["a", "b", "taken"] {
        cluster.apply(source("copies", name, json!({"k": "v", "old": "v"})));
    }
    cluster.apply(source("copies", "empty", json!({})));
    let mut host = Host::new(cluster);
    host.install("copies", "mirror", "", &["copies"]);
    host.start();
    becomes(|| data("a"), json!({"k": "dg==", "old": "dg=="}));

    cluster.apply(source("copies", "a", json!({"k": "w"})));
    becomes(|| data("a"), json!({"k": "dw=="}));
    cluster.patch("/api/v1/namespaces/copies/secrets/a", json!({"data": {"k": "eA=="}}));
    becomes(|| data("a"), json!({"k": "dw=="}));
    cluster.delete("/api/v1/namespaces/copies/secrets/a");
    becomes(|| data("a"), json!({"k": "dw=="}));
    cluster.delete("/api/v1/namespaces/copies/configmaps/b");
    becomes(|| data("b"), Value::Null);
    assert_eq!(data("taken"), json!({"k": "bWluZQ=="}));
    assert!(host.log().contains("Secret copies/taken belongs to something else"));

    assert!(host.stop().success());
    host.proxy.forget();
    host.start();
    host.settle("copies");
    assert_eq!((host.proxy.seen(Seen::is_write).len(), &host.plugin("copies")["skippedWrites"]), (0, &json!(2)));
}
