//! Runs each Build as one pod.

use davit_sdk::{now, prelude::*};
use serde_json::json;

use super::{
    Strategy, follow, history,
    model::{self, BUILD, Phase},
    policy, start,
    status::{self, Verdict},
};
use crate::{
    accounts::ServiceAccount,
    frame::Part,
    images::resolve,
    kinds::{ConfigMap, Secret, annotation},
    loose::{Build, BuildConfig, ImageStream, Pod},
    settings::Settings,
};

pub const NAME: &str = "openshift.io/build";
/// New Builds by the ImageStreams that they name.
const BY_STREAM: &str = "stream";
/// How many seconds a pod of an earlier Build of the same name is given to go.
const PATIENCE: i64 = 120;

pub fn declare(settings: &Settings) -> Result<Part> {
    settings.image_template_format.image("docker-builder")?;
    let waiting = |_: &Settings, build: Build| if build.phase() == Phase::New { build.streams() } else { vec![] };
    let pods = Watch::of::<Pod>().labels(BUILD).map(|_, Pod { metadata, .. }| {
        let build = annotation(&metadata, BUILD).filter(|name| davit_sdk::name::is_object_name(name));
        Ok(build.map(|build| Key::new(&metadata.namespace, build)).into_iter().collect())
    });
    let controller = Controller::of_watch(NAME, model::watch().index_with(BY_STREAM, waiting), reconcile)
        .watch(Watch::of::<Build>().on_paths(&["/status/phase"]).map(|_, build| policy::next_in_line(&build)))
        .watch(pods)
        .watch(Watch::of::<ImageStream>().optional().map(|_, stream| resolve::followers::<Build>(BY_STREAM, &stream)))
        .watch(Watch::of::<BuildConfig>().optional().cache_only());
    Ok(Part::new()
        .controller(controller)
        .right(Right::to::<Build>(&["update", "patch", "delete"]))
        .right(Right::to::<Pod>(&["create", "delete"]))
        .right(Right::to::<ConfigMap>(&["get", "create"]))
        .right(Right::to::<Secret>(&["get"]))
        .right(Right::to::<ServiceAccount>(&["get"]))
        .right(Right::on("security.openshift.io", "podsecuritypolicysubjectreviews", true, &["create"]).optional())
        .right(crate::server::review_right())
        .right(Right::events())
        .include(super::strategy_rights()))
}

fn reconcile(settings: &Settings, build: Build) -> Result<Action> {
    let (phase, pod_key) = (build.phase(), build.key_of("build"));
    let is_ours = |pod: &Pod| pod.metadata.is_owned_by(&build);
    if build.metadata.deletion_timestamp.is_some() {
        return Ok(Done);
    }
    let is_pipeline = model::strategy(&build.spec) == Some(Strategy::JenkinsPipeline);
    if phase.is_terminal() {
        if matches!(phase, Phase::Complete | Phase::Failed) && !is_pipeline {
            status::complete(&build, Pod::api().watched().get(&pod_key)?.filter(is_ours).as_ref())?;
        }
        let config = build.config().filter(|name| davit_sdk::name::is_object_name(name));
        return config
            .map_or(Ok(()), |config| history::prune(&Key::new(&build.metadata.namespace, config)))
            .map(|()| Done);
    }
    if is_pipeline {
        return Ok(Done);
    }
    if build.status["cancelled"] == true {
        let pod = Pod::api().get(&pod_key)?.filter(is_ours);
        if let Some(Pod { metadata, .. }) = &pod {
            Pod::api().delete_with(&pod_key, &json!({"preconditions": {"uid": metadata.uid}}))?;
        }
        let verdict = Verdict::new(Phase::Cancelled, "CancelledBuild", "The build was cancelled.");
        return status::record(&build, build.clone(), verdict, None).map(|()| Done);
    }
    // A Build that must wait its turn needs no word from the server about a pod.
    if phase == Phase::New && Pod::api().watched().get(&pod_key)?.is_none() && !policy::may_start(&build)? {
        return Ok(Done);
    }
    match (phase, Pod::api().get(&pod_key)?) {
        (Phase::New, None) => start::start(settings, &build),
        (Phase::New, Some(pod)) if is_ours(&pod) => start::finish(settings, &build, &pod),
        (Phase::New, Some(pod)) => {
            let age = build.metadata.creation_timestamp.map_or(0, |created| now().duration_since(created).as_secs());
            if age < PATIENCE && !pod.metadata.owner_references.is_empty() {
                return Ok(Again(std::time::Duration::from_secs(5)));
            }
            let verdict =
                Verdict::new(Phase::Error, "BuildPodExists", format!("The pod {pod_key} is not this build's."));
            status::record(&build, build.clone(), verdict, None).map(|()| Done)
        }
        (_, pod) => follow::follow(&build, build.clone(), pod.filter(is_ours).as_ref()),
    }
}
