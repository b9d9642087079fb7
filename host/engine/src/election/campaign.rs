//! One replica's bid for one plugin: wait, take the Lease, renew it, and give it up.

use std::{sync::Arc, time::Duration};

use davit_contract::{Cause, Error};
use tokio::time::{Instant, sleep, timeout_at};
use tracing::{info, warn};

use super::{Election, Lease, RENEW, RETRY, Term, lease::FINALIZERS};
use crate::{
    account_name,
    plugin::{Plugin, Role},
    printable,
    status::State,
};

/// How long after sending a renewal that succeeds a replica may write. The rest of the Lease's duration is for writes
/// that are on their way, and for clocks that run at different speeds.
const WINDOW: Duration = Duration::from_secs(10);
const NEVER: Duration = Duration::from_secs(3600);

pub(super) struct Campaign {
    election: Arc<Election>,
    plugin: Arc<Plugin>,
    /// The Lease's name.
    name: String,
}

impl Campaign {
    pub fn new(election: Arc<Election>, plugin: Arc<Plugin>) -> Self {
        Self { name: account_name(plugin.name()), election, plugin }
    }

    /// Ends when the plugin has been removed or retired.
    pub async fn run(self) {
        let mut changes = self.election.board.changes.subscribe();
        while !self.plugin.is_removed() {
            let again = Box::pin(self.bid()).await;
            _ = timeout_at(Instant::now() + again, changes.changed()).await;
        }
    }

    /// Returns how long to wait if nothing changes.
    async fn bid(&self) -> Duration {
        let (election, record) = (&self.election, self.election.board.get(&self.name));
        if let Some(record) = &record
            && let Some(holder) = record.holder().filter(|holder| *holder != election.identity)
        {
            self.stand_by(
                State::Standby,
                format!("{} runs it; this replica takes over if that one stops", printable(holder)),
            );
            return record.expiry() - Instant::now();
        }
        if !self.is_wanted() {
            self.plugin.set_role(Role::default());
            return NEVER;
        }
        let (sent, known) = (Instant::now(), record.as_ref().and_then(|record| record.stored()));
        match election.write(&self.name, known, true, self.news(known)).await {
            Ok(Some(lease)) => {
                let after_another = record.filter(|record| !record.is_ours).map(|_| Instant::now());
                self.lead(lease, Term::new(self.plugin.abort_token(), after_another, Some(sent + WINDOW))).await;
            }
            // Another replica was quicker, and the board now says so.
            Ok(None) => {}
            Err(error) => {
                self.report(&error);
                sleep(RETRY).await;
            }
        }
        Duration::ZERO
    }

    fn is_wanted(&self) -> bool {
        self.plugin.can_run() && self.election.is_assigned(self.plugin.name())
    }

    /// The annotation, if the Lease lacks some of the plugin's finalizers.
    fn news(&self, lease: Option<&Lease>) -> Option<(&'static str, String)> {
        let mut all = lease.map(Lease::finalizers).unwrap_or_default();
        all.add(self.plugin.finalizers()).then(|| (FINALIZERS, serde_json::to_string(&all).unwrap_or_default()))
    }

    async fn lead(&self, mut lease: Lease, term: Term) {
        let (plugin, term) = (self.plugin.name(), Arc::new(term));
        info!(plugin, "took its Lease");
        self.plugin.set_role(Role::Leader(term.clone()));
        let resign = async {
            let mut changes = self.election.board.changes.subscribe();
            while self.is_wanted() {
                _ = changes.changed().await;
            }
            self.stand_by(State::Standby, "it is being handed over".into());
            term.wind_down().await;
        };
        let lost = tokio::select! {
            biased;
            () = term.lapsed() => Some(format!("it was not renewed for {} s", WINDOW.as_secs())),
            () = self.renew(&mut lease, &term) => Some("another replica holds it".into()),
            () = resign => None,
        };
        if let Some(why) = lost {
            term.ended.cancel();
            warn!(plugin, "lost its Lease, and stopped: {why}");
            return self.stand_by(State::Standby, format!("it lost its Lease: {why}"));
        }
        // Otherwise the Lease must expire, which gives a write that is still on its way the time to land.
        if term.close().await && matches!(self.amend(&lease, false).await, Ok(Some(_))) {
            info!(plugin, "gave up its Lease");
        }
    }

    /// Returns only if the Lease has been taken.
    async fn renew(&self, lease: &mut Lease, term: &Term) {
        let (mut changes, mut due) = (self.plugin.loads(), Instant::now() + RENEW);
        loop {
            // A new version's finalizers go on the Lease at once.
            while self.news(Some(lease)).is_none() && timeout_at(due, changes.changed()).await.is_ok() {}
            let sent = Instant::now();
            match self.amend(lease, true).await {
                Ok(Some(renewed)) => (*lease, due) = (renewed, sent + RENEW),
                Ok(None) => return,
                Err(_) => {
                    sleep(RETRY / 2).await;
                    continue;
                }
            }
            term.extend(sent + WINDOW);
        }
    }

    /// Renews or releases the Lease. `None` if it is no longer ours.
    async fn amend(&self, lease: &Lease, hold: bool) -> Result<Option<Lease>, Error> {
        let write = async |known: Option<&Lease>| self.election.write(&self.name, known, hold, self.news(known)).await;
        if let Some(written) = write(Some(lease)).await? {
            return Ok(Some(written));
        }
        // A reply may have been lost, or someone may have edited or deleted the Lease.
        let record = self.election.board.get(&self.name);
        let known = record.as_ref().and_then(|record| record.stored());
        match known {
            Some(known) if known.holder() != Some(&self.election.identity) => Ok(None),
            _ => write(known).await,
        }
    }

    fn report(&self, error: &Error) {
        let (state, advice) = match error.cause {
            Cause::Forbidden | Cause::NotFound => {
                (State::Waiting, format!(". To give the host that right: {}", self.plugin.rbac_command()))
            }
            _ => (State::Standby, String::new()),
        };
        let reason = format!("cannot take its Lease: {}{advice}", error.message);
        if !self.plugin.is_standing_by_for(&reason) {
            warn!(plugin = self.plugin.name(), "{reason}");
        }
        self.stand_by(state, reason);
    }

    fn stand_by(&self, state: State, reason: String) {
        self.plugin.set_role(Role::Standby { state, reason, warm: self.election.shares.is_none() });
    }
}
