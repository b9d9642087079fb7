use std::{
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Result, bail, ensure};
use davit_engine::manifests;
use davit_sim::{
    scenario::{self, Loader, Mode, Scenario},
    world::Plugin,
};
use tokio::task::block_in_place;

use crate::{
    environment, modules,
    testing::{real::RealCluster, report::Report, revise},
};

/// Run YAML scenarios on a module, with no cluster
#[derive(clap::Args)]
pub struct Args {
    /// NAME.wasm
    module: PathBuf,
    /// Files or folders of scenarios
    #[arg(required = true)]
    scenarios: Vec<PathBuf>,
    /// Only the scenarios whose name has this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Repeat each with a conflict, an error, a lost reply and a crash at each write, and require the same state
    #[arg(long)]
    faults: bool,
    /// Run them on a real, throw-away API server
    #[arg(long, conflicts_with = "faults")]
    cluster: bool,
    /// First rewrite the expectations that do not hold, and fill in empty ones
    #[arg(long)]
    update: bool,
    /// CRDs to use in place of the scenarios' own of the same name: a file or a folder
    #[arg(long, value_name = "PATH")]
    crds: Option<PathBuf>,
    /// Write a JUnit XML report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let mut scenarios = self.load()?;
        let sandbox = environment::sandbox()?;
        let warm = Some(modules::load(&sandbox, &self.module).await?);
        let guest = modules::load(&sandbox.forgetful(), &self.module).await?;
        let plugin = Plugin { name: super::plugin_name(&self.module)?, guest, warm };
        if self.update {
            let mut revisions = vec![];
            let collect = |_: &Scenario, outcome: scenario::Outcome| revisions.extend(outcome.revisions);
            block_in_place(|| scenario::run_all(&scenarios, &plugin, Mode::Revise, collect));
            writeln!(io::stdout(), "Steps updated: {}", revise::apply(revisions)?)?;
            scenarios = self.load()?;
        }

        let mut report = Report::start();
        if self.cluster {
            tokio::select! {
                ran = on_cluster(scenarios, &plugin, &mut report) => ran?,
                () = environment::termination()? => bail!("interrupted"),
            }
        } else {
            let mode = if self.faults { Mode::Faults } else { Mode::Check };
            block_in_place(|| scenario::run_all(&scenarios, &plugin, mode, |each, outcome| report.add(each, &outcome)));
        }
        if let Some(file) = &self.junit {
            super::replace_file(file, &report.junit(&plugin.name)?)?;
        }
        ensure!(report.failures() == 0, report.summary());
        Ok(writeln!(io::stdout(), "{}", report.summary())?)
    }

    fn load(&self) -> Result<Vec<Scenario>> {
        let mut loader = Loader::with_crds(self.crds.as_deref().map(manifests::read).transpose()?.unwrap_or_default());
        let mut scenarios = vec![];
        for path in &self.scenarios {
            scenarios.extend(loader.load(path)?);
        }
        if let Some(text) = &self.filter {
            scenarios.retain(|scenario| scenario.name.contains(text));
            ensure!(!scenarios.is_empty(), "no scenario has {text:?} in its name");
        }
        Ok(scenarios)
    }
}

async fn on_cluster(mut scenarios: Vec<Scenario>, plugin: &Plugin, report: &mut Report) -> Result<()> {
    // CRDs take seconds to install, so scenarios with the same ones run together.
    let names =
        |scenario: &Scenario| -> Vec<_> { scenario.crds.iter().map(|crd| crd["metadata"].to_string()).collect() };
    scenarios.sort_by_cached_key(names);
    let mut cluster = RealCluster::start().await?;
    for scenario in scenarios.into_iter().map(Arc::new) {
        match &scenario.offline {
            Some(why) => report.skip(&scenario, why),
            None => report.add(&scenario, &cluster.run(&scenario, plugin).await?),
        }
    }
    Ok(())
}
