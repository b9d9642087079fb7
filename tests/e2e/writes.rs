//! Which writes are sent, and what they do.

use davit_tests::{Fault, Seen, becomes, until};
use serde_json::{Value, json};

use crate::probe::{Probe, SECRETS, SERVICES, all, causes};

const POLICIES: [&str; 3] = ["networking.k8s.io/v1", "NetworkPolicy", "networkpolicies"];

#[test]
fn a_write_is_skipped_only_if_it_changes_nothing() {
    let rights = json!([all("services"), ["networking.k8s.io", "networkpolicies", "create", "patch"]]);
    let mut probe =
        Probe::start("skipping", json!({"watches": [{"kind": SERVICES}, {"kind": POLICIES}], "rights": rights}));
    let apply = |kind, spec: Value| json!({"op": "apply", "kind": kind, "body": {"metadata": {"namespace": "skipping", "name": "a"}, "spec": spec}});
    let service = |selector: Value, ports: &[u16]| {
        let ports: Vec<_> = ports.iter().map(|port| json!({"name": format!("p{port}"), "port": port})).collect();
        apply(SERVICES, json!({"selector": selector, "ports": ports}))
    };
    let change = |op: &str, body: Value| json!({"op": op, "kind": SERVICES, "key": "skipping/a", "body": body});
    let settled = service(json!({"a": "1"}), &[81, 80]);
    let mut by_second = settled.clone();
    by_second["manager"] = "second".into();
    for (why, step, sent) in [
        ("new", service(json!({"a": "1", "c": "2"}), &[80, 81]), 1),
        ("the same", service(json!({"a": "1", "c": "2"}), &[80, 81]), 0),
        ("part of an atomic map", service(json!({"a": "1"}), &[80, 81]), 1),
        ("another order", settled.clone(), 1),
        ("another manager", by_second, 1),
        ("the same fields at a new version", settled.clone(), 0),
        ("an update as it stands", change("rewrite", json!(null)), 0),
        ("a patch as it stands", change("patch", json!({"spec": {"selector": {"a": "1", "c": null}}})), 0),
        (
            "a JSON patch as it stands",
            change("json-patch", json!([{"op": "replace", "path": "/spec/selector/a", "value": "1"}])),
            0,
        ),
        ("a stale precondition", change("patch", json!({"metadata": {"resourceVersion": "1"}})), 1),
        ("a list that the server drops", apply(POLICIES, json!({"podSelector": {}, "ingress": []})), 1),
        ("which would loop if sent again", apply(POLICIES, json!({"podSelector": {}, "ingress": []})), 0),
    ] {
        probe.host.proxy.forget();
        let result = probe.run(json!([step]));
        assert_eq!(probe.host.proxy.seen(Seen::is_write).len(), sent, "{why}: {result}");
    }

    probe.host.stop();
    probe.host.start();
    probe.run(json!([settled]));
    assert_eq!(probe.host.plugin("skipping")["writes"], 0);
}

#[test]
fn a_write_is_repeated_only_after_a_429() {
    let probe = Probe::start("repeating", json!({"rights": [all("secrets")]}));
    for (code, result, sent) in [(429, "s429", 2), (503, "Unavailable", 1), (504, "Unavailable", 1)] {
        let mut first = true;
        probe.host.proxy.inject(move |seen| {
            (seen.is_write() && std::mem::take(&mut first)).then(|| Fault::Reply(code, "busy".into()))
        });
        probe.host.proxy.forget();
        let secret = json!({"metadata": {"namespace": "repeating", "name": format!("s{code}")}});
        let results = causes(probe.run(json!([{"op": "create", "kind": SECRETS, "body": secret}])));
        assert_eq!((results, probe.host.proxy.seen(Seen::is_write).len()), (json!([result]), sent));
    }
}

#[test]
fn edit_keeps_what_the_type_does_not_know() {
    let probe = Probe::start("editing", json!({"controllers": ["editor"], "rights": [["", "services", "patch"]]}));
    let port = |name, port, target| json!({"name": name, "port": port, "targetPort": target, "protocol": "UDP"});
    probe.put(
        SERVICES,
        "a",
        json!({"spec": {"sessionAffinity": "ClientIP", "ports": [port("z", 1, 11), port("a", 2, 22)]}}),
    );
    let spec = || probe.host.cluster.get(&probe.path("services", "a"))["spec"].take();
    becomes(|| spec()["ports"].take(), json!([port("a", 8000, 22), port("z", 1, 11)]));
    assert_eq!(spec()["sessionAffinity"], "ClientIP");
}

#[test]
fn a_finalizer_holds_an_object_until_it_is_cleaned_up() {
    let probe =
        Probe::start("finalizing", json!({"controllers": ["guarded"], "rights": [["", "configmaps", "patch"]]}));
    let (cluster, path) = (probe.host.cluster, probe.path("configmaps", "a"));
    probe.give("guarded", "a", json!({"hold": "true"}));
    becomes(|| cluster.get(&path)["metadata"]["finalizers"].take(), json!(["probe.davit.dev/clean-up"]));
    cluster.delete(&path);
    becomes(|| probe.controller("guarded")["lastError"].take(), "finalizing/a: held");
    cluster.patch(&path, json!({"data": {"hold": "false"}}));
    until("it to go", || cluster.get(&path).is_null() && probe.controller("guarded")["lastError"].is_null());
}

#[test]
fn repeats_of_an_event_are_counted_on_one_object() {
    let probe = Probe::start("eventful", json!({"rights": [["", "events", "create", "patch"]]}));
    probe.run(["a", "a", "b", "a"].map(|text| json!({"op": "event", "text": text})).into());
    let events = probe.host.cluster.list(&probe.path("events", ""));
    let mut events: Vec<_> = events
        .iter()
        .map(|e| format!("{} {} {} {}", e["message"], e["count"], e["type"], e["source"]["component"]))
        .collect();
    events.sort();
    assert_eq!(events, [r#""a" 3 "Warning" "eventful""#, r#""b" 1 "Warning" "eventful""#]);
}
