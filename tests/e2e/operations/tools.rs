//! `explain`, `check`, `release`, and what `inspect` says of an update.

use std::fs;

use davit_tests::{Cluster, Host, becomes, davit, module, output, root, until};
use serde_json::json;

use super::{as_admin, outcome};
use crate::{
    commands::{folder_with, run},
    probe::Probe,
};

#[test]
fn explain_says_why_a_key_ran_and_what_it_read_and_wrote() {
    let (cluster, name) = (Cluster::shared(), "explained");
    cluster.namespace(name);
    let mut host = Host::new(cluster);
    host.install(name, "mirror", "", &[name]);
    host.start();
    host.wait_for(name, "Running");
    let metadata = json!({"namespace": name, "name": "a", "labels": {"mirror": "true"}});
    cluster.apply(
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"k": "hunter2-hunter2"}}),
    );
    let explain = |plugin, key| outcome(davit().args(["explain", plugin, key, "--address", host.address()]));
    until("the second run", || explain(name, "explained/a").1.contains("because Secret explained/a appeared"));
    let (_, text) = explain(name, "explained/a");
    for part in [
        "mirror, because ConfigMap explained/a appeared\n  get ConfigMap explained/a, version ",
        "  get Secret explained/a, not found\n  apply Secret explained/a, sent\n  took ",
        "  apply Secret explained/a, not sent, as it changes nothing\n",
    ] {
        assert!(text.contains(part) && !text.contains("hunter2"), "{text}");
    }
    assert!(explain(name, "explained/b&x").1.contains("remembers no reconcile of explained/b&x"));
    assert!(matches!(explain("other", "a"), (false, text) if text.contains("no such plugin")));
}

#[test]
fn check_names_each_thing_that_would_keep_a_plugin_from_running() {
    let (cluster, host) = (Cluster::shared(), Host::new(Cluster::shared()));
    cluster.namespace("checked");
    host.install("checked", "mirror", "", &["checked"]);
    let folder = host.file("");
    let check = || as_admin(cluster, &["check", folder.to_str().unwrap()]);
    becomes(check, (true, "ok   checked\n".to_owned()));

    let gadgets = json!({"settings": {"watches": [{"kind": ["absent.davit.dev/v1", "Gadget", "gadgets"]}]}});
    host.install("check-kind", "probe", &gadgets.to_string(), &["checked"]);
    host.put("check-grant.wasm", fs::read(module("mirror")).unwrap());
    host.put(
        "check-roles.yaml",
        format!("module: check-grant.wasm\n{}", fs::read_to_string(host.file("checked.yaml")).unwrap()),
    );
    host.put("check-grant.yaml", "");
    host.put("check-settings.yaml", "module: check-kind.wasm\nsettings: {edition: new}");
    let (passed, text) = check();
    for part in [
        "FAIL check-grant\n       it wants: get, list, watch configmaps",
        "FAIL check-kind\n       the cluster does not serve gadgets.absent.davit.dev",
        "FAIL check-roles\n       the ServiceAccount davit-check-roles may not get configmaps in checked;",
        "the ServiceAccount davit may not impersonate serviceaccounts named davit-check-roles in davit-system",
        "FAIL check-settings\n       wrong `settings`",
        "ok   checked\nerror: 4 of 5 plugins",
    ] {
        assert!(!passed && text.contains(part), "{part} is not in {text}");
    }
}

#[test]
fn release_takes_off_only_a_removed_plugins_own_finalizers() {
    let settings = json!({"controllers": ["guarded"], "rights": [["", "configmaps", "patch"]]});
    let (probe, twin) = (Probe::start("released", settings.clone()), Probe::start("released-twin", settings));
    let (cluster, own) = (probe.host.cluster, "probe.davit.dev/clean-up");
    let finalizers =
        |probe: &Probe, name| cluster.get(&probe.path("configmaps", name))["metadata"]["finalizers"].take();
    for (probe, name) in [(&probe, "a"), (&probe, "b"), (&twin, "a")] {
        probe.give("guarded", name, json!({"hold": "true"}));
        becomes(|| finalizers(probe, name), json!([own]));
    }
    cluster.patch(&probe.path("configmaps", "b"), json!({"metadata": {"finalizers": [own, "example.com/other"]}}));
    cluster.delete(&probe.path("configmaps", "a"));
    assert!(
        matches!(as_admin(cluster, &["release", "released"]), (false, text) if text.contains("remove it from the folder"))
    );

    fs::remove_file(probe.host.file("released.wasm")).unwrap();
    let hint = format!("released is gone, and objects may still have its finalizers ({own}): davit release released");
    until("the hint", || output(davit().args(["status", "--address", probe.host.address()])).contains(&hint));
    assert!(as_admin(cluster, &["release", "released", "--dry-run"]).1.contains("2 objects would be released"));
    assert_eq!(finalizers(&probe, "a"), json!([own]));
    let (passed, text) = as_admin(cluster, &["release", "released"]);
    assert!(passed && text.contains(&format!("ConfigMap released/a: {own}\n")), "{text}");
    let left = [cluster.get(&probe.path("configmaps", "a")), finalizers(&probe, "b"), finalizers(&twin, "a")];
    assert_eq!(left, [json!(null), json!(["example.com/other"]), json!([own])]);
    assert!(as_admin(cluster, &["release", "released"]).1.contains("has no Lease"));
}

#[test]
fn inspect_shows_carried_crds_what_an_update_adds_and_what_amounts_to_cluster_admin() {
    let folder = folder_with("probe");
    let at = |line: &str| run(folder.path(), line).1;
    let parse = |text: &str| davit_engine::manifests::parse("crds".as_ref(), text).unwrap();
    assert_eq!(
        parse(&at("inspect probe.wasm --crds")),
        parse(&fs::read_to_string(root().join("tests/probe/widgets.yaml")).unwrap())
    );
    let section = b"\x0adavit.crds{apiVersion: v1, kind: Pod, metadata: {name: a}}";
    let sly = [&fs::read(module("probe")).unwrap()[..], &[0, section.len() as u8], section].concat();
    fs::write(folder.path().join("sly.wasm"), sly).unwrap();
    assert_eq!(at("inspect sly.wasm --crds"), "error: sly.wasm carries a \"Pod\" among its CRDs\n");

    let settings = "settings: {rights: [['', secrets, list], ['', configmaps, get]], http: ['https://a.test']}";
    fs::write(folder.path().join("new.yaml"), format!("module: probe.wasm\n{settings}")).unwrap();
    fs::write(folder.path().join("probe.yaml"), "").unwrap();
    let peril = "it could read or mint ServiceAccount tokens";
    let added = format!(
        "Beyond probe.wasm, new.yaml wants:\n  + list secrets in the namespaces you grant (amounts to cluster-admin: \
         granted in all, in kube-system or in the host's, {peril})\n  + HTTP to https://a.test\n"
    );
    assert_eq!(at("inspect new.yaml --against probe.wasm"), added);
    assert_eq!(at("inspect probe.wasm --against new.yaml"), "probe.wasm wants nothing that new.yaml did not.\n");
    assert!(at("inspect new.yaml").contains("Amounts to cluster-admin:\n  list secrets"));
    assert!(!at("grant new.yaml --namespace shop").contains("cluster-admin"));
    assert!(
        at("grant new.yaml --all-namespaces").contains(&format!("+ list secrets (amounts to cluster-admin: {peril})"))
    );
    assert!(at("completion bash").contains("--against"));
}
