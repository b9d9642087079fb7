//! One plugin on the production engine, with a cluster, a clock and an outside that the test controls.

mod client;
pub(crate) mod fault;
mod journal;
mod kinds;
mod name;
mod replies;
mod settle;
mod stage;
mod tap;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

pub use client::{Client, remove_metadata, whole};
use davit_contract::Kind;
use davit_engine::{
    Guest, Stepped, Update,
    config::{Config, SecretSource},
    describe,
    grant::{Reach, Wants},
    status::PluginStatus,
};
use journal::Overheard;
pub use journal::{Journal, Written};
pub use name::Name;
pub(crate) use name::text;
use parking_lot::MutexGuard;
pub use replies::Replies;
use serde_json::{Map, Value};
use settle::Schedule;
pub use stage::Stage;
pub(crate) use tap::Tap;
use tokio::runtime::{Builder, Runtime};

use crate::Clock;

/// Where the host is.
pub const NAMESPACE: &str = "davit-system";

/// A plugin's name and code.
#[derive(Clone)]
pub struct Plugin {
    pub name: String,
    pub guest: Arc<dyn Guest>,
    /// The same code with instances that are used again, if those of `guest` are not. Runs with faults are many.
    pub warm: Option<Arc<dyn Guest>>,
}

/// It must be used on a [`runtime`].
pub struct World {
    pub client: Arc<Client>,
    /// The plugin's file. What the plugin asks for is added to its grant, and changes count from the next `load`.
    pub config: Config,
    /// Where rights are granted, if the plugin leaves the choice; by default, where they are so far.
    pub reach: Option<Reach>,
    pub(crate) tap: Arc<Tap>,
    plugin: Plugin,
    /// `None` while the host is stopped.
    host: Option<Stepped>,
    schedule: Schedule,
    wants: Vec<String>,
}

/// One thread and a paused clock: a sleep ends only when no task has anything to do.
pub fn runtime() -> Runtime {
    Builder::new_current_thread().enable_time().start_paused(true).build().expect("a runtime without I/O builds")
}

impl World {
    /// The host is stopped at first.
    pub fn new(plugin: &Plugin, stage: Arc<dyn Stage>, clock: Clock) -> Self {
        let client = Arc::new(Client::new(stage));
        let tap = Arc::new(Tap::new(client.clone(), clock));
        let guest = Arc::new(Overheard(plugin.guest.clone(), tap.clone()));
        let config = Config { file: format!("{}.yaml", plugin.name).into(), ..Config::default() };
        let (plugin, schedule) = (Plugin { name: plugin.name.clone(), guest, warm: None }, Schedule::default());
        Self { client, config, reach: None, tap, plugin, host: None, schedule, wants: vec![] }
    }

    /// Sets or removes the value of one of the plugin's `secrets`.
    pub fn set_secret(&mut self, name: &str, value: Option<Vec<u8>>) {
        match value {
            Some(value) => {
                self.tap.secrets.lock().insert(name.into(), value);
                self.config.secrets.insert(name.into(), SecretSource::Env(name.into()))
            }
            None => self.config.secrets.remove(name),
        };
    }

    /// Changes the settings by a JSON merge patch.
    pub async fn merge_settings(&mut self, patch: Map<String, Value>) -> Result<(), String> {
        let mut settings = Value::from(self.config.settings.clone());
        json_patch::merge(&mut settings, &patch.into());
        let old = std::mem::replace(&mut self.config.settings, serde_json::from_value(settings).unwrap_or_default());
        if old == self.config.settings { Ok(()) } else { self.load().await }
    }

    pub fn add_replies(&self, replies: Replies) {
        self.tap.replies.lock().merge(replies);
    }

    /// Starts the host, if it is stopped.
    pub async fn start(&mut self) -> Result<(), String> {
        if self.host.is_none() {
            self.client.ensure_namespace(NAMESPACE).await.map_err(|error| error.message)?;
            self.host = Some(Stepped::new(self.tap.clone(), self.tap.clone(), NAMESPACE));
            self.load().await?;
        }
        Ok(())
    }

    /// Stops the host, which loses all that it has in memory.
    pub async fn stop(&mut self) {
        if let Some(host) = self.host.take() {
            host.engine.shut_down(Duration::ZERO).await;
        }
        self.schedule = Schedule::default();
    }

    /// Gives a running host the plugin's file as it is now.
    pub async fn load(&mut self) -> Result<(), String> {
        let Some(host) = &self.host else { return Ok(()) };
        let (Plugin { name, guest, .. }, mut config) = (&self.plugin, self.config.clone());
        if let Ok(description) = describe(&**guest, &config).await {
            let wants = Wants::of(&description);
            let missing = wants.missing(&config, &self.reach.clone().unwrap_or(wants.granted_so_far(&config.grants)));
            missing.add_to(&mut config);
            self.wants = missing.phrases();
            self.schedule.set_periods(&description, self.tap.clock.now());
            let watches = description.controllers.iter().flat_map(|controller| &controller.watches);
            watches.for_each(|watch| self.client.note(&watch.kind));
        } else if let Some((good, _)) = host.engine.last_good(name) {
            config.grants = good.grants.clone();
        }
        self.client.stage.authorize(name, &config).map_err(|error| error.message)?;
        host.engine.load(name, Update { config: Ok(config), guest: Ok(guest.clone()) }).await;
        Ok(())
    }

    /// `None` while the host is stopped.
    pub fn status(&self) -> Option<PluginStatus> {
        self.host.as_ref()?.engine.status().plugins.pop()
    }

    pub fn journal(&self) -> MutexGuard<'_, Journal> {
        self.tap.journal.lock()
    }

    /// The error of each key whose last run failed.
    pub fn errors(&self) -> BTreeMap<String, String> {
        self.schedule.errors()
    }

    /// The time until each key that has asked for it runs again.
    pub fn requeues(&self) -> BTreeMap<String, String> {
        self.schedule.requeues(self.tap.clock.now())
    }

    /// What the plugin asked that a test cannot answer, so that its result means nothing.
    pub fn gaps(&self) -> Vec<String> {
        let http = self.journal().unanswered.clone().into_iter();
        let http = http.map(|request| format!("{request} has no reply; add one under `replies.http`"));
        let unmodelled = self.client.stage.unmodelled().into_iter();
        let mut gaps: Vec<_> =
            http.chain(unmodelled.map(|what| format!("the simulator does not model {what}"))).collect();
        gaps.sort();
        gaps.dedup();
        gaps
    }

    pub(crate) fn wants(&self) -> &[String] {
        &self.wants
    }

    pub(crate) fn lag(&self) -> Option<Duration> {
        self.client.stage.lag()
    }

    /// The kinds that the test or the plugin has named.
    pub(crate) fn kinds(&self) -> Vec<Kind> {
        self.client.known.lock().clone()
    }
}
