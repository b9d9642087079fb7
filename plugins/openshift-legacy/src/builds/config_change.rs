//! Starts the first Build of a BuildConfig that has a `ConfigChange` trigger, and applies history limits.

use davit_sdk::{event, prelude::*};
use serde_json::json;

use super::{
    history,
    instantiate::{self, Refusal, Request},
    model,
};
use crate::{
    frame::Part,
    json::Json,
    loose::{Build, BuildConfig, ImageStream},
    settings::Settings,
};

pub const NAME: &str = "openshift.io/build-config-change";

pub fn declare(_: &Settings) -> Result<Part> {
    let controller = Controller::of(NAME, reconcile)
        .watch(model::watch().cache_only())
        .watch(Watch::of::<ImageStream>().optional().cache_only());
    Ok(Part::new().controller(controller).right(Right::to::<Build>(&["delete"])).include(instantiate::rights()))
}

fn reconcile(settings: &Settings, config: BuildConfig) -> Result<Action> {
    if config.metadata.deletion_timestamp.is_some() {
        return Ok(Done);
    }
    let pruned = history::prune(&config.key());
    let is_due =
        config.status["lastVersion"].count() == 0 && config.spec["triggers"].with("type", "ConfigChange").is_object();
    let request =
        Request { causes: vec![json!({"message": "Build configuration change"})], is_first: true, image: None };
    let Err(error) = instantiate::start(settings, &config, is_due.then_some(request)) else {
        return pruned.map(|()| Done);
    };
    let cause =
        error.downcast_ref::<davit_sdk::Error>().map(|error| (error.cause(), error.status().unwrap_or_default()));
    if !matches!(cause, Some((Cause::Conflict, _))) {
        event::warning(&config, "BuildConfigInstantiateFailed", format!("{error:#}"));
    }
    let is_final =
        error.is::<Refusal>() || cause.is_some_and(|(_, status)| matches!(status["code"].count(), 400 | 403 | 404));
    if is_final { Ok(Failed(format!("{error:#}"))) } else { Err(error) }
}
