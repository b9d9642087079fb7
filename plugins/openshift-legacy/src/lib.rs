//! The controllers of OpenShift's controller manager, for any Kubernetes cluster. Each folder is one domain and lists
//! its controllers; each controller declares its own watches and rights.

mod accounts;
mod frame;
mod kinds;
mod network;
mod quota;
mod security;
mod settings;

use davit_sdk::prelude::*;

use crate::{frame::Entry, settings::Settings};

const DOMAINS: &[&[Entry]] = &[accounts::CONTROLLERS, security::CONTROLLERS, quota::CONTROLLERS, network::CONTROLLERS];

davit_sdk::plugin!(describe);

fn describe(settings: &Settings) -> Result<Plugin<Settings>> {
    Ok(frame::assemble(DOMAINS.iter().copied().flatten(), settings))
}
