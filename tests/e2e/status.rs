//! The `status` plugin. There is one ClusterOperator in a cluster, so the worked examples run in order, each from where
//! the last left off. Their numbers are those of the plugin's unit tests.

use std::time::SystemTime;

use davit_tests::{Cluster, Fault, Host, Seen, becomes, until};
use serde_json::{Value, json};

const OPERATOR: &str = "/apis/config.openshift.io/v1/clusteroperators/ingress";
const STATUS: &str = "/apis/config.openshift.io/v1/clusteroperators/ingress/status";
const CONTROLLERS: &str = "/apis/operator.openshift.io/v1/namespaces/edge-ops/ingresscontrollers";
const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

const HEALTHY: &str = "Available=True Degraded=False Progressing=False";
const TARGETS: [&str; 3] = ["7.2.0", "router:b", "canary:b"];
const AS_DESIRED: &str = "The IngressControllers are as desired.";
const LONG_AGO: &str = "2020-01-01T09:00:00Z";
const MESH: [&str; 4] =
    ["gatewayAPIEnabled", "gatewayAPIControllerEnabled", "operatorLifecycleManagerEnabled", "marketplaceEnabled"];

#[test]
fn worked_examples() {
    let cluster = Cluster::fresh();
    cluster.namespace("edge-ops");
    cluster.namespace("openshift-operators");
    let mut host = Host::new(&cluster);
    install(&host, &[]);
    host.start();

    example_1_an_empty_cluster_gets_its_operator(&host);
    example_3_a_silent_default_is_unknown(&host);
    example_2_a_healthy_default_takes_one_write(&host);
    example_4_versions_wait_for_a_broken_shard(&host);
    example_5_an_upgrade_ends_in_two_writes(&host);
    example_6_a_shard_alone_brings_the_versions(&host);
    example_7_a_rolling_default_is_progressing(&host);
    example_8_the_time_moves_only_with_the_status(&host);
    example_9_unmanaged_crds_degrade_the_operator(&host);
    example_10_two_causes_share_the_reason(&host);
    a_malformed_extension_stops_writes_until_it_is_mended(&host);
    example_11_objectors_are_named_oldest_first(&host);
    example_12_mesh_mode_adds_related_objects(&host);
    example_13_a_foreign_condition_survives(&host);
    example_14_a_deleted_operator_comes_back(&host);
    mesh_mode_runs_without_subscriptions(&host);
    a_restart_writes_nothing(&mut host);
}

fn example_1_an_empty_cluster_gets_its_operator(host: &Host) {
    let expected = [
        "Available=False/IngressDoesNotExist",
        "Progressing=True/Reconciling",
        "Degraded=True/IngressDoesNotExist",
        "Upgradeable=True/IngressControllersUpgradeable",
        "EvaluationConditionsDetected=False/AsExpected",
    ];
    becomes(|| each(host, "conditions", verdict), expected);
    assert_eq!(
        each(host, "versions", |entry| text(&entry["name"])),
        ["operator", "ingress-controller", "canary-server"]
    );
    assert_eq!(versions(host), ["unknown"; 3]);
    let operator = host.cluster.get(OPERATOR);
    assert_eq!(operator["spec"], json!({}));
    let related = json!([
        {"group": "", "resource": "namespaces", "name": "edge-ops"},
        {"group": "operator.openshift.io", "resource": "ingresscontrollers", "namespace": "edge-ops", "name": ""},
        {"group": "ingress.operator.openshift.io", "resource": "dnsrecords", "namespace": "edge-ops", "name": ""},
    ]);
    assert_eq!(operator["status"]["relatedObjects"], related);
}

fn example_3_a_silent_default_is_unknown(host: &Host) {
    set_controller(host, "default", "");
    expect(host, "Available=Unknown/IngressDoesNotHaveAvailableCondition");
    expect(host, "Degraded=Unknown/IngressDoesNotHaveDegradedCondition");
    expect(host, "Progressing=True/Reconciling");
}

fn example_2_a_healthy_default_takes_one_write(host: &Host) {
    set_controller(host, "default", HEALTHY);
    becomes(|| message(host, "Progressing"), AS_DESIRED);
    host.cluster.namespace("openshift-ingress");
    host.cluster.namespace("openshift-ingress-canary");
    becomes(|| related(host)[3..].to_vec(), ["namespaces", "dnsrecords", "namespaces"]);

    let before = quiet(host);
    host.cluster.patch(STATUS, json!({"status": {"conditions": null, "versions": null, "relatedObjects": null}}));
    expect_healthy(host);
    until("the pass that the write brings", || count(host, "reconciles") >= before + 2);
    host.settle("status");
    assert_eq!(writes(host), [STATUS]);
}

fn example_4_versions_wait_for_a_broken_shard(host: &Host) {
    set_controller(host, "shard", "Available=False Degraded=True");
    expect(host, "Progressing=True/Reconciling");
    let old = [("operator", "7.1.0"), ("ingress-controller", "router:a"), ("canary-server", "canary:a")];
    let stored = old.map(|(name, version)| json!({"name": name, "version": version}));
    host.cluster.patch(STATUS, json!({"status": {"versions": stored}}));

    becomes(|| message(host, "Progressing").lines().count(), 4);
    assert!(TARGETS.iter().all(|target| message(host, "Progressing").contains(target)));
    assert_eq!(versions(host), old.map(|(_, version)| version));
    expect(host, "Available=True/IngressAvailable");
    expect(host, "Degraded=False/IngressNotDegraded");
}

fn example_5_an_upgrade_ends_in_two_writes(host: &Host) {
    backdate(host, "Progressing");
    quiet(host);
    // Refusing the second write keeps the first in view.
    let mut allowed = true;
    let refusal = || Fault::Reply(409, json!({"kind": "Status", "reason": "Conflict", "code": 409}).to_string());
    host.proxy.inject(move |seen| (seen.path == STATUS && !std::mem::take(&mut allowed)).then(refusal));
    set_controller(host, "shard", HEALTHY);
    until("the second write", || writes(host).len() >= 2);
    expect(host, "Progressing=False/AsExpected");
    assert_eq!(versions(host), TARGETS);
    assert_eq!(message(host, "Progressing").lines().filter(|line| line.starts_with("Upgraded")).count(), 3);
    let first = since(host, "Progressing");
    assert_ne!(first, LONG_AGO);

    next_second();
    host.proxy.inject(|_| None);
    becomes(|| message(host, "Progressing"), AS_DESIRED);
    assert_eq!(since(host, "Progressing"), first);
}

fn example_6_a_shard_alone_brings_the_versions(host: &Host) {
    remove_controller(host, "default");
    expect(host, "Available=False/IngressDoesNotExist");
    host.cluster.patch(STATUS, json!({"status": {"versions": null}}));
    becomes(|| versions(host), TARGETS);
    expect(host, "Degraded=True/IngressDoesNotExist");
    expect(host, "Progressing=False/AsExpected");
    remove_controller(host, "shard");
}

fn example_7_a_rolling_default_is_progressing(host: &Host) {
    set_controller(host, "default", "Available=True Degraded=False Progressing=True/Rolling");
    becomes(|| message(host, "Progressing"), r#"IngressController "default" is progressing: Rolling."#);
    expect(host, "Progressing=True/Reconciling");
    assert_eq!(versions(host), TARGETS);
}

fn example_8_the_time_moves_only_with_the_status(host: &Host) {
    set_controller(host, "default", "Available=True Degraded=True/NoPods");
    expect(host, "Degraded=True/IngressDegraded");
    backdate(host, "Degraded");
    set_controller(host, "default", "Available=True Degraded=True/NoDNS");
    until("the new reason", || message(host, "Degraded").contains("NoDNS"));
    assert_eq!(since(host, "Degraded"), LONG_AGO);

    set_controller(host, "default", HEALTHY);
    expect(host, "Degraded=False/IngressNotDegraded");
    assert_ne!(since(host, "Degraded"), LONG_AGO);
}

fn example_9_unmanaged_crds_degrade_the_operator(host: &Host) {
    let extension = json!({"unmanagedGatewayAPICRDNames": "tlsroutes.gateway.networking.k8s.io", "other": [1]});
    host.cluster.patch(STATUS, json!({"status": {"extension": extension}}));
    install(host, &["gatewayAPIEnabled"]);
    expect(host, "Degraded=True/GatewayAPICRDsDegraded");
    assert!(message(host, "Degraded").contains("tlsroutes.gateway.networking.k8s.io"));
    install(host, &[]);
    expect(host, "Degraded=False/IngressNotDegraded");
    assert_eq!(host.cluster.get(OPERATOR)["status"]["extension"], extension);
}

fn example_10_two_causes_share_the_reason(host: &Host) {
    install(host, &["gatewayAPIEnabled"]);
    set_controller(host, "default", "Available=True Degraded=True");
    expect(host, "Degraded=True/IngressDegradedAndGatewayAPICRDsDegraded");
    assert_eq!(message(host, "Degraded").lines().count(), 2);
    remove_controller(host, "default");
    expect(host, "Degraded=True/IngressDoesNotExistAndGatewayAPICRDsDegraded");
}

fn a_malformed_extension_stops_writes_until_it_is_mended(host: &Host) {
    let set = |names: Value| {
        host.cluster.patch(STATUS, json!({"status": {"extension": {"unmanagedGatewayAPICRDNames": names}}}))
    };
    quiet(host);
    set(json!(7));
    until("the error", || text(&host.plugin("status")["controllers"][0]["lastError"]).contains("must be a string"));
    assert_eq!(writes(host), [""; 0]);
    set(json!(""));
    expect(host, "Degraded=True/IngressDoesNotExist");
}

fn example_11_objectors_are_named_oldest_first(host: &Host) {
    set_controller(host, "default", &format!("{HEALTHY} Upgradeable=Unknown"));
    set_controller(host, "zeta", "Upgradeable=False");
    next_second();
    set_controller(host, "alpha", "Upgradeable=False EvaluationConditionsDetected=True");
    expect(host, "EvaluationConditionsDetected=True/IngressControllersHaveEvaluationConditions");
    expect(host, "Upgradeable=False/IngressControllersNotUpgradeable");
    let message = message(host, "Upgradeable");
    assert_eq!(message.lines().map(|line| line.split('"').nth(1).unwrap()).collect::<Vec<_>>(), ["zeta", "alpha"]);

    remove_controller(host, "zeta");
    remove_controller(host, "alpha");
    expect(host, "Upgradeable=True/IngressControllersUpgradeable");
    assert_eq!(condition(host, "Upgradeable").get("message"), None);
}

fn example_12_mesh_mode_adds_related_objects(host: &Host) {
    install(host, &MESH);
    host.cluster.apply(json!({
        "apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription",
        "metadata": {"namespace": "openshift-operators", "name": "servicemeshoperator3"},
        "spec": {"name": "servicemeshoperator3", "source": "catalog", "sourceNamespace": "openshift-operators"},
    }));
    for (kind, plural) in [("GatewayClass", "gatewayclasses"), ("Gateway", "gateways")] {
        host.cluster.apply(json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
            "metadata": {
                "name": format!("{plural}.gateway.networking.k8s.io"),
                "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"},
            },
            "spec": {
                "group": "gateway.networking.k8s.io", "names": {"kind": kind, "plural": plural}, "scope": "Cluster",
                "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}],
            },
        }));
    }
    becomes(|| related(host)[6..].to_vec(), ["subscriptions", "gatewayclasses", "gateways"]);
    install(host, &MESH[..3]);
    becomes(|| related(host).len(), 6);
}

fn example_13_a_foreign_condition_survives(host: &Host) {
    // Written as no Rust type would write it back.
    let audited =
        json!({"type": "Audited", "status": "True", "reason": "", "lastTransitionTime": "2020-01-01T11:00:00+02:00"});
    edit_conditions(host, |conditions| {
        (conditions[0]["status"], conditions[0]["lastTransitionTime"]) = (json!("False"), json!(LONG_AGO));
        conditions.push(audited.clone());
    });
    expect(host, "Available=True/IngressAvailable");
    assert_ne!(since(host, "Available"), LONG_AGO);
    assert_eq!(condition(host, "Audited"), audited);
}

fn example_14_a_deleted_operator_comes_back(host: &Host) {
    backdate(host, "Available");
    host.cluster.delete(OPERATOR);
    expect_healthy(host);
    assert_ne!(since(host, "Available"), LONG_AGO);
    assert_eq!(host.cluster.get(OPERATOR)["status"].get("extension"), None);
}

fn mesh_mode_runs_without_subscriptions(host: &Host) {
    let crd = format!("{CRDS}/subscriptions.operators.coreos.com");
    host.cluster.delete(&crd);
    becomes(|| host.cluster.get(&crd), Value::Null);
    install(host, &MESH);
    becomes(|| related(host)[6..].to_vec(), ["gatewayclasses", "gateways"]);
}

fn a_restart_writes_nothing(host: &mut Host) {
    assert!(host.stop().success());
    host.proxy.forget();
    next_second();
    host.start();
    until("a pass", || count(host, "reconciles") > 0);
    host.settle("status");
    assert_eq!((writes(host), count(host, "errors")), (vec![], 0));
}

/// Installs the plugin with these switches on.
fn install(host: &Host, switches: &[&str]) {
    let [operator, router, canary] = TARGETS;
    let mut yaml = format!(
        "settings:\n  namespace: edge-ops\n  operatorReleaseVersion: {operator}\n  \
         ingressControllerImage: {router}\n  canaryImage: {canary}\n"
    );
    yaml.extend(switches.iter().map(|switch| format!("  {switch}: true\n")));
    host.install("status", "status", &yaml, &[]);
}

/// `conditions` is words such as `Available=True` or, with a reason, `Progressing=True/Rolling`.
fn set_controller(host: &Host, name: &str, conditions: &str) {
    let mut controller = json!({
        "apiVersion": "operator.openshift.io/v1", "kind": "IngressController",
        "metadata": {"namespace": "edge-ops", "name": name}, "spec": {"domain": format!("{name}.example.test")},
    });
    let condition = |word: &str| {
        let (type_, rest) = word.split_once('=').unwrap();
        let (status, reason) = rest.split_once('/').unwrap_or((rest, "Because"));
        json!({"type": type_, "status": status, "reason": reason, "lastTransitionTime": LONG_AGO})
    };
    if !conditions.is_empty() {
        controller["status"]["conditions"] = conditions.split(' ').map(condition).collect();
    }
    host.cluster.apply(controller);
}

fn remove_controller(host: &Host, name: &str) {
    host.cluster.delete(&format!("{CONTROLLERS}/{name}"));
}

fn edit_conditions(host: &Host, change: impl FnOnce(&mut Vec<Value>)) {
    host.settle("status");
    let mut conditions = each(host, "conditions", Value::clone);
    change(&mut conditions);
    host.cluster.patch(STATUS, json!({"status": {"conditions": conditions}}));
}

/// Moves a condition's time into the past, so that a new one can be told from it.
fn backdate(host: &Host, type_: &str) {
    edit_conditions(host, |conditions| {
        conditions.iter_mut().find(|condition| condition["type"] == type_).unwrap()["lastTransitionTime"] =
            json!(LONG_AGO);
    });
}

/// Waits for a condition to be as `TYPE=STATUS/REASON` says.
#[track_caller]
fn expect(host: &Host, expected: &str) {
    becomes(|| verdict(&condition(host, expected.split_once('=').unwrap().0)), expected);
}

#[track_caller]
fn expect_healthy(host: &Host) {
    expect(host, "Available=True/IngressAvailable");
    expect(host, "Progressing=False/AsExpected");
    expect(host, "Degraded=False/IngressNotDegraded");
    assert_eq!(versions(host), TARGETS);
    assert_eq!(related(host).len(), 6);
}

/// What `show` makes of each item of a list in the operator's status.
fn each<T>(host: &Host, list: &str, show: impl Fn(&Value) -> T) -> Vec<T> {
    host.cluster.get(OPERATOR)["status"][list].as_array().into_iter().flatten().map(show).collect()
}

fn condition(host: &Host, type_: &str) -> Value {
    each(host, "conditions", Value::clone).into_iter().find(|condition| condition["type"] == type_).unwrap_or_default()
}

fn verdict(condition: &Value) -> String {
    format!("{}={}/{}", text(&condition["type"]), text(&condition["status"]), text(&condition["reason"]))
}

fn message(host: &Host, type_: &str) -> String {
    text(&condition(host, type_)["message"])
}

fn since(host: &Host, type_: &str) -> String {
    condition(host, type_)["lastTransitionTime"].as_str().unwrap().into()
}

fn versions(host: &Host) -> Vec<String> {
    each(host, "versions", |entry| text(&entry["version"]))
}

fn related(host: &Host) -> Vec<String> {
    each(host, "relatedObjects", |object| text(&object["resource"]))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

fn count(host: &Host, counter: &str) -> u64 {
    host.plugin("status")["controllers"][0][counter].as_u64().unwrap_or_default()
}

/// Waits for the plugin to be idle, forgets its requests, and returns how many passes it has made.
fn quiet(host: &Host) -> u64 {
    host.settle("status");
    host.proxy.forget();
    count(host, "reconciles")
}

/// The paths written to, the host's Leases aside.
fn writes(host: &Host) -> Vec<String> {
    host.proxy.seen(Seen::is_write).into_iter().map(|seen| seen.path).filter(|path| !path.contains("/leases")).collect()
}

/// Waits until a new timestamp, which has whole seconds, would differ from all so far.
fn next_second() {
    let second = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let start = second();
    until("the next second", || second() > start);
}
