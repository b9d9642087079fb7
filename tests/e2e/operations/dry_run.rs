//! `davit run --dry-run`.

use std::fs;

use davit_control_plane::Options;
use davit_engine::manifests;
use davit_tests::{Cluster, Host, block_on, github::GitHub, root, until};
use serde_json::{Value, json};

use crate::probe::{ACCOUNTS, Probe, SECRETS, all, causes};

#[test]
fn a_dry_run_of_every_bundled_plugin_prints_diffs_and_changes_nothing() {
    let read = |folder: &str| manifests::read(&root().join(folder)).unwrap();
    let crds = ["deploy/crds", "deploy/crds/openshift", "deploy/chart/crds"].map(read).concat();
    let (cluster, github) = (Cluster::start(Options { audit: true, crds, ..Options::default() }), GitHub::http());
    block_on(cluster.admin().apply_all(&read("deploy/samples/objects"))).unwrap();
    github.state().tokens.insert("demo-token".into());
    github.add_pull("acme/infra", 41, "3f786850e387550fdab836ed7e6dc881de23001b", &["apps/shop/web.yaml"]);
    let mut host = Host::new(&cluster);
    host.variables.push(("DEMO_GITHUB_TOKEN", "demo-token".into()));
    host.put(
        "demo-ca.pem",
        fs::read(root().join("plugins/openshift-legacy/scenarios/security/_first-ca.pem")).unwrap(),
    );
    let names = ["status", "networkpolicy", "application", "bootstrap", "openshift-legacy", "mirror"];
    for namespace in ["greeter", "openshift-infra"] {
        cluster.namespace(namespace);
    }
    for name in names {
        let file = fs::read_to_string(root().join(format!("deploy/samples/plugins/{name}.yaml"))).unwrap();
        host.install(name, name, &file.replace("http://127.0.0.1:9441", &github.server.origin()), &[]);
    }
    host.start_with(&["--dry-run"]);
    let printed = || fs::read_to_string(host.beside("output")).unwrap();
    for name in names {
        until(&format!("a change by {name}"), || printed().lines().any(|line| line.starts_with(&format!("{name}: "))));
        host.settle(name);
    }
    let text = printed();
    assert!(text.contains("mirror: create Secret default/greeting\n  + data.message: \"[redacted]\"\n"), "{text}");
    assert_eq!((text.matches("mirror: ").count(), text.contains("PRIVATE KEY")), (1, false));
    assert!(host.stop().success());

    let is_write = |entry: &Value| !["get", "list", "watch"].contains(&entry["verb"].as_str().unwrap());
    let writes: Vec<_> =
        cluster.audit().into_iter().filter(is_write).map(|mut entry| entry["requestURI"].take()).collect();
    assert!(
        writes.len() > names.len() && writes.iter().all(|uri| uri.as_str().unwrap().contains("dryRun=All")),
        "{writes:?}"
    );
    assert!(
        !writes
            .iter()
            .any(|uri| ["/leases", "/events", "/davit.dev/"].iter().any(|part| uri.as_str().unwrap().contains(part)))
    );
    assert_eq!(
        (cluster.get("/api/v1/namespaces/default/secrets/greeting"), github.comments("acme/infra", 41).len()),
        (json!(null), 0)
    );
}

#[test]
fn a_dry_run_deletes_nothing_issues_no_token_and_posts_nothing() {
    let methods = std::sync::Arc::new(parking_lot::Mutex::new(vec![]));
    let seen = methods.clone();
    let server = davit_tests::server::Server::http(move |request| {
        seen.lock().push(request.method().to_string());
        Some(http::Response::default())
    });
    let rights = json!([all("secrets"), ["", "serviceaccounts/token", "create"], ["", "events", "create", "patch"]]);
    let settings = json!({"rights": rights, "watches": [{"kind": SECRETS}], "http": [server.origin()]});
    let probe = Probe::installed(Cluster::shared(), "rehearsing", json!({"settings": settings}));
    let secret = probe.put(SECRETS, "a", json!({"stringData": {"k": "hunter2-hunter2"}}));
    probe.put(ACCOUNTS, "a", json!({}));
    let probe = probe.started(&["--dry-run"]);
    let results = probe.run(json!([
        {"op": "patch", "kind": SECRETS, "key": "rehearsing/a", "body": {"stringData": {"k": "other-value"}, "metadata": {"labels": {"x": "y"}}}},
        {"op": "delete", "kind": SECRETS, "key": "rehearsing/a", "body": {"propagationPolicy": "Background"}},
        {"op": "get", "kind": SECRETS, "key": "rehearsing/a", "show": "/metadata/labels"},
        {"op": "token", "key": "rehearsing/a"},
        {"op": "event", "text": "hello"},
        {"op": "http", "text": server.origin()},
        {"op": "post", "text": format!("{}/hook?key=hunter2", server.origin())},
    ]));
    assert_eq!(causes(results), json!(["a", true, null, "Denied", null, 200, "Denied"]));
    assert_eq!(
        (probe.host.cluster.get(&probe.path("secrets", "a")), methods.lock().clone()),
        (secret, vec!["GET".into()])
    );
    assert_eq!(probe.host.proxy.seen(|seen| seen.path.contains("token") || seen.path.contains("events")).len(), 0);
    let text = fs::read_to_string(probe.host.beside("output")).unwrap();
    let expected = "rehearsing: update Secret rehearsing/a\n  ~ data.k: \"[redacted]\" -> \"[redacted, changed]\"\n  \
                    + metadata.labels.x: \"y\"\nrehearsing: delete Secret rehearsing/a\n\
                    rehearsing: create ServiceAccount/token rehearsing/a (not tried)\nrehearsing: event Probed on ConfigMap";
    assert!(text.starts_with(expected) && text.ends_with(&format!("http POST {}/hook\n", server.origin())), "{text}");
}
