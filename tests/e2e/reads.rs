//! Shared caches, and reading one's own writes.

use davit_tests::{Fault, Seen, block_on, until};
use serde_json::{Value, json};

use crate::probe::{ACCOUNTS, Probe, SECRETS, all, causes};

fn by_plugin(seen: &Seen) -> bool {
    !seen.user.is_empty() && !seen.is_write()
}

#[test]
fn two_plugins_on_one_kind_share_one_watch_until_the_last_goes() {
    let settings = json!({"watches": [{"kind": SECRETS}]});
    let probe = Probe::start("sharing", settings.clone());
    let host = &probe.host;
    host.install("sharing-too", "probe", &json!({"settings": settings}).to_string(), &["sharing"]);
    host.wait_for("sharing-too", "Running");
    let on_secrets =
        |wanted: fn(&Seen) -> bool| host.proxy.seen(|seen| wanted(seen) && seen.path.ends_with("/secrets")).len();
    until("the watch", || on_secrets(Seen::is_watch) > 0);
    assert_eq!((on_secrets(Seen::is_list), on_secrets(Seen::is_watch)), (1, 1));

    let subscribers = || {
        host.status()["watches"].as_array().unwrap().iter().map(|watch| watch["subscribers"].clone()).collect::<Value>()
    };
    assert_eq!(subscribers(), json!([2, 2]));
    for (name, left) in [("sharing", json!([1, 1])), ("sharing-too", json!([]))] {
        std::fs::remove_file(host.file(&format!("{name}.wasm"))).unwrap();
        davit_tests::becomes(subscribers, left);
    }
    assert_eq!(host.status()["plugins"], json!([]));
}

#[test]
fn gets_lists_and_indexes_show_own_writes_while_the_watch_lags() {
    let probe = Probe::start("lagging", json!({"watches": [{"kind": SECRETS}], "rights": [all("secrets")]}));
    let object =
        |name: &str, team: &str| json!({"metadata": {"namespace": "lagging", "name": name, "labels": {"team": team}}});
    probe.put(SECRETS, "old", object("old", "red"));
    until("the cache", || probe.run(json!([{"op": "list", "kind": SECRETS, "team": "red"}])) == json!([["old"]]));
    probe.host.proxy.hold_watches("secrets");

    let results = probe.run(json!([
        {"op": "create", "kind": SECRETS, "body": object("a", "red")},
        {"op": "apply", "kind": SECRETS, "body": object("b", "red")},
        {"op": "patch", "kind": SECRETS, "key": "lagging/a", "body": object("a", "blue")},
        {"op": "delete", "kind": SECRETS, "key": "lagging/old"},
        {"op": "get", "kind": SECRETS, "key": "lagging/a", "show": "/metadata/labels/team"},
        {"op": "get", "kind": SECRETS, "key": "lagging/old"},
        {"op": "list", "kind": SECRETS},
        {"op": "list", "kind": SECRETS, "labels": "team=blue"},
        {"op": "list", "kind": SECRETS, "team": "red"},
        {"op": "patch", "kind": SECRETS, "key": "lagging/b", "body": {"metadata": {"finalizers": ["a.test/b"]}}},
        {"op": "delete", "kind": SECRETS, "key": "lagging/b"},
        {"op": "list", "kind": SECRETS},
        {"op": "patch", "kind": SECRETS, "key": "lagging/b", "body": {"metadata": {"finalizers": null}}},
        {"op": "list", "kind": SECRETS},
    ]));
    assert_eq!(
        results,
        json!(["a", "b", "a", true, "blue", null, ["a", "b"], ["a"], ["b"], "b", true, ["a", "b"], "b", ["a"]])
    );
    assert_eq!(probe.host.proxy.seen(by_plugin).len(), 0);
}

#[test]
fn children_with_generated_names_are_never_doubled_while_the_watch_lags() {
    let probe = Probe::start("parents", json!({"controllers": ["parent"], "rights": [all("serviceaccounts")]}));
    let writes = |method: &str| probe.host.proxy.seen(|seen| seen.method == method).len();
    probe.host.proxy.hold_watches("serviceaccounts");
    for (children, created, deleted) in [("4", 8, 0), ("1", 8, 6)] {
        for find in ["index", "list"] {
            probe.give("parent", find, json!({"find": find, "children": children}));
            probe.logs(&format!("{find} has {children}"));
        }
        assert_eq!((writes("POST"), writes("DELETE")), (created, deleted));
    }
    // The events that now arrive are all old news.
    probe.host.proxy.release();
    let passes = probe.controller("parent")["reconciles"].as_u64().unwrap();
    until("more passes", || probe.controller("parent")["reconciles"].as_u64() > Some(passes + 30));
    assert_eq!((writes("POST"), writes("DELETE")), (8, 6));
}

#[test]
fn after_a_lost_reply_reads_go_live_until_the_cache_has_caught_up() {
    let probe = Probe::start("unsure", json!({"watches": [{"kind": SECRETS}], "rights": [all("secrets")]}));
    let proxy = &probe.host.proxy;
    proxy.hold_watches("secrets");
    proxy.inject(|seen| seen.is_write().then_some(Fault::LoseReply));
    let results = probe.run(json!([
        {"op": "create", "kind": SECRETS, "body": {"metadata": {"namespace": "unsure", "generateName": "a-"}}},
        {"op": "count", "kind": SECRETS},
    ]));
    assert_eq!((causes(results), proxy.seen(Seen::is_write).len()), (json!(["Unavailable", 1]), 1));
    until("reads to come from the cache again", || {
        proxy.forget();
        assert_eq!(probe.run(json!([{"op": "count", "kind": SECRETS}])), json!([1]));
        proxy.seen(by_plugin).is_empty()
    });
}

#[test]
fn what_a_watch_does_not_select_is_read_from_the_server() {
    let probe = Probe::start(
        "selective",
        json!({"watches": [{"kind": SECRETS, "labels": "team"}], "rights": [all("serviceaccounts")]}),
    );
    probe.put(SECRETS, "unlabelled", json!({}));
    probe.put(ACCOUNTS, "unwatched", json!({}));
    let results = probe.run(json!([
        {"op": "get", "kind": SECRETS, "key": "selective/unlabelled"},
        {"op": "list", "kind": SECRETS},
        {"op": "get", "kind": ACCOUNTS, "key": "selective/unwatched", "show": "/metadata/managedFields"},
        {"op": "list", "kind": SECRETS, "labels": "team=red"},
        {"op": "get", "kind": SECRETS, "key": "selective/absent"},
        {"op": "discover", "text": "coordination.k8s.io"},
    ]));
    assert_eq!(results, json!(["unlabelled", ["unlabelled"], null, [], null, ["leases"]]));
    assert_eq!(probe.host.proxy.seen(by_plugin).len(), 4);
}

#[test]
fn long_lists_come_whole_in_pages_from_the_cache_and_the_server() {
    let cluster = davit_tests::Cluster::shared();
    cluster.namespace("paged");
    let create = async |number: usize| {
        let secret = json!({"metadata": {"name": format!("s{number}"), "labels": {"team": "red"}}});
        cluster
            .admin()
            .send(http::Method::POST, "/api/v1/namespaces/paged/secrets", "application/json", Some(&secret))
            .await
            .unwrap()
    };
    for batch in 0..22 {
        block_on(futures::future::join_all((batch * 50..(batch + 1) * 50).map(&create)));
    }
    let probe = Probe::start("paged", json!({"watches": [{"kind": SECRETS}]}));
    let steps = json!([
        {"op": "count", "kind": SECRETS},
        {"op": "count", "kind": SECRETS, "team": "red"},
        {"op": "count", "kind": SECRETS, "live": true},
    ]);
    assert_eq!(probe.run(steps), json!([1100, 1100, 1100]));
}
