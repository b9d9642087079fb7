//! Listing all Pods, or custom resources like them, and reading the labels and images of each.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use davit_tests::{block_on, until};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Of, Workload};
use crate::{
    digest,
    measure::{Sample, Trial},
    pods,
    report::{CPU, MEMORY, WALL},
    server::{Server, each},
    subject::{CONTROLLER_RUNTIME, DAVIT, KUBE_RS, Program, Subject, guest},
};

const FLEET_SIZE: usize = 20;
const OWN: Subject = Subject { name: DAVIT, program: Program::Davit("bench-sync-pods") };
const GO: Subject = Subject { name: CONTROLLER_RUNTIME, program: Program::ControllerRuntime("sync-pods") };
const RUST: Subject = Subject { name: KUBE_RS, program: Program::KubeRs("sync-pods") };

pub const PODS: Workload = Workload {
    name: "sync-pods",
    size: 10_000,
    scale: 1,
    subjects: &[
        OWN,
        GO,
        RUST,
        Subject { name: "davit-openapi", program: Program::Davit("bench-sync-pods-openapi") },
        Subject { name: "kube-rs-narrow", program: Program::KubeRs("sync-pods-narrow") },
    ],
    controllers: |_| vec![vec![]],
    peer_rules: || json!([{"apiGroups": ["", "bench.davit.dev"], "resources": ["pods", "replicas"], "verbs": ["get", "list", "watch"]}]),
    targets: &[(MEMORY, 0.2, Of::BetterPeer), (CPU, 0.5, Of::BetterPeer)],
    prepare,
    run: |trial| run(trial, 1),
};

pub const GROWTH: Workload = Workload {
    name: "sync-pods-x10",
    scale: 10,
    subjects: &[OWN],
    targets: &[
        (MEMORY, 11.0, Of::Workload("sync-pods")),
        (CPU, 11.0, Of::Workload("sync-pods")),
        (WALL, 11.0, Of::Workload("sync-pods")),
    ],
    ..PODS
};

pub const FLEET: Workload = Workload {
    name: "fleet",
    subjects: &[
        OWN,
        GO,
        RUST,
        Subject { name: "controller-runtime-in-one", program: Program::ControllerManager("fleet") },
    ],
    controllers: |_| vec![vec![]; FLEET_SIZE],
    targets: &[(MEMORY, 0.02, Of::BetterPeer), (CPU, 0.2, Of::BetterPeer), ("watches", 1.0, Of::Unit)],
    run: |trial| run(trial, FLEET_SIZE),
    ..PODS
};

pub const CUSTOM: Workload = Workload {
    name: "sync-custom",
    subjects: &[
        Subject { name: DAVIT, program: Program::Davit("bench-sync-custom") },
        Subject { name: CONTROLLER_RUNTIME, program: Program::ControllerRuntime("sync-custom") },
        Subject { name: KUBE_RS, program: Program::KubeRs("sync-custom") },
    ],
    targets: &[(MEMORY, 0.2, Of::BetterPeer), (CPU, 0.5, Of::BetterPeer), (WALL, 1.0, Of::BetterPeer)],
    prepare: prepare_custom,
    ..PODS
};

/// One reconcile goes through all Pods, as plain JSON.
pub const LIST: Workload = Workload {
    name: "list",
    subjects: &[Subject { name: DAVIT, program: Program::Davit("probe") }],
    targets: &[],
    run: list,
    ..PODS
};

pub const LIST_GROWTH: Workload =
    Workload { name: "list-x10", scale: 10, targets: &[(CPU, 11.0, Of::Workload("list"))], ..LIST };

fn list(trial: Trial) -> Result<Sample> {
    let (Trial { server, subject, size }, kind) = (trial, ["v1", "Pod", "pods"]);
    let name = std::fs::read_dir(subject.dir.join("plugins"))?.next().context("no plugin")??.path();
    let file = json!({"settings": {"watches": [{"kind": kind}]}, "limits": {"cpu": "1m"}});
    subject.stage(
        "plugins",
        &name.file_stem().unwrap_or_default().to_string_lossy(),
        &guest("probe", 0)?,
        &file.to_string(),
    )?;
    subject.apply_rbac(server, "plugins")?;
    let mut running = trial.start()?;
    until("the cache", || running.status(0).is_ok_and(|it| it.is_some_and(|it| it.plugins[0].state == "Running")));
    running.mark()?;
    let (metadata, steps) =
        (json!({"name": "list", "labels": {"probe": "script"}}), json!([{"op": "count", "kind": kind}]));
    block_on(server.post(
        "/api/v1/namespaces/default/configmaps",
        &json!({"metadata": metadata, "data": {"steps": steps.to_string()}}),
    ))?;
    let finish = running.converge(1)?;
    let sample = running.sample(finish, 1);
    server.cluster.delete("/api/v1/namespaces/default/configmaps/list");
    ensure!(running.log()?.contains(&format!("gave [{size}]")), "it did not count {size} Pods");
    sample
}

fn prepare(server: &Server, size: usize) -> Result<()> {
    let lines = pods::create(server, server.grow("pods", size)?, report)?;
    server.digests.lock().extend(lines.into_iter().flatten());
    Ok(())
}

/// A Replica for each Pod, with its labels, annotations, spec and status.
fn prepare_custom(server: &Server, size: usize) -> Result<()> {
    prepare(server, size)?;
    let made = server.grow("replicas", size)?;
    ensure!(made.is_empty() || made.start == 0, "the number of Replicas cannot change");
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    server.cluster.apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "replicas.bench.davit.dev"},
        "spec": {
            "group": "bench.davit.dev", "scope": "Namespaced", "names": {"kind": "Replica", "plural": "replicas"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    }));
    let pods = if made.is_empty() { vec![] } else { server.cluster.list("/api/v1/pods") };
    each(pods, async |mut pod| {
        let path = format!(
            "/apis/bench.davit.dev/v1/namespaces/{}/replicas",
            pod["metadata"]["namespace"].as_str().unwrap_or_default()
        );
        pod["metadata"] = ["name", "labels", "annotations"]
            .into_iter()
            .map(|field| (field, pod["metadata"][field].clone()))
            .collect();
        (pod["apiVersion"], pod["kind"]) = ("bench.davit.dev/v1".into(), "Replica".into());
        server.post(&path, &pod).await.map(drop)
    })
    .map(drop)
}

fn report(pod: &Value) -> Option<String> {
    let labels = BTreeMap::<String, String>::deserialize(&pod["metadata"]["labels"]).unwrap_or_default();
    let containers = ["initContainers", "containers"].into_iter().filter_map(|list| pod["spec"][list].as_array());
    let images = containers.flatten().filter_map(|container| container["image"].as_str());
    digest::report(pod["metadata"]["name"].as_str()?, &labels, images)
}

fn run(trial: Trial, controllers: usize) -> Result<Sample> {
    let mut running = trial.start()?;
    let finish = running.converge(controllers * trial.size)?;
    let mut sample = running.sample(finish, 0)?;
    if controllers > 1 {
        sample.push(("watches", running.reads()?.1));
    }
    let (log, due) = (running.log()?, trial.server.digests.lock());
    ensure!(!due.is_empty(), "none of so few objects is one to log, so the subject's work cannot be checked");
    let wrong = due.iter().filter(|line| log.matches(*line).count() < controllers).count();
    ensure!(wrong == 0, "its log lacks {wrong} of {} digests", due.len());
    ensure!(log.matches("digest:").count() == controllers * due.len(), "its log has digests that are not due");
    Ok(sample)
}
