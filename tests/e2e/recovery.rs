//! Connections that drop and servers that restart.

use davit_tests::{Cluster, Fault, Host, Seen, becomes, block_on, until};
use serde_json::json;

use crate::probe::{Probe, SECRETS};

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
