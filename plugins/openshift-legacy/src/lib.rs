//! The controllers of OpenShift's controller manager, for any Kubernetes cluster. Each folder is one domain and lists
//! its controllers; each controller declares its own watches and rights.

mod accounts;
mod builds;
mod deployments;
mod frame;
mod images;
mod json;
mod kinds;
mod loose;
mod names;
mod network;
mod quota;
mod security;
mod server;
mod settings;
mod templates;

use davit_sdk::prelude::*;

use crate::{frame::Entry, settings::Settings};

const DOMAINS: &[&[Entry]] = &[
    accounts::CONTROLLERS,
    security::CONTROLLERS,
    quota::CONTROLLERS,
    network::CONTROLLERS,
    builds::CONTROLLERS,
    deployments::CONTROLLERS,
    images::CONTROLLERS,
    templates::CONTROLLERS,
];

davit_sdk::plugin!(describe);

fn describe(settings: &Settings) -> Result<Plugin<Settings>> {
    Ok(frame::assemble(DOMAINS.iter().copied().flatten(), settings))
}
