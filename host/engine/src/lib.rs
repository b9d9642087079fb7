//! Davit's engine: caches, routing, queues, grants and the life of a plugin.
//!
//! Data flows one way: watch, cache, routing, queue, guest, grant check, write. The engine opens no socket and
//! runs no WebAssembly itself; it is given a [`Cluster`], an [`Outside`] and each plugin's [`Guest`].

mod cache;
mod call;
mod cluster;
pub mod config;
mod controller;
mod description;
pub mod diff;
mod discovery;
mod election;
mod engine;
mod fields;
#[cfg(test)]
mod fuzz;
pub mod grant;
mod guest;
pub mod measures;
mod memo;
mod noop;
mod outside;
mod plugin;
mod queue;
mod rate;
mod redact;
mod scan;
pub mod status;
mod stepped;

pub use cluster::{Body, Cluster, Request, Verb, collect, error_from_reply, exchange};
pub use davit_manifests::{manifests, yaml};
pub use description::{describe, identify};
pub use discovery::Discovery;
pub use election::{Candidacy, Finalizers, Lease, Leases};
pub use engine::{Engine, Options, Update, account_name, check_plugin_name};
pub use guest::{Guest, Host, Trap};
pub use outside::Outside;
pub use plugin::Threads;
pub use rate::backoff;
pub use redact::{REDACTED, Secrets, printable};
pub use stepped::{Run, Stepped};

/// `namespace/name`, `name`, or whatever a controller gives meaning to.
pub(crate) type Key = std::sync::Arc<str>;

pub(crate) fn key(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { name.into() } else { [namespace, "/", name].concat() }
}

pub(crate) fn split_key(key: &str) -> (&str, &str) {
    key.split_once('/').unwrap_or(("", key))
}
