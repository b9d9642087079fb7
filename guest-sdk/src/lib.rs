//! Write a Kubernetes controller that runs in Davit.
//!
//! A plugin is a function from its settings to a [`Plugin`]: controllers, what they watch, and the rights they want.
//! The host does the watching and calls a controller with a [`Key`]. The controller reads and writes through [`Api`],
//! and returns one of:
//!
//! | Return | What the host does |
//! |---|---|
//! | `Ok(Done)` | nothing, until something changes |
//! | `Ok(Again(duration))` | runs the key again then, or sooner if something changes |
//! | `Ok(Failed(reason))` | reports the reason, and waits for a change |
//! | `Err(error)`, or a panic | reports it, and retries with back-off |
//!
//! One key never runs twice at once, reads reflect the plugin's own writes, and writes that change nothing are not
//! sent. Memory may vanish between calls: keep state in the cluster, or in [`memo`] if it may be lost.
//!
//! ```
//! use davit_sdk::{k8s::api::core::v1::Namespace, prelude::*};
//!
//! davit_sdk::plugin!(describe);
//!
//! fn describe(_: &NoSettings) -> Result<Plugin<NoSettings>> {
//!     Ok(Plugin::new().controller(Controller::of("stamp", stamp)).right(Right::to::<Namespace>(&["patch"])))
//! }
//!
//! fn stamp(_: &NoSettings, namespace: Namespace) -> Result<Action> {
//!     Namespace::api().edit(&namespace.key(), |namespace| {
//!         namespace.metadata.labels.get_or_insert_default().insert("stamped".into(), "true".into());
//!     })?;
//!     Ok(Done)
//! }
//! ```
#![warn(missing_docs)]

mod api;
pub mod condition;
mod controller;
mod edit;
mod error;
pub mod event;
#[doc(hidden)]
pub mod export;
pub mod finalizer;
#[cfg(test)]
#[path = "../../host/engine/src/fuzz/mutate.rs"]
mod fuzz;
mod host;
mod key;
pub mod log;
pub mod memo;
mod meta;
pub mod name;
mod narrow;
pub mod order;
pub mod outside;
mod plugin;
mod quantity;
pub mod readiness;
mod resource;
mod right;
mod runtime;
mod settings;
mod watch;

pub use anyhow::{self, Result};
pub use api::{Api, Items};
pub use controller::{Action, Controller};
pub use davit_contract::{Cause, Kind, Served};
pub use error::Error;
pub use jiff::{self, Timestamp};
#[cfg(feature = "k8s-openapi")]
pub use k8s_openapi as k8s;
pub use key::Key;
pub use meta::{Meta, Metadata, OwnerReference, Partial};
pub use plugin::Plugin;
pub use quantity::{BadQuantity, Quantity};
pub use resource::{Dynamic, Object, Resource};
pub use right::Right;
pub use runtime::{discover, enqueue, now, plugin_name, random, set_status, watch_metadata};
pub use settings::{Interval, LabelSelector, NoSettings};
pub use watch::Watch;

/// What most plugins use.
pub mod prelude {
    pub use anyhow::{Context as _, Result, anyhow, bail, ensure};

    pub use crate::{
        Action::{self, Again, Done, Failed},
        Api, Cause, Controller, Key, Meta, NoSettings, Object, Partial, Plugin, Resource, Right, Watch,
    };
}
