//! What the fields of a Build mean.

use davit_sdk::prelude::*;
use serde_json::{Value, json};

use super::Strategy;
use crate::{images::Source, json::Json, kinds::annotation, loose::Build, names, settings::Settings};

/// On a Build, as a label and an annotation.
pub const CONFIG: &str = "openshift.io/build-config.name";
pub const NUMBER: &str = "openshift.io/build.number";
pub const POLICY: &str = "openshift.io/build.start-policy";
/// On a pod, as a label and an annotation.
pub const BUILD: &str = "openshift.io/build.name";
/// Builds by the label [`CONFIG`], a slash and their phase.
const BY_PHASE: &str = "config-phase";

const STRATEGIES: [(Strategy, &str, &str); 4] = [
    (Strategy::Docker, "Docker", "dockerStrategy"),
    (Strategy::Source, "Source", "sourceStrategy"),
    (Strategy::Custom, "Custom", "customStrategy"),
    (Strategy::JenkinsPipeline, "JenkinsPipeline", "jenkinsPipelineStrategy"),
];

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Phase {
    New,
    Pending,
    Running,
    Complete,
    Failed,
    Error,
    Cancelled,
}

impl Phase {
    pub fn name(self) -> String {
        format!("{self:?}")
    }

    pub fn is_terminal(self) -> bool {
        self > Self::Running
    }
}

pub fn strategy(spec: &Value) -> Option<Strategy> {
    let given = STRATEGIES.iter().find(|(.., key)| spec["strategy"][key].is_object());
    given.map(|(strategy, ..)| *strategy).or((spec["strategy"]["type"] == "Docker").then_some(Strategy::Docker))
}

/// The field of `spec.strategy` that holds the options.
pub fn strategy_key(spec: &Value) -> &'static str {
    let found = strategy(spec);
    STRATEGIES.iter().find(|(strategy, ..)| Some(*strategy) == found).map_or("dockerStrategy", |(.., key)| key)
}

pub fn options(spec: &Value) -> &Value {
    &spec["strategy"][strategy_key(spec)]
}

/// The strategy's `from`, with its default kind. Null if it has none.
pub fn base_image(spec: &Value) -> Value {
    let mut from = options(spec)["from"].clone();
    if from.is_object() {
        from.fill("kind", "ImageStreamTag");
    }
    from
}

/// Replaces the strategy's `from` and those of `source.images` by the images that they stand for.
pub fn resolve_inputs(spec: &mut Value, mut resolve: impl FnMut(&Value) -> Result<String>) -> Result<()> {
    let (base, key) = (base_image(spec), strategy_key(spec));
    if !base.is_null() {
        *spec.at("strategy").at(key).at("from") = json!({"kind": "DockerImage", "name": resolve(&base)?});
    }
    for image in spec.each("source/images") {
        *image.at("from") = json!({"kind": "DockerImage", "name": resolve(&image["from"])?});
    }
    Ok(())
}

/// A watch of Builds with which [`siblings`] can be used.
pub fn watch() -> Watch<Settings, Build> {
    Watch::of::<Build>().index_with(BY_PHASE, |_, build| {
        build.metadata.labels.get(CONFIG).map(|config| format!("{config}/{:?}", build.phase())).into_iter().collect()
    })
}

/// The Builds of a BuildConfig that are in these phases.
pub fn siblings(namespace: &str, config: &str, phases: &[Phase]) -> Result<Vec<Build>> {
    let of = |phase| Build::api().within(namespace).indexed(BY_PHASE, &format!("{}/{phase:?}", names::label(config)));
    let mut builds: Vec<_> = phases.iter().flat_map(|phase| of(phase).items()).collect::<Result<_, _>>()?;
    // Long names of two BuildConfigs may give the same label.
    builds.retain(|build| annotation(&build.metadata, CONFIG).is_none_or(|other| other == config));
    Ok(builds)
}

impl Build {
    pub fn phase(&self) -> Phase {
        use Phase::*;
        let known = [Pending, Running, Complete, Failed, Error, Cancelled];
        known.into_iter().find(|phase| self.status["phase"] == phase.name()).unwrap_or(New)
    }

    pub fn config(&self) -> Option<&str> {
        let label = |key: &str| self.metadata.labels.get(key).map(String::as_str).filter(|name| !name.is_empty());
        annotation(&self.metadata, CONFIG).or(label(CONFIG)).or(label("buildconfig"))
    }

    pub fn number(&self) -> Option<u64> {
        annotation(&self.metadata, NUMBER)?.parse().ok()
    }

    pub fn is_binary(&self) -> bool {
        self.spec["source"]["binary"].is_object()
    }

    /// Of its pod, or of one of its ConfigMaps.
    pub fn key_of(&self, suffix: &str) -> Key {
        Key::new(&self.metadata.namespace, &names::derive(&self.metadata.name, suffix))
    }

    /// The ImageStreams that it reads or pushes to.
    pub fn streams(&self) -> Vec<String> {
        let (base, images) = (base_image(&self.spec), self.spec["source"]["images"].items());
        let references = images.iter().map(|image| &image["from"]).chain([&base, &self.spec["output"]["to"]]);
        references.filter_map(|from| Some(Source::of(from, &self.metadata.namespace)?.stream.into())).collect()
    }
}
