//! Builds, and the BuildConfigs that start them.

mod build;
mod config_change;
mod environment;
mod follow;
mod history;
pub mod instantiate;
mod model;
mod pod;
mod policy;
mod settings;
mod start;
mod status;

use davit_sdk::prelude::*;

pub use self::{
    model::Phase,
    settings::{Defaults, Files, Overrides, Strategy},
};
use crate::{
    frame::{Entry, Part},
    loose::Build,
};

pub const BUILDS: &str = build::NAME;
pub const CONTROLLERS: &[Entry] = &[(build::NAME, build::declare), (config_change::NAME, config_change::declare)];

/// OpenShift's admission demands these of whoever writes a Build or a BuildConfig.
fn strategy_rights() -> Part {
    let strategies = ["docker", "optimizeddocker", "source", "custom", "jenkinspipeline"].into_iter();
    strategies.map(|name| Right::to::<Build>(&["create"]).subresource(name).optional()).fold(Part::new(), Part::right)
}
