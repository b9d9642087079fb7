//! Reconciles that trap, or say what they should not.

use davit_tests::{Cluster, becomes, until};
use serde_json::json;

use crate::probe::{Probe, SECRETS, all};

#[test]
fn spinning_guests_are_stopped_while_their_neighbour_works_on() {
    let probe = Probe::start_on(Cluster::shared(), "spinning", json!({"limits": {"cpu": "1h"}}));
    let host = &probe.host;
    host.install("spun-beside", "mirror", "", &["spinning"]);
    // More than the host has threads, and for now with no limit in sight.
    (0..8).for_each(|_| _ = probe.submit(json!([{"op": "spin"}])));
    becomes(|| probe.controller("script")["running"].take(), 8);
    probe.put(["v1", "ConfigMap", ""], "a", json!({"metadata": {"labels": {"mirror": "true"}}}));
    until("the neighbour's write", || !host.cluster.get(&probe.path("secrets", "a")).is_null());

    let file = std::fs::read_to_string(host.file("spinning.yaml")).unwrap();
    std::fs::remove_file(host.file("spinning.wasm")).unwrap();
    becomes(|| host.plugin("spinning"), json!(null));
    host.install("spinning", "probe", &file.replace("1h", "50ms"), &["spinning"]);
    probe.logs("the plugin was stopped: it used more than 50ms of processor time (`limits.cpu`)");
    until("each to be stopped", || host.plugin("spinning")["traps"].as_u64() >= Some(8));
    let mut probe = probe;
    assert!(probe.host.stop().success());
}

#[test]
fn a_panic_or_a_leak_fails_one_key_with_its_reason_and_earlier_writes_stand() {
    let probe = Probe::start("trapping", json!({"rights": [all("secrets")]}));
    let write = json!({"op": "apply", "kind": SECRETS, "body": {"metadata": {"namespace": "trapping", "name": "a"}}});
    probe.submit(json!([write, {"op": "panic", "text": "out of\ncheese"}]));
    probe.submit(json!([{"op": "grow"}]));
    probe.logs(r"out of\ncheese");
    probe.logs("the plugin panicked at tests/probe/src/script.rs");
    probe.logs("it needs more than 64Mi of memory (`limits.memory`)");
    until("retries", || probe.host.log().matches("cheese").count() > 2);
    assert_eq!(probe.run(json!([{"op": "get", "kind": SECRETS, "key": "trapping/a"}])), json!(["a"]));
}

#[test]
fn secret_data_is_redacted_in_logs_and_status() {
    let probe = Probe::start("blabbing", json!({"watches": [{"kind": SECRETS}]}));
    probe.put(SECRETS, "a", json!({"stringData": {"password": "hunter2-hunter2"}}));
    for live in [true, false] {
        let read = json!({"op": "get", "kind": SECRETS, "key": "blabbing/a", "show": "/data/password", "live": live});
        becomes(|| probe.run(json!([read])), json!(["[redacted]"]));
    }
    probe.submit(json!([{"op": "list", "kind": SECRETS}, {"op": "panic", "text": "it is hunter2-hunter2"}]));
    until("the error", || {
        probe.controller("script")["lastError"].as_str().is_some_and(|error| error.ends_with("it is [redacted]"))
    });
    assert!(!probe.host.log().contains("hunter2"));
}

#[test]
fn a_flood_of_logs_is_cut_short() {
    let probe = Probe::start("flooding", json!({}));
    probe.submit(vec![json!({"op": "log", "text": "noise"}); 20_000].into());
    becomes(|| probe.controller("script")["reconciles"].take(), 1);
    let lines = probe.host.log().matches("noise").count();
    assert!((1000..10_000).contains(&lines), "{lines}");
}
