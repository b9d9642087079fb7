//! What a plugin keeps from version to version: its identity, grant, budgets and counts.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use davit_contract::Error;
use parking_lot::{Mutex, RwLock};
use tokio::time::Instant;

use super::{budget::Budget, history::History, load::Load};
use crate::{
    account_name,
    call::{Fights, Printed, RecentEvents, RecentSecrets},
    config::Config,
    engine::Shared,
    grant::{self, Access},
    memo::Memo,
    rate::{Debt, Rate},
    redact::Secrets,
};

/// Log lines. More are dropped.
const LOGS: Rate = Rate::per_second(100, 1000);

pub(crate) struct Account {
    pub name: String,
    /// Who its requests are sent as.
    pub user: String,
    pub manager: String,
    pub shared: Arc<Shared>,
    /// The file whose `grants` and `secrets` are in force, for old versions too.
    config: RwLock<Arc<Config>>,
    pub memo: Mutex<Memo>,
    /// The values of `secrets` and the HTTP credentials that it has used.
    pub secrets: RwLock<Secrets>,
    pub recent_secrets: RecentSecrets,
    pub events: Mutex<RecentEvents>,
    pub counts: Counts,
    pub fights: Mutex<Fights>,
    pub history: Mutex<History>,
    pub printed: Mutex<Printed>,
    pub load: Arc<Load>,
    requests: Mutex<Budget>,
    logs: Mutex<Debt>,
}

#[derive(Default)]
pub(crate) struct Counts {
    pub writes: AtomicU64,
    pub skipped_writes: AtomicU64,
    pub denials: AtomicU64,
    pub traps: AtomicU64,
}

impl Account {
    pub fn new(name: &str, shared: Arc<Shared>) -> Self {
        let manager = account_name(name);
        let user = format!("system:serviceaccount:{}:{manager}", shared.namespace);
        let (config, memo, secrets, recent_secrets, events, counts, requests, logs) = Default::default();
        let (fights, history, printed) = Default::default();
        Self {
            name: name.into(),
            load: Arc::new(Load::new(shared.threads)),
            user,
            manager,
            shared,
            config,
            memo,
            secrets,
            recent_secrets,
            events,
            counts,
            fights,
            history,
            printed,
            requests,
            logs,
        }
    }

    pub fn config(&self) -> Arc<Config> {
        self.config.read().clone()
    }

    pub fn set_config(&self, config: Arc<Config>) {
        *self.config.write() = config;
    }

    pub fn check(&self, access: &Access, namespace: &str) -> Result<(), Error> {
        grant::check(&self.name, &self.config.read(), access, namespace)
    }

    /// Waits until the plugin may send another request.
    pub async fn pace(&self) {
        let wait = self.requests.lock().book(&self.shared.company, Instant::now());
        if !wait.is_zero() {
            tokio::time::sleep(wait).await;
        }
    }

    pub fn may_log(&self) -> bool {
        LOGS.allow(&mut self.logs.lock())
    }
}

pub(crate) fn count(counter: &AtomicU64) {
    counter.fetch_add(1, Relaxed);
}
