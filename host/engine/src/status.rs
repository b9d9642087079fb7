//! What `davit status` and `davit explain` show.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::measures::Measures;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Status {
    /// This replica, as Leases name it. `None` if there is no election.
    pub identity: Option<String>,
    pub plugins: Vec<PluginStatus>,
    pub removed: Vec<Leftover>,
    pub watches: Vec<WatchStatus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum State {
    Running,
    /// Another replica runs it.
    Standby,
    Paused,
    AwaitingGrant,
    /// For a kind to be served or listed, for its module to compile, or for its Lease.
    Waiting,
    Invalid,
    /// Only for a controller: its settings give it nothing to do.
    Skipped,
    /// Only for a controller: its start-up key failed for good.
    Failed,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PluginStatus {
    pub name: String,
    pub state: State,
    /// Why it is not running, and what ends that.
    pub reason: Option<String>,
    /// Why the files as they are now were refused, while an earlier version runs.
    pub refused: Option<String>,
    pub digest: Option<String>,
    pub version: Option<String>,
    /// The replica that holds its Lease.
    pub holder: Option<String>,
    /// Whether this replica is the one to run it.
    pub leader: bool,
    pub writes: u64,
    /// Writes that were not sent because they would change nothing.
    pub skipped_writes: u64,
    pub denials: u64,
    pub traps: u64,
    /// In the guest, and in the host on its behalf.
    pub cpu_seconds: f64,
    /// Of all its instances.
    pub memory_bytes: u64,
    pub fights: Vec<Fight>,
    pub controllers: Vec<ControllerStatus>,
}

/// An object on which a plugin's write is undone again and again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fight {
    pub object: String,
    /// The plugin's field manager, then those that it takes fields from.
    pub managers: Vec<String>,
}

/// A plugin that is gone, and whose finalizers may still be on objects.
#[derive(Debug, Serialize, Deserialize)]
pub struct Leftover {
    pub name: String,
    pub finalizers: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ControllerStatus {
    pub name: String,
    pub state: State,
    pub reason: Option<String>,
    /// The line that the plugin has set.
    pub status: Option<String>,
    /// Keys that wait for a worker, and changes that wait to be mapped to keys.
    pub queued: usize,
    pub running: usize,
    /// Keys that wait for a retry or a timer.
    pub delayed: usize,
    pub reconciles: u64,
    pub errors: u64,
    /// The last failure of a key that has not succeeded since.
    pub last_error: Option<String>,
    #[serde(skip)]
    pub measures: Measures,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WatchStatus {
    pub kind: String,
    pub api_version: String,
    /// Empty for all.
    pub namespace: String,
    pub labels: String,
    pub fields: String,
    pub metadata_only: bool,
    pub subscribers: usize,
    pub objects: usize,
    pub bytes: usize,
    /// Since it last heard from the server.
    pub silent_seconds: u64,
    /// Why it is not following the server.
    pub problem: Option<String>,
}

/// What a host remembers of one key.
#[derive(Debug, Serialize, Deserialize)]
pub struct Explanation {
    /// The plugin's.
    pub state: State,
    pub reason: Option<String>,
    /// Oldest first.
    pub reconciles: Vec<Reconciled>,
    /// What each controller that has the key in its queue is doing with it.
    pub pending: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Reconciled {
    pub controller: String,
    pub time: String,
    pub seconds: f64,
    pub why: String,
    /// What it read, wrote and sent.
    pub steps: Vec<String>,
    pub outcome: String,
}

impl fmt::Display for Fight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let other = if self.managers.len() == 1 { " and another writer" } else { "" };
        write!(
            f,
            "{}{other} keep undoing each other's changes to {}, so it is slowed",
            self.managers.join(" and "),
            self.object
        )
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
