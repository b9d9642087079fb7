//! Too much of everything.

use davit_tests::{becomes, server::Server, until};
use serde_json::json;

use super::Street;
use crate::probe::{MAPS, SECRETS, all};

#[test]
fn huge_deep_and_malformed_values_are_refused_by_name() {
    let street =
        Street::start("outsized", json!({"settings": {"rights": [all("secrets")]}, "limits": {"memory": "256Mi"}}));
    let write = |text: &str, long: usize| json!({"op": "raw", "kind": SECRETS, "namespace": "outsized", "key": "a", "text": text, "long": long});
    for (step, expected) in [
        (write("{\"a\": ", 1), "Invalid: cannot patch secrets: the body is not JSON"),
        (write("[]", 1), "Invalid: cannot patch secrets: the body is not an object"),
        (write("{\"a\":", 100_000), "recursion limit exceeded"),
        (write(" ", 4 << 20), "OverLimit: a write may be at most 3 MiB"),
        (
            json!({"op": "enqueue", "labels": "script", "text": "k", "long": 2000}),
            "OverLimit: a key is longer than 1024 bytes",
        ),
    ] {
        let refusal = street.refusal(step);
        assert!(refusal.contains(expected), "{refusal}");
    }
    street.0.submit(json!([{"op": "log", "text": "x", "long": 40 << 20}]));
    street.0.logs("it passed the host more than 32 MiB at once");
    street.0.submit(json!([{"op": "recurse"}]));
    street.0.logs("trapped: call stack exhausted");
    street.is_well();
}

#[test]
fn keys_memo_entries_watches_and_index_values_are_bounded() {
    // The gate never opens, so the keys stay queued.
    let settings = json!({"controllers": ["gated", "hoarder"], "rights": [["", "secrets", "get", "list", "watch"]]});
    let street = Street::start("hoarding", json!({"settings": settings, "limits": {"cpu": "60s"}}));
    let keys = json!({"op": "enqueue", "labels": "gated", "text": "#-padding", "long": 100, "times": 100_000});
    assert_eq!(street.refusal(keys), "OverLimit: the keys that a plugin has queued may take 128 MiB while they wait");
    let watches = json!({"op": "watch", "kind": SECRETS, "key": "hoarding/#", "times": 100_000});
    assert_eq!(street.refusal(watches), "OverLimit: a plugin may add 64 watches of one kind");
    let memo = |long: usize, times: usize| json!({"op": "memo", "key": "#", "text": "x", "long": long, "times": times});
    assert_eq!(street.0.run(json!([memo(100_000, 5000), memo(2 << 20, 1)])), json!([true, false]));
    (0..80).for_each(|number| street.0.give("hoarder", &format!("h{number}"), json!({})));
    street.0.logs("a plugin's indexes may hold 64 MiB of computed values");
    street.is_well();
}

#[test]
fn a_map_that_loops_is_stopped() {
    let street =
        Street::start("unmappable", json!({"settings": {"controllers": ["lost"]}, "limits": {"cpu": "200ms"}}));
    street.0.give("lost", "a", json!({}));
    street.0.logs("cannot map configmaps unmappable/a, so all keys are queued: the plugin was stopped");
    street.is_well();
}

#[test]
fn floods_of_events_requests_and_writes_leave_the_neighbour_working() {
    let server = Server::http(|_| Some(http::Response::default()));
    let settings =
        json!({"rights": [all("serviceaccounts"), ["", "events", "create", "patch"]], "http": [server.origin()]});
    let street = Street::start("deluge", json!({"settings": settings, "limits": {"cpu": "60s"}}));
    let (probe, accounts) = (&street.0, crate::probe::ACCOUNTS);
    probe.run(json!([{"op": "event", "text": "the same", "times": 20_000}]));
    assert!(probe.host.proxy.seen(|seen| seen.path.contains("/events")).len() < 20);

    probe.put(accounts, "a", json!({}));
    for _ in 0..8 {
        let body = json!({"metadata": {"annotations": {"n": "#"}}});
        probe.submit(json!([{"op": "patch", "kind": accounts, "key": "deluge/a", "body": body, "times": 1_000_000}]));
        probe.submit(json!([{"op": "http", "text": server.origin(), "times": 1_000_000}]));
    }
    becomes(|| probe.controller("script")["running"].take(), 16);
    until("the flood", || probe.host.plugin("deluge")["writes"].as_u64() > Some(500));
    street.is_well();
    assert!(server.connections() <= 16);
}

#[test]
fn plugins_that_fight_over_a_field_are_slowed_not_starved_and_named() {
    let file = json!({"settings": {"controllers": ["claim"], "rights": [["", "configmaps", "create", "patch"]]}});
    let street = Street::start("fighting", file.clone());
    let (probe, host) = (&street.0, &street.0.host);
    host.install("fighting-back", "probe", &file.to_string(), &["fighting"]);
    probe.put(MAPS, "prize", json!({"metadata": {"labels": {"probe": "claim"}}}));
    for [own, other] in [["fighting", "fighting-back"], ["fighting-back", "fighting"]] {
        let managers = [own, other].map(|name| format!("davit-{name}"));
        becomes(
            || host.plugin(own)["fights"].take(),
            json!([{"object": "ConfigMap fighting/prize", "managers": managers}]),
        );
    }
    let explain = ["explain", "fighting", "fighting/prize", "--address", host.address()];
    until("the key to be slowed", || davit_tests::output(davit_tests::davit().args(explain)).contains("holds it back"));
    for name in ["fighting", "fighting-back"] {
        let writes = host.plugin(name)["writes"].as_u64();
        until("another turn", || host.plugin(name)["writes"].as_u64() > writes);
    }
    assert_eq!(probe.run(json!([])), json!([]));
    street.is_well();
}
