//! Updates the workloads that follow an ImageStream tag, and starts builds, when the tag moves.
//!
//! A key is a target's plural, a colon and its own key.

mod annotated;
mod configs;

use std::time::Duration;

use davit_sdk::{event, prelude::*, resource};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Source,
    resolve::{self, Forbidden},
};
use crate::{
    builds::{self, instantiate},
    deployments,
    frame::{Part, is_on},
    json::Json,
    loose::{BuildConfig, DeploymentConfig, ImageStream},
    server,
    settings::Settings,
};

pub const NAME: &str = "openshift.io/image-trigger";
/// How often a stream that may not be read is asked for again. No watch tells of a new RoleBinding.
const RECHECK: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    DeploymentConfigs,
    BuildConfigs,
}

macro_rules! workloads {
    ($($kind:ident $version:literal $plural:literal,)+) => {$(
        #[derive(Deserialize)]
        struct $kind {
            metadata: Meta,
        }
        resource!($kind, $version, stringify!($kind), $plural, Namespaced);
    )+};
}

workloads! {
    Deployment "apps/v1" "deployments",
    DaemonSet "apps/v1" "daemonsets",
    StatefulSet "apps/v1" "statefulsets",
    CronJob "batch/v1" "cronjobs",
}

/// What is done for one kind of target.
#[derive(Clone)]
struct Handler {
    /// It also names the index of the targets by the streams that they follow.
    plural: String,
    followers: fn(&str, &ImageStream) -> Result<Vec<Key>>,
    update: fn(&Settings, Key) -> Result<Action>,
}

type AddWatch = Box<dyn FnOnce(Controller<Settings>) -> Controller<Settings>>;

/// The controller, as its kinds of target are added.
struct Targets {
    handlers: Vec<Handler>,
    watches: Vec<AddWatch>,
    part: Part,
}

impl Targets {
    /// `follows` gives an object's `from` references, and `update` brings it in line.
    fn add<K: Resource + 'static>(
        &mut self,
        watch: Watch<Settings, K>,
        follows: fn(&K) -> Vec<Value>,
        update: fn(&Settings, Key) -> Result<Action>,
    ) {
        let plural = K::kind().plural;
        let streams = move |_: &Settings, object: K| {
            let followed = follows(&object).into_iter().filter(is_followed);
            followed.filter_map(|from| Some(Source::of(&from, object.metadata().namespace())?.stream.into())).collect()
        };
        let own_key = move |_: &Settings, object: K| {
            Ok((!follows(&object).is_empty()).then(|| key(&K::kind().plural, &object.key())).into_iter().collect())
        };
        let watch = watch.index_with(&plural, streams).map(own_key);
        self.watches.push(Box::new(|controller| controller.watch(watch)));
        self.handlers.push(Handler { plural, followers: resolve::followers::<K>, update });
        self.part = std::mem::take(&mut self.part).right(Right::to::<K>(&["update"]));
    }

    /// Of these, which may be many, the host keeps only the metadata.
    fn add_annotated<K: Resource + 'static>(&mut self) {
        let watch = Watch::of::<Partial<K>>().on_paths(&["/metadata/generation", "/metadata/annotations"]);
        self.add(
            watch,
            |object| annotated::follows(&object.metadata),
            |settings, key| annotated::update(settings, K::kind(), key),
        );
    }
}

pub fn declare(settings: &Settings) -> Result<Part> {
    let serves = |target, controller| match &settings.image_trigger_targets {
        Some(targets) => targets.contains(&target),
        None => is_on(controller, &settings.controllers),
    };
    let part = Part::new().right(Right::events()).right(server::review_right());
    let mut targets = Targets { handlers: vec![], watches: vec![], part };
    targets.add_annotated::<Deployment>();
    targets.add_annotated::<DaemonSet>();
    targets.add_annotated::<StatefulSet>();
    targets.add_annotated::<CronJob>();
    if serves(Target::DeploymentConfigs, deployments::CONFIGS) {
        let watch = Watch::of::<DeploymentConfig>().optional().on_paths(&["/spec"]);
        targets.add(watch, configs::deployed_from, configs::update_deployment);
    }
    if serves(Target::BuildConfigs, builds::BUILDS) {
        targets.add(Watch::of::<BuildConfig>().optional(), configs::built_from, configs::start_build);
        targets.part = targets.part.include(instantiate::rights());
    }

    let Targets { handlers, watches, part } = targets;
    let for_streams = handlers.clone();
    let streams = Watch::of::<ImageStream>().map(move |_, stream| {
        let mut keys = vec![];
        for Handler { plural, followers, .. } in &for_streams {
            keys.extend(followers(plural, &stream)?.iter().map(|follower| key(plural, follower)));
        }
        Ok(keys)
    });
    let reconcile = move |settings: &Settings, key: &Key| {
        let (plural, key) = key.as_str().split_once(':').unwrap_or_default();
        let handler = handlers.iter().find(|handler| handler.plural == plural);
        handler.map_or(Ok(Done), |handler| (handler.update)(settings, key.into()))
    };
    let controller = watches.into_iter().fold(Controller::new(NAME, reconcile), |controller, add| add(controller));
    Ok(part.controller(controller.watch(streams)))
}

fn key(plural: &str, key: &Key) -> Key {
    format!("{plural}:{key}").into()
}

fn is_followed(from: &Value) -> bool {
    from["kind"] == "ImageStreamTag" && from["name"].text().contains(':') && from["apiVersion"].given().is_none()
}

/// The image of a trigger's tag, if it has one.
fn follow(settings: &Settings, from: &Value, namespace: &str) -> Result<Option<String>> {
    if is_followed(from) { resolve::image(settings, from, namespace) } else { Ok(None) }
}

/// Tells a target's author of a stream that it may not read.
fn report(kind: davit_sdk::Kind, target: &impl Object, outcome: Result<Action>) -> Result<Action> {
    match outcome {
        Err(error) if error.is::<Forbidden>() => {
            event::Event::new(kind, target, "ImageTriggerForbidden", error.to_string()).warning().emit();
            Ok(Again(RECHECK))
        }
        other => other,
    }
}
