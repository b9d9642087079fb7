//! Makes the next Build of a BuildConfig.
//!
//! With CRDs that takes two writes. The first spends a number, under the BuildConfig's resourceVersion, and notes the
//! Build in `status.pendingBuild`; so whoever comes next creates it if the first caller could not.

use std::fmt;

use davit_sdk::{now, prelude::*};
use serde_json::{Value, json};

use super::{
    Strategy,
    model::{self, CONFIG, NUMBER, POLICY},
    status::set_conditions,
};
use crate::{
    frame::Part,
    images::resolve,
    json::{Json, stamp},
    kinds::annotation,
    loose::{Build, BuildConfig, save},
    names, server,
    settings::Settings,
};

const PAUSED: &str = "openshift.io/build-config.paused";
const PENDING: &str = "pendingBuild";
const COPIED: [&str; 9] = [
    "source",
    "strategy",
    "output",
    "resources",
    "postCommit",
    "completionDeadlineSeconds",
    "nodeSelector",
    "mountTrustedCA",
    "serviceAccount",
];

pub struct Request {
    pub causes: Vec<Value>,
    /// Only if no Build has been made yet.
    pub is_first: bool,
    /// The `from` of the trigger that fired, and its image.
    pub image: Option<(Value, String)>,
}

/// Why a BuildConfig makes no Build until it is changed.
#[derive(Debug)]
pub struct Refusal;

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the BuildConfig is paused by its annotation {PAUSED}")
    }
}

pub fn rights() -> Part {
    Part::new()
        .right(Right::to::<BuildConfig>(&["update"]))
        .right(Right::to::<BuildConfig>(&["create"]).subresource("instantiate").optional())
        .right(Right::to::<Build>(&["create"]))
        .right(server::review_right())
        .right(Right::events())
        .include(super::strategy_rights())
}

/// Each `ImageChange` trigger's options, and the image that it follows.
pub fn image_triggers(config: &BuildConfig) -> impl Iterator<Item = (&Value, Value)> {
    let triggers = config.spec["triggers"].items().iter();
    let triggers = triggers.filter(|trigger| trigger["type"] == "ImageChange" || trigger["imageChange"].is_object());
    triggers.map(|trigger| match &trigger["imageChange"] {
        options if options["from"].is_object() => (options, options["from"].clone()),
        options => (options, model::base_image(&config.spec)),
    })
}

/// The entry of `status.imageChangeTriggers` for a `from`, or null.
pub fn recorded<'a>(config: &'a BuildConfig, from: &Value) -> &'a Value {
    let entries = config.status["imageChangeTriggers"].items();
    entries.iter().find(|entry| is_same(&entry["from"], from)).unwrap_or(&Value::Null)
}

fn is_same(a: &Value, b: &Value) -> bool {
    a["name"].text() == b["name"].text() && a["namespace"].text() == b["namespace"].text()
}

/// Carries out what an earlier call left undone, or else the request. That write brings the caller back.
pub fn start(settings: &Settings, config: &BuildConfig, request: Option<Request>) -> Result<()> {
    if config.status[PENDING].is_object() {
        return BuildConfig::api().live().get(config.key())?.map_or(Ok(()), |config| create(&config));
    }
    let Some(request) = request else { return Ok(()) };
    if server::BUILDS.is_native()? {
        return post(config, request);
    }
    if annotation(&config.metadata, PAUSED).is_some_and(|paused| paused.eq_ignore_ascii_case("true")) {
        bail!(Refusal);
    }
    let mut new = config.clone();
    new.status.put("imageChangeTriggers", entries(settings, config, &request)?);
    new.status.put("lastVersion", config.status["lastVersion"].count() + 1);
    let spec = compose(settings, &new, request)?;
    new.status.put(PENDING, spec);
    create(&save(BuildConfig::api(), config, new)?)
}

fn post(config: &BuildConfig, Request { causes, is_first, image }: Request) -> Result<()> {
    let mut body = json!({
        "apiVersion": "build.openshift.io/v1", "kind": "BuildRequest",
        "metadata": {"name": config.metadata.name}, "triggeredBy": causes,
    });
    body.put("lastVersion", is_first.then_some(0));
    if let Some((from, image)) = image {
        (body["from"], body["triggeredByImage"]) = (from, json!({"kind": "DockerImage", "name": image}));
    }
    let Err(error) = BuildConfig::api().subresource("instantiate").post::<Value>(config.key(), &body) else {
        return Ok(());
    };
    // Another caller may have been first.
    let now = BuildConfig::api().live().get(config.key())?;
    let is_overtaken = now.is_none_or(|now| now.status["lastVersion"] != config.status["lastVersion"]);
    if is_overtaken { Ok(()) } else { Err(error.into()) }
}

fn entries(settings: &Settings, config: &BuildConfig, request: &Request) -> Result<Vec<Value>> {
    let namespace = &config.metadata.namespace;
    let entry = |(options, from): (&Value, Value)| {
        let mut entry = json!({"from": {"name": from["name"].text()}});
        entry["from"].put("namespace", from["namespace"].text());
        entry.put("lastTriggerTime", recorded(config, &from)["lastTriggerTime"].clone());
        let image = match request.image.as_ref().filter(|(fired, _)| is_same(fired, &from)) {
            Some((_, image)) => {
                entry.put("lastTriggerTime", stamp(now()));
                Some(image.clone())
            }
            None if options["from"].is_object() || from.is_null() => resolve::image(settings, &from, namespace)?,
            None => Some(resolve::required(settings, &from, namespace)?),
        };
        entry.put("lastTriggeredImageID", image);
        Ok(entry)
    };
    image_triggers(config).map(entry).collect()
}

fn compose(settings: &Settings, config: &BuildConfig, request: Request) -> Result<Value> {
    let mut spec = json!({"triggeredBy": request.causes});
    COPIED.into_iter().for_each(|field| spec.put(field, config.spec[field].clone()));
    spec.fill("serviceAccount", "builder");
    spec.get_mut("source").into_iter().for_each(|source| source.put("binary", Value::Null));
    let strategy = model::strategy(&spec).context("spec.strategy names no strategy")?;
    model::resolve_inputs(&mut spec, |from| match recorded(config, from)["lastTriggeredImageID"].given() {
        Some(image) if from["kind"] == "ImageStreamTag" => Ok(image.into()),
        _ => resolve::required(settings, from, &config.metadata.namespace),
    })?;
    if strategy == Strategy::Custom {
        let base = json!({"name": "OPENSHIFT_CUSTOM_BUILD_BASE_IMAGE", "value": model::options(&spec)["from"]["name"]});
        let env = spec.at("strategy/customStrategy/env").list();
        env.retain(|variable| variable["name"] != base["name"]);
        env.push(base);
    }
    Ok(spec)
}

/// Creates the pending Build, and takes the note away unless another try may help.
fn create(config: &BuildConfig) -> Result<()> {
    let (Meta { namespace, name, labels, .. }, spec) = (&config.metadata, config.status[PENDING].clone());
    if !spec.is_object() {
        return Ok(());
    }
    let (number, policy) = (config.status["lastVersion"].count().to_string(), config.spec["runPolicy"].given());
    let mut metadata = Meta { labels: labels.clone(), ..Meta::new(namespace, &names::derive(name, &number)) };
    let own = [("buildconfig", names::label(name)), (CONFIG, names::label(name)), (POLICY, policy.unwrap_or("Serial"))];
    metadata.labels.extend(own.map(|(key, value)| (key.into(), value.into())));
    metadata.annotations = [(CONFIG.into(), name.clone()), (NUMBER.into(), number)].into();
    let mut status = json!({"phase": "New", "config": {"kind": "BuildConfig", "namespace": namespace, "name": name}});
    set_conditions(&mut status);
    let created = match Build::api().create(&Build { metadata: metadata.owned_by(config), spec, status }) {
        Err(error) if server::is_passing(&error) => return Err(error.into()),
        Err(error) if error.cause() == Cause::AlreadyExists => Ok(()),
        created => created.map(drop),
    };
    let mut new = config.clone();
    new.status.put(PENDING, Value::Null);
    save(BuildConfig::api(), config, new)?;
    Ok(created?)
}
