//! The seam to a plugin's code.

use std::sync::Arc;

use async_trait::async_trait;
use davit_contract::{Answer, Ask, Error, Returned, Task};

use crate::config::Limits;

/// A plugin's code.
#[async_trait]
pub trait Guest: Send + Sync + 'static {
    /// Identifies the code: equal digests behave alike.
    fn digest(&self) -> &str;

    /// The same code with no memory of earlier calls.
    fn fresh(&self) -> Arc<dyn Guest>;

    /// The bytes that its instances have now.
    fn memory(&self) -> u64 {
        0
    }

    /// Calls an export, which may call `host`. Dropping the future stops it. The engine enforces the wall time of
    /// `limits`; the guest, memory and processor time.
    async fn run(&self, task: Task<'_>, host: Arc<dyn Host>, limits: &Limits) -> Result<Returned, Trap>;
}

/// What one call of a [`Guest`] may ask for.
#[async_trait]
pub trait Host: Send + Sync {
    async fn ask(&self, ask: Ask) -> Result<Answer, Error>;
}

/// A call that did not return: it panicked, or broke a limit. The text reads on from "the plugin".
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Trap(pub String);

/// Runs a task within its wall time.
pub(crate) async fn run(
    guest: &dyn Guest,
    task: Task<'_>,
    host: Arc<dyn Host>,
    limits: &Limits,
) -> Result<Returned, Trap> {
    let late = |_| {
        Trap(format!(
            "was stopped: it took more than {} (`limits.timeout`)",
            humantime::format_duration(limits.timeout)
        ))
    };
    tokio::time::timeout(limits.timeout, guest.run(task, host, limits)).await.map_err(late)?
}
