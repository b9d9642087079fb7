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
    plugin::Plugin,
    queue::Queue,
    status::{Status, WatchStatus},
};

/// Runs plugins against one cluster.
pub struct Engine {
    pub(crate) shared: Arc<Shared>,
    plugins: Mutex<BTreeMap<String, Arc<Plugin>>>,
}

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
    /// Plugins will act as ServiceAccounts of `namespace`.
    pub fn new(cluster: Arc<dyn Cluster>, outside: Arc<dyn Outside>, namespace: &str) -> Self {
        Self::build(cluster, outside, namespace, false)
    }

    pub(crate) fn build(cluster: Arc<dyn Cluster>, outside: Arc<dyn Outside>, namespace: &str, stepped: bool) -> Self {
        let (discovery, tasks) = (Arc::new(Discovery::new(cluster.clone())), TaskTracker::new());
        let caches = Caches::new(cluster.clone(), discovery.clone(), tasks.clone());
        let (abort, queues) = Default::default();
        let shared =
            Shared { cluster, outside, discovery, caches, namespace: namespace.into(), tasks, abort, stepped, queues };
        Self { shared: Arc::new(shared), plugins: Mutex::default() }
    }

    /// Puts a new file's grant in force at once, ahead of the [`load`](Self::load) that may wait for a compiler.
    pub fn announce(&self, name: &str, config: Option<&Config>) {
        self.plugin(name).announce(config);
    }

    /// Starts a plugin, or swaps in a new version of it. If the update is refused, the last good version runs on, as
    /// far as the new grant allows. Loads of one plugin must not overlap.
    pub async fn load(&self, name: &str, update: Update) {
        self.plugin(name).load(update).await;
    }

    /// The file and module that a refused update falls back to.
    pub fn last_good(&self, name: &str) -> Option<(Arc<Config>, Arc<dyn Guest>)> {
        self.plugins.lock().get(name)?.last_good()
    }

    /// Gives a plugin a version to fall back to, from an earlier run.
    pub fn remember(&self, name: &str, config: Config, guest: Arc<dyn Guest>) {
        self.plugin(name).remember(config, guest);
    }

    /// Stops a plugin. Nothing in the cluster is deleted.
    pub fn remove(&self, name: &str) {
        if let Some(plugin) = self.plugins.lock().remove(name) {
            plugin.remove();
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
            WatchStatus { kind, namespace, labels, fields, metadata_only, subscribers, objects, bytes, problem }
        });
        let mut watches: Vec<_> = watches.collect();
        watches.sort_by(|a, b| (&a.kind, &a.namespace).cmp(&(&b.kind, &b.namespace)));
        Status { plugins: plugins.iter().map(|plugin| plugin.status()).collect(), watches }
    }

    /// Starts no more reconciles, gives those that are running `grace` to finish, and waits for every task to end.
    pub async fn shut_down(&self, grace: Duration) {
        std::mem::take(&mut *self.plugins.lock()).values().for_each(|plugin| plugin.retire());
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
        self.plugins.lock().entry(name.into()).or_insert_with(|| Plugin::new(name, self.shared.clone())).clone()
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
