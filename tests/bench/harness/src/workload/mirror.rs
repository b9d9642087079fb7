//! Applying an owned Secret for each labelled ConfigMap: from nothing, under churn, and after a restart.

use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::{Of, Workload, neighbours::reload};
use crate::{
    measure::{Running, Sample, Trial},
    mirrors,
    report::{CPU, MEMORY, P99, WALL, WRITES},
    subject::{CONTROLLER_RUNTIME, DAVIT, KUBE_RS, Program, Subject},
};

const RATE: u32 = 200;
const CHANGES: u32 = 20 * RATE;
const SUBJECTS: &[Subject] = &[
    Subject { name: DAVIT, program: Program::Davit("bench-mirror") },
    Subject { name: CONTROLLER_RUNTIME, program: Program::ControllerRuntime("mirror") },
    Subject { name: KUBE_RS, program: Program::KubeRs("mirror") },
    Subject { name: "davit-openapi", program: Program::Davit("mirror") },
];
pub const ONLY_DAVIT: &[Subject] = SUBJECTS.split_at(1).0;

pub const MIRROR: Workload = Workload {
    name: "mirror",
    size: 2_000,
    scale: 1,
    subjects: SUBJECTS,
    controllers: |_| vec![vec![]],
    peer_rules: || {
        json!([
            {"apiGroups": [""], "resources": ["configmaps", "secrets"], "verbs": ["get", "list", "watch"]},
            {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "patch"]},
        ])
    },
    targets: &[(CPU, 0.5, Of::Subject(CONTROLLER_RUNTIME)), (CPU, 1.0, Of::Subject(KUBE_RS))],
    prepare: mirrors::prepare,
    run: |trial| converged(trial, |running, finish| running.sample(finish, trial.size)),
};

pub const GROWTH: Workload = Workload {
    name: "mirror-x10",
    scale: 10,
    subjects: ONLY_DAVIT,
    targets: &[
        (MEMORY, 11.0, Of::Workload("mirror")),
        (CPU, 11.0, Of::Workload("mirror")),
        (WALL, 11.0, Of::Workload("mirror")),
    ],
    ..MIRROR
};

pub const LARGE: Workload = Workload {
    name: "mirror-large",
    size: 50,
    subjects: SUBJECTS.split_at(3).0,
    targets: &[],
    prepare: |_, _| Ok(()),
    run: |trial| mirrors::with_large(trial.server, trial.size, || (MIRROR.run)(trial)),
    ..MIRROR
};

pub const CHURN: Workload = Workload {
    name: "churn",
    subjects: SUBJECTS.split_at(3).0,
    targets: &[
        (P99, 1.1, Of::BetterPeer),
        (CPU, 0.5, Of::Subject(CONTROLLER_RUNTIME)),
        (CPU, 1.0, Of::Subject(KUBE_RS)),
    ],
    run: |trial| {
        converged(trial, |running, _| {
            running.mark()?;
            let p99 = mirrors::churn(trial.server, trial.size, RATE, CHANGES)?;
            Ok([running.sample(Instant::now(), CHANGES as usize)?, vec![(P99, p99)]].concat())
        })
    },
    ..MIRROR
};

pub const RESTART: Workload = Workload {
    name: "restart",
    subjects: SUBJECTS.split_at(3).0,
    targets: &[(WRITES, 0.0, Of::Unit), ("lists on reload", 0.0, Of::Unit)],
    run: restart,
    ..MIRROR
};

/// Has a subject make the Secrets, and measures it. It must leave them right.
pub fn converged(trial: Trial, measure: impl FnOnce(&mut Running, Instant) -> Result<Sample>) -> Result<Sample> {
    let mut running = trial.start()?;
    let finish = running.converge(trial.size)?;
    let sample = measure(&mut running, finish);
    drop(running);
    let checked = mirrors::check(trial.server);
    mirrors::reset(trial.server).and(checked).and(sample)
}

fn restart(trial: Trial) -> Result<Sample> {
    trial.start()?.converge(trial.size)?;
    converged(trial, |running, finish| {
        let mut sample = running.sample(finish, 0)?;
        if trial.subject.guest.is_some() {
            running.mark()?;
            reload(trial, running, "restart-0")?;
            let finish = running.converge(trial.size)?;
            running.sample(finish, 0)?;
            sample.push(("lists on reload", running.reads()?.0));
        }
        Ok(sample)
    })
}
