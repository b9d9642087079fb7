//! One plugin through all its versions: validate, then swap.

mod account;
mod version;

use std::sync::{Arc, atomic::Ordering::Relaxed};

pub(crate) use account::{Account, count};
use parking_lot::Mutex;
use tracing::{info, warn};
use version::Candidate;
pub(crate) use version::{Code, Version};

use crate::{
    Guest, Update, check_plugin_name,
    config::Config,
    controller::Controller,
    engine::Shared,
    status::{ControllerStatus, PluginStatus, State},
};

pub(crate) struct Plugin {
    account: Arc<Account>,
    life: Mutex<Life>,
}

#[derive(Default)]
struct Life {
    last_good: Option<(Arc<Config>, Arc<dyn Guest>)>,
    version: Option<Version>,
    /// Why the files as they are do not run.
    refusal: Option<Refusal>,
    removed: bool,
}

#[derive(Clone, PartialEq)]
struct Refusal {
    state: State,
    reason: String,
}

impl Refusal {
    fn invalid(reason: String) -> Self {
        Self { state: State::Invalid, reason }
    }
}

impl Plugin {
    pub fn new(name: &str, shared: Arc<Shared>) -> Arc<Self> {
        Arc::new(Self { account: Arc::new(Account::new(name, shared)), life: Mutex::default() })
    }

    pub fn announce(&self, config: Option<&Config>) {
        let Some(config) = config else { return };
        self.account.set_config(Arc::new(config.clone()));
        // Its watches stay open, so that the version that follows need not list them again.
        if let Some(version) = self.life.lock().version.as_ref().filter(|version| !version.is_allowed_by(config)) {
            version.abort();
        }
    }

    pub async fn load(&self, update: Update) {
        self.announce(update.config.as_ref().ok());
        let fresh = async {
            check_plugin_name(&self.account.name).map_err(Refusal::invalid)?;
            let config = update.config.clone().map_err(Refusal::invalid)?;
            Candidate::validate(config, update.guest.clone().map_err(Refusal::invalid)?).await
        };
        let (candidate, refusal) = match fresh.await {
            Ok(candidate) => (Some(candidate), None),
            Err(refusal) => (self.fall_back(update.config.ok()).await, Some(refusal)),
        };

        let (mut life, plugin) = (self.life.lock(), &self.account.name);
        if life.removed {
            return;
        }
        if let Some(Refusal { state, reason }) = refusal.as_ref().filter(|_| refusal != life.refusal) {
            match candidate {
                Some(_) => warn!(plugin, "update refused, the last good version runs on: {reason}"),
                None => warn!(plugin, "{state}: {reason}"),
            }
        }
        life.refusal = refusal;
        let Some(candidate) = candidate else { return life.version.take().iter().for_each(Version::abort) };
        life.last_good = Some((candidate.config.clone(), candidate.guest.clone()));
        self.account.set_config(candidate.config.clone());
        if candidate.config.paused {
            life.version = None;
        } else if life.version.as_ref().is_none_or(|version| !version.is(&candidate)) {
            info!(plugin, version = candidate.version, digest = candidate.guest.digest(), "loaded");
            life.version.iter().for_each(Version::retire);
            // The old version is dropped only now, so watches that both have go on unbroken.
            life.version = Some(Version::start(candidate, self.account.clone()));
        }
    }

    /// The last good module with the new file or, failing that, with its old settings under the new file's grant.
    async fn fall_back(&self, new: Option<Config>) -> Option<Candidate> {
        let (old, guest) = self.last_good()?;
        let Some(new) = new else { return Candidate::validate((*old).clone(), guest).await.ok() };
        let mixed = Config { settings: old.settings.clone(), ..new.clone() };
        // Even if it cannot run, this is what a later fall-back must start from: the old grant is gone.
        self.remember(mixed.clone(), guest.clone());
        match Candidate::validate(new, guest.clone()).await {
            Ok(candidate) => Some(candidate),
            Err(_) => Candidate::validate(mixed, guest).await.ok(),
        }
    }

    pub fn controllers(&self) -> Vec<Arc<Controller>> {
        let life = self.life.lock();
        life.version
            .iter()
            .filter(|version| !version.is_aborted())
            .flat_map(|version| version.controllers.clone())
            .collect()
    }

    pub fn last_good(&self) -> Option<(Arc<Config>, Arc<dyn Guest>)> {
        self.life.lock().last_good.clone()
    }

    pub fn remember(&self, config: Config, guest: Arc<dyn Guest>) {
        self.life.lock().last_good = Some((Arc::new(config), guest));
    }

    /// Ends it, and lets the reconciles that are running finish.
    pub fn retire(&self) {
        let mut life = self.life.lock();
        (life.version, life.removed) = (None, true);
    }

    /// Ends it at once.
    pub fn remove(&self) {
        self.account.set_config(Arc::default());
        self.life.lock().version.iter().for_each(Version::abort);
        self.retire();
    }

    pub fn status(&self) -> PluginStatus {
        let life = self.life.lock();
        let version = life.version.as_ref().filter(|version| !version.is_aborted());
        let controllers = version.map(Version::status).unwrap_or_default();
        let paused = life.last_good.as_ref().filter(|(config, _)| config.paused);
        let refused = life.refusal.as_ref().map(|refusal| refusal.reason.clone());
        let (state, reason, refused) = match (version, paused, &life.refusal) {
            (Some(_), ..) => {
                let (state, reason) = summarise(&controllers);
                (state, reason, refused)
            }
            (None, Some((config, _)), _) => (
                State::Paused,
                Some(format!("to resume, remove `paused: true` from {}", config.file.display())),
                refused,
            ),
            (None, None, Some(refusal)) if life.version.is_none() => (refusal.state, refused, None),
            _ => (State::Waiting, Some("its module is being loaded".into()), None),
        };
        let counts = &self.account.counts;
        PluginStatus {
            name: crate::printable(&self.account.name),
            state,
            reason,
            refused,
            digest: version.map(|version| version.code.guest.digest().into()),
            version: version.map(|version| version.name.clone()),
            writes: counts.writes.load(Relaxed),
            skipped_writes: counts.skipped_writes.load(Relaxed),
            denials: counts.denials.load(Relaxed),
            traps: counts.traps.load(Relaxed),
            controllers,
        }
    }
}

/// A plugin runs if any of its controllers does.
fn summarise(controllers: &[ControllerStatus]) -> (State, Option<String>) {
    let first = |state| controllers.iter().find(|controller| controller.state == state);
    match (first(State::Running), first(State::Waiting), first(State::Failed)) {
        (None, Some(waiting), _) => (State::Waiting, waiting.reason.clone()),
        (None, None, Some(failed)) => (State::Invalid, failed.reason.clone()),
        _ => (State::Running, None),
    }
}
