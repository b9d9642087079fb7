//! One unbroken time in which this replica runs a plugin.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::{
    sync::CancellationToken,
    task::{TaskTracker, task_tracker::TaskTrackerToken},
};

/// How long running reconciles get before a hand-over.
const GRACE: Duration = Duration::from_secs(1);
/// How long writes that have been sent get after that.
const LAST_REPLY: Duration = Duration::from_secs(5);

pub(crate) struct Term {
    /// Another replica may have written before this time, so only caches listed since then will do.
    pub after_another: Option<Instant>,
    /// When writing must stop. With no election there is no such time.
    deadline: Mutex<Option<Instant>>,
    /// Stops its calls.
    pub ended: CancellationToken,
    /// The versions that have run in it and have yet to finish.
    pub versions: TaskTracker,
    writes: TaskTracker,
}

impl Term {
    pub fn new(ended: CancellationToken, after_another: Option<Instant>, deadline: Option<Instant>) -> Self {
        let (versions, writes) = Default::default();
        Self { after_another, deadline: Mutex::new(deadline), ended, versions, writes }
    }

    /// To be held while a write is in flight. Past the deadline it waits to be stopped: after a pause of the whole
    /// process, a call may get here before the campaign has seen the time.
    pub async fn permit(&self) -> TaskTrackerToken {
        let token = self.writes.token();
        if self.deadline.lock().is_none_or(|deadline| Instant::now() < deadline) {
            return token;
        }
        drop(token);
        std::future::pending().await
    }

    /// Moves the deadline, unless it has passed.
    pub(super) fn extend(&self, to: Instant) {
        self.deadline.lock().iter_mut().filter(|at| Instant::now() < **at).for_each(|at| *at = to);
    }

    pub(super) async fn lapsed(&self) {
        while let Some(deadline) = { *self.deadline.lock() }.filter(|deadline| Instant::now() < *deadline) {
            sleep_until(deadline).await;
        }
    }

    /// Lets running reconciles finish.
    pub(super) async fn wind_down(&self) {
        self.versions.close();
        _ = timeout(GRACE, self.versions.wait()).await;
    }

    /// Stops all calls. Returns whether every write has had its reply, so that another replica may start at once.
    pub(super) async fn close(&self) -> bool {
        *self.deadline.lock() = Some(Instant::now());
        self.writes.close();
        let is_quiet = timeout(LAST_REPLY, self.writes.wait()).await.is_ok();
        self.ended.cancel();
        is_quiet
    }
}
