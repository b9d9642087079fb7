use std::{
    io::{self, Write},
    time::Duration,
};

use anyhow::Result;
use davit_engine::{
    printable,
    status::{Explanation, Reconciled},
};

use super::flags::Endpoint;

/// Show a key's last reconciles: why each ran, and what it read and wrote
#[derive(clap::Args)]
pub struct Args {
    /// The plugin's name
    plugin: String,
    /// Usually NAMESPACE/NAME, or NAME for a kind without namespaces
    key: String,
    #[command(flatten)]
    host: Endpoint,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let explanation: Explanation =
            self.host.get("/explain", &[("plugin", &self.plugin), ("key", &self.key)]).await?;
        let mut out = io::stdout();
        if self.json {
            return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&explanation)?)?);
        }
        let Explanation { state, reason, reconciles, pending } = explanation;
        for Reconciled { controller, time, seconds, why, steps, outcome } in &reconciles {
            writeln!(out, "{time} {controller}, because {why}")?;
            steps.iter().try_for_each(|step| writeln!(out, "  {step}"))?;
            writeln!(out, "  took {:.1?}: {outcome}\n", Duration::from_secs_f64(*seconds))?;
        }
        pending.iter().try_for_each(|line| writeln!(out, "Now {line}"))?;
        reason.iter().for_each(|reason| eprintln!("{} is {state} here: {reason}", self.plugin));
        if reconciles.is_empty() {
            let key = printable(&self.key);
            eprintln!("This host remembers no reconcile of {key}. It keeps the last thousand or so of each plugin.");
        }
        Ok(())
    }
}
