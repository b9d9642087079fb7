//! Routing, start-up keys, and kinds that come and go.

use davit_tests::{becomes, until};
use serde_json::json;

use crate::probe::{Probe, SECRETS};

#[test]
fn old_and_new_objects_are_mapped_for_the_changes_that_count() {
    let probe = Probe::start("mapping", json!({"controllers": ["mapped"]}));
    let runs = |key: &str| probe.host.log().matches(&format!("ran {key} .")).count();
    probe.give("mapped", "a", json!({"to": "x"}));
    becomes(|| runs("x"), 1);
    probe.give("mapped", "a", json!({"to": "x", "ignored": "1"}));
    probe.give("mapped", "marker", json!({"to": "marker"}));
    becomes(|| runs("marker"), 1);
    assert_eq!(runs("x"), 1);
    probe.give("mapped", "a", json!({"to": "y"}));
    becomes(|| [runs("x"), runs("y")], [2, 1]);
    probe.host.cluster.delete(&probe.path("configmaps", "a"));
    becomes(|| [runs("x"), runs("y")], [2, 2]);
}

#[test]
fn a_failed_startup_key_parks_only_its_controller() {
    let probe = Probe::start("gating", json!({"controllers": ["gated"]}));
    probe.give("gated", "a", json!({}));
    until("the key to wait", || {
        probe.controller("gated")["queued"] == 1 && probe.controller("gated")["state"] == "Failed"
    });
    assert_eq!(
        (&probe.controller("gated")["reason"], probe.run(json!([]))),
        (&json!("the ledger is unusable"), json!([]))
    );

    probe.configure(json!({"controllers": ["gated"], "edition": 1}));
    probe.logs("ran gating/a .");
    let log = probe.host.log();
    assert!(log.find("ran start .").unwrap() < log.find("ran gating/a .").unwrap());
}

#[test]
fn a_missing_crd_parks_only_the_controllers_that_need_it() {
    const WIDGETS: [&str; 3] = ["probe.davit.dev/v1", "Widget", "widgets"];
    let probe =
        Probe::start("parking", json!({"controllers": ["widgets"], "watches": [{"kind": WIDGETS, "optional": true}]}));
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "widgets.probe.davit.dev"},
        "spec": {
            "group": "probe.davit.dev", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    for name in ["first", "second"] {
        until("it to park", || {
            probe.controller("widgets")["reason"].as_str().is_some_and(|why| why.ends_with("install its CRD"))
        });
        assert_eq!(probe.run(json!([{"op": "list", "kind": WIDGETS}]))[0]["cause"], "NotServed");
        probe.host.cluster.apply(crd.clone());
        probe.put(WIDGETS, name, json!({}));
        probe.logs(&format!("ran parking/{name} ."));
        assert_eq!(probe.run(json!([{"op": "list", "kind": WIDGETS}])), json!([[name]]));
        probe.host.cluster.delete("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.probe.davit.dev");
    }
}

#[test]
fn a_watch_added_at_run_time_queues_its_key() {
    let probe = Probe::start("adding", json!({"rights": [["", "secrets", "get", "list", "watch"]]}));
    let script =
        probe.submit(json!([{"op": "watch", "kind": SECRETS}, {"op": "get", "kind": SECRETS, "key": probe.key("a")}]));
    probe.logs(&format!("{script} gave [null,null]"));
    probe.put(SECRETS, "a", json!({}));
    probe.logs(&format!("{script} gave [null,\"a\"]"));
}
