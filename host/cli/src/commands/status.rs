use std::{
    fmt::Write as _,
    io::{self, Write},
};

use anyhow::Result;
use davit_engine::status::{ControllerStatus, Leftover, PluginStatus, State, Status};

use super::flags::Endpoint;

/// Show the state of a running host's plugins
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    host: Endpoint,
    /// Print JSON, with each controller and watch
    #[arg(long)]
    json: bool,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let status: Status = self.host.get("/status", &[]).await?;
        if self.json {
            return Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&status)?)?);
        }
        if status.plugins.is_empty() && status.removed.is_empty() {
            eprintln!("No plugins. Put a NAME.wasm in the host's folder.");
            return Ok(());
        }
        super::print_table(&table(&status)?)
    }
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
        plugin.fights.iter().try_for_each(|fight| writeln!(notes, "{name}: {fight}"))?;
        for controller in controllers {
            let name = if controllers.len() == 1 { name.clone() } else { format!("{name}, {}", controller.name) };
            if controller.state != State::Running && controller.reason != plugin.reason {
                writeln!(notes, "{name}: {}: {}", controller.state, controller.reason.as_deref().unwrap_or_default())?;
            }
            controller.status.iter().try_for_each(|line| writeln!(notes, "{name}: {line}"))?;
            controller.last_error.iter().try_for_each(|error| writeln!(notes, "{name}: failing: {error}"))?;
        }
    }
    for Leftover { name, finalizers } in &status.removed {
        let finalizers = finalizers.join(", ");
        writeln!(
            notes,
            "{name} is gone, and objects may still have its finalizers ({finalizers}): davit release {name}"
        )?;
    }
    for (watch, problem) in status.watches.iter().filter_map(|watch| Some((watch, watch.problem.as_ref()?))) {
        if !notes.contains(&watch.kind) {
            writeln!(notes, "watch on {}: {problem}", watch.kind)?;
        }
    }
    Ok(if notes.is_empty() { rows } else { format!("{rows}\n{notes}") })
}
