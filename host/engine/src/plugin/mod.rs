//! One plugin through all its versions: validate, then swap.

mod account;
mod budget;
mod history;
mod load;
mod report;
mod version;

use std::sync::Arc;

pub(crate) use account::{Account, count};
pub(crate) use budget::Company;
pub(crate) use history::Past;
pub use load::Threads;
pub(crate) use load::pause;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};
use version::Candidate;
pub(crate) use version::{Code, Version};

use crate::{
    Guest, Update, check_plugin_name,
    config::Config,
    controller::Controller,
    election::{Finalizers, Term},
    engine::Shared,
    status::State,
};

pub(crate) struct Plugin {
    account: Arc<Account>,
    life: Mutex<Life>,
    loads: watch::Sender<()>,
}

#[derive(Default)]
struct Life {
    last_good: Option<(Arc<Config>, Arc<dyn Guest>)>,
    /// What runs whenever this replica leads.
    accepted: Option<Arc<Candidate>>,
    /// A new file has taken rights from `accepted`, and what follows it is not ready.
    overruled: bool,
    role: Role,
    /// `accepted`, running or keeping its caches warm.
    version: Option<Version>,
    /// Why the files as they are do not run.
    refusal: Option<Refusal>,
    removed: bool,
}

/// Whether this replica is the one to run a plugin.
pub(crate) enum Role {
    Leader(Arc<Term>),
    Standby { state: State, reason: String, warm: bool },
}

impl Default for Role {
    fn default() -> Self {
        Self::Standby { state: State::Waiting, reason: "its Lease is being taken".into(), warm: false }
    }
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
        let (life, loads) = Default::default();
        Arc::new(Self { account: Arc::new(Account::new(name, shared)), life, loads })
    }

    pub fn name(&self) -> &str {
        &self.account.name
    }

    pub fn announce(&self, config: Option<&Config>) {
        let Some(config) = config else { return };
        self.account.set_config(Arc::new(config.clone()));
        let life = &mut *self.life.lock();
        if life.accepted.as_ref().is_some_and(|accepted| !accepted.is_allowed_by(config))
            || life.version.as_ref().is_some_and(|version| !version.watches_are_allowed_by(&config.grants))
        {
            life.overruled = true;
            // Its watches stay open, so that the version that follows need not list them again.
            life.version.iter().for_each(Version::abort);
        }
    }

    pub async fn load(&self, update: Update) {
        self.announce(update.config.as_ref().ok());
        let fresh = async {
            check_plugin_name(self.name()).map_err(Refusal::invalid)?;
            let config = update.config.clone().map_err(Refusal::invalid)?;
            self.validate(config, update.guest.clone().map_err(Refusal::invalid)?).await
        };
        let (candidate, refusal) = match fresh.await {
            Ok(candidate) => (Some(candidate), None),
            Err(refusal) => (self.fall_back(update.config.ok()).await, Some(refusal)),
        };

        let (mut life, plugin) = (self.life.lock(), self.name());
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
        match &candidate {
            Some(candidate) => {
                life.last_good = Some((candidate.config.clone(), candidate.guest.clone()));
                self.account.set_config(candidate.config.clone());
            }
            None => life.version.iter().for_each(Version::abort),
        }
        let (candidate, overruled) = (candidate.filter(|it| !it.config.paused), std::mem::take(&mut life.overruled));
        if overruled || candidate.as_ref() != life.accepted.as_deref() {
            candidate.iter().for_each(|it| info!(plugin, version = it.version, digest = it.guest.digest(), "loaded"));
            life.accepted = candidate.map(Arc::new);
            self.restart(&mut life);
        }
        self.loads.send_replace(());
    }

    async fn validate(&self, config: Config, guest: Arc<dyn Guest>) -> Result<Candidate, Refusal> {
        self.account.load.clone().run(Box::pin(Candidate::validate(config, guest))).await
    }

    /// The last good module with the new file or, failing that, with its old settings under the new file's grant.
    async fn fall_back(&self, new: Option<Config>) -> Option<Candidate> {
        let (old, guest) = self.last_good()?;
        let Some(new) = new else { return self.validate((*old).clone(), guest).await.ok() };
        let mixed = Config { settings: old.settings.clone(), ..new.clone() };
        // Even if it cannot run, this is what a later fall-back must start from: the old grant is gone.
        self.remember(Some((mixed.clone(), guest.clone())));
        match self.validate(new, guest.clone()).await {
            Ok(candidate) => Some(candidate),
            Err(_) => self.validate(mixed, guest).await.ok(),
        }
    }

    /// Starts what `accepted` and the role call for, in place of what runs.
    fn restart(&self, life: &mut Life) {
        life.version.iter().for_each(Version::retire);
        let term = match &life.role {
            _ if life.overruled => return,
            Role::Leader(term) => Some(term.clone()),
            Role::Standby { warm: true, .. } => None,
            Role::Standby { warm: false, .. } => return life.version = None,
        };
        // The old version is dropped only now, so watches that both have go on unbroken.
        life.version = life.accepted.as_ref().map(|accepted| Version::start(accepted, self.account.clone(), term));
    }

    pub fn controllers(&self) -> Vec<Arc<Controller>> {
        let life = self.life.lock();
        life.version.iter().filter(|_| !life.overruled).flat_map(|version| version.controllers.clone()).collect()
    }

    pub fn last_good(&self) -> Option<(Arc<Config>, Arc<dyn Guest>)> {
        self.life.lock().last_good.clone()
    }

    pub fn remember(&self, version: Option<(Config, Arc<dyn Guest>)>) {
        let life = &mut *self.life.lock();
        life.last_good = version.map(|(config, guest)| (Arc::new(config), guest));
        if life.last_good.is_none() && life.accepted.is_some() {
            life.overruled = true;
            life.version.iter().for_each(Version::abort);
        }
    }

    /// Ends it, and lets the reconciles that are running finish.
    pub fn retire(&self) {
        let mut life = self.life.lock();
        (life.version, life.accepted, life.removed) = (None, None, true);
    }

    /// Ends it at once.
    pub fn remove(&self) {
        self.account.set_config(Arc::default());
        self.life.lock().version.iter().for_each(Version::abort);
        self.retire();
    }
}

/// For its campaign.
impl Plugin {
    pub fn set_role(&self, role: Role) {
        let life = &mut *self.life.lock();
        let is_change = match (&life.role, &role) {
            (Role::Standby { warm: was, .. }, Role::Standby { warm, .. }) => was != warm,
            _ => true,
        };
        if matches!(role, Role::Leader(_)) {
            // Another replica may have run it since this was noted.
            *self.account.memo.lock() = Default::default();
        }
        life.role = role;
        if is_change {
            self.restart(life);
        }
    }

    pub fn is_standing_by_for(&self, why: &str) -> bool {
        matches!(&self.life.lock().role, Role::Standby { reason, .. } if reason == why)
    }

    pub fn can_run(&self) -> bool {
        self.life.lock().accepted.is_some()
    }

    pub fn is_removed(&self) -> bool {
        self.life.lock().removed
    }

    pub fn finalizers(&self) -> Finalizers {
        self.life.lock().accepted.as_ref().map(|accepted| accepted.finalizers()).unwrap_or_default()
    }

    /// Marked after each load.
    pub fn loads(&self) -> watch::Receiver<()> {
        self.loads.subscribe()
    }

    /// A token that is cancelled when the host stops all calls.
    pub fn abort_token(&self) -> CancellationToken {
        self.account.shared.abort.child_token()
    }

    pub fn rbac_command(&self) -> String {
        self.account.config().rbac_command()
    }
}
