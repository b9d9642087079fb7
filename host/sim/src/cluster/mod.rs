//! The simulated API server. `docs/simulator.md` says what it models.
//!
//! A request runs under one lock, with all that the control plane would do about it, so the same requests always
//! give the same answers and events.

mod catalog;
mod collect;
mod definitions;
mod delete;
mod json;
mod kinds;
mod ownership;
mod read;
mod refusal;
mod review;
mod scale;
mod schema;
mod select;
mod server;
mod store;
mod strategic;
#[cfg(test)]
mod tests;
mod write;

use async_trait::async_trait;
use davit_contract::{Error, Kind, Served};
use davit_engine::{Body, Cluster, Request};
use parking_lot::Mutex;
use serde_json::Value;

use self::server::Server;
use crate::Clock;

/// An API server with its garbage collector and its namespace and CRD controllers. It enforces no RBAC, and has no admission.
///
/// A create by the host itself, whose `user` is empty, keeps the `uid` and `creationTimestamp` that it is given.
pub struct MemoryCluster(Mutex<Server>);

impl MemoryCluster {
    /// A cluster with the four standard Namespaces and the Service `default/kubernetes`. `seed` decides UIDs and
    /// generated names.
    pub fn new(clock: Clock, seed: u64) -> Self {
        Self(Mutex::new(Server::new(clock, seed)))
    }

    /// What was asked for and refused because it is not modelled. A test with any such request proves nothing.
    pub fn unmodelled(&self) -> Vec<String> {
        self.0.lock().unmodelled.clone()
    }

    /// Serves a kind with no schema and no CRD, and with a `status` subresource, unless it is served already.
    pub fn declare(&self, kind: &Kind, namespaced: bool) {
        self.0.lock().catalog.declare(kind, namespaced);
    }

    /// Stores a dumped object, with its `status`, `uid`, `managedFields` and `deletionTimestamp`, in place of any of
    /// that name. It gets a new resourceVersion, and the defaults that it lacks. Its Namespace is made if it is missing,
    /// and its owners are taken to exist until they are deleted.
    pub fn load(&self, object: Value) -> Result<(), Error> {
        self.0.lock().load(object)
    }
}

#[async_trait]
impl Cluster for MemoryCluster {
    async fn open(&self, request: &Request<'_>) -> Result<Body, Error> {
        self.0.lock().answer(request)
    }

    async fn kinds(&self, api_version: &str) -> Result<Vec<Served>, Error> {
        Ok(self.0.lock().catalog.kinds(api_version))
    }

    async fn versions(&self, group: &str) -> Result<Vec<String>, Error> {
        Ok(self.0.lock().catalog.versions(group))
    }
}
