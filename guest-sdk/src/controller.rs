//! Declaring a controller.

use std::time::Duration;

use crate::{Key, Object, Resource, Result, Watch, runtime::milliseconds, watch::Extract};

/// What should happen after a reconcile that did not return an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Nothing, until something changes.
    Done,
    /// Run again after this long, or sooner if something changes.
    Again(Duration),
    /// Report this, and wait for a change: a retry would not help.
    Failed(String),
}

type Reconcile<S> = Box<dyn Fn(&S, &Key) -> Result<Action>>;

/// A reconcile function and the watches that feed it keys. `S` is the plugin's settings.
#[must_use]
pub struct Controller<S> {
    pub(crate) declared: davit_contract::Controller,
    pub(crate) reconcile: Reconcile<S>,
    /// One for each watch.
    pub(crate) maps: Vec<Option<Extract<S>>>,
    pub(crate) indexes: Vec<(String, Extract<S>)>,
}

impl<S: 'static> Controller<S> {
    /// A controller that is given keys, including those of objects that are gone.
    pub fn new(name: &str, reconcile: impl Fn(&S, &Key) -> Result<Action> + 'static) -> Self {
        let declared = davit_contract::Controller {
            name: name.into(),
            skipped: None,
            watches: vec![],
            workers: None,
            startup_key: None,
            periodic_keys: vec![],
            resync: None,
        };
        Self { declared, reconcile: Box::new(reconcile), maps: vec![], indexes: vec![] }
    }

    /// A controller that watches `K`, and is given each one that exists.
    pub fn of<K: Resource>(name: &str, reconcile: impl Fn(&S, K) -> Result<Action> + 'static) -> Self {
        Self::of_watch(name, Watch::of::<K>(), reconcile)
    }

    /// As [`of`](Self::of), for the objects that `watch` selects.
    pub fn of_watch<K: Resource>(
        name: &str,
        watch: Watch<S, K>,
        reconcile: impl Fn(&S, K) -> Result<Action> + 'static,
    ) -> Self {
        let by_key = move |settings: &S, key: &Key| match K::api().watched().get(key)? {
            Some(object) => reconcile(settings, object),
            None => Ok(Action::Done),
        };
        Self::new(name, by_key).watch(watch)
    }

    /// A controller that these settings give nothing to do. `davit status` shows the reason.
    pub fn skipped(name: &str, reason: &str) -> Self {
        let mut controller = Self::new(name, |_, _| Ok(Action::Done));
        controller.declared.skipped = Some(reason.into());
        controller
    }

    /// Adds a watch.
    pub fn watch<K: Object>(mut self, watch: Watch<S, K>) -> Self {
        self.declared.watches.push(watch.declared);
        self.maps.push(watch.map);
        self.indexes.extend(watch.indexes);
        self
    }

    /// How many keys may run at once; 1 is serial. The default and the cap is the admin's `concurrency` limit.
    pub fn workers(mut self, workers: u32) -> Self {
        self.declared.workers = Some(workers);
        self
    }

    /// A key that must succeed before any other runs. If it returns `Failed`, the controller is parked.
    pub fn startup_key(mut self, key: &str) -> Self {
        self.declared.startup_key = Some(key.into());
        self
    }

    /// Runs `key` at start-up, and then at this interval.
    pub fn every(mut self, interval: Duration, key: &str) -> Self {
        self.declared.periodic_keys.push((key.into(), milliseconds(interval)));
        self
    }

    /// Runs all keys at this interval, changed or not.
    pub fn resync(mut self, interval: Duration) -> Self {
        self.declared.resync = Some(milliseconds(interval));
        self
    }
}
