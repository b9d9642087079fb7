//! What a workload is. To add one, write a file like these and list it in [`ALL`].

mod mirror;
mod sync_pods;

use anyhow::Result;
use serde_json::Value;

use crate::{report::Metric, server::Server, subject::Subject};

/// In the order they run. Objects stay in the cluster, so those that weigh on the API server come last.
pub const ALL: &[&Workload] = &[&mirror::WORKLOAD, &sync_pods::WORKLOAD];

pub struct Workload {
    pub name: &'static str,
    /// How many objects there are to reconcile, unless `--size` says otherwise.
    pub size: usize,
    pub subjects: &'static [Subject],
    /// The RBAC rules of a peer. Davit has what `davit rbac` prints.
    pub peer_rules: fn() -> Value,
    /// The resources whose writes are counted.
    pub resources: &'static [&'static str],
    pub writes_per_object: usize,
    /// The most that Davit should need, as a share of what a peer needs. A miss is reported, and is no failure.
    pub targets: &'static [(Metric, &'static str, f64)],
    pub create: Create,
}

/// Puts this many objects in the cluster.
type Create = fn(&Server, usize) -> Result<Box<dyn Fixture>>;

/// A workload's objects in the cluster.
pub trait Fixture {
    /// Fails unless the cluster and the subject's log show that all the work was done.
    fn check(&self, server: &Server, log: &str) -> Result<()>;

    /// Undoes a run.
    fn reset(&self, _server: &Server) -> Result<()> {
        Ok(())
    }
}
