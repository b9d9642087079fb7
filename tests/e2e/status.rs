//! The `status` plugin, with no more rights than `davit grant` and `davit rbac` give it. Its scenarios have the rest.

use davit_tests::{Cluster, Host, becomes, until};
use serde_json::{Value, json};

const OPERATOR: &str = "/apis/config.openshift.io/v1/clusteroperators/ingress";
const SETTINGS: &str = "settings: {namespace: edge-ops, operatorReleaseVersion: 7.2.0, ingressControllerImage: router, \
    canaryImage: canary, gatewayAPIEnabled: true, gatewayAPIControllerEnabled: true, marketplaceEnabled: true, \
    operatorLifecycleManagerEnabled: true}\n";

#[test]
fn its_roles_cover_all_that_it_reads_and_writes() {
    let cluster = Cluster::fresh();
    for namespace in ["edge-ops", "openshift-operators", "openshift-ingress"] {
        cluster.namespace(namespace);
    }
    let mut host = Host::new(&cluster);
    host.install("status", "status", SETTINGS, &[]);
    host.start();
    let status = |pointer: &str| cluster.get(OPERATOR)["status"].pointer(pointer).cloned().unwrap_or_default();
    becomes(|| status("/conditions/0/reason"), "IngressDoesNotExist");

    let available = json!({"type": "Available", "status": "True", "lastTransitionTime": "2020-01-01T00:00:00Z"});
    cluster.apply(json!({
        "apiVersion": "operator.openshift.io/v1", "kind": "IngressController",
        "metadata": {"namespace": "edge-ops", "name": "default"}, "spec": {}, "status": {"conditions": [available]},
    }));
    cluster.apply(json!({
        "apiVersion": "operators.coreos.com/v1alpha1", "kind": "Subscription",
        "metadata": {"namespace": "openshift-operators", "name": "servicemeshoperator3"},
        "spec": {"name": "servicemeshoperator3", "source": "catalog", "sourceNamespace": "openshift-operators"},
    }));
    becomes(|| status("/conditions/1/message"), "The IngressControllers are as desired.");
    becomes(|| status("/relatedObjects/5/resource"), "subscriptions");
    assert_eq!(status("/versions/0"), json!({"name": "operator", "version": "7.2.0"}));

    let crd = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/subscriptions.operators.coreos.com";
    cluster.delete(crd);
    becomes(|| (cluster.get(crd), status("/relatedObjects/5")), (Value::Null, Value::Null));

    assert!(host.stop().success());
    host.proxy.forget();
    host.start();
    until("a pass", || host.plugin("status")["controllers"][0]["reconciles"].as_u64() > Some(0));
    host.settle("status");
    assert_eq!(host.proxy.seen(|seen| seen.is_write() && !seen.user.is_empty()).len(), 0);
    assert_eq!(host.plugin("status")["controllers"][0]["errors"], 0);
}
