//! What a plugin's own `cargo test` uses.

use std::{collections::BTreeMap, path::Path, sync::Arc, time::Duration};

use davit_contract::Native;
use davit_engine::{manifests, status::State, yaml};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::runtime::Runtime;

use crate::{
    Clock, MemoryCluster,
    native::NativeGuest,
    scenario::{self, Loader, Mode, expect, load::START},
    world::{Name, Plugin, World, runtime},
};

/// A plugin on the production engine and an in-memory cluster, granted exactly what it asks for.
///
/// Nothing runs until [`settle`](Self::settle). Objects are YAML or JSON, and are named `Kind namespace/name`. Every
/// method panics if it cannot do what it is asked.
pub struct Sim {
    world: World,
    runtime: Runtime,
}

impl From<Native> for Plugin {
    fn from(native: Native) -> Self {
        Self { name: native.name.replace('_', "-"), guest: Arc::new(NativeGuest(native)), warm: None }
    }
}

#[track_caller]
fn must<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
fn parse<T: DeserializeOwned + Default>(text: &str) -> T {
    must(yaml::document(Path::new("the YAML"), text)).unwrap_or_default()
}

impl Sim {
    /// `plugin` is the `PLUGIN` that `davit_sdk::plugin!` defines. The clock starts at 2026-01-01T00:00:00Z.
    pub fn new(plugin: Native) -> Self {
        let clock = Clock::new(START);
        let cluster = Arc::new(MemoryCluster::new(clock.clone(), 1));
        Self { world: World::new(&plugin.into(), cluster, clock), runtime: runtime() }
    }

    /// Merges into the plugin's settings.
    #[track_caller]
    pub fn settings(&mut self, yaml: &str) -> &mut Self {
        must(self.runtime.block_on(self.world.merge_settings(parse(yaml))));
        self
    }

    /// Sets one of the plugin's `secrets`.
    #[track_caller]
    pub fn secret(&mut self, name: &str, value: impl Into<Vec<u8>>) -> &mut Self {
        self.world.set_secret(name, Some(value.into()));
        must(self.runtime.block_on(self.world.load()));
        self
    }

    /// Adds canned replies, written as in a scenario.
    #[track_caller]
    pub fn replies(&mut self, yaml: &str) -> &mut Self {
        self.world.add_replies(parse(yaml));
        self
    }

    /// Creates or replaces objects, CRDs among them, with their `status`. Missing Namespaces are made.
    #[track_caller]
    pub fn apply(&mut self, yaml: &str) -> &mut Self {
        let objects = must(manifests::parse(Path::new("the YAML"), yaml));
        let objects: Vec<_> = objects.iter().collect();
        must(self.runtime.block_on(self.world.client.apply_all(&objects)).map_err(|(_, error)| error.message));
        self
    }

    /// A JSON merge patch, of `status` too.
    #[track_caller]
    pub fn patch(&mut self, name: &str, yaml: &str) -> &mut Self {
        must(self.runtime.block_on(self.world.client.patch(&must(name.parse()), parse(yaml))).map_err(|e| e.message));
        self
    }

    #[track_caller]
    pub fn delete(&mut self, name: &str) -> &mut Self {
        must(self.runtime.block_on(self.world.client.delete(&must(name.parse()))).map_err(|error| error.message));
        self
    }

    /// Runs the plugin until it has nothing left to do. It panics if that never comes, if the plugin panics or is
    /// invalid, or if it asks what the simulator cannot answer. For keys that fail, see [`errors`](Self::errors).
    #[track_caller]
    pub fn settle(&mut self) -> &mut Self {
        must(self.runtime.block_on(self.world.start()));
        must(self.runtime.block_on(self.world.settle()));
        let mut faults = self.world.gaps();
        faults.extend(self.world.journal().traps.first().cloned());
        let status = self.world.status();
        faults.extend(status.and_then(|s| if s.state == State::Invalid { s.reason } else { s.refused }));
        assert!(faults.is_empty(), "{}", faults.join("\n"));
        self
    }

    /// Moves the clock, and runs what comes due on the way.
    #[track_caller]
    pub fn advance(&mut self, by: Duration) -> &mut Self {
        self.settle();
        must(self.runtime.block_on(self.world.advance(by)));
        self.settle()
    }

    /// Restarts the host, which loses `memo` and all timers.
    #[track_caller]
    pub fn restart(&mut self) -> &mut Self {
        self.runtime.block_on(self.world.stop());
        self.settle()
    }

    /// The object, or null.
    #[track_caller]
    pub fn get(&self, name: &str) -> Value {
        must(self.runtime.block_on(self.world.client.get(&must(name.parse::<Name>()))).map_err(|error| error.message))
    }

    /// The objects of `Kind` or `Kind namespace`.
    #[track_caller]
    pub fn list(&self, what: &str) -> Vec<Value> {
        must(self.runtime.block_on(self.world.client.list(what)).map_err(|error| error.message))
    }

    /// The plugin's writes since this was last called, such as `create Secret shop/a`.
    pub fn writes(&mut self) -> Vec<String> {
        self.world.journal().writes.drain(..).map(|written| written.line).collect()
    }

    /// Its events since this was last called, as `{type, reason, message, object, source}`.
    pub fn events(&mut self) -> Vec<Value> {
        self.world.journal().events.drain(..).collect()
    }

    /// The error of each key whose last run failed.
    pub fn errors(&self) -> BTreeMap<String, String> {
        self.world.errors()
    }

    /// Settles, and checks what a scenario's `expect` step would.
    #[track_caller]
    pub fn expect(&mut self, yaml: &str) -> &mut Self {
        self.settle();
        let verdict = must(self.runtime.block_on(expect::check(&mut self.world, &parse(yaml))));
        assert!(verdict.mismatches.is_empty(), "not as expected\n  {}", verdict.mismatches.join("\n  "));
        self
    }
}

/// Runs a file or folder of scenarios as `davit test --faults` does, and panics if any fails.
#[track_caller]
pub fn scenarios(plugin: Native, path: impl AsRef<Path>) {
    let (scenarios, mut failures) = (must(Loader::default().load(path.as_ref())), vec![]);
    scenario::run_all(&scenarios, &plugin.into(), Mode::Faults, |scenario, outcome| {
        failures.extend(outcome.failure.map(|failure| format!("{}\n{failure}", scenario.name)));
    });
    assert!(
        failures.is_empty(),
        "{} of {} scenarios failed\n\n{}",
        failures.len(),
        scenarios.len(),
        failures.join("\n\n")
    );
}
