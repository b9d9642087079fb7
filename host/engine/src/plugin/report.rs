//! What a plugin says of itself in `davit status` and `davit explain`.

use std::{
    sync::atomic::Ordering::Relaxed,
    time::{Duration, UNIX_EPOCH},
};

use davit_contract::Outcome;

use super::{Life, Past, Plugin, Role};
use crate::{
    printable,
    redact::redact,
    status::{ControllerStatus, Explanation, PluginStatus, Reconciled, State},
};

impl Plugin {
    pub fn status(&self) -> PluginStatus {
        let (life, account) = (self.life.lock(), &self.account);
        let accepted = life.accepted.as_ref().filter(|_| !life.overruled);
        let running = life.version.as_ref().filter(|_| accepted.is_some() && matches!(life.role, Role::Leader(_)));
        let controllers =
            running.iter().flat_map(|version| &version.controllers).map(|it| it.status()).collect::<Vec<_>>();
        let (state, reason, refused) = life.state(&controllers);
        PluginStatus {
            name: printable(&account.name),
            state,
            reason,
            refused,
            digest: accepted.map(|accepted| accepted.guest.digest().into()),
            version: accepted.map(|accepted| accepted.version.clone()),
            holder: None,
            leader: matches!(life.role, Role::Leader(_)),
            writes: account.counts.writes.load(Relaxed),
            skipped_writes: account.counts.skipped_writes.load(Relaxed),
            denials: account.counts.denials.load(Relaxed),
            traps: account.counts.traps.load(Relaxed),
            cpu_seconds: account.load.total().as_secs_f64(),
            memory_bytes: running.map_or(0, |version| version.code.guest.memory()),
            fights: account.fights.lock().current(),
            controllers,
        }
    }

    pub fn explain(&self, key: &str) -> Explanation {
        let (account, status) = (&self.account, self.status());
        let shown = |text: &str| printable(&redact(text, &[&account.secrets.read()]));
        let reconciled = |Past { controller, why, started, took, steps, outcome, .. }: Past| Reconciled {
            controller: controller.to_string(),
            time: humantime::format_rfc3339_millis(UNIX_EPOCH + account.shared.outside.now() - started.elapsed())
                .to_string(),
            seconds: took.as_secs_f64(),
            why: shown(&why.to_string()),
            steps: steps.lines().map(shown).collect(),
            outcome: match outcome {
                Outcome::Done => "done".into(),
                Outcome::Again(delay) => {
                    format!("again in {}", humantime::format_duration(Duration::from_millis(delay)))
                }
                Outcome::Retry(error) => format!("failed, to be retried: {error}"),
                Outcome::Failed(error) => format!("failed until something changes: {error}"),
            },
        };
        let runs = account.history.lock().of(key);
        Explanation {
            state: status.state,
            reason: status.reason,
            reconciles: runs.into_iter().map(reconciled).collect(),
            pending: self.controllers().iter().filter_map(|controller| controller.standing(key)).collect(),
        }
    }
}

impl Life {
    /// The state, its reason, and why an update was refused.
    fn state(&self, controllers: &[ControllerStatus]) -> (State, Option<String>, Option<String>) {
        let refused = self.refusal.as_ref().map(|refusal| refusal.reason.clone());
        let paused = self.last_good.as_ref().filter(|(config, _)| config.paused);
        let (state, reason) = match (&self.accepted, paused, &self.refusal, &self.role) {
            (None, Some((config, _)), ..) => {
                (State::Paused, Some(format!("to resume, remove `paused: true` from {}", config.file.display())))
            }
            (None, None, Some(refusal), _) if !self.overruled => return (refusal.state, refused, None),
            (accepted, ..) if accepted.is_none() || self.overruled => {
                return (State::Waiting, Some("its module is being loaded".into()), None);
            }
            (.., Role::Standby { state, reason, .. }) => (*state, Some(reason.clone())),
            (.., Role::Leader(_)) => summarise(controllers),
        };
        (state, reason, refused)
    }
}

/// A plugin runs if any of its controllers does.
fn summarise(controllers: &[ControllerStatus]) -> (State, Option<String>) {
    let first = |state| controllers.iter().find(|controller| controller.state == state);
    match (first(State::Running), first(State::Waiting), first(State::Failed)) {
        (None, Some(waiting), _) => (State::Waiting, waiting.reason.clone()),
        (None, None, Some(failed)) => (State::Invalid, failed.reason.clone()),
        _ => (State::Running, None),
    }
}
