//! One version of one controller: its watches, and the tasks that turn their changes into reconciles.

mod index;
mod mapper;
mod route;
mod timers;
mod watched;
mod worker;

use std::{sync::Arc, time::Duration};

use davit_contract::Keys;
use futures::{FutureExt, future::BoxFuture};
use parking_lot::{Mutex, RwLock};
use route::Inbox;
pub(crate) use watched::{Feed, Watched};

use crate::{
    Key,
    cache::Health,
    grant::{Grant, Reach, watch_right},
    measures::Measures,
    plugin::Code,
    printable,
    queue::Why,
    status::{ControllerStatus, State},
};

pub(crate) struct Controller {
    pub declared: davit_contract::Controller,
    name: Arc<str>,
    pub code: Arc<Code>,
    inbox: Arc<Inbox>,
    /// The declared watches, then those added at run time.
    pub watches: RwLock<Vec<Arc<Watched>>>,
    /// The start-up key, until it has succeeded.
    gate: Mutex<Option<Key>>,
    pub report: Mutex<Report>,
}

#[derive(Default)]
pub(crate) struct Report {
    pub status_line: Option<String>,
    /// Keys whose last run failed, oldest first. Only the latest few are kept.
    failures: Vec<(Key, String)>,
    /// Why the start-up key failed for good.
    parked: Option<String>,
    measures: Measures,
}

impl Controller {
    pub fn start(mut declared: davit_contract::Controller, code: Arc<Code>, grant: &Grant) -> Arc<Self> {
        let inbox = Arc::new(Inbox::new(code.queues.get(&declared.name).cloned().unwrap_or_default()));
        let watches = std::mem::take(&mut declared.watches).into_iter().filter(|_| declared.skipped.is_none());
        let watches = watches.zip(0..).map(|(watch, position)| Watched::start(watch, position, &inbox, &code, grant));
        Arc::new(Self {
            name: declared.name.as_str().into(),
            watches: RwLock::new(watches.collect()),
            gate: Mutex::new(declared.startup_key.as_deref().map(Key::from)),
            report: Mutex::default(),
            declared,
            code,
            inbox,
        })
    }

    /// Queues its first keys, and returns the work that runs it.
    pub fn jobs(self: &Arc<Self>) -> Vec<BoxFuture<'static, ()>> {
        if self.declared.skipped.is_some() {
            return vec![];
        }
        let periodic = self.declared.periodic_keys.iter().map(|(key, _)| key);
        for key in self.declared.startup_key.iter().chain(periodic) {
            self.inbox.queue.push(key.as_str().into(), Why::Start);
        }
        self.push_constants(&Why::Start);
        self.refresh_readiness();
        let (controller, retired) = (self.clone(), self.code.retired.clone());
        let clockwork = [timers::run(controller.clone()).boxed(), mapper::run(controller).boxed()];
        let clockwork = clockwork.map(|job| retired.clone().run_until_cancelled_owned(job).map(drop).boxed());
        let workers = if self.code.account.shared.stepped { 0 } else { self.workers() };
        clockwork.into_iter().chain((0..workers).map(|_| worker::run(self.clone()).boxed())).collect()
    }

    fn workers(&self) -> usize {
        self.declared.workers.map_or(usize::MAX, |workers| workers as usize).min(self.code.limits.concurrency)
    }

    /// Queues a key or, with `None`, all keys.
    pub fn enqueue(&self, key: Option<&str>) {
        match key {
            Some(key) => self.inbox.queue.push(key.into(), Why::Period),
            None => self.inbox.queue_all(Why::Everything),
        }
    }

    pub fn slow(&self, key: &Key, delay: Duration) {
        self.inbox.queue.slow(key, delay);
    }

    /// What it is doing with a key, if anything.
    pub fn standing(&self, key: &str) -> Option<String> {
        Some(printable(&format!("{} {}", self.name, self.inbox.queue.standing(key)?)))
    }

    fn push_constants(&self, why: &Why) {
        for watched in self.watches.read().iter() {
            if let Keys::Constant(key) = &watched.declared.keys {
                self.inbox.queue.push(key.as_str().into(), why.clone());
            }
        }
    }

    /// Adds a watch at run time, and returns whether it is new.
    pub fn add_watch(&self, watch: davit_contract::Watch, grant: &Grant) -> bool {
        let mut watches = self.watches.write();
        let is_new = watches.iter().all(|known| known.declared != watch);
        watches.extend(is_new.then(|| Watched::start(watch, watched::ADDED, &self.inbox, &self.code, grant)));
        is_new
    }

    pub fn watches_are_allowed_by(&self, grant: &Grant) -> bool {
        self.watches.read().iter().all(|watched| match grant.reach_of(&watch_right(&watched.declared)) {
            Reach::Everywhere => true,
            Reach::Only(granted) => watched.feeds.iter().all(|feed| granted.contains(&feed.store.spec.namespace)),
        })
    }

    /// Why no key may run: a declared watch has no list.
    fn waiting_for(&self) -> Option<String> {
        let watches = self.watches.read();
        let declared = watches.iter().filter(|watched| watched.position != watched::ADDED);
        let mut feeds =
            declared.flat_map(|watched| watched.feeds.iter().map(|feed| (watched.declared.optional, &feed.store)));
        let since = self.code.term.as_ref().and_then(|term| term.after_another);
        feeds.find_map(|(optional, store)| {
            let kind = &store.spec.kind;
            match store.health() {
                Health::Live | Health::Stale(_) if store.is_listed_since(since) => None,
                Health::NotServed if optional => None,
                Health::NotServed => {
                    Some(format!("the cluster does not serve {kind} ({}); install its CRD", kind.api_version))
                }
                Health::Listing | Health::Live => Some(format!("{kind} are being listed")),
                Health::Failing(why) | Health::Stale(why) if why.contains("forbidden") => {
                    let command = self.code.account.config().rbac_command();
                    Some(format!("cannot list {kind}: {why}. To give the host that right: {command}"))
                }
                Health::Failing(why) | Health::Stale(why) => Some(format!("cannot list {kind}: {why}")),
            }
        })
    }

    /// Opens or parks the controller as its watches are now.
    fn refresh_readiness(&self) {
        self.inbox.ready.send_replace(self.waiting_for().is_none());
    }

    pub fn status(&self) -> ControllerStatus {
        // In this order, so that work on its way from one to the next is not missed.
        let (waiting_for, pending, depth) = (self.waiting_for(), self.inbox.pending(), self.inbox.queue.depth());
        let report = self.report.lock();
        let (state, reason) = match (&self.declared.skipped, waiting_for, &report.parked) {
            (Some(reason), ..) => (State::Skipped, Some(reason.clone())),
            (_, Some(reason), _) => (State::Waiting, Some(reason)),
            (.., Some(reason)) => (State::Failed, Some(reason.clone())),
            _ => (State::Running, None),
        };
        ControllerStatus {
            name: self.declared.name.clone(),
            state,
            reason,
            status: report.status_line.clone(),
            queued: depth.queued + pending,
            running: depth.running,
            delayed: depth.delayed,
            reconciles: report.measures.ran.buckets.iter().sum(),
            errors: report.measures.retried + report.measures.failed,
            measures: Measures { added: depth.added, workers: self.workers(), ..report.measures.clone() },
            last_error: report.failures.last().map(|(key, error)| format!("{}: {error}", printable(key))),
        }
    }
}
