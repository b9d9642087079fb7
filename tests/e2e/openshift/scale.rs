//! Many objects converge with the same number of writes for each, and then stay at rest.
//!
//! `DAVIT_TEST_COUNT` sets how many. With `--nocapture` the tests print their figures.

use std::{env, time::Instant};

use davit_tests::{Cluster, Host, Seen, until};
use serde_json::json;

use super::{assert_a_restart_writes_nothing, install, object};

fn count() -> usize {
    env::var("DAVIT_TEST_COUNT").map_or(100, |count| count.parse().unwrap())
}

fn converge(mut host: Host, what: &str, writes_each: usize) {
    // The module is compiled by now, for the grant.
    let (start, count) = (Instant::now(), count());
    host.start();
    let is_counted = |seen: &Seen| seen.is_write() && !seen.path.contains("/events");
    for done in (0..=count * writes_each).step_by(count.min(500)) {
        until(what, || host.proxy.seen(is_counted).len() >= done);
    }
    host.settle("many");
    let (elapsed, writes) = (start.elapsed(), host.proxy.seen(is_counted).len());
    assert!(writes <= (count + 10) * (writes_each + 1), "{writes}");
    println!("{count} {what}: {writes} writes in {elapsed:.1?}");
    assert_a_restart_writes_nothing(&mut host, "many");
}

#[test]
fn namespaces() {
    let cluster = Cluster::fresh();
    cluster.apply_many((0..count()).map(|number| object("v1", "Namespace", "", &format!("team-{number}"))));
    let network = json!({
        "networkPluginName": "redhat/openshift-ovs-multitenant", "serviceNetworkCIDR": "10.96.0.0/16",
        "clusterNetworks": [{"cidr": "10.128.0.0/14", "hostSubnetLength": 9}],
    });
    let settings =
        json!({"settings": {"network": network, "serviceAccount": {"managedNames": ["builder", "deployer"]}}});
    let controllers =
        ["serviceaccount", "default-rolebindings", "origin-namespace", "namespace-security-allocation", "sdn"];
    converge(install(&cluster, "many", &controllers, settings, &[]), "namespaces", 8);
}

#[test]
fn deployment_configs() {
    let cluster = Cluster::fresh();
    cluster.apply(object("v1", "ServiceAccount", "default", "deployer"));
    cluster.apply_many((0..count()).map(|number| {
        let mut config = object("apps.openshift.io/v1", "DeploymentConfig", "default", &format!("web{number}"));
        let template =
            json!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "app", "image": "web"}]}});
        config["spec"] = json!({"replicas": 1, "template": template});
        config
    }));
    converge(install(&cluster, "many", &["deploymentconfig", "deployer"], json!({}), &[]), "DeploymentConfigs", 5);
    let revisions = cluster.list("/api/v1/replicationcontrollers");
    let is_pending = |revision: &&serde_json::Value| {
        revision["metadata"]["annotations"]["openshift.io/deployment.phase"] == "Pending"
    };
    assert_eq!((revisions.iter().filter(is_pending).count(), cluster.list("/api/v1/pods").len()), (count(), count()));
}
