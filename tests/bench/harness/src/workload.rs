//! What a workload is. To add one, write it beside these and list it in [`ALL`].

mod mirror;
mod neighbours;
mod ring;
mod sync;

use anyhow::Result;
use serde_json::Value;

use crate::{
    measure::{Sample, Trial},
    server::Server,
    subject::Subject,
};

/// In the order they run. Objects stay in the cluster, so those that weigh on the API server come last.
pub const ALL: &[&Workload] = &[
    &mirror::LARGE,
    &mirror::MIRROR,
    &mirror::CHURN,
    &mirror::RESTART,
    &neighbours::LOAD,
    &neighbours::NEIGHBOURS,
    &ring::RING,
    &sync::PODS,
    &sync::LIST,
    &sync::FLEET,
    &sync::CUSTOM,
    &mirror::GROWTH,
    &sync::GROWTH,
    &sync::LIST_GROWTH,
];

pub struct Workload {
    pub name: &'static str,
    /// How many objects there are, unless `--size` says otherwise.
    pub size: usize,
    /// What either size is multiplied by.
    pub scale: usize,
    pub subjects: &'static [Subject],
    /// For a size, the arguments of each controller.
    pub controllers: fn(usize) -> Vec<Vec<String>>,
    /// The RBAC rules of a peer. Davit has what `davit rbac` prints.
    pub peer_rules: fn() -> Value,
    /// The most that Davit should need of a metric. A miss is reported, and is no failure.
    pub targets: &'static [(&'static str, f64, Of)],
    /// Puts this many objects in the cluster.
    pub prepare: fn(&Server, usize) -> Result<()>,
    /// Runs a subject once, checks its work and undoes it.
    pub run: fn(Trial) -> Result<Sample>,
}

/// What a target is a multiple of.
#[derive(Clone, Copy)]
pub enum Of {
    Unit,
    Subject(&'static str),
    /// The lower of controller-runtime and kube-rs.
    BetterPeer,
    /// Another of Davit's metrics.
    Metric(&'static str),
    /// Davit on another workload.
    Workload(&'static str),
}
