//! Takes keys from the queue and reconciles them.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use davit_contract::{Outcome, Returned, Task};
use tracing::{debug, warn};

use super::Controller;
use crate::{
    Key,
    call::{Call, Purpose},
    plugin::{Past, pause},
    printable,
    queue::{Next, Turn},
};

const REMEMBERED_FAILURES: usize = 16;

pub(super) async fn run(controller: Arc<Controller>) {
    let (queue, retired) = (&controller.inbox.queue, &controller.code.retired);
    // However this worker ends, a key that it freed or was woken for may be the next version's to run.
    let _relay = Relay(&queue.ready);
    let (mut ready, mut breather) = (controller.inbox.ready.subscribe(), Breather::default());
    while !retired.is_cancelled() {
        if !*ready.borrow() {
            retired.run_until_cancelled(async { _ = ready.wait_for(|ready| *ready).await }).await;
            continue;
        }
        let gate = controller.gate.lock().clone();
        match queue.pop(controller.workers(), gate.as_ref()) {
            // Boxed, so that an idle worker is small.
            Some(turn) => Box::pin(take_turn(&controller, turn, gate.is_some())).await,
            None => {
                retired.run_until_cancelled(queue.ready.notified()).await;
                breather = Breather::default();
            }
        }
        breather.breathe().await;
    }
}

struct Relay<'a>(&'a tokio::sync::Notify);

impl Drop for Relay<'_> {
    fn drop(&mut self) {
        self.0.notify_one();
    }
}

async fn take_turn(controller: &Arc<Controller>, turn: Turn<'_>, is_gate: bool) {
    let Ok(_slot) = controller.code.slots.acquire().await else { return };
    if controller.code.retired.is_cancelled() {
        return;
    }
    let next = match reconcile(controller, &turn, is_gate).await {
        Outcome::Done | Outcome::Failed(_) => Next::Nothing,
        Outcome::Again(delay) => Next::After(Duration::from_millis(delay)),
        Outcome::Retry(_) => Next::Retry,
    };
    turn.finish(next);
}

impl Controller {
    /// Runs one key, if one may run, and sets no timer for it.
    pub async fn step(self: &Arc<Self>) -> Option<(Key, Outcome)> {
        let (gate, ready) = (self.gate.lock().clone(), *self.inbox.ready.borrow());
        let turn = ready.then(|| self.inbox.queue.pop(1, gate.as_ref()))??;
        let (key, outcome) = (turn.key.clone(), reconcile(self, &turn, gate.is_some()).await);
        turn.finish(Next::Nothing);
        Some((key, outcome))
    }
}

/// Calls the guest and reports the outcome, whose text is then fit to be printed.
async fn reconcile(controller: &Arc<Controller>, turn: &Turn<'_>, is_gate: bool) -> Outcome {
    let (name, key, account) = (&controller.declared.name, &turn.key, &controller.code.account);
    let call = Call::new(controller, key.clone(), Purpose::Reconcile);
    let returned = call.run(Task::Reconcile { controller: name, key }).await;
    let (trapped, took) = (returned.is_err(), turn.started.elapsed());
    let mut outcome = match returned {
        Ok(Returned::Outcome(outcome)) => outcome,
        Ok(_) => Outcome::Retry("it returned no outcome".into()),
        Err(trap) => Outcome::Retry(trap),
    };
    let error = match &mut outcome {
        Outcome::Done | Outcome::Again(_) => None,
        Outcome::Retry(error) | Outcome::Failed(error) => {
            *error = call.shown(error);
            Some(error.clone())
        }
    };

    let (steps, wrote) = call.take_trace();
    let (why, started) = (turn.why.clone(), turn.started);
    let past = Past {
        controller: controller.name.clone(),
        key: key.clone(),
        why,
        started,
        took,
        steps,
        outcome: outcome.clone(),
    };
    account.history.lock().add(past, wrote);

    let mut report = controller.report.lock();
    report.measures.add(&outcome, turn.waited, took);
    report.measures.trapped += u64::from(trapped);
    report.failures.retain(|(failed, _)| failed != key);
    if is_gate {
        report.parked = error.clone().filter(|_| matches!(outcome, Outcome::Failed(_)));
        controller.gate.lock().take_if(|_| error.is_none());
    }
    if let Some(error) = error {
        let (plugin, shown_key) = (&account.name, printable(key));
        // Losing a race for an object is routine, and the retry mends it.
        if error.contains("the object has been modified") {
            debug!(plugin, controller = name, key = shown_key, "{error}");
        } else if account.may_log() {
            warn!(plugin, controller = name, key = shown_key, "{error}");
        }
        if report.failures.len() == REMEMBERED_FAILURES {
            report.failures.remove(0);
        }
        report.failures.push((key.clone(), error));
    }
    outcome
}

/// Calls that never wait would otherwise keep the thread from other plugins.
pub(super) struct Breather(Instant);

impl Default for Breather {
    fn default() -> Self {
        Self(Instant::now())
    }
}

impl Breather {
    pub async fn breathe(&mut self) {
        if self.0.elapsed() > Duration::from_millis(1) {
            pause().await;
            self.0 = Instant::now();
        }
    }
}
