//! Installs a bundle of objects one at a time, each when the last is ready, and keeps it so. Or removes what it
//! installed, in the reverse order.

mod access;
mod apply;
mod bundle;
mod destroy;
mod item;
mod kinds;
mod mark;
mod platform;
mod progress;
mod settings;
#[cfg(test)]
mod tests;

use davit_sdk::prelude::*;

use crate::{
    bundle::Bundle,
    settings::{Goal, Settings},
};

/// The name of the one controller, and its one key.
const BUNDLE: &str = "bundle";

davit_sdk::plugin!(describe);

fn describe(settings: &Settings) -> Result<Plugin<Settings>> {
    let bundle = Bundle::of(settings)?;
    let (watches, rights) = access::needed(&bundle)?;
    let plugin = bundle.manager.into_iter().fold(Plugin::new(), Plugin::field_manager);
    let controller = Controller::new(BUNDLE, move |settings, _| pass(settings, &bundle)).workers(1);
    let controller = watches.into_iter().map(|watch| watch.to_key(BUNDLE)).fold(controller, Controller::watch);
    Ok(rights.into_iter().fold(plugin.controller(controller), Plugin::right))
}

/// There is no cursor: each pass starts from the beginning, and stops at the first object that must be waited for.
fn pass(settings: &Settings, bundle: &Bundle) -> Result<Action> {
    let progress = match settings.action {
        Goal::Apply => apply::pass(bundle, settings.force),
        Goal::Destroy => destroy::pass(bundle),
    };
    progress::report(settings.action, progress)
}
