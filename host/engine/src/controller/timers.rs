//! A controller's clockwork: delayed keys, periodic keys, resyncs, and parking.

use std::{future::pending, sync::Arc, time::Duration};

use futures::future::join_all;
use tokio::time::{sleep, sleep_until};
use tracing::warn;

use super::Controller;

pub(super) async fn run(controller: Arc<Controller>) {
    let (inbox, declared) = (&controller.inbox, &controller.declared);
    let delayed = async {
        loop {
            // Made before the timers are read, so that one set in between is not missed.
            let rescheduled = inbox.queue.rescheduled.notified();
            let next = inbox.queue.fire_timers();
            tokio::select! {
                () = rescheduled => {}
                () = async { if let Some(at) = next { sleep_until(at).await } else { pending().await } } => {}
            }
        }
    };
    let parking = async {
        let mut logged = None;
        loop {
            inbox.health_changed.notified().await;
            controller.refresh_readiness();
            let reason = controller.waiting_for().filter(|reason| !reason.ends_with("being listed"));
            if let Some(reason) = reason.as_ref().filter(|_| reason != logged) {
                warn!(plugin = controller.code.account.name, controller = declared.name, "Waiting: {reason}");
            }
            logged = reason;
        }
    };
    let keys = declared.periodic_keys.iter().map(|(key, period)| (Some(&**key), *period));
    let periodic = keys.chain(declared.resync.map(|period| (None, period))).map(async |(key, period)| {
        loop {
            sleep(Duration::from_millis(period)).await;
            controller.enqueue(key);
        }
    });
    let periodic: Vec<_> = periodic.filter(|_| !controller.code.account.shared.stepped).collect();
    tokio::join!(delayed, parking, join_all(periodic));
}
