//! An engine that runs one key when it is told to, so that a test decides what happens between any two.

use std::sync::Arc;

use davit_contract::Outcome;

use crate::{Cluster, Engine, Options, Outside, controller::Controller};

/// An [`Engine`] with no workers and no timers. Requeues, retries, periodic keys and resyncs are the caller's to do.
pub struct Stepped {
    pub engine: Engine,
    /// Controllers take turns.
    turn: usize,
}

/// One reconcile. The text in its outcome is fit to be printed.
#[derive(Clone, Debug)]
pub struct Run {
    pub controller: String,
    pub key: String,
    pub outcome: Outcome,
}

impl Stepped {
    pub fn new(cluster: Arc<dyn Cluster>, outside: Arc<dyn Outside>, namespace: &str) -> Self {
        let options = Options { namespace: namespace.into(), ..Options::default() };
        Self { engine: Engine::build(cluster, outside, options, true), turn: 0 }
    }

    /// Reconciles the next key, if one may run.
    pub async fn step(&mut self) -> Option<Run> {
        let controllers = self.engine.controllers();
        for _ in 0..controllers.len() {
            let controller = &controllers[self.turn % controllers.len()];
            self.turn += 1;
            if let Some((key, outcome)) = controller.step().await {
                return Some(Run { controller: controller.declared.name.clone(), key: key.to_string(), outcome });
            }
        }
        None
    }

    /// Queues a key or, with `None`, all keys.
    pub fn enqueue(&self, controller: &str, key: Option<&str>) {
        let named = |known: &&Arc<Controller>| known.declared.name == controller;
        for controller in self.engine.controllers().iter().filter(named) {
            controller.enqueue(key);
        }
    }

    /// Has the watches that wait to try again, as for a kind that was not served, do so now.
    pub fn retry_watches(&self) {
        self.engine.shared.caches.retry.notify_waiters();
    }
}
