//! `sync-pods`: list all Pods, and read the labels and images of each.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Fixture, Workload};
use crate::{
    digest, pods,
    report::{CPU, MEMORY},
    server::Server,
    subject::{CONTROLLER_RUNTIME, DAVIT, KUBE_RS, Program, Subject},
};

pub const WORKLOAD: Workload = Workload {
    name: "sync-pods",
    size: 10_000,
    subjects: &[
        Subject { name: DAVIT, program: Program::Davit("bench-sync-pods") },
        Subject { name: CONTROLLER_RUNTIME, program: Program::ControllerRuntime("sync-pods") },
        Subject { name: KUBE_RS, program: Program::KubeRs("sync-pods") },
        Subject { name: "davit-openapi", program: Program::Davit("bench-sync-pods-openapi") },
        Subject { name: "kube-rs-narrow", program: Program::KubeRs("sync-pods-narrow") },
    ],
    peer_rules: || json!([{"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list", "watch"]}]),
    resources: &["pods"],
    writes_per_object: 0,
    targets: &[
        (MEMORY, CONTROLLER_RUNTIME, 0.2),
        (MEMORY, KUBE_RS, 0.2),
        (CPU, CONTROLLER_RUNTIME, 0.5),
        (CPU, KUBE_RS, 0.5),
    ],
    create,
};

/// The lines that a subject logs if it hashes every Pod.
struct Digests(BTreeSet<String>);

fn create(server: &Server, size: usize) -> Result<Box<dyn Fixture>> {
    let digests: BTreeSet<_> = pods::create(server, size, report)?.into_iter().flatten().collect();
    if digests.is_empty() {
        eprintln!("sync-pods: none of so few Pods is one to log, so the subjects' work goes unchecked");
    }
    Ok(Box::new(Digests(digests)))
}

fn report(pod: &Value) -> Option<String> {
    let labels = BTreeMap::<String, String>::deserialize(&pod["metadata"]["labels"]).unwrap_or_default();
    let containers = ["initContainers", "containers"].into_iter().filter_map(|list| pod["spec"][list].as_array());
    let images = containers.flatten().filter_map(|container| container["image"].as_str());
    digest::report(pod["metadata"]["name"].as_str()?, &labels, images)
}

impl Fixture for Digests {
    fn check(&self, _: &Server, log: &str) -> Result<()> {
        let lines = log.match_indices("digest:").filter_map(|(at, prefix)| log.get(at..at + prefix.len() + 8));
        let logged: BTreeSet<_> = lines.map(String::from).collect();
        let (missing, wrong) = (self.0.difference(&logged).count(), logged.difference(&self.0).count());
        ensure!(missing + wrong == 0, "its log lacks {missing} of {} digests, and has {wrong} others", self.0.len());
        Ok(())
    }
}
