//! The engine's [`Cluster`](davit_engine::Cluster) on a real API server.
//!
//! kube supplies configuration, credentials and TLS. Requests and replies pass as bytes, and none is repeated.

mod connect;
mod discovery;
mod request;
mod server;

pub use connect::{Error, Target};
pub use server::ApiServer;
