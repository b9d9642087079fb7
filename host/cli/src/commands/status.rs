use std::{
    fmt::Write as _,
    io::{self, Write},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use davit_engine::status::{ControllerStatus, PluginStatus, State, Status};
use http_body_util::{BodyExt, Empty};
use hyper_util::{client::legacy::Client, rt::TokioExecutor};

use crate::server;

const PATIENCE: Duration = Duration::from_secs(10);

/// Show the state of a running host's plugins
#[derive(clap::Args)]
pub struct Args {
    /// Where the host listens
    #[arg(long, value_name = "ADDR", env = "DAVIT_ADDRESS", default_value = server::DEFAULT_ADDRESS)]
    address: String,
    /// Print JSON, with each controller and watch
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let status = tokio::time::timeout(PATIENCE, fetch(&self.address)).await.map_err(Into::into).flatten();
        let status = status.map_err(|error: anyhow::Error| {
            anyhow::anyhow!(
                "no Davit host answers at {} ({}); start one, or pass its --address",
                self.address,
                error.root_cause()
            )
        })?;
        if self.json {
            return Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&status)?)?);
        }
        if status.plugins.is_empty() {
            eprintln!("No plugins. Put a NAME.wasm in the host's folder.");
            return Ok(());
        }
        super::print_table(&table(&status)?)
    }
}

async fn fetch(address: &str) -> Result<Status> {
    let uri = format!("http://{}/status", address.trim_start_matches("http://").trim_end_matches('/')).parse()?;
    let response = Client::builder(TokioExecutor::new()).build_http::<Empty<bytes::Bytes>>().get(uri).await?;
    ensure!(response.status().is_success(), "it answered {}", response.status());
    serde_json::from_slice(&response.into_body().collect().await?.to_bytes())
        .ok()
        .context("something else listens there")
}

fn table(status: &Status) -> Result<String> {
    let (mut rows, mut notes) =
        ("NAME\tSTATE\tVERSION\tDIGEST\tRECONCILES\tERRORS\tWRITES\tQUEUED\n".to_owned(), String::new());
    for plugin in &status.plugins {
        let PluginStatus { name, state, writes, controllers, .. } = plugin;
        let sum = |count: fn(&ControllerStatus) -> u64| controllers.iter().map(count).sum::<u64>();
        let (reconciles, errors, queued) = (sum(|c| c.reconciles), sum(|c| c.errors), sum(|c| c.queued as u64));
        let (version, digest) =
            (plugin.version.as_deref().unwrap_or("-"), plugin.digest.as_deref().and_then(|digest| digest.get(7..19)));
        let flag = if plugin.refused.is_some() { " (update refused)" } else { "" };
        writeln!(
            rows,
            "{name}\t{state}{flag}\t{version}\t{}\t{reconciles}\t{errors}\t{writes}\t{queued}",
            digest.unwrap_or("-")
        )?;

        plugin.reason.iter().try_for_each(|reason| writeln!(notes, "{name}: {reason}"))?;
        plugin.refused.iter().try_for_each(|reason| writeln!(notes, "{name}: update refused: {reason}"))?;
        for controller in controllers {
            let name = if controllers.len() == 1 { name.clone() } else { format!("{name}, {}", controller.name) };
            if controller.state != State::Running && controller.reason != plugin.reason {
                writeln!(notes, "{name}: {}: {}", controller.state, controller.reason.as_deref().unwrap_or_default())?;
            }
            controller.status.iter().try_for_each(|line| writeln!(notes, "{name}: {line}"))?;
            controller.last_error.iter().try_for_each(|error| writeln!(notes, "{name}: failing: {error}"))?;
        }
    }
    for (watch, problem) in status.watches.iter().filter_map(|watch| Some((watch, watch.problem.as_ref()?))) {
        if !notes.contains(&watch.kind) {
            writeln!(notes, "watch on {}: {problem}", watch.kind)?;
        }
    }
    Ok(if notes.is_empty() { rows } else { format!("{rows}\n{notes}") })
}
