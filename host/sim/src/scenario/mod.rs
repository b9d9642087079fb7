//! Tests written in YAML: settings, given objects, steps and expectations.

pub(crate) mod expect;
mod faults;
pub(crate) mod file;
pub(crate) mod load;
mod pattern;
mod play;
mod state;

use std::{
    num::NonZero,
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

pub use load::{Loader, Place, Scenario};
pub use play::{Failure, Revision};

use crate::{
    Clock,
    world::{Plugin, Stage, runtime},
};

/// What is done with a scenario on the simulator.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Check,
    /// Once it passes, repeat it with each fault at each write.
    Faults,
    /// Find out how its expectations must change to pass.
    Revise,
}

#[derive(Default)]
pub struct Outcome {
    pub failure: Option<Failure>,
    pub fault_runs: usize,
    pub revisions: Vec<Revision>,
    pub time: Duration,
}

impl Scenario {
    /// Runs it on the simulator.
    pub fn run(&self, plugin: &Plugin, mode: Mode) -> Outcome {
        outcome(async |outcome| {
            let revisions = (mode == Mode::Revise).then_some(&mut outcome.revisions);
            self.play(&mut self.simulated(plugin).await?, revisions).await?;
            if mode == Mode::Faults {
                let guest = plugin.warm.as_ref().unwrap_or(&plugin.guest).clone();
                outcome.fault_runs = self.play_with_faults(&Plugin { guest, ..plugin.clone() }).await?;
            }
            Ok(())
        })
    }

    /// Runs it on a cluster that has its CRDs and nothing else.
    pub fn run_on(&self, plugin: &Plugin, stage: Arc<dyn Stage>, clock: Clock) -> Outcome {
        outcome(async |_| self.play(&mut self.set_up(plugin, stage, clock).await?, None).await)
    }
}

fn outcome(run: impl AsyncFnOnce(&mut Outcome) -> Result<(), Failure>) -> Outcome {
    // Errors that a scenario provokes are its to expect, and not the log's.
    let _silent = tracing::dispatcher::set_default(&tracing::Dispatch::none());
    let (mut outcome, start) = (Outcome::default(), Instant::now());
    outcome.failure = runtime().block_on(run(&mut outcome)).err();
    Outcome { time: start.elapsed(), ..outcome }
}

/// Runs scenarios on all processors, and reports each in their order.
pub fn run_all(scenarios: &[Scenario], plugin: &Plugin, mode: Mode, mut report: impl FnMut(&Scenario, Outcome)) {
    let (senders, receivers): (Vec<_>, Vec<_>) = scenarios.iter().map(|_| mpsc::channel()).unzip();
    let jobs = parking_lot::Mutex::new(scenarios.iter().zip(senders));
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get).min(scenarios.len()) {
            scope.spawn(|| {
                for (scenario, sender) in std::iter::from_fn(|| jobs.lock().next()) {
                    _ = sender.send(scenario.run(plugin, mode));
                }
            });
        }
        let outcomes = receivers.iter().map_while(|receiver| receiver.recv().ok());
        scenarios.iter().zip(outcomes).for_each(|(scenario, outcome)| report(scenario, outcome));
    });
}
