//! What loading a plugin takes, and what a plugin that misbehaves costs one that does not.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use davit_tests::until;
use serde_json::{Value, json};

use super::{
    Of, Workload,
    mirror::{MIRROR, ONLY_DAVIT, converged},
};
use crate::{
    measure::{Plugin, Running, Sample, Trial},
    mirrors,
    report::P99,
    subject::guest,
};

const RATE: u32 = 100;
const CHANGES: u32 = 4 * RATE;
const ALONE: Of = Of::Metric(P99);
const ACCOUNTS: [&str; 3] = ["v1", "ServiceAccount", "serviceaccounts"];
/// A plugin's burst of requests, which goes at full speed whoever else is at work.
const BURST: usize = 5000;

pub const LOAD: Workload = Workload {
    name: "load",
    subjects: ONLY_DAVIT,
    targets: &[("first reconcile ms", 100.0, Of::Unit), ("p99 compiling", 2.0, ALONE)],
    run: |trial| converged(trial, |running, _| load(trial, running)),
    ..MIRROR
};

pub const NEIGHBOURS: Workload = Workload {
    name: "neighbours",
    subjects: ONLY_DAVIT,
    targets: &[
        ("p99 spinning", 2.0, ALONE),
        ("p99 leaking", 2.0, ALONE),
        ("p99 logging", 2.0, ALONE),
        ("p99 reading", 2.0, ALONE),
        ("p99 writing, burst", 2.0, ALONE),
        ("p99 writing", 2.0, ALONE),
    ],
    run: |trial| converged(trial, |running, _| neighbours(trial, running)),
    ..MIRROR
};

fn plugin(running: &Running, name: &str) -> Option<Plugin> {
    running.status(0).ok()??.plugins.into_iter().find(|plugin| plugin.name == name)
}

fn has_reconciled(plugin: &Plugin) -> bool {
    plugin.controllers.iter().any(|controller| controller.reconciles > 0)
}

/// Swaps in another build that has been compiled, and returns the time to its first reconcile.
pub fn reload(trial: Trial, running: &Running, name: &str) -> Result<Duration> {
    let subject = trial.subject;
    subject.stage("staged", name, &guest(subject.guest.context("only Davit reloads")?, fastrand::usize(..))?, "")?;
    let (before, start) = (plugin(running, name).context("it is not running")?.digest, Instant::now());
    fs::rename(subject.dir.join(format!("staged/{name}.wasm")), subject.dir.join(format!("plugins/{name}.wasm")))?;
    while !plugin(running, name).is_some_and(|now| now.digest != before && has_reconciled(&now)) {
        ensure!(start.elapsed() < Duration::from_secs(30), "it was not reloaded");
        thread::sleep(Duration::from_millis(1));
    }
    Ok(start.elapsed())
}

fn load(trial: Trial, running: &mut Running) -> Result<Sample> {
    let first = reload(trial, running, "load-0")?;
    running.converge(trial.size)?;
    let alone = mirrors::churn(trial.server, trial.size, RATE, CHANGES)?;
    let file = trial.subject.dir.join("plugins/large.wasm");
    fs::write(&file, guest("mirror-python", fastrand::usize(..))?)?;
    let beside = mirrors::churn(trial.server, trial.size, RATE, CHANGES);
    let is_compiling = plugin(running, "large").is_some_and(|plugin| plugin.state == "Waiting");
    fs::remove_file(file)?;
    ensure!(is_compiling, "the compiler was done before the measurement");
    Ok(vec![("first reconcile ms", first.as_secs_f64() * 1000.0), (P99, alone), ("p99 compiling", beside?)])
}

fn neighbours(trial: Trial, running: &mut Running) -> Result<Sample> {
    let (Trial { server, subject, size }, cluster) = (trial, &trial.server.cluster);
    server.namespaces(&["rogue".into()]);
    let settings = json!({"settings": {"rights": [["", "serviceaccounts", "patch"]], "watches": [{"kind": ["v1", "Secret", "secrets"]}]}});
    subject.stage("staged", "rogue", &guest("probe", 0)?, &settings.to_string())?;
    subject.apply_rbac(server, "staged")?;

    let patch = json!({"op": "patch", "kind": ACCOUNTS, "key": "rogue/#", "body": {"metadata": {"annotations": {"n": "#"}}}, "times": 1_000_000});
    let mut sample = vec![(P99, mirrors::churn(server, size, RATE, CHANGES)?)];
    for (metric, step) in [
        ("p99 spinning", json!({"op": "spin"})),
        ("p99 leaking", json!({"op": "leak"})),
        ("p99 logging", json!({"op": "log", "text": "noise", "times": 1_000_000})),
        ("p99 reading", json!({"op": "count", "kind": ["v1", "Secret", "secrets"], "times": 1_000_000})),
        ("p99 writing, burst", patch),
    ] {
        // As many keys as it has workers, each without end.
        for number in 0..16 {
            let (metadata, mut step) = (
                json!({"namespace": "rogue", "name": format!("s{number}"), "labels": {"probe": "script"}}),
                step.clone(),
            );
            step["key"] = format!("rogue/s{number}").into();
            let data = json!({"steps": Value::from([step, json!({"op": "again"})]).to_string()});
            cluster.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
            cluster.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}));
        }
        for file in ["rogue.yaml", "rogue.wasm"] {
            fs::copy(subject.dir.join("staged").join(file), subject.dir.join("plugins").join(file))?;
        }
        until("the rogue to run", || plugin(running, "rogue").is_some_and(|plugin| plugin.state == "Running"));
        sample.push((metric, mirrors::churn(server, size, RATE, CHANGES)?));
        if metric.ends_with("burst") {
            // Its budget grows by 100 a second meanwhile.
            until("its burst to be spent", || {
                plugin(running, "rogue").is_some_and(|plugin| plugin.writes > BURST * 3 / 2)
            });
            sample.push(("p99 writing", mirrors::churn(server, size, RATE, CHANGES)?));
        }
        fs::remove_file(subject.dir.join("plugins/rogue.wasm"))?;
        until("the rogue to go", || plugin(running, "rogue").is_none());
    }
    cluster.delete("/api/v1/namespaces/rogue/configmaps");
    Ok(sample)
}
