//! The Helm chart and the plain manifests.

use std::{collections::BTreeMap, fs, process::Command};

use davit_engine::manifests;
use davit_tests::{Cluster, Host, becomes, block_on, davit, module, output, root, tool, until};
use http::Method;
use serde_json::{Value, json};

use super::{log_in, outcome};

fn parse(text: &str) -> Vec<Value> {
    manifests::parse("rendered".as_ref(), text).unwrap()
}

/// ServiceAccounts, roles and bindings by kind, namespace and name, without their labels.
fn rights(objects: &[Value]) -> BTreeMap<String, Value> {
    let is_right =
        |object: &&Value| object["kind"] == "ServiceAccount" || object["apiVersion"] == "rbac.authorization.k8s.io/v1";
    let entry = |object: &Value| {
        let (mut rest, metadata) = (object.clone(), &object["metadata"]);
        rest["metadata"].take();
        (format!("{} {} {}", object["kind"], metadata["namespace"], metadata["name"]), rest)
    };
    objects.iter().filter(is_right).map(entry).collect()
}

#[test]
fn the_chart_is_restricted_has_just_the_rights_of_davit_rbac_and_they_suffice() {
    let (cluster, home) = (Cluster::shared(), "charted");
    let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    cluster.apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": home, "labels": labels}}));
    cluster.namespace("charted-shop");
    let mut host = Host::new(cluster);
    let plugins = json!({
        "mirror": {"module": module("mirror"), "grants": {"rules": [
            {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list", "watch"], "namespaces": ["charted-shop"]},
            {"apiGroups": [""], "resources": ["secrets"], "verbs": ["*"], "namespaces": ["charted-shop", home]},
            {"apiGroups": [""], "resources": ["nodes"], "verbs": ["get"], "resourceNames": ["a"]},
        ]}},
        "ungranted": {
            "module": module("mirror"), "pullSecret": "pull",
            "secrets": {"a": {"env": "A"}, "b": {"secret": {"name": "b", "key": "k"}}, "c": {"secret": {"namespace": "charted-shop", "name": "c", "key": "k"}}},
        },
    });
    let values = json!({"plugins": plugins, "metrics": {"tlsSecret": "tls", "dashboard": true}, "publicKey": "a\nb"});
    fs::write(host.beside("values"), values.to_string()).unwrap();
    let helm = || {
        let mut helm = tool("helm");
        helm.args(["template", "davit", "--include-crds", "--namespace", home]).arg(root().join("deploy/chart"));
        helm
    };
    let objects = parse(&output(helm().arg("--values").arg(host.beside("values"))));
    let find = |kind: &str, name: &str| {
        objects.iter().find(|it| it["kind"] == kind && it["metadata"]["name"] == name).unwrap()
    };
    find("ConfigMap", "davit-plugins")["data"]
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(file, text)| host.put(file, text.as_str().unwrap()));
    let printed = parse(&output(davit().args(["rbac", "--host-namespace", home]).arg(host.file(""))));
    assert_eq!(rights(&objects), rights(&printed));
    block_on(cluster.admin().apply_all(&objects)).unwrap();

    // Pod Security judges only pods, and nothing here makes them from a Deployment.
    let mut pod = find("Deployment", "davit")["spec"]["template"].clone();
    pod["metadata"]["name"] = "davit".into();
    let create = |pod: &Value| {
        block_on(cluster.admin().send(
            Method::POST,
            "/api/v1/namespaces/charted/pods?dryRun=All",
            "application/json",
            Some(pod),
        ))
    };
    create(&pod).unwrap();
    let container = pod["spec"]["containers"][0].clone();
    pod["spec"]["containers"][0]["securityContext"].take();
    assert!(create(&pod).unwrap_err().to_string().contains("violates PodSecurity \"restricted"));

    // The pod's own flags, but for its files and ports.
    let flags = container["args"].as_array().unwrap().iter().skip(2).filter_map(Value::as_str);
    let flags: Vec<_> = flags.filter(|flag| !flag.contains("/etc/") && !flag.starts_with("--listen")).collect();
    log_in(&host, home, "davit");
    host.start_with(&flags);
    let metadata = json!({"namespace": "charted-shop", "name": "a", "labels": {"mirror": "true"}});
    cluster.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}));
    until("the copy", || !cluster.get("/api/v1/namespaces/charted-shop/secrets/a").is_null());

    let status = |name: &str| cluster.get(&format!("/apis/davit.dev/v1alpha1/plugins/{name}.charted"))["status"].take();
    becomes(|| [status("mirror")["state"].take(), status("ungranted")["state"].take()], ["Running", "AwaitingGrant"]);
    assert_eq!(
        [&status("mirror")["holder"], &status("mirror")["version"]],
        [&host.status()["identity"], &json!(env!("CARGO_PKG_VERSION"))]
    );
    assert!(status("ungranted")["lastError"].as_str().unwrap().starts_with("it wants"));
    fs::remove_file(host.file("mirror.yaml")).unwrap();
    becomes(|| status("mirror")["state"].take(), "Removed");

    let as_host = |entry: &Value| entry["user"]["username"] == "system:serviceaccount:charted:davit";
    assert_eq!(
        cluster.audit().iter().filter(|entry| as_host(entry) && entry["responseStatus"]["code"] == 403).count(),
        0
    );
    let lease = cluster
        .admin()
        .anonymous()
        .get(format!("{}/apis/coordination.k8s.io/v1/namespaces/charted/leases/a", cluster.admin().url()));
    let reply = block_on(lease.bearer_auth(super::token(cluster, home, "davit")).send()).unwrap();
    let schema = cluster.get("/apis/flowcontrol.apiserver.k8s.io/v1/flowschemas/davit-leases-charted");
    assert_eq!(reply.headers()["x-kubernetes-pf-flowschema-uid"], schema["metadata"]["uid"].as_str().unwrap());

    // A slip must not turn into a right in every namespace.
    for slip in [r#""namespaces": []"#, r#""namespace": "a""#] {
        let values =
            format!(r#"plugins={{"a": {{"module": "a", "grants": {{"rules": [{{"verbs": ["get"], {slip}}}]}}}}}}"#);
        assert!(matches!(outcome(helm().args(["--set-json", &values])), (false, text) if text.contains("namespace")));
    }
    let operated =
        ["--set", "metrics.serviceMonitor=true,metrics.prometheusRule=true,metrics.tlsConfig.serverName=davit"];
    assert!(parse(&output(helm().args(operated))).iter().any(|it| it["spec"]["groups"][0]["name"] == "davit"));
}

#[test]
fn the_plain_manifests_are_those_of_the_chart() {
    let kept = fs::read_to_string(root().join("deploy/manifests/davit.yaml")).unwrap();
    assert!(kept == output(&mut Command::new(root().join("hack/manifests"))), "run `make manifests`");
    assert!(kept.contains(&format!("image: \"davit:{}\"", env!("CARGO_PKG_VERSION"))) && kept.contains("replicas: 2"));
}
