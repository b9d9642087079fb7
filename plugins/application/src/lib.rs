//! Tells GitHub how Argo CD Applications are doing: comments on the pull requests behind a synced commit, and statuses
//! on the Deployment that an annotation names.
//!
//! Each notification is stored in a ledger before it is sent, so none is lost, and each POST follows a look at GitHub,
//! so none is repeated.

mod accept;
mod deliver;
mod github;
mod kinds;
mod ledger;
mod link;
mod reconcile;
mod record;
mod roots;
mod settings;
mod site;
mod sources;
mod stage;
mod subject;
mod text;

use std::time::Duration;

use davit_sdk::prelude::*;

use crate::{
    github::Credentials,
    kinds::{Application, ApplicationHealth, ConfigMap},
    settings::Settings,
};

/// The key that checks the credentials. It has no slash, so it is no Application's.
const CREDENTIALS: &str = "credentials";

davit_sdk::plugin!(describe);

fn describe(settings: &Settings) -> Result<Plugin<Settings>> {
    settings.check()?;
    let notifications = Controller::new("notifications", run)
        .watch(Watch::of::<Application>().on_paths(Application::READ))
        .watch(Watch::of::<ApplicationHealth>())
        .watch(Watch::of::<ConfigMap>().named(link::CONFIG_MAP).cache_only())
        .startup_key(CREDENTIALS)
        // No watch tells of a mended secret.
        .every(Duration::from_secs(30), CREDENTIALS)
        // GitHub counts concurrent requests against its limits.
        .workers(4);
    Ok(Plugin::new()
        .controller(notifications)
        .right(Right::to::<ApplicationHealth>(&["create", "patch", "delete"]))
        .right(Right::to::<ApplicationHealth>(&["patch"]).subresource("status"))
        .right(Right::events())
        .finalizer(record::FINALIZER)
        .http(&settings.site.origin)
        // A pull request's files come in up to 30 pages, each with its diffs.
        .cpu(Duration::from_secs(10))
        .timeout(Duration::from_secs(360)))
}

fn run(settings: &Settings, key: &Key) -> Result<Action> {
    if key.as_str() != CREDENTIALS {
        return reconcile::reconcile(settings, key);
    }
    Ok(match Credentials::read(settings).and_then(|credentials| credentials.check()) {
        Ok(()) => Done,
        Err(error) => Failed(format!("{error:#}")),
    })
}
