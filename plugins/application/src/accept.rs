//! Decides what is new about an Application, and enters it in the ledger. Nothing here reads or writes.

use davit_sdk::Timestamp;

use crate::{
    kinds::{Application, Synced},
    ledger::{Annotated, Comment, Ledger, Message, Status, StatusBody},
    link,
    settings::{Settings, after},
    sources::{Deployed, Pairs},
    stage::{Stage, State},
    text,
};

/// An Application at one moment.
pub struct Sight<'a> {
    pub settings: &'a Settings,
    pub application: &'a Application,
    /// Its page in Argo CD.
    pub link: Option<String>,
    pub now: Timestamp,
}

impl Sight<'_> {
    /// The first ledger of an Application, in which no earlier sync is news. Unless `announce` is set, neither is the
    /// present one.
    pub fn adopt(&self, announce: bool, last_healthy_revision: &str) -> Ledger {
        let mut ledger = Ledger::new(&self.application.metadata.uid);
        if let Some(operation) = self.application.operation() {
            ledger.op = operation.started_at.clone();
        } else if let Some((_, latest)) = self.history().pop() {
            // After a dry run, and briefly before each sync, only the history tells of the last one.
            ledger.op = latest.deploy_started_at.clone();
            self.queue_past(&mut ledger, latest);
        }
        let first_revision = self.pairs().and_then(|pairs| pairs.first_revision());
        if !last_healthy_revision.is_empty() && first_revision == Some(last_healthy_revision) {
            ledger.healthy = self.deployed().into_iter().map(|deployed| deployed.commit).collect();
        }
        if !announce {
            self.accept(&mut ledger);
        }
        ledger.outbox.clear();
        ledger
    }

    /// Whether the latest sync is recent enough to report, for an Application that was never seen before.
    pub fn is_recent(&self) -> bool {
        let ended = self.application.operation().and_then(|operation| operation.ended_at());
        ended.is_none_or(|ended| self.now <= after(ended, self.settings.adopt_window.0))
    }

    /// Queues each stage that holds and has not been seen.
    pub fn accept(&self, ledger: &mut Ledger) {
        let (application, health) = (self.application, &self.application.status.health.status);
        let subject = self.settings.site.deployment(application.deployment_url());
        ledger.deployment = subject.map(|subject| Annotated { subject, link: self.link.clone() });

        if application.is_being_deleted() {
            ledger.queue_deleting(self.now);
        } else {
            self.accept_operation(ledger);
            if health == "Missing" && !ledger.health.is_empty() && ledger.health != *health {
                self.accept_missing(ledger);
            }
        }
        if !health.is_empty() {
            ledger.health = health.clone();
        }
        if let Some(operation) = application.operation() {
            let current = ledger.outbox.iter_mut().filter(|item| item.started_at == operation.started_at);
            current.for_each(|item| item.finished_at = operation.ended_at());
        }
    }

    /// When health will be believed. Argo CD shows the old health for a moment after a sync.
    pub fn settles_at(&self) -> Option<Timestamp> {
        let succeeded = self.application.operation().filter(|operation| operation.phase == "Succeeded")?;
        let ended = succeeded.ended_at().filter(|_| !self.application.is_being_deleted())?;
        Some(after(ended, self.settings.settle_delay.0))
    }

    /// The first revision, if the stage Healthy holds.
    pub fn healthy_revision(&self) -> Option<&str> {
        self.pairs()?.first_revision().filter(|_| self.settled_health() == Some(Stage::Healthy))
    }

    fn settled_health(&self) -> Option<Stage> {
        self.settles_at().filter(|at| *at <= self.now).and(Stage::of_health(&self.application.status.health.status))
    }

    fn accept_operation(&self, ledger: &mut Ledger) {
        let Some(operation) = self.application.operation() else { return };
        let start = &operation.started_at;
        if ledger.op != *start {
            let missed = ledger.op.parse().unwrap_or(Timestamp::MIN)..start.parse().unwrap_or(Timestamp::MIN);
            for (_, entry) in self.history().into_iter().filter(|(started, _)| missed.contains(started)) {
                self.queue_past(ledger, entry);
            }
            ledger.seen.clear();
            ledger.op = start.clone();
        }
        let (deployed, health) = (self.deployed(), self.settled_health());
        for stage in Stage::of_phase(&operation.phase).into_iter().chain(health) {
            for deployed in &deployed {
                // Trouble after a commit was once healthy is not its pull request's doing.
                if !(stage.is_health() && ledger.healthy.contains(&deployed.commit)) {
                    ledger.queue(stage, start, self.comment(stage, deployed), self.now);
                }
            }
            self.queue_status(ledger, stage, start);
        }
        if health == Some(Stage::Healthy) {
            ledger.healthy = deployed.into_iter().map(|deployed| deployed.commit).collect();
        }
    }

    fn accept_missing(&self, ledger: &mut Ledger) {
        let Some(deployment) = &ledger.deployment else { return };
        let (start, subject) = (ledger.op.clone(), deployment.subject.to_string());
        // So that a recovery is reported.
        let outdated = [Stage::Healthy, Stage::Degraded].map(|stage| ledger.id(&start, stage, &subject));
        ledger.seen.retain(|id| !outdated.contains(id));
        self.queue_status(ledger, Stage::Missing, &start);
    }

    /// The history holds only syncs that succeeded.
    fn queue_past(&self, ledger: &mut Ledger, entry: &Synced) {
        for deployed in Pairs::of_history(self.application, entry).deployed(&self.settings.site) {
            let comment = self.comment(Stage::Succeeded, &deployed);
            ledger.queue(Stage::Succeeded, &entry.deploy_started_at, comment, self.now);
        }
    }

    fn queue_status(&self, ledger: &mut Ledger, stage: Stage, start: &str) {
        let Some(Annotated { subject, link }) = ledger.deployment.clone() else { return };
        let body = StatusBody {
            state: stage.state(),
            description: text::description(stage, self.application),
            log_url: link,
            environment_url: link::to_environment(self.application).filter(|_| stage.state() != State::Inactive),
        };
        ledger.queue(stage, start, Message::Status(Status { subject, body }), self.now);
    }

    fn comment(&self, stage: Stage, Deployed { commit, roots }: &Deployed) -> Message {
        let text = text::comment(stage, self.application, self.link.as_deref(), &commit.sha);
        Message::Comment(Comment { subject: commit.clone(), roots: roots.clone(), text, targets: None })
    }

    fn pairs(&self) -> Option<Pairs<'_>> {
        self.application.operation().map(|operation| Pairs::of_operation(self.application, operation))
    }

    fn deployed(&self) -> Vec<Deployed> {
        self.pairs().map(|pairs| pairs.deployed(&self.settings.site)).unwrap_or_default()
    }

    /// Each entry with its start, oldest first.
    fn history(&self) -> Vec<(Timestamp, &Synced)> {
        let entries = self.application.status.history.iter();
        let mut entries: Vec<_> = entries.filter_map(|it| Some((it.deploy_started_at.parse().ok()?, it))).collect();
        entries.sort_by_key(|(started, _)| *started);
        entries
    }
}
