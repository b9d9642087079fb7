//! Tests for Davit plugins that need no cluster: an API server in memory, the production engine on top of it, and
//! scenarios written in YAML.
//!
//! A plugin's `cargo test` needs only [`Sim`] and [`scenarios`].

mod clock;
mod cluster;
mod many;
mod native;
#[doc(hidden)]
pub mod scenario;
mod sim;
#[doc(hidden)]
pub mod world;

pub use clock::Clock;
pub use cluster::MemoryCluster;
pub use sim::{Sim, scenarios};
