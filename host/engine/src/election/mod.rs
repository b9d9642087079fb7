//! Which replica runs which plugin: each plugin has a Lease, and only its holder reconciles.

mod board;
mod campaign;
mod lease;
mod spread;
mod term;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use board::Board;
use campaign::Campaign;
use davit_contract::{Cause, Error};
pub use lease::{Finalizers, Lease, Leases};
use parking_lot::Mutex;
pub(crate) use term::Term;
use tokio::{sync::Semaphore, task::JoinHandle};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    account_name,
    cache::{Caches, Spec, Subscription},
    engine::Shared,
    fields::Fields,
    plugin::Plugin,
    printable,
    status::Leftover,
};

const RENEW: Duration = Duration::from_secs(4);
/// Each request in flight takes a connection, and the Leases of one host all fall due together.
const REQUESTS: usize = 8;
const RETRY: Duration = Duration::from_secs(1);

/// How a replica stands for election.
pub struct Candidacy {
    /// No other living process may have it.
    pub identity: String,
    /// Share the plugins out with other replicas that do so, and watch only for those that run here.
    pub spread: bool,
}

/// A plugin, and the task of its campaign.
type Entered = (Arc<Plugin>, JoinHandle<()>);

pub(crate) struct Election {
    pub identity: String,
    shared: Arc<Shared>,
    board: Arc<Board>,
    requests: Semaphore,
    /// With `spread`, the plugins that are this replica's to run.
    shares: Option<Mutex<BTreeSet<String>>>,
    /// The latest of each name.
    campaigns: Mutex<HashMap<String, Entered>>,
    /// The watch of the Leases and the tasks of `spread`, until the election ends.
    running: Mutex<Option<(Subscription, Vec<AbortOnDropHandle<()>>)>>,
}

impl Election {
    pub fn start(Candidacy { identity, spread }: Candidacy, shared: Arc<Shared>) -> Arc<Self> {
        let (board, campaigns, running) = Default::default();
        let election = Arc::new(Self {
            identity,
            shared,
            board,
            requests: Semaphore::new(REQUESTS),
            shares: spread.then(Mutex::default),
            campaigns,
            running,
        });
        let shared = &election.shared;
        let spec = Spec {
            kind: Lease::kind(),
            namespace: shared.namespace.clone(),
            labels: lease::SELECTOR.parse().unwrap_or_default(),
            fields: Fields::default(),
            metadata_only: false,
        };
        // Apart from the plugins' caches, where their writes could put it in doubt.
        let caches = Caches::new(shared.cluster.clone(), shared.discovery.clone(), shared.tasks.clone());
        let mut tasks = vec![];
        if spread {
            tasks.extend([
                tokio::spawn(spread::announce(election.clone())),
                tokio::spawn(spread::follow(election.clone())),
            ]);
        }
        let tasks = tasks.into_iter().map(AbortOnDropHandle::new).collect();
        *election.running.lock() = Some((caches.subscribe(spec, election.board.clone()), tasks));
        election
    }

    /// Campaigns for a plugin until it is removed.
    pub fn enter(self: &Arc<Self>, plugin: Arc<Plugin>) {
        let mut campaigns = self.campaigns.lock();
        campaigns.retain(|_, (_, task)| !task.is_finished());
        let (earlier, campaign) = (campaigns.remove(plugin.name()), Campaign::new(self.clone(), plugin.clone()));
        let task = tokio::spawn(async move {
            // A namesake that was just removed has the same identity, and would release the Lease that this one took.
            if let Some((_, earlier)) = earlier {
                _ = earlier.await;
            }
            campaign.run().await;
        });
        campaigns.insert(plugin.name().into(), (plugin, task));
    }

    /// A plugin has been loaded or removed.
    pub fn reconsider(&self) {
        self.board.changes.send_replace(());
    }

    /// Gives up every Lease. The plugins have been retired.
    pub async fn end(&self) {
        drop(self.running.lock().take());
        self.reconsider();
        let campaigns = std::mem::take(&mut *self.campaigns.lock());
        if self.shares.is_some()
            && let Ok(Some(own)) = self.leases().get(&spread::lease_name(&self.identity)).await
        {
            _ = self.leases().delete(&own).await;
        }
        for (_, task) in campaigns.into_values() {
            _ = task.await;
        }
    }

    pub fn holder(&self, plugin: &str) -> Option<String> {
        self.board.get(&account_name(plugin))?.holder().map(printable)
    }

    /// Plugins with finalizers that no replica runs, and that `is_here` does not know.
    pub fn leftovers(&self, is_here: impl Fn(&str) -> bool) -> Vec<Leftover> {
        let unheld = self.board.all().into_iter().filter(|record| record.holder().is_none());
        let found = unheld.filter_map(|record| {
            let name = printable(record.lease.plugin().filter(|name| !is_here(name))?);
            let finalizers: Vec<_> = record.lease.finalizers().names.iter().map(|name| printable(name)).collect();
            (!finalizers.is_empty()).then_some(Leftover { name, finalizers })
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by(|a, b| a.name.cmp(&b.name));
        found
    }

    fn leases(&self) -> Leases<'_> {
        Leases { cluster: &*self.shared.cluster, namespace: &self.shared.namespace }
    }

    fn has_list(&self) -> bool {
        self.running.lock().as_ref().is_some_and(|(watch, _)| watch.health().has_list())
    }

    fn is_assigned(&self, plugin: &str) -> bool {
        self.shares.as_ref().is_none_or(|shares| shares.lock().contains(plugin))
    }

    fn runnable(&self) -> BTreeSet<String> {
        self.campaigns.lock().iter().filter(|(_, (plugin, _))| plugin.can_run()).map(|(name, _)| name.clone()).collect()
    }

    /// Takes, renews or releases a Lease. `None` if it is not as `known`; the board then has it as it is.
    async fn write(
        &self,
        name: &str,
        known: Option<&Lease>,
        hold: bool,
        annotation: Option<(&str, String)>,
    ) -> Result<Option<Lease>, Error> {
        let _turn = self.requests.acquire().await;
        let (holder, now) = (hold.then_some(&*self.identity), self.shared.outside.now());
        let error = match self.leases().write((name, known), holder, annotation, now).await {
            Ok(lease) => {
                self.board.note(lease.clone(), true);
                return Ok(Some(lease));
            }
            Err(error) => error,
        };
        if !matches!((error.cause, known), (Cause::AlreadyExists | Cause::Conflict, _) | (Cause::NotFound, Some(_))) {
            return Err(error);
        }
        match self.leases().get(name).await? {
            Some(lease) => self.board.note(lease, false),
            None => self.board.note_gone(name),
        }
        Ok(None)
    }
}
