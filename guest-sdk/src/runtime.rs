//! The queue, the clock, randomness and discovery.

use std::time::Duration;

use jiff::Timestamp;

use crate::{
    Error, Key, Kind, Served,
    host::{cluster, runtime},
};

/// The name that the plugin is loaded under. One module may run under several. Not for use in `describe`.
pub fn plugin_name() -> String {
    runtime::name()
}

/// Queues keys of one of this plugin's controllers.
pub fn enqueue(controller: &str, keys: impl IntoIterator<Item = Key>) -> Result<(), Error> {
    Ok(runtime::enqueue(controller, &keys.into_iter().map(String::from).collect::<Vec<_>>())?)
}

/// Sets the line that `davit status` shows for this controller. Empty clears it.
pub fn set_status(line: &str) {
    runtime::set_status(line);
}

/// The time.
pub fn now() -> Timestamp {
    Timestamp::UNIX_EPOCH + Duration::from_nanos(runtime::now())
}

/// Random bytes fit for keys; at most 64 KiB.
pub fn random(length: u32) -> Vec<u8> {
    runtime::random(length)
}

/// The kinds that the cluster serves in an API group. The core group is `""`.
pub fn discover(group: &str) -> Result<Vec<Served>, Error> {
    Ok(cluster::discover(group)?)
}

/// Watches a kind's metadata in all namespaces until the next reload. Any change queues `key`.
pub fn watch_metadata(kind: &Kind, key: &Key) -> Result<(), Error> {
    Ok(cluster::watch_metadata(kind, key.as_str())?)
}

/// Rounds up, so that a key asked to run at some time never runs before it.
pub(crate) fn milliseconds(duration: Duration) -> u64 {
    duration.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX)
}
