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
    server::Server,
    subject::Installed,
    workload::{Fixture, Workload},
};

/// How often a subject is asked for its status, and so how exact wall time is.
const POLL: Duration = Duration::from_millis(25);
/// How long a subject must stay idle to be done. Reconciles that its own writes cause come late, and count.
const QUIET: Duration = Duration::from_millis(300);

/// What one run cost. Memory is in MiB, and times are in seconds.
pub struct Sample {
    pub memory: f64,
    pub cpu: f64,
    pub wall: f64,
    pub server_cpu: f64,
    pub writes: usize,
    pub reconciles: usize,
}

/// The part of Davit's `/status` that is used. The peers serve the counts in the same shape.
#[derive(Deserialize)]
struct Status {
    plugins: Vec<Plugin>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Plugin {
    state: String,
    reason: Option<String>,
    controllers: Vec<Counts>,
}

#[derive(Deserialize)]
struct Counts {
    #[serde(default)]
    queued: usize,
    running: usize,
    reconciles: usize,
    errors: usize,
}

/// Starts the subject, waits until it is done, checks its work and undoes it.
pub fn run(
    server: &Server,
    workload: &Workload,
    fixture: &dyn Fixture,
    subject: &Installed,
    size: usize,
) -> Result<Sample> {
    let writes_before = server.writes(workload.resources)?;
    server.settle()?;
    let server_cpu_before = server.cpu()?;

    let start = Instant::now();
    let mut process = subject.start()?;
    let (finish, reconciles) = wait(server, subject, &mut process, size)?;
    let id = process.0.id();
    let (cpu, server_cpu, memory) = (process::cpu(id)?, server.cpu()? - server_cpu_before, process::peak_memory(id)?);
    subject.stop(process, server);

    let writes = server.writes(workload.resources)? - writes_before;
    fixture.check(server, &fs::read_to_string(&subject.log)?)?;
    fixture.reset(server)?;
    Ok(Sample { memory, cpu, wall: (finish - start).as_secs_f64(), server_cpu, writes, reconciles })
}

/// Waits for at least `size` reconciles and then for quiet. Returns when work was last seen, and how many there were.
fn wait(server: &Server, subject: &Installed, process: &mut Process, size: usize) -> Result<(Instant, usize)> {
    let (start, limit) = (Instant::now(), Duration::from_secs(60 + size as u64 / 100));
    let (mut url, mut changed, mut last) = (None, start, (0, 0));
    loop {
        thread::sleep(POLL);
        if let Some(status) = process.0.try_wait()? {
            bail!("it ended with {status}");
        }
        ensure!(start.elapsed() < limit, "it was not done after {limit:?} and {} reconciles", last.0);
        if url.is_none() {
            url = status_url(&fs::read_to_string(&subject.log)?);
        }
        let Some(url) = &url else { continue };

        let now @ (reconciles, pending) = progress(server, url)?;
        if now != last {
            (changed, last) = (Instant::now(), now);
        } else if reconciles >= size && pending == 0 && changed.elapsed() >= QUIET {
            return Ok((changed, reconciles));
        }
    }
}

fn status_url(log: &str) -> Option<String> {
    let (address, _) = log.split_once("listening address=")?.1.split_once('\n')?;
    Some(format!("http://{address}/status"))
}

/// How many reconciles are over, and how many are queued or running.
fn progress(server: &Server, url: &str) -> Result<(usize, usize)> {
    let request = server.cluster.admin().anonymous().get(url).timeout(Duration::from_secs(30));
    let body = block_on(async { request.send().await?.error_for_status()?.bytes().await })?;
    let (mut reconciles, mut pending) = (0, 0);
    for Plugin { state, reason, controllers } in serde_json::from_slice::<Status>(&body)?.plugins {
        ensure!(!matches!(&*state, "Invalid" | "AwaitingGrant"), "it is {state}: {}", reason.unwrap_or_default());
        for counts in controllers {
            ensure!(counts.errors == 0, "a reconcile failed");
            reconciles += counts.reconciles;
            pending += counts.queued + counts.running;
        }
    }
    Ok((reconciles, pending))
}
