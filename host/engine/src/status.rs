//! What `davit status` shows.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Status {
    pub plugins: Vec<PluginStatus>,
    pub watches: Vec<WatchStatus>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum State {
    Running,
    Paused,
    AwaitingGrant,
    /// For a kind to be served or listed, or for its module to compile.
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
    pub writes: u64,
    /// Writes that were not sent because they would change nothing.
    pub skipped_writes: u64,
    pub denials: u64,
    pub traps: u64,
    pub controllers: Vec<ControllerStatus>,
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
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WatchStatus {
    pub kind: String,
    /// Empty for all.
    pub namespace: String,
    pub labels: String,
    pub fields: String,
    pub metadata_only: bool,
    pub subscribers: usize,
    pub objects: usize,
    pub bytes: usize,
    /// Why it is not following the server.
    pub problem: Option<String>,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
