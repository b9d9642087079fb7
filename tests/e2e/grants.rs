//! Nothing is allowed until granted.

use std::fs;

use davit_tests::{Cluster, Seen, becomes, module, until};
use serde_json::json;

use crate::probe::{ACCOUNTS, Probe, SECRETS, all, causes};

#[test]
fn calls_outside_the_grant_never_reach_the_server_or_a_neighbours_cache() {
    let probe = Probe::start("fenced", json!({"rights": [all("serviceaccounts"), ["", "services", "patch"]]}));
    let (cluster, host) = (Cluster::shared(), &probe.host);
    cluster.namespace("fenced-out");
    probe.put(SECRETS, "cached", json!({}));
    host.install("fenced-beside", "mirror", "", &["fenced"]);
    host.wait_for("fenced-beside", "Running");
    host.proxy.forget();

    let metadata = |namespace| json!({"metadata": {"namespace": namespace, "name": "a"}});
    let results = probe.run(json!([
        {"op": "create", "kind": ACCOUNTS, "body": metadata("fenced-out")},
        {"op": "list", "kind": ACCOUNTS, "namespace": "fenced-out"},
        {"op": "get", "kind": SECRETS, "key": "fenced/cached"},
        {"op": "list", "kind": SECRETS},
        {"op": "watch", "kind": SECRETS},
        {"op": "create", "kind": ["v1", "Secret", "secrets"], "body": metadata("fenced")},
        {"op": "get", "kind": ACCOUNTS, "key": "fenced/default", "subresource": "token"},
        {"op": "apply", "kind": ["v1", "Service", "services"], "body": metadata("fenced")},
        {"op": "apply", "kind": ACCOUNTS, "body": metadata("fenced"), "manager": "davit-fenced-out"},
        {"op": "get", "kind": ACCOUNTS, "key": "fenced/../secrets/cached"},
        {"op": "get", "kind": ACCOUNTS, "key": "fenced/%2e%2e"},
        {"op": "delete", "kind": ACCOUNTS, "key": "fenced/default", "body": {"dryRun": ["All"]}},
    ]));
    let message = results[0]["message"].as_str().unwrap().to_owned();
    assert_eq!(causes(results), json!([["Denied"; 9].as_slice(), &["Invalid"; 3]].concat()));
    assert!(message.starts_with("fenced may not create serviceaccounts in namespace \"fenced-out\""), "{message}");
    assert!(message.contains("fenced.yaml:") && message.ends_with("fenced.wasm --namespace fenced-out"), "{message}");
    assert_eq!(host.proxy.seen(|seen| !seen.user.is_empty()).len(), 0);
}

#[test]
fn a_narrowed_grant_stops_the_plugin_and_its_watches() {
    let probe = Probe::start("narrowed", json!({"watches": [{"kind": SECRETS}]}));
    let (host, granted) = (&probe.host, fs::read_to_string(probe.host.file("narrowed.yaml")).unwrap());
    let narrowed: Vec<_> = granted.lines().filter(|line| !line.contains("resources: [secrets]")).collect();
    host.put("narrowed.yaml", narrowed.join("\n"));
    assert!(host.wait_for("narrowed", "AwaitingGrant").contains("watch secrets in narrowed"));
    becomes(|| host.status()["watches"].take(), json!([]));

    // Neither a broken file nor a restart brings the old grant back.
    let mut probe = probe;
    probe.host.put("narrowed.yaml", "grants: {");
    probe.host.stop();
    probe.host.start();
    probe.host.wait_for("narrowed", "Invalid");
    probe.host.put("narrowed.yaml", granted);
    probe.host.wait_for("narrowed", "Running");
}

#[test]
fn an_update_that_wants_more_leaves_the_old_version_running() {
    let probe = Probe::start("greedy", json!({}));
    let (host, digest) = (&probe.host, probe.host.plugin("greedy")["digest"].take());
    host.proxy.forget();
    host.put("greedy.wasm", fs::read(module("mirror")).unwrap());
    until("the refusal", || {
        host.plugin("greedy")["refused"].as_str().is_some_and(|why| why.contains("secrets in greedy"))
    });
    assert_eq!((&host.plugin("greedy")["digest"], probe.run(json!([]))), (&digest, json!([])));
    assert_eq!(host.proxy.seen(Seen::is_list).len(), 0);
}

#[test]
fn a_role_that_the_cluster_lacks_is_named_with_the_way_out() {
    let probe = Probe::start("unbound", json!({"rights": [all("secrets")]}));
    probe
        .host
        .cluster
        .delete("/apis/rbac.authorization.k8s.io/v1/namespaces/unbound/rolebindings/davit:davit-system:unbound");
    until("the server to refuse", || {
        let result = &probe.run(json!([{"op": "list", "kind": SECRETS}]))[0];
        result["cause"] == "Forbidden" && result["message"].as_str().unwrap().ends_with("| kubectl apply -f -")
    });
}
