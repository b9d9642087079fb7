//! One module with one file: checked, then running.

use std::{collections::HashMap, sync::Arc};

use davit_contract::Description;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::{Account, Refusal};
use crate::{
    Guest,
    config::{Config, Limits},
    controller::Controller,
    describe,
    grant::Wants,
    identify, printable,
    queue::Queue,
    status::{ControllerStatus, State},
};

/// A module and a file that go together.
pub(super) struct Candidate {
    pub config: Arc<Config>,
    pub guest: Arc<dyn Guest>,
    pub version: String,
    description: Description,
}

impl Candidate {
    pub async fn validate(config: Config, guest: Arc<dyn Guest>) -> Result<Self, Refusal> {
        let about = identify(&*guest, &config.limits()).await.map_err(Refusal::invalid)?;
        let description = describe(&*guest, &config).await.map_err(Refusal::invalid)?;
        let unmet = Wants::of(&description).unmet(&config).phrases();
        if !unmet.is_empty() {
            let more = if unmet.len() > 3 { format!("; and {} more", unmet.len() - 3) } else { String::new() };
            let wanted = unmet[..unmet.len().min(3)].join("; ");
            let reason = format!("it wants: {wanted}{more}. To see all and allow it: {}", config.grant_command());
            return Err(Refusal { state: State::AwaitingGrant, reason });
        }
        Ok(Self { config: Arc::new(config), guest, version: about.version, description })
    }
}

/// What a version's controllers share.
pub(crate) struct Code {
    pub account: Arc<Account>,
    pub guest: Arc<dyn Guest>,
    pub settings: Vec<u8>,
    pub limits: Limits,
    pub field_managers: Vec<String>,
    /// By controller, for those that run.
    pub queues: HashMap<String, Arc<Queue>>,
    /// Reconciles that may run at once.
    pub slots: Semaphore,
    /// Starts no more calls.
    pub retired: CancellationToken,
    /// Also stops those that are running.
    pub aborted: CancellationToken,
}

/// Dropping it lets running reconciles finish, and starts no more.
pub(crate) struct Version {
    pub name: String,
    pub code: Arc<Code>,
    config: Arc<Config>,
    wants: Wants,
    pub controllers: Vec<Arc<Controller>>,
}

impl Version {
    pub(super) fn start(candidate: Candidate, account: Arc<Account>) -> Self {
        let Candidate { config, guest, version: name, description } = candidate;
        let (wants, limits) = (Wants::of(&description), config.limits());
        let queue = |name: &String| (name.clone(), account.shared.queue(&account.name, name));
        let aborted = account.shared.abort.child_token();
        let code = Arc::new(Code {
            guest: guest.fresh(),
            settings: config.settings_json(),
            field_managers: description.field_managers,
            queues: description.controllers.iter().filter(|c| c.skipped.is_none()).map(|c| queue(&c.name)).collect(),
            slots: Semaphore::new(limits.concurrency),
            retired: aborted.child_token(),
            aborted,
            limits,
            account,
        });
        let start = |mut declared: davit_contract::Controller| {
            declared.skipped = declared.skipped.map(|reason| printable(&reason));
            Controller::start(declared, code.clone(), &config.grants)
        };
        let controllers = description.controllers.into_iter().map(start).collect();
        Self { name, code, config, wants, controllers }
    }

    /// Whether starting `candidate` would change nothing.
    pub(super) fn is(&self, candidate: &Candidate) -> bool {
        !self.is_aborted() && self.config == candidate.config && self.code.guest.digest() == candidate.guest.digest()
    }

    pub fn is_allowed_by(&self, config: &Config) -> bool {
        self.wants.unmet(config).phrases().is_empty()
            && self.controllers.iter().all(|controller| controller.watches_are_allowed_by(&config.grants))
    }

    pub fn retire(&self) {
        self.code.retired.cancel();
    }

    pub fn abort(&self) {
        self.code.aborted.cancel();
    }

    pub fn is_aborted(&self) -> bool {
        self.code.aborted.is_cancelled()
    }

    pub fn status(&self) -> Vec<ControllerStatus> {
        self.controllers.iter().map(|controller| controller.status()).collect()
    }
}

impl Drop for Version {
    fn drop(&mut self) {
        self.retire();
    }
}
