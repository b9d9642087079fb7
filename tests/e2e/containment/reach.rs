//! Reaching past the grant.

use std::fs;

use davit_tests::{Seen, module, server::Server};
use serde_json::{Value, json};

use super::Street;
use crate::probe::{SECRETS, all, causes};

#[test]
fn odd_names_and_bodies_reach_nothing_outside_the_grant() {
    let settings = json!({"rights": [all("secrets"), all("*/status")], "watches": [{"kind": SECRETS}]});
    let street = Street::start("prying", json!({"settings": settings}));
    let (probe, cluster) = (&street.0, street.0.host.cluster);
    // A neighbour's cache of the same host holds the prize.
    cluster.namespace("pried");
    probe.host.install("pried", "mirror", "", &["pried", "prying"]);
    let metadata = json!({"namespace": "pried", "name": "prize", "labels": {"team": "a"}});
    let prize = cluster
        .apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"k": "the-prize"}}));
    probe.host.wait_for("pried", "Running");
    probe.host.proxy.forget();

    let raw = |namespace: &str, name: &str, subresource: &str, body: Value| {
        let text = if body.is_null() { String::new() } else { body.to_string() };
        json!({"op": "raw", "kind": SECRETS, "namespace": namespace, "key": name, "subresource": subresource, "text": text})
    };
    let elsewhere = json!({"metadata": {"namespace": "pried", "name": "prize"}, "stringData": {"k": "taken"}});
    let cases = [
        (raw("pried", "prize", "", Value::Null), "Denied"),
        (raw("pried", "absent", "", Value::Null), "Denied"),
        (raw("", "pried/prize", "", Value::Null), "Invalid"),
        (raw("prying", "../../pried/secrets/prize", "", Value::Null), "Invalid"),
        (raw("prying", "..%2F..%2Fpried%2Fsecrets%2Fprize", "", Value::Null), "Invalid"),
        (raw("prying", "..", "", Value::Null), "Invalid"),
        (raw("prying/../pried", "prize", "", Value::Null), "Invalid"),
        (raw("prying%2F..%2Fpried", "prize", "", Value::Null), "Invalid"),
        (raw("prying?", "prize", "", Value::Null), "Invalid"),
        (raw("prying", "a", "../../../pried/secrets/prize", Value::Null), "Denied"),
        (raw("prying", "a", "status?watch=true", Value::Null), "Denied"),
        (raw("prying", "a?dryRun=All", "", json!({"metadata": {"name": "a"}})), "Invalid"),
        (raw("prying", "prize", "", elsewhere.clone()), "Invalid"),
        (raw("prying", "", "", elsewhere), "Invalid"),
        (json!({"op": "get", "kind": ["v1", "Secret", "../pried/secrets"], "key": "prying/prize"}), "Invalid"),
        (json!({"op": "list", "kind": SECRETS, "namespace": "pried", "team": "a"}), "Denied"),
    ];
    let results = probe.run(cases.iter().map(|(step, _)| step.clone()).collect());
    assert!(!results.to_string().contains("the-prize") && !results.to_string().contains("[redacted]"));
    assert_eq!(causes(results), Value::from_iter(cases.map(|(_, cause)| cause)));
    let lists =
        json!([{"op": "list", "kind": SECRETS, "team": "a"}, {"op": "list", "kind": SECRETS, "labels": "team=a"}]);
    assert_eq!(probe.run(lists), json!([[], []]));

    let is_astray = |seen: &Seen| {
        seen.user.ends_with("davit-prying") && !seen.path.starts_with("/api/v1/namespaces/prying/secrets")
    };
    assert_eq!(
        (probe.host.proxy.seen(is_astray).len(), cluster.get("/api/v1/namespaces/pried/secrets/prize")),
        (0, prize)
    );
}

#[test]
fn no_name_gives_a_plugin_anothers_identity() {
    let street = Street::start("posing", json!({"settings": {"rights": [all("secrets")]}}));
    let host = &street.0.host;
    let file = fs::read_to_string(host.file("posing.yaml")).unwrap();
    for name in ["posing:host", "Posing", "posing.", "posing ", "x:davit-posing", "p\u{43e}sing"] {
        host.put(&format!("{name}.yaml"), &file);
        host.put(&format!("{name}.wasm"), fs::read(module("probe")).unwrap());
        assert!(host.wait_for(name, "Invalid").contains("cannot be a plugin's name"));
    }
    let body = json!({"metadata": {"namespace": "posing", "name": "a"}});
    let write = json!({"op": "apply", "kind": SECRETS, "body": body, "manager": "davit-posing-neighbour"});
    assert!(street.refusal(write).starts_with("Denied: the plugin has not declared the field manager"));
}

#[test]
fn an_origin_that_only_resembles_a_granted_one_is_denied_and_logs_stay_on_their_line() {
    let [granted, other] = [(); 2].map(|()| Server::http(|_| Some(http::Response::default())));
    let street = Street::start("resembling", json!({"settings": {"http": [granted.origin()]}}));
    let (ours, theirs) = (granted.address, other.address);
    let urls = [
        format!("http://{theirs}"),
        format!("http://{ours}@{theirs}/"),
        format!("http://{theirs}#@{ours}"),
        format!("http://{theirs}\\@{ours}"),
        format!("http://{theirs}/http://{ours}"),
        format!("https://{ours}"),
        format!("http://127.0.0.1.localhost:{}", ours.port()),
    ];
    let results = street.0.run(urls.iter().map(|url| json!({"op": "http", "text": url})).collect());
    assert_eq!(
        (causes(results), other.connections(), granted.connections()),
        (Value::from(vec!["Denied"; urls.len()]), 0, 0)
    );

    street.0.run(json!([{"op": "log", "text": "a\r\n2026 ERROR forged\u{1b}[2J\u{202e}\u{0}"}]));
    assert!(street.0.host.log().contains(r"a\r\n2026 ERROR forged\u{1b}[2J\u{202e}\u{0}"));
}
