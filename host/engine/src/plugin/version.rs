//! One module with one file: checked, then running.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::AtomicUsize},
};

use davit_contract::Description;
use futures::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::{Account, Refusal};
use crate::{
    Guest,
    config::{Config, Limits},
    controller::Controller,
    describe,
    election::{Finalizers, Term},
    grant::{Grant, Wants},
    identify, printable,
    queue::Queue,
    status::State,
};

/// A module and a file that go together.
pub(crate) struct Candidate {
    pub config: Arc<Config>,
    pub guest: Arc<dyn Guest>,
    pub version: String,
    description: Description,
}

impl Candidate {
    pub(super) async fn validate(config: Config, guest: Arc<dyn Guest>) -> Result<Self, Refusal> {
        let about = identify(&*guest, &config.limits()).await.map_err(Refusal::invalid)?;
        let description = describe(&*guest, &config).await.map_err(Refusal::invalid)?;
        if let Some(reason) = Wants::of(&description).complaint(&config) {
            return Err(Refusal { state: State::AwaitingGrant, reason });
        }
        Ok(Self { config: Arc::new(config), guest, version: about.version, description })
    }

    pub fn is_allowed_by(&self, config: &Config) -> bool {
        *config == *self.config || Wants::of(&self.description).complaint(config).is_none()
    }

    pub fn finalizers(&self) -> Finalizers {
        Finalizers::of(&self.description.finalizers, &self.config.grants)
    }
}

/// Whether starting the one in place of the other would change nothing.
impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.config == other.config && self.guest.digest() == other.guest.digest()
    }
}

/// What a version's controllers share.
pub(crate) struct Code {
    pub account: Arc<Account>,
    pub guest: Arc<dyn Guest>,
    pub settings: Vec<u8>,
    pub limits: Limits,
    pub field_managers: Vec<String>,
    /// `None` on a standby, which only keeps its caches.
    pub term: Option<Arc<Term>>,
    /// By controller, for those that run.
    pub queues: HashMap<String, Arc<Queue>>,
    /// Reconciles that may run at once.
    pub slots: Semaphore,
    /// The bytes of the values that it has computed for its indexes.
    pub indexed: AtomicUsize,
    /// The watches that it has added at run time, and their feeds, by plural.
    pub added: Mutex<HashMap<String, (usize, usize)>>,
    /// Starts no more calls.
    pub retired: CancellationToken,
    /// Also stops those that are running.
    pub aborted: CancellationToken,
}

/// Dropping it lets running reconciles finish, and starts no more.
pub(crate) struct Version {
    pub code: Arc<Code>,
    pub controllers: Vec<Arc<Controller>>,
}

impl Version {
    pub(super) fn start(candidate: &Candidate, account: Arc<Account>, term: Option<Arc<Term>>) -> Self {
        let Candidate { config, guest, description, .. } = candidate;
        let running = description.controllers.iter().filter(|it| it.skipped.is_none() && term.is_some());
        let queues = running.map(|it| (it.name.clone(), account.shared.queue(&account.name, &it.name))).collect();
        let (limits, aborted) =
            (config.limits(), term.as_ref().map(|term| term.ended.child_token()).unwrap_or_default());
        let code = Arc::new(Code {
            guest: guest.fresh(),
            settings: config.settings_json(),
            field_managers: description.field_managers.clone(),
            slots: Semaphore::new(limits.concurrency),
            indexed: AtomicUsize::new(0),
            added: Mutex::default(),
            retired: aborted.child_token(),
            term,
            queues,
            aborted,
            limits,
            account,
        });
        let start = |mut declared: davit_contract::Controller| {
            declared.skipped = declared.skipped.map(|reason| printable(&reason));
            Controller::start(declared, code.clone(), &config.grants)
        };
        let controllers: Vec<_> = description.controllers.iter().cloned().map(start).collect();
        if let Some(term) = &code.term {
            let mut jobs: FuturesUnordered<_> = controllers.iter().flat_map(Controller::jobs).collect();
            let work =
                code.aborted.clone().run_until_cancelled_owned(async move { while jobs.next().await.is_some() {} });
            code.account.shared.tasks.spawn(term.versions.track_future(code.account.load.clone().run(Box::pin(work))));
        }
        Self { code, controllers }
    }

    pub fn watches_are_allowed_by(&self, grant: &Grant) -> bool {
        self.controllers.iter().all(|controller| controller.watches_are_allowed_by(grant))
    }

    pub fn retire(&self) {
        self.code.retired.cancel();
    }

    pub fn abort(&self) {
        self.code.aborted.cancel();
    }
}

impl Drop for Version {
    fn drop(&mut self) {
        self.retire();
    }
}
