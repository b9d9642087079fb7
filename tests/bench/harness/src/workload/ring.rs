//! `ring`: controllers pass one counter through their namespaces, as in arXiv 2209.01077.

use std::{fs, thread, time::Duration};

use anyhow::Result;
use serde_json::json;

use super::{Of, Workload};
use crate::{
    arrivals::{Arrivals, p99},
    measure::{Sample, Trial},
    report::{MEMORY, P99},
    server::{Server, each},
    subject::{DAVIT, KUBE_RS, Program, Subject},
};

const LAPS: usize = 10;
/// A host drops the instances of a plugin that has been idle this long.
const IDLE: Duration = Duration::from_secs(11);

pub const RING: Workload = Workload {
    name: "ring",
    size: 100,
    scale: 1,
    subjects: &[
        Subject { name: DAVIT, program: Program::Davit("bench-ring") },
        Subject { name: KUBE_RS, program: Program::KubeRs("ring") },
    ],
    controllers: |size| (0..size).map(|at| vec![namespace(at), namespace((at + 1) % size)]).collect(),
    peer_rules: || json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "list", "watch", "create", "patch"]}]),
    targets: &[
        (MEMORY, 0.1, Of::Subject(KUBE_RS)),
        ("MiB an idle plugin", 0.5, Of::Unit),
        ("hop ms", 1.1, Of::Subject(KUBE_RS)),
    ],
    prepare: |server, size| {
        server.namespaces(&Vec::from_iter((0..size).map(namespace)));
        Ok(())
    },
    run,
};

fn namespace(position: usize) -> String {
    format!("ring-{position}")
}

async fn set(server: &Server, position: usize, count: usize, limit: usize) -> Result<()> {
    let (metadata, data) = (
        json!({"namespace": namespace(position), "name": "counter"}),
        json!({"count": count.to_string(), "limit": limit.to_string()}),
    );
    server
        .cluster
        .admin()
        .apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}))
        .await?;
    Ok(())
}

fn run(trial: Trial) -> Result<Sample> {
    let (server, size, hops) = (trial.server, trial.size, LAPS * trial.size);
    each(0..size, async |position| set(server, position, 0, 0).await)?;
    let mut running = trial.start()?;
    running.converge(size)?;
    let arrivals = Arrivals::watch(server, "/api/v1/configmaps", "count")?;
    running.mark()?;
    davit_tests::block_on(set(server, 0, 1, hops + 1))?;
    let finish = arrivals.of(&(hops + 1).to_string());
    let times: Vec<_> = (1..=hops + 1).map(|count| arrivals.of(&count.to_string())).collect();
    // The harness made the first write.
    let mut sample = running.sample(finish, hops + 1)?;
    sample.push((P99, p99(times.windows(2).map(|pair| (pair[0], pair[1])))));
    sample.push(("hop ms", (finish - times[0]).as_secs_f64() * 1000.0 / hops as f64));

    if trial.subject.guest.is_some() && size > 1 {
        // Beyond a host with one of them.
        thread::sleep(IDLE);
        let (all, dir) = (running.memory()?, &trial.subject.dir);
        drop(running);
        fs::rename(dir.join("plugins"), dir.join("all")).and_then(|()| fs::create_dir(dir.join("plugins")))?;
        ["ring-1.yaml", "ring-1.wasm"]
            .iter()
            .try_for_each(|file| fs::hard_link(dir.join("all").join(file), dir.join("plugins").join(file)))?;
        let mut single = trial.start()?;
        single.converge(1)?;
        sample.push(("MiB an idle plugin", (all - single.memory()?) / (size - 1) as f64));
        fs::remove_dir_all(dir.join("plugins")).and_then(|()| fs::rename(dir.join("all"), dir.join("plugins")))?;
    }
    Ok(sample)
}
