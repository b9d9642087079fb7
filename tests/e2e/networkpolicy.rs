//! The `networkpolicy` plugin, with no more rights than `davit grant` and `davit rbac` give it, and the host's own
//! resolver. Its scenarios have the rest.

use davit_tests::{Cluster, Host, becomes};
use serde_json::json;

const PLUGIN: &str = "networkpolicy";
const SHOOT: &str = "shoot--blue--web";
const SETTINGS: &str =
    "settings: {pods: [10.40.0.0/16], services: [10.41.0.0/20], watchClusters: true, apiServerHost: localhost}\n";

#[test]
fn its_roles_cover_all_that_it_does_in_the_granted_namespaces() {
    let cluster = Cluster::fresh();
    cluster.apply_yaml(&format!(
        "- {{apiVersion: v1, kind: Namespace, metadata: {{name: garden}}}}
- {{apiVersion: v1, kind: Namespace, metadata: {{name: {SHOOT}, labels: {{gardener.cloud/role: shoot}}}}}}
- apiVersion: v1
  kind: Endpoints
  metadata: {{namespace: default, name: kubernetes}}
  subsets: [{{addresses: [{{ip: 172.20.0.4}}], ports: [{{port: 6443}}]}}]
- apiVersion: extensions.gardener.cloud/v1alpha1
  kind: Cluster
  metadata: {{name: {SHOOT}}}
  spec: {{cloudProfile: {{}}, seed: {{}}, shoot: {{apiVersion: core.gardener.cloud/v1beta1, kind: Shoot, spec: {{}}}}}}"
    ));
    let policies = |namespace: &str| format!("/apis/networking.k8s.io/v1/namespaces/{namespace}/networkpolicies");
    let mut host = Host::new(&cluster);
    host.install(PLUGIN, PLUGIN, SETTINGS, &[SHOOT]);
    host.start();

    becomes(|| cluster.list(&policies(SHOOT)).len(), 6);
    let resolved = &cluster.get(&format!("{}/allow-to-runtime-apiserver", policies(SHOOT)))["spec"]["egress"][1];
    assert_eq!(resolved["to"][0]["ipBlock"]["cidr"], "127.0.0.1/32");
    host.settle(PLUGIN);
    assert_eq!(cluster.list(&policies("garden")).len(), 0);

    let deny_all = format!("{}/deny-all", policies(SHOOT));
    cluster.patch(&deny_all, json!({"spec": {"ingress": [{}]}}));
    becomes(|| cluster.get(&deny_all)["spec"].take(), json!({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}));
    cluster.patch(&format!("/api/v1/namespaces/{SHOOT}"), json!({"metadata": {"labels": null}}));
    becomes(|| cluster.list(&policies(SHOOT)).len(), 0);

    host.install(PLUGIN, PLUGIN, SETTINGS, &[SHOOT, "garden"]);
    becomes(|| cluster.list(&policies("garden")).len(), 6);
}
