//! One watch for each kind and scope, for as long as anyone subscribes to it.

use std::{
    ops::Deref,
    sync::{Arc, Weak},
};

use davit_contract::Kind;
use parking_lot::RwLock;
use tokio::sync::Notify;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use super::{Spec, Store, Subscriber, watcher::Watcher};
use crate::{cluster::Cluster, discovery::Discovery};

type ByPlural = std::collections::HashMap<String, Vec<(Arc<Store>, Weak<Running>)>>;

pub(crate) struct Caches {
    cluster: Arc<dyn Cluster>,
    discovery: Arc<Discovery>,
    tasks: TaskTracker,
    stores: Arc<RwLock<ByPlural>>,
    /// Cuts short the wait of watches that have failed.
    pub retry: Arc<Notify>,
}

/// Dropping the last reference ends the watch and frees its objects.
struct Running {
    store: Arc<Store>,
    stores: Arc<RwLock<ByPlural>>,
    _watcher: AbortOnDropHandle<()>,
}

pub(crate) struct Subscription {
    running: Arc<Running>,
    subscriber: Arc<dyn Subscriber>,
}

impl Caches {
    pub fn new(cluster: Arc<dyn Cluster>, discovery: Arc<Discovery>, tasks: TaskTracker) -> Self {
        Self { cluster, discovery, tasks, stores: Arc::default(), retry: Arc::default() }
    }

    pub fn subscribe(&self, spec: Spec, subscriber: Arc<dyn Subscriber>) -> Subscription {
        let running = {
            let mut stores = self.stores.write();
            let siblings = stores.entry(spec.kind.plural.clone()).or_default();
            let shared =
                siblings.iter().filter(|(store, _)| store.spec == spec).find_map(|(_, running)| running.upgrade());
            shared.unwrap_or_else(|| {
                let store = Arc::new(Store::new(spec));
                let watcher = Watcher::new(store.clone(), self.cluster.clone(), self.discovery.clone());
                let _watcher = AbortOnDropHandle::new(self.tasks.spawn(watcher.run(self.retry.clone())));
                let running = Arc::new(Running { store: store.clone(), stores: self.stores.clone(), _watcher });
                siblings.push((store, Arc::downgrade(&running)));
                running
            })
        };
        running.store.subscribe(subscriber.clone());
        Subscription { running, subscriber }
    }

    /// The stores that may hold an object of this kind, in any version. A key that ends in `/` has no name yet.
    pub fn holding(&self, kind: &Kind, key: &str) -> Vec<Arc<Store>> {
        let (namespace, name) = crate::split_key(key);
        let stores = self.stores.read();
        let stores = stores.get(&kind.plural).into_iter().flatten().map(|(store, _)| store);
        let may_hold = |spec: &Spec| {
            spec.kind.group() == kind.group() && spec.covers(namespace) && (name.is_empty() || spec.fields.admits(key))
        };
        stores.filter(|store| may_hold(&store.spec)).cloned().collect()
    }

    /// Each store, and how many subscribe to it.
    pub fn all(&self) -> Vec<(Arc<Store>, usize)> {
        self.stores.read().values().flatten().map(|(store, running)| (store.clone(), running.strong_count())).collect()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let (mut stores, plural) = (self.stores.write(), &self.store.spec.kind.plural);
        let Some(siblings) = stores.get_mut(plural) else { return };
        siblings.retain(|(store, _)| !Arc::ptr_eq(store, &self.store));
        if siblings.is_empty() {
            stores.remove(plural);
        }
    }
}

impl Deref for Subscription {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.running.store
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.running.store.unsubscribe(&self.subscriber);
    }
}
