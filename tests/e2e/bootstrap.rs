//! The `bootstrap` plugin, with no more rights than `davit grant` and `davit rbac` give it.

use davit_tests::{Cluster, Fault, Host, Seen, becomes, until};
use serde_json::{Value, json};

const OPERATOR: &str =
    "/apis/apps/v1/namespaces/tbd-operators-system/deployments/platform-config-operator-controller-manager";
const PLATFORM: &str = "/apis/deploy.platform.tbd.io/v1alpha1";
const RBAC: &str = "rbac.authorization.k8s.io";

#[test]
fn the_platform_is_installed_and_removed_on_one_grant() {
    let cluster = Cluster::shared();
    cluster.namespace("tbd-operators-system");
    let mut host = Host::new(cluster);
    host.install("platform", "bootstrap", "settings: {action: apply, bundle: tbd-platform}\n", &[]);
    host.start();

    wait_for_line(&host, "platform", "waiting for Deployment");
    let available = json!([{"type": "Available", "status": "True"}]);
    let status = json!({"observedGeneration": 1, "replicas": 1, "readyReplicas": 1, "conditions": available});
    cluster.patch(&format!("{OPERATOR}/status"), json!({"status": status}));
    for (kind, plural) in [("PlatformOperators", "platformoperators"), ("PlatformConfig", "platformconfigs")] {
        wait_for_line(&host, "platform", &format!("waiting for {kind} config: .status.created"));
        cluster.patch(&format!("{PLATFORM}/{plural}/config/status"), json!({"status": {"created": true}}));
    }
    wait_for_line(&host, "platform", "apply is complete");
    assert_eq!(cluster.get(OPERATOR)["metadata"]["managedFields"][0]["manager"], "platform-bootstrapper");

    assert!(host.stop().success());
    host.proxy.forget();
    host.start();
    wait_for_line(&host, "platform", "apply is complete");
    assert_eq!(writes(&host), [""; 0]);

    destroy(&host, "platform");
    wait_for_line(&host, "platform", "destroy is complete");
    assert_eq!(
        (cluster.get(OPERATOR), cluster.get(&format!("{PLATFORM}/platformconfigs"))),
        (Value::Null, Value::Null)
    );
    assert_eq!(cluster.get("/api/v1/namespaces/tbd-operators-system")["status"]["phase"], "Active");
}

#[test]
fn two_bundles_share_a_namespace_that_one_of_them_makes() {
    let cluster = Cluster::shared();
    let (namespace, maps) = ("/api/v1/namespaces/vendor", "/api/v1/namespaces/vendor/configmaps");
    let object = |version: &str, kind: &str, name: &str| json!({"apiVersion": version, "kind": kind, "metadata": {"namespace": "vendor", "name": name}});
    let mut role = object(&format!("{RBAC}/v1"), "Role", "reader");
    role["rules"] = json!([{"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}]);
    let binding = |kind: &str, name: &str| {
        let mut binding = object(&format!("{RBAC}/v1"), "RoleBinding", name);
        binding["roleRef"] = json!({"apiGroup": RBAC, "kind": kind, "name": name});
        binding["subjects"] = json!([{"kind": "ServiceAccount", "name": "default"}]);
        binding
    };
    // The first has too many ConfigMaps to watch each by name, and binds its role before it makes it.
    let mut first = vec![binding("Role", "reader"), role, binding("ClusterRole", "view")];
    first.extend((0..20).map(|n| object("v1", "ConfigMap", &format!("first-{n}"))));
    let second = vec![object("v1", "ConfigMap", "second")];

    let mut host = Host::new(cluster);
    host.start();
    for (name, mut objects) in [("vendor-a", first), ("vendor-b", second)] {
        objects.push(object("v1", "Namespace", "vendor"));
        host.install(name, "bootstrap", &format!("settings: {{action: apply, objects: {}}}\n", json!(objects)), &[]);
        wait_for_line(&host, name, "apply is complete");
    }
    cluster.delete(&format!("{maps}/first-7"));
    becomes(|| cluster.list(maps).len(), 21);

    destroy(&host, "vendor-b");
    wait_for_line(&host, "vendor-b", "destroy is complete; left Namespace vendor");
    assert_eq!((cluster.list(maps).len(), &cluster.get(namespace)["status"]["phase"]), (20, &json!("Active")));
    destroy(&host, "vendor-a");
    wait_for_line(&host, "vendor-a", "destroy is complete");
    assert_eq!(cluster.get(namespace), Value::Null);
}

#[test]
fn a_namespace_that_someone_else_makes_first_is_not_taken_for_its_own() {
    let (cluster, path) = (Cluster::shared(), "/api/v1/namespaces/contested");
    let mut host = Host::new(cluster);
    let objects = json!([{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "contested"}}]);
    host.install("contested", "bootstrap", &format!("settings: {{action: apply, objects: {objects}}}\n"), &[]);
    host.proxy.inject(|seen| seen.is_write().then(|| Fault::Reply(403, "{}".into())));
    host.start();
    wait_for_line(&host, "contested", "apply has stopped");

    // The plugin's cache goes on saying that there is no such Namespace.
    host.proxy.hold_watches("namespaces");
    cluster.namespace("contested");
    host.proxy.inject(|_| None);
    until("an apply to be refused", || {
        host.plugin("contested")["controllers"][0]["lastError"].to_string().contains("has been modified")
    });
    host.proxy.release();
    becomes(
        || cluster.get(path)["metadata"]["annotations"].take(),
        json!({"bootstrap.davit.dev/contested": "adopted"}),
    );
}

/// Changes the action, and leaves the grant as it is.
fn destroy(host: &Host, name: &str) {
    let file = format!("{name}.yaml");
    host.put(&file, std::fs::read_to_string(host.file(&file)).unwrap().replace("action: apply", "action: destroy"));
}

#[track_caller]
fn wait_for_line(host: &Host, name: &str, part: &str) {
    let line = || host.plugin(name)["controllers"][0]["status"].as_str().unwrap_or_default().to_owned();
    becomes(|| Some(line()).filter(|line| !line.contains(part)).unwrap_or_else(|| part.into()), part);
}

fn writes(host: &Host) -> Vec<String> {
    host.proxy.seen(|seen: &Seen| seen.is_write() && !seen.user.is_empty()).into_iter().map(|seen| seen.path).collect()
}
