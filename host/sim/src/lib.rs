//! A Kubernetes API server in memory, behind the engine's [`Cluster`](davit_engine::Cluster) seam.

mod clock;
mod cluster;

pub use clock::Clock;
pub use cluster::MemoryCluster;
