//! Nobody gains a right through the controllers.

use std::time::{Duration, SystemTime};

use davit_engine::manifests;
use davit_tests::{Cluster, becomes, block_on, eventually, root, until};
use serde_json::{Value, json};

use super::{install, object};

const INSTANCES: &str = "/apis/template.openshift.io/v1/namespaces/tenant/templateinstances";

/// The controller believes only instances that are some seconds younger than the policy.
pub fn wait_for_policy(cluster: &Cluster) {
    let path = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/templateinstances.template.openshift.io";
    let created =
        humantime::parse_rfc3339(cluster.get(path)["metadata"]["creationTimestamp"].as_str().unwrap()).unwrap();
    until("the policy to be in force", || SystemTime::now() > created + Duration::from_secs(3));
}

#[test]
fn a_tenant_with_the_shipped_roles_gets_only_what_it_could_make_itself() {
    let cluster = Cluster::shared();
    cluster.namespace("tenant");
    cluster.apply_many(manifests::read(&root().join("deploy/openshift-legacy/roles.yaml")).unwrap());
    cluster.apply(object("v1", "ServiceAccount", "tenant", "dev"));
    let mut binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", "tenant", "dev");
    binding["roleRef"] = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "edit"});
    binding["subjects"] = json!([{"kind": "ServiceAccount", "name": "dev"}]);
    cluster.apply(binding);
    let mut host = install(cluster, "tenant", &["templateinstance"], json!({}), &["tenant"]);
    host.start();
    wait_for_policy(cluster);

    let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest"});
    let path = "/api/v1/namespaces/tenant/serviceaccounts/dev/token";
    let token =
        block_on(cluster.admin().send(http::Method::POST, path, "application/json", Some(&request))).unwrap()["status"]
            ["token"]
            .take();
    let send = |method: &str, path: &str, body: Value| {
        let request =
            cluster.admin().anonymous().request(method.parse().unwrap(), format!("{}{path}", cluster.admin().url()));
        let media_type = if method == "PATCH" { "application/merge-patch+json" } else { "application/json" };
        let request =
            request.bearer_auth(token.as_str().unwrap()).header("content-type", media_type).body(body.to_string());
        block_on(async { request.send().await }).unwrap().status().as_u16()
    };
    let create = |name: &str, requester: Value, mut made: Value| {
        let mut instance = object("template.openshift.io/v1", "TemplateInstance", "tenant", name);
        made["spec"] = json!({"strategy": {"type": "Docker"}});
        instance["spec"] = json!({"requester": requester, "template": {"objects": [made]}});
        send("POST", INSTANCES, instance)
    };
    let (me, map) = ("system:serviceaccount:tenant:dev", |name| object("v1", "ConfigMap", "", name));
    until("the roles to be aggregated", || {
        create("own", json!({"username": me, "groups": ["system:authenticated"]}), map("own")) == 201
    });
    eventually("its ConfigMap", || cluster.get("/api/v1/namespaces/tenant/configmaps/own").get("kind").cloned());

    for forged in [
        json!({"username": "admin"}),
        json!({"username": me, "groups": ["system:masters"]}),
        json!({"username": me, "uid": "another"}),
        json!({"username": me, "extra": {"scopes": ["all"]}}),
        Value::Null,
    ] {
        assert!(matches!(create("forged", forged.clone(), map("forged")), 403 | 422), "{forged}");
    }
    assert_eq!(send("PATCH", &format!("{INSTANCES}/own"), json!({"spec": {"requester": {"username": "admin"}}})), 422);
    assert_eq!(send("PATCH", &format!("{INSTANCES}/own/status"), json!({"status": {"objects": []}})), 403);

    for (kind, plural) in [("Build", "builds"), ("BuildConfig", "buildconfigs")] {
        let mut build = object("build.openshift.io/v1", kind, "tenant", "root");
        build["spec"] = json!({});
        let path = format!("/apis/build.openshift.io/v1/namespaces/tenant/{plural}");
        assert_eq!((send("POST", &path, build.clone()), create(plural, json!({"username": me}), build)), (403, 201));
        becomes(
            || cluster.get(&format!("{INSTANCES}/{plural}"))["status"]["conditions"][0]["type"].clone(),
            "InstantiateFailure",
        );
        assert_eq!(cluster.list(&path).len(), 0);
    }
}

#[test]
fn a_namespaces_pod_security_level_applies_to_builds() {
    let cluster = Cluster::shared();
    let mut namespace = object("v1", "Namespace", "", "baseline");
    namespace["metadata"]["labels"] = json!({"pod-security.kubernetes.io/enforce": "baseline"});
    cluster.apply(namespace);
    cluster.apply(object("v1", "ServiceAccount", "baseline", "builder"));
    let mut build = object("build.openshift.io/v1", "Build", "baseline", "shop");
    build["spec"] = json!({"strategy": {"type": "Docker"}});
    cluster.apply(build);
    let mut host = install(cluster, "baseline", &["build"], json!({}), &["baseline"]);
    host.start();
    let status = || cluster.get("/apis/build.openshift.io/v1/namespaces/baseline/builds/shop")["status"].take();
    becomes(|| status()["reason"].take(), "CannotCreateBuildPod");
    assert!(status()["message"].as_str().unwrap().contains("violates PodSecurity"));
    assert_eq!(cluster.list("/api/v1/namespaces/baseline/pods").len(), 0);
}
