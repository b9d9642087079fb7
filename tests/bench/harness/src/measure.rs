//! One run of one subject. Nothing here knows which program it is.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail, ensure};
use davit_tests::block_on;
use serde::Deserialize;

use crate::{
    process::{self, Process},
    report::{CPU, MEMORY, WALL, WRITES},
    server::{Requests, Server},
    subject::Installed,
};

/// How often a subject is asked for its status, and so how exact wall time is.
const POLL: Duration = Duration::from_millis(25);
/// How long a subject must stay idle to be done. Reconciles that its own writes cause come late, and count.
const QUIET: Duration = Duration::from_millis(300);
const PATIENCE: Duration = Duration::from_secs(600);

/// What one run measured, by name.
pub type Sample = Vec<(&'static str, f64)>;

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub server: &'a Server,
    pub subject: &'a Installed,
    pub size: usize,
}

/// A subject's processes. Dropping it kills them.
pub struct Running<'a> {
    trial: Trial<'a>,
    processes: Vec<Process>,
    /// What is measured runs from here.
    since: Mark,
}

struct Mark {
    time: Instant,
    cpu: f64,
    server_cpu: f64,
    requests: Requests,
}

/// The part of Davit's `/status` that is used. The peers serve the counts in the same shape.
#[derive(Deserialize)]
pub struct Status {
    pub plugins: Vec<Plugin>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Plugin {
    pub name: String,
    pub digest: Option<String>,
    pub writes: usize,
    pub state: String,
    reason: Option<String>,
    pub controllers: Vec<Counts>,
}

#[derive(Deserialize)]
pub struct Counts {
    #[serde(default)]
    queued: usize,
    running: usize,
    pub reconciles: usize,
    errors: usize,
}

impl<'a> Trial<'a> {
    pub fn start(self) -> Result<Running<'a>> {
        let since = Mark::now(self.server, &[])?;
        Ok(Running { trial: self, processes: self.subject.start()?, since })
    }
}

impl Mark {
    fn now(server: &Server, processes: &[Process]) -> Result<Self> {
        let requests = server.requests()?;
        server.settle()?;
        Ok(Self { requests, server_cpu: server.cpu()?, cpu: total(processes, process::cpu)?, time: Instant::now() })
    }
}

impl Running<'_> {
    /// Leaves what has happened so far out of the sample, peak memory aside.
    pub fn mark(&mut self) -> Result<()> {
        self.since = Mark::now(self.trial.server, &self.processes)?;
        Ok(())
    }

    /// Waits for at least so many reconciles, shared evenly between the processes, and then for quiet. Returns when work
    /// was last seen.
    pub fn converge(&mut self, reconciles: usize) -> Result<Instant> {
        let (due, mut changed) = (reconciles / self.processes.len(), Instant::now());
        // One at a time, so that being asked costs many processes no more than it costs one.
        for number in 0..self.processes.len() {
            let mut last = None;
            loop {
                if let Some(status) = self.processes[number].0.try_wait()? {
                    bail!("it ended with {status}");
                }
                ensure!(changed.elapsed() < PATIENCE, "it is stuck at {last:?} reconciles and pending keys");
                let now = self.status(number)?.map(progress).transpose()?;
                let is_done = now.is_some_and(|(reconciles, pending)| reconciles >= due && pending == 0);
                if now != last && !(is_done && last.is_none() && number > 0) {
                    changed = Instant::now();
                } else if is_done && (number + 1 < self.processes.len() || changed.elapsed() >= QUIET) {
                    break;
                }
                last = now;
                thread::sleep(POLL);
            }
        }
        Ok(changed)
    }

    /// `None` until it listens.
    pub fn status(&self, number: usize) -> Result<Option<Status>> {
        let log = fs::read_to_string(self.trial.subject.log(number))?;
        let Some((address, _)) = log.split_once("listening address=").and_then(|(_, rest)| rest.split_once('\n'))
        else {
            return Ok(None);
        };
        let request = self.trial.server.cluster.admin().anonymous().get(format!("http://{address}/status"));
        let body = block_on(async { request.timeout(PATIENCE).send().await?.error_for_status()?.bytes().await })?;
        Ok(Some(serde_json::from_slice(&body)?))
    }

    /// The PSS now, in MiB.
    pub fn memory(&self) -> Result<f64> {
        total(&self.processes, process::memory)
    }

    /// What it has cost since the start or the last mark. It must have made exactly `writes` writes.
    pub fn sample(&self, finish: Instant, writes: usize) -> Result<Sample> {
        let (server, since) = (self.trial.server, &self.since);
        let (cpu, server_cpu) = (total(&self.processes, process::cpu)? - since.cpu, server.cpu()? - since.server_cpu);
        let (memory, requests) = (total(&self.processes, process::peak_memory)?, server.requests()?);
        let written = requests.writes - since.requests.writes;
        ensure!(written == writes, "it made {written} writes, not {writes}");
        Ok(vec![
            (MEMORY, memory),
            (CPU, cpu),
            (WALL, (finish - since.time).as_secs_f64()),
            (WRITES, written as f64),
            ("server cpu", server_cpu),
        ])
    }

    /// The lists of the benchmark's kinds, and the watches of Pods that were opened, since the start or the last mark.
    pub fn reads(&self) -> Result<(f64, f64)> {
        let (before, now) = (&self.since.requests, self.trial.server.requests()?);
        Ok(((now.lists - before.lists) as f64, now.pod_watches as f64 - before.pod_watches as f64))
    }

    /// All that its processes have written to stderr.
    pub fn log(&self) -> Result<String> {
        (0..self.processes.len()).map(|number| Ok(fs::read_to_string(self.trial.subject.log(number))?)).collect()
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.processes.clear();
        // Or the next host would wait for them to expire.
        self.trial.server.cluster.delete("/apis/coordination.k8s.io/v1/namespaces/davit-system/leases");
    }
}

fn total(processes: &[Process], read: fn(u32) -> Result<f64>) -> Result<f64> {
    processes.iter().map(|process| read(process.0.id())).sum()
}

/// How many reconciles are over, and how many are queued or running.
fn progress(status: Status) -> Result<(usize, usize)> {
    let (mut reconciles, mut pending) = (0, 0);
    for Plugin { state, reason, controllers, .. } in status.plugins {
        ensure!(!matches!(&*state, "Invalid" | "AwaitingGrant"), "it is {state}: {}", reason.unwrap_or_default());
        for counts in controllers {
            ensure!(counts.errors == 0, "a reconcile failed");
            reconciles += counts.reconciles;
            pending += counts.queued + counts.running;
        }
    }
    Ok((reconciles, pending))
}
