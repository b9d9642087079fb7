//! DeploymentConfigs, and the deployer pods that roll them out.

mod config;
mod defaults;
mod deployer;
mod deployer_pod;
mod revision;
mod status;
mod trigger;

use crate::frame::Entry;

pub const CONFIGS: &str = config::NAME;
pub const CONTROLLERS: &[Entry] = &[(config::NAME, config::declare), (deployer::NAME, deployer::declare)];
