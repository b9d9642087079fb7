//! The plugins of one host.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tokio_util::{sync::CancellationToken, task::TaskTracker};
use tracing::info;

use crate::{
    Cluster, Guest, Outside,
    cache::{Caches, Health},
    config::Config,
    controller::Controller,
    discovery::{Discovery, is_segment},
    election::{Candidacy, Election, Term},
    plugin::{Company, Plugin, Role, Threads},
    queue::Queue,
    status::{Explanation, PluginStatus, Status, WatchStatus},
};

/// Runs plugins against one cluster.
pub struct Engine {
    pub(crate) shared: Arc<Shared>,
    election: Option<Arc<Election>>,
    plugins: Mutex<BTreeMap<String, Arc<Plugin>>>,
}

/// How an [`Engine`] runs.
#[derive(Default)]
pub struct Options {
    /// Where the plugins' ServiceAccounts and Leases are.
    pub namespace: String,
    /// With `None`, every plugin runs here, and no Lease is touched.
    pub candidacy: Option<Candidacy>,
    /// If set, nothing is changed, and this is given the text of each change that would be made.
    pub dry_run: Option<Print>,
    /// With `None`, no thread is started.
    pub threads: Option<Threads>,
}

type Print = Box<dyn Fn(&str) + Send + Sync>;

/// A plugin's files as they are now, or what is wrong with them.
pub struct Update {
    pub config: Result<Config, String>,
    pub guest: Result<Arc<dyn Guest>, String>,
}

/// What all plugins share.
pub(crate) struct Shared {
    pub cluster: Arc<dyn Cluster>,
    pub outside: Arc<dyn Outside>,
    pub discovery: Arc<Discovery>,
    pub caches: Caches,
    /// Where the plugins' ServiceAccounts are.
    pub namespace: String,
    pub tasks: TaskTracker,
    /// Stops calls that are still running.
    pub abort: CancellationToken,
    /// See [`Stepped`](crate::Stepped).
    pub stepped: bool,
    pub dry_run: Option<Print>,
    pub threads: Option<Threads>,
    pub company: Company,
    queues: Mutex<HashMap<(String, String), Weak<Queue>>>,
}

/// The name of a plugin's ServiceAccount and default field manager.
pub fn account_name(plugin: &str) -> String {
    format!("davit-{plugin}")
}

/// A plugin's name goes into the names of its ServiceAccount and roles.
pub fn check_plugin_name(name: &str) -> Result<(), String> {
    let usable = is_segment(name) && !name.contains('.') && account_name(name).len() <= 63;
    let rule = "use up to 57 lower-case letters, digits and inner dashes";
    if usable { Ok(()) } else { Err(format!("{name:?} cannot be a plugin's name; rename its files: {rule}")) }
}

impl Engine {
    pub fn new(cluster: Arc<dyn Cluster>, outside: Arc<dyn Outside>, options: Options) -> Self {
        Self::build(cluster, outside, options, false)
    }

    pub(crate) fn build(cluster: Arc<dyn Cluster>, outside: Arc<dyn Outside>, options: Options, stepped: bool) -> Self {
        let Options { namespace, candidacy, dry_run, threads } = options;
        let (discovery, tasks) = (Arc::new(Discovery::new(cluster.clone())), TaskTracker::new());
        let caches = Caches::new(cluster.clone(), discovery.clone(), tasks.clone());
        let (abort, company, queues) = Default::default();
        let shared = Arc::new(Shared {
            cluster,
            outside,
            discovery,
            caches,
            namespace,
            tasks,
            abort,
            stepped,
            dry_run,
            threads,
            company,
            queues,
        });
        let election = candidacy.map(|candidacy| Election::start(candidacy, shared.clone()));
        Self { shared, election, plugins: Mutex::default() }
    }

    /// Puts a new file's grant in force at once, ahead of the [`load`](Self::load) that may wait for a compiler.
    pub fn announce(&self, name: &str, config: Option<&Config>) {
        self.plugin(name).announce(config);
    }

    /// Starts a plugin, or swaps in a new version of it. If the update is refused, the last good version runs on, as
    /// far as the new grant allows. Loads of one plugin must not overlap.
    pub async fn load(&self, name: &str, update: Update) {
        self.plugin(name).load(update).await;
        self.election.iter().for_each(|election| election.reconsider());
    }

    /// The file and module that a refused update falls back to.
    pub fn last_good(&self, name: &str) -> Option<(Arc<Config>, Arc<dyn Guest>)> {
        self.plugins.lock().get(name)?.last_good()
    }

    /// Gives a plugin a version to fall back to, from an earlier run.
    pub fn remember(&self, name: &str, config: Config, guest: Arc<dyn Guest>) {
        self.plugin(name).remember(Some((config, guest)));
    }

    /// Stops a plugin's version at once, and does not fall back to it. A [`load`](Self::load) must follow.
    pub fn disown(&self, name: &str) {
        self.plugin(name).remember(None);
    }

    /// Stops a plugin. Nothing in the cluster is deleted.
    pub fn remove(&self, name: &str) {
        if let Some(plugin) = self.plugins.lock().remove(name) {
            plugin.remove();
            self.election.iter().for_each(|election| election.reconsider());
            info!(plugin = name, "removed");
        }
    }

    pub fn status(&self) -> Status {
        let plugins: Vec<_> = self.plugins.lock().values().cloned().collect();
        let watches = self.shared.caches.all().into_iter().map(|(store, subscribers)| {
            let (spec, (objects, bytes)) = (&store.spec, store.size());
            let problem = match store.health() {
                Health::Live => None,
                Health::Listing => Some("being listed".into()),
                Health::NotServed => Some("not served".into()),
                Health::Failing(why) | Health::Stale(why) => Some(why),
            };
            let (kind, namespace, metadata_only) = (spec.kind.to_string(), spec.namespace.clone(), spec.metadata_only);
            let (labels, fields) = (spec.labels.to_string(), spec.fields.to_string());
            let silent_seconds = store.silence().as_secs();
            WatchStatus {
                kind,
                api_version: spec.kind.api_version.clone(),
                namespace,
                labels,
                fields,
                metadata_only,
                subscribers,
                objects,
                bytes,
                silent_seconds,
                problem,
            }
        });
        let mut watches: Vec<_> = watches.collect();
        watches.sort_by(|a, b| (&a.kind, &a.namespace).cmp(&(&b.kind, &b.namespace)));
        let election = self.election.as_ref();
        let holder = |plugin: &Plugin| election.and_then(|election| election.holder(plugin.name()));
        let is_here = |name: &str| plugins.binary_search_by(|plugin| plugin.name().cmp(name)).is_ok();
        Status {
            identity: election.map(|election| election.identity.clone()),
            plugins: plugins.iter().map(|plugin| PluginStatus { holder: holder(plugin), ..plugin.status() }).collect(),
            removed: election.map(|election| election.leftovers(is_here)).unwrap_or_default(),
            watches,
        }
    }

    /// The last reconciles of a key. `None` if there is no such plugin.
    pub fn explain(&self, plugin: &str, key: &str) -> Option<Explanation> {
        let plugin = self.plugins.lock().get(plugin).cloned()?;
        Some(plugin.explain(key))
    }

    /// Starts no more reconciles, gives those that are running `grace` to finish, and waits for every task to end.
    /// With an election they get less, so that another replica can take over.
    pub async fn shut_down(&self, grace: Duration) {
        std::mem::take(&mut *self.plugins.lock()).values().for_each(|plugin| plugin.retire());
        if let Some(election) = &self.election {
            _ = tokio::time::timeout(grace, election.end()).await;
            self.shared.abort.cancel();
        }
        self.shared.tasks.close();
        if tokio::time::timeout(grace, self.shared.tasks.wait()).await.is_err() {
            self.shared.abort.cancel();
            self.shared.tasks.wait().await;
        }
    }

    pub(crate) fn controllers(&self) -> Vec<Arc<Controller>> {
        self.plugins.lock().values().flat_map(|plugin| plugin.controllers()).collect()
    }

    fn plugin(&self, name: &str) -> Arc<Plugin> {
        let new = || {
            let plugin = Plugin::new(name, self.shared.clone());
            match &self.election {
                Some(election) => election.enter(plugin.clone()),
                None => plugin.set_role(Role::Leader(Arc::new(Term::new(plugin.abort_token(), None, None)))),
            }
            plugin
        };
        self.plugins.lock().entry(name.into()).or_insert_with(new).clone()
    }
}

impl Shared {
    /// A controller's queue. It is the same one for as long as any version of the controller has a key running.
    pub fn queue(&self, plugin: &str, controller: &str) -> Arc<Queue> {
        let mut queues = self.queues.lock();
        queues.retain(|_, queue| queue.strong_count() > 0);
        let slot = queues.entry((plugin.into(), controller.into())).or_default();
        slot.upgrade().unwrap_or_else(|| {
            let queue = Arc::new(if self.stepped { Queue::unpaced() } else { Queue::default() });
            *slot = Arc::downgrade(&queue);
            queue
        })
    }
}
