//! Connections that drop and servers that restart.

use davit_tests::{Cluster, Fault, Host, Seen, becomes, block_on, until};
use serde_json::json;

use crate::{
    operations::log_in,
    probe::{Probe, SECRETS, all},
};

#[test]
fn a_dropped_watch_resumes_and_an_expired_one_relists_with_the_deletes_it_missed() {
    let probe = Probe::start("resuming", json!({"watches": [{"kind": SECRETS}], "controllers": ["mapped"]}));
    let (proxy, cluster) = (&probe.host.proxy, probe.host.cluster);
    let cached = || probe.run(json!([{"op": "list", "kind": SECRETS}]))[0].take();
    let full_lists = || {
        proxy.seen(|seen| seen.is_list() && seen.query.contains("limit=1000") && seen.path.ends_with("secrets")).len()
    };
    probe.give("mapped", "steady", json!({"to": "steady"}));
    probe.logs("ran steady .");

    proxy.hold_watches("secrets");
    probe.put(SECRETS, "a", json!({}));
    proxy.cut();
    proxy.release();
    becomes(cached, json!(["a"]));
    assert_eq!(full_lists(), 1);

    let expired = json!({"type": "ERROR", "object": {"kind": "Status", "code": 410, "reason": "Expired"}});
    let mut refused = std::collections::HashSet::new();
    proxy.hold_watches("secrets");
    cluster.delete(&probe.path("secrets", "a"));
    probe.put(SECRETS, "b", json!({}));
    proxy.inject(move |seen| {
        let watch = (seen.path.clone(), seen.query.contains("mapped"), seen.query.contains("script"));
        (seen.is_watch() && refused.insert(watch)).then(|| Fault::Reply(200, format!("{expired}\n")))
    });
    proxy.cut();
    proxy.release();
    becomes(cached, json!(["b"]));
    probe.give("mapped", "marker", json!({"to": "marker"}));
    probe.logs("ran marker .");
    // An object that a relist finds unchanged is not run again.
    assert_eq!((full_lists(), probe.host.log().matches("ran steady .").count()), (2, 1));
}

#[test]
fn the_host_rides_out_a_killed_api_server() {
    let cluster = Cluster::fresh();
    let source = |name: &str| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "labels": {"mirror": "true"}}});
    let mut host = Host::new(&cluster);
    host.install("mirror", "mirror", "", &[]);
    host.start();
    cluster.apply(source("before"));
    until("the first copy", || !cluster.get("/api/v1/namespaces/default/secrets/before").is_null());

    block_on(cluster.plane.restart_server()).unwrap();
    cluster.apply(source("after"));
    until("the second copy", || !cluster.get("/api/v1/namespaces/default/secrets/after").is_null());
    assert_eq!(host.proxy.seen(|seen| Seen::is_write(seen) && seen.path.ends_with("before")).len(), 1);
}

#[test]
fn a_watch_that_falls_silent_is_replaced() {
    let probe = Probe::start("silenced", json!({"watches": [{"kind": SECRETS}]}));
    let proxy = &probe.host.proxy;
    until("the watch", || !proxy.seen(|seen| seen.is_watch() && seen.path.ends_with("secrets")).is_empty());
    proxy.silence_watches("secrets");
    probe.put(SECRETS, "a", json!({}));
    let cached = || probe.host.status()["watches"][1]["objects"].take();
    becomes(cached, 1);
    probe.logs("cannot watch: the API server was silent");
}

#[test]
fn no_key_runs_on_a_list_that_expired_half_way_or_that_a_starting_server_refused() {
    let probe = Probe::installed(Cluster::shared(), "paging", json!({"settings": {"watches": [{"kind": SECRETS}]}}));
    let secret = |number| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "paging", "name": format!("s{number}")}});
    probe.host.cluster.apply_many((0..1100).map(secret));
    let script = probe.submit(json!([{"op": "count", "kind": SECRETS}]));
    let status =
        |code: u16| Fault::Reply(code, json!({"kind": "Status", "code": code, "message": "not now"}).to_string());
    let (mut first_pages, mut later_pages, mut lookups) =
        (vec![status(403), status(503), Fault::Throttle(2)], vec![status(410)], vec![status(503)]);
    probe.host.proxy.inject(move |seen| match (seen.path.ends_with("secrets"), seen.query.contains("continue=")) {
        (true, true) => later_pages.pop(),
        (true, false) => first_pages.pop(),
        _ => lookups.pop_if(|_| seen.path == "/api/v1"),
    });
    let probe = probe.started(&[]);
    probe.logs(&format!("{script} gave [1100] ."));
    let lists = probe.host.proxy.seen(|seen| seen.is_list() && seen.path.ends_with("secrets"));
    assert_eq!((lists.len(), probe.host.log().matches(" gave ").count()), (7, 1));
    assert!((lists[1].at - lists[0].at).as_secs() >= 2, "Retry-After was not heeded");
}

#[test]
fn rotated_credentials_are_read_again_and_revoked_roles_are_named() {
    let probe = Probe::start("rotating", json!({"rights": [all("secrets")]}));
    let (host, write) = (
        &probe.host,
        |name: &str| json!([{"op": "create", "kind": SECRETS, "body": {"metadata": {"namespace": "rotating", "name": name}}}]),
    );
    let old = host.proxy.seen(|_| true)[0].credentials.clone();
    log_in(host, "davit-system", "davit");
    host.proxy.inject_all(move |seen| (seen.credentials == old).then(|| Fault::Reply(401, "Unauthorized".into())));
    host.proxy.cut();
    assert_eq!(probe.run(write("a")), json!(["a"]));

    host.cluster
        .delete("/apis/rbac.authorization.k8s.io/v1/namespaces/rotating/rolebindings/davit:davit-system:rotating");
    until("the refusal", || probe.run(write("a"))[0]["message"].as_str().unwrap().contains("davit rbac"));
    host.apply_rbac(&host.file(""));
    becomes(|| probe.run(write("b")), json!(["b"]));
}

#[test]
fn a_crd_that_gains_a_version_keeps_its_controller_and_one_that_drops_it_parks_it() {
    let (cluster, kind) = (Cluster::shared(), ["versions.davit.dev/v1", "Gizmo", "gizmos"]);
    let serve = |served: [bool; 2]| {
        let schema = json!({"openAPIV3Schema": {"type": "object"}});
        let versions = [0, 1].map(
            |at| json!({"name": format!("v{}", at + 1), "served": served[at], "storage": at == 0, "schema": schema}),
        );
        let spec = json!({"group": "versions.davit.dev", "scope": "Namespaced", "names": {"kind": "Gizmo", "plural": "gizmos"}, "versions": versions});
        let metadata = json!({"name": "gizmos.versions.davit.dev"});
        cluster.apply(json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata, "spec": spec}));
    };
    serve([true, false]);
    let probe = Probe::start("versioned", json!({"watches": [{"kind": kind}]}));
    let cached = || probe.run(json!([{"op": "list", "kind": kind}]))[0].take();
    probe.put(kind, "a", json!({}));
    serve([true, true]);
    probe.put(["versions.davit.dev/v2", "Gizmo", ""], "b", json!({}));
    becomes(cached, json!(["a", "b"]));
    serve([false, true]);
    until("parking", || probe.host.wait_for("versioned", "Waiting").contains("does not serve gizmos"));
    serve([true, true]);
    becomes(cached, json!(["a", "b"]));
}
