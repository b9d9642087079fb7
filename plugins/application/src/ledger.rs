//! What has been seen of one Application, and what is still to be sent. It is stored as JSON on the record.

use std::collections::BTreeSet;

use davit_sdk::{Timestamp, prelude::*};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    stage::{Stage, State},
    subject::{Commit, Deployment},
};

const VERSION: u32 = 1;
const MAX_ITEMS: usize = 32;
/// All annotations of an object together may have 256 KiB.
const MAX_BYTES: usize = 200 << 10;
/// Reached only if the deployment annotation changes hundreds of times within one sync.
const MAX_SEEN: usize = 1024;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ledger {
    v: u32,
    /// The Application's.
    pub uid: String,
    /// The start of the last operation seen.
    pub op: String,
    /// The IDs accepted during that operation.
    pub seen: Vec<String>,
    /// The commits when it was last Healthy.
    pub healthy: Vec<Commit>,
    pub health: String,
    /// Kept for when the Application is gone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployment: Option<Annotated>,
    /// The last deployment annotation that was warned about.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub invalid_url: String,
    /// When the clean-up began.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draining_since: Option<Timestamp>,
    pub outbox: Vec<Item>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Annotated {
    pub subject: Deployment,
    pub link: Option<String>,
}

/// One notification.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item {
    pub id: String,
    pub stage: Stage,
    #[serde(flatten)]
    pub message: Message,
    /// The times of its operation.
    pub started_at: String,
    pub finished_at: Option<Timestamp>,
    pub queued_at: Timestamp,
    pub attempts: u32,
    pub not_before: Option<Timestamp>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Message {
    Comment(Comment),
    Status(Status),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Comment {
    pub subject: Commit,
    pub roots: BTreeSet<String>,
    pub text: String,
    /// `None` until the pull requests have been looked up.
    pub targets: Option<Vec<Target>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Target {
    /// `None` is the commit itself.
    pub pull: Option<u64>,
    pub done: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Status {
    pub subject: Deployment,
    pub body: StatusBody,
}

/// As GitHub takes it.
#[derive(Debug, Serialize, Deserialize)]
pub struct StatusBody {
    pub state: State,
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log_url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment_url: Option<String>,
}

impl Ledger {
    pub fn new(uid: &str) -> Self {
        Self { v: VERSION, uid: uid.into(), ..Self::default() }
    }

    pub fn parse(json: &str) -> Result<Self> {
        let ledger: Self = serde_json::from_str(json)?;
        ensure!(ledger.v == VERSION && !ledger.uid.is_empty(), "it is not a ledger of version {VERSION}");
        Ok(ledger)
    }

    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("every key is text")
    }

    /// Whether something would be lost if the record went unnoticed.
    pub fn needs_finalizer(&self) -> bool {
        self.deployment.is_some() || !self.outbox.is_empty()
    }

    pub fn id(&self, started_at: &str, stage: Stage, subject: &str) -> String {
        let digest = Sha256::digest(format!("{}\n{started_at}\n{stage}\n{subject}", self.uid));
        digest[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Queues a notification, unless it has been seen. Missing can happen any number of times in one operation.
    pub fn queue(&mut self, stage: Stage, started_at: &str, message: Message, now: Timestamp) {
        let id = self.id(started_at, stage, &message.subject());
        if self.seen.contains(&id) {
            return;
        }
        self.seen.extend((stage != Stage::Missing).then(|| id.clone()));
        let (started_at, finished_at, not_before) = (started_at.into(), None, None);
        self.outbox.push(Item { id, stage, message, started_at, finished_at, queued_at: now, attempts: 0, not_before });
    }

    /// Queues `inactive` for the Deployment, once in the Application's life.
    pub fn queue_deleting(&mut self, now: Timestamp) {
        let Some(Annotated { subject, link }) = self.deployment.clone() else { return };
        let body =
            StatusBody { state: State::Inactive, description: String::new(), log_url: link, environment_url: None };
        self.queue(Stage::Deleting, "", Message::Status(Status { subject, body }), now);
    }

    /// Brings the ledger within its limits, and returns what had to go. That a sync began is missed least.
    pub fn trim(&mut self) -> Vec<Item> {
        self.seen.drain(..self.seen.len().saturating_sub(MAX_SEEN));
        let mut dropped = vec![];
        while self.outbox.len() > MAX_ITEMS || (!self.outbox.is_empty() && self.json().len() > MAX_BYTES) {
            let position = self.outbox.iter().position(|item| item.stage == Stage::Running);
            dropped.push(self.outbox.remove(position.unwrap_or(0)));
        }
        dropped
    }
}

impl Message {
    pub fn subject(&self) -> String {
        match self {
            Self::Comment(comment) => comment.subject.to_string(),
            Self::Status(status) => status.subject.to_string(),
        }
    }

    pub fn is_comment(&self) -> bool {
        matches!(self, Self::Comment(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comment(text: String) -> Message {
        let subject = format!("acme/infra@{}", "a".repeat(40)).try_into().unwrap();
        Message::Comment(Comment { subject, roots: BTreeSet::new(), text, targets: None })
    }

    #[test]
    fn an_id_is_the_same_in_every_version() {
        let mut ledger = Ledger::new("7c1e0d52-0000-4000-8000-00000000a001");
        ledger.queue(Stage::Running, "2026-03-02T10:00:00Z", comment(String::new()), Timestamp::UNIX_EPOCH);
        assert_eq!(ledger.seen, ["6fd297c3cde49220"]);
    }

    #[test]
    fn it_stays_within_its_limits_and_drops_running_first() {
        let mut random = fastrand::Rng::with_seed(7);
        for longest in [10, 20_000] {
            let (mut ledger, mut lost) = (Ledger::new("u"), 0);
            for start in 0..60 {
                let stage = [Stage::Running, Stage::Failed, Stage::Failed][random.usize(..3)];
                let text = "\"".repeat(random.usize(..longest));
                ledger.queue(stage, &start.to_string(), comment(text), Timestamp::UNIX_EPOCH);
                let dropped = ledger.trim();
                let has_running = ledger.outbox.iter().any(|item| item.stage == Stage::Running);
                assert!(!has_running || dropped.iter().all(|item| item.stage == Stage::Running));
                assert!(ledger.outbox.len() <= MAX_ITEMS && ledger.json().len() <= MAX_BYTES);
                lost += dropped.len();
            }
            assert!(lost > 0 && lost + ledger.outbox.len() == 60);
            assert_eq!(Ledger::parse(&ledger.json()).unwrap().json(), ledger.json());
        }
    }

    #[test]
    fn a_subject_that_would_change_a_url_makes_the_ledger_unreadable() {
        let mut ledger = Ledger::new("u");
        ledger.queue(Stage::Running, "", comment(String::new()), Timestamp::UNIX_EPOCH);
        assert!(Ledger::parse(&ledger.json().replace("acme/infra", "../user")).is_err());
        assert!(Ledger::parse(&ledger.json().replace(r#""v":1"#, r#""v":2"#)).is_err());
    }
}
