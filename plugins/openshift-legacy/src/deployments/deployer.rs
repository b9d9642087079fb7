//! Gives each new ReplicationController a deployer pod, and mirrors that pod into its phase.

use std::time::Duration;

use davit_sdk::{Error, OwnerReference, Timestamp, event::Event, memo, now, prelude::*};
use serde_json::{Value, json};

use super::{
    defaults::TIMEOUT,
    deployer_pod::{self, POD_FOR},
    revision::{CANCELLED, CONFIG, DEPLOYMENT, DESIRED, IGNORE, PHASE, Phase, REASON, REPLICAS, Revision},
};
use crate::{
    frame::Part,
    json::Json,
    kinds::{annotation, patch_as_read},
    loose::{DeploymentConfig, Pod},
    settings::Settings,
};

pub const NAME: &str = "openshift.io/deployer";
/// Pods by their label [`POD_FOR`].
const BY_REVISION: &str = "revision";
/// After this many failures in a row, a warning says that the trouble lasts.
const TRIES: u32 = 15;

pub fn declare(settings: &Settings) -> Result<Part> {
    let image = settings.image_template_format.image("deployer")?;
    let pods = Watch::of::<Pod>()
        .labels(POD_FOR)
        .index(BY_REVISION, "/metadata/labels/openshift.io~1deployer-pod-for.name")
        .map(|_, Pod { metadata, .. }| {
            let name = metadata.labels.get(POD_FOR).filter(|name| !name.is_empty());
            Ok(name.map(|name| Key::new(&metadata.namespace, name)).into_iter().collect())
        });
    Ok(Part::new()
        .controller(Controller::of(NAME, move |_, revision| reconcile(revision, &image)).watch(pods))
        .right(Right::to::<Revision>(&["patch"]))
        .right(Right::to::<Pod>(&["create", "patch", "delete"]))
        .right(Right::events()))
}

fn reconcile(revision: Revision, image: &str) -> Result<Action> {
    let is_ours = annotation(&revision.metadata, CONFIG).is_some() && revision.metadata.deletion_timestamp.is_none();
    if !is_ours || revision.phase() == Phase::Complete {
        return Ok(Done);
    }
    let rollout = Rollout { config: revision.config().map_err(|error| format!("{error:#}")), revision };
    match rollout.revision.phase() {
        Phase::New => rollout.begin(image),
        Phase::Failed => rollout.tend_pods().map(|()| Done),
        _ => rollout.follow().map(|()| Done),
    }
}

struct Rollout {
    revision: Revision,
    config: Result<DeploymentConfig, String>,
}

impl Rollout {
    fn begin(&self, image: &str) -> Result<Action> {
        if self.revision.is_cancelled() {
            self.tend_pods()?;
            return self.move_to(Phase::Pending, None, json!({})).map(|()| Done);
        }
        let config = match &self.config {
            Ok(config) => config,
            Err(why) => {
                self.event("FailedCreate", why).warning().emit();
                return Ok(Failed(why.clone()));
            }
        };
        let left = self.time_left(&config.spec["strategy"]);
        let pod = match Pod::api().get(deployer_pod::key(&self.revision))? {
            Some(pod) if self.is_for_us(&pod) => pod,
            Some(_) => return self.fail("FailedCreate", "an unrelated pod has the deployer pod's name").map(|()| Done),
            None if left == Some(Duration::ZERO) => {
                return self.fail("RolloutTimeout", "the deployer pod could not be created in time").map(|()| Done);
            }
            None if self.revision.metadata.annotations.contains_key(IGNORE) => return Ok(left.map_or(Done, Again)),
            None => match self.counted(Pod::api().create(&deployer_pod::compose(&self.revision, config, image))) {
                Ok(pod) => pod,
                Err(error) if crate::server::is_passing(&error) => return Err(error.into()),
                Err(error) => {
                    self.event("FailedCreate", &format!("cannot create the deployer pod: {error}")).warning().emit();
                    // Back-off could carry the next try past the timeout.
                    return Ok(Again(left.unwrap_or(Duration::MAX).min(Duration::from_secs(10))));
                }
            },
        };
        self.move_to(phase_of(&pod), Some(&pod), json!({})).map(|()| Done)
    }

    /// `None` if there is no timeout.
    fn time_left(&self, strategy: &Value) -> Option<Duration> {
        let options = match strategy["type"].text() {
            "Rolling" => &strategy["rollingParams"],
            "Recreate" => &strategy["recreateParams"],
            _ => &Value::Null,
        };
        let timeout =
            options["timeoutSeconds"].as_i64().unwrap_or(TIMEOUT).try_into().ok().filter(|seconds| *seconds > 0)?;
        let age = now().duration_since(self.revision.metadata.creation_timestamp?);
        Some(Duration::from_secs(timeout).saturating_sub(age.try_into().unwrap_or_default()))
    }

    fn follow(&self) -> Result<()> {
        let is_cancelled = self.revision.is_cancelled();
        let pod = Pod::api().get(deployer_pod::key(&self.revision))?.filter(|pod| self.is_for_us(pod));
        match &pod {
            None if is_cancelled => self.move_to(Phase::Failed, None, json!({})),
            None => self.fail("Failed", "the deployer pod is gone"),
            Some(pod) if is_cancelled && phase_of(pod) == Phase::Complete => {
                self.event("FailedCancellation", "the rollout had already succeeded").warning().emit();
                self.move_to(Phase::Complete, Some(pod), json!({CANCELLED: null, REASON: null}))
            }
            Some(pod) => self.tend_pods().and_then(|()| self.move_to(phase_of(pod), Some(pod), json!({}))),
        }
    }

    fn is_for_us(&self, pod: &Pod) -> bool {
        annotation(&pod.metadata, DEPLOYMENT) == Some(&self.revision.metadata.name)
    }

    /// Deletes the deployer and hook pods of a cancelled rollout, and otherwise owns those that nothing does.
    fn tend_pods(&self) -> Result<()> {
        let Meta { namespace, name, .. } = &self.revision.metadata;
        for pod in Partial::<Pod>::api().within(namespace).indexed(BY_REVISION, name).list()? {
            if pod.metadata.deletion_timestamp.is_some() {
                continue;
            }
            if self.revision.is_cancelled() {
                self.counted(Partial::<Pod>::api().delete(&pod))?;
            } else if pod.metadata.owner_references.is_empty() {
                let owners = json!({"metadata": {"ownerReferences": [OwnerReference::to(&self.revision)]}});
                patch_as_read(Partial::<Pod>::api(), &pod.metadata, owners)?;
            }
        }
        Ok(())
    }

    fn counted<T>(&self, result: Result<T, Error>) -> Result<T, Error> {
        let entry = format!("deployer/failures/{}", self.revision.metadata.uid);
        match &result {
            Ok(_) => _ = memo::remove(&entry),
            Err(error)
                if memo::update(&entry, |count: Option<u32>| count.unwrap_or(0) + 1).is_ok_and(|n| n == TRIES) =>
            {
                self.event("FailedRetry", &format!("still failing after {TRIES} tries: {error}")).warning().emit();
            }
            Err(_) => {}
        }
        result
    }

    fn fail(&self, reason: &str, why: &str) -> Result<()> {
        self.move_to(Phase::Failed, None, json!({REASON: why}))?;
        self.event(reason, why).warning().emit();
        Ok(())
    }

    /// Writes the phase, if it is a later one, with these annotations.
    fn move_to(&self, phase: Phase, pod: Option<&Pod>, mut marks: Value) -> Result<()> {
        let Revision { metadata, .. } = &self.revision;
        if phase <= self.revision.phase() {
            return Ok(());
        }
        marks.put(PHASE, format!("{phase:?}"));
        if let Some(Pod { metadata, status, .. }) = pod {
            let mut ends =
                status["containerStatuses"].items().iter().map(|container| &container["state"]["terminated"]);
            let ended = ends.find(|state| state.is_object()).and_then(|state| state["finishedAt"].time());
            let written = |time: Timestamp| time.strftime("%F %T +0000 UTC").to_string();
            marks.put("openshift.io/deployer-pod.name", &*metadata.name);
            marks.put("openshift.io/deployer-pod.created-at", metadata.creation_timestamp.map(written));
            marks.put("openshift.io/deployer-pod.started-at", status["startTime"].time().map(written));
            marks
                .put("openshift.io/deployer-pod.completed-at", ended.filter(|_| phase >= Phase::Complete).map(written));
        }
        if let (Phase::Complete, Some(desired)) = (phase, annotation(metadata, DESIRED)) {
            (marks[REPLICAS], marks[DESIRED]) = (desired.into(), Value::Null);
        }
        let mut patch = json!({"metadata": {"annotations": marks}});
        if phase >= Phase::Complete && self.config.as_ref().is_ok_and(|config| config.spec["test"] == true) {
            patch["spec"] = json!({"replicas": 0});
        }
        patch_as_read(Revision::api(), metadata, patch)?;
        if phase == Phase::Failed && self.revision.is_cancelled() {
            self.event("RolloutCancelled", "the rollout was cancelled").emit();
        }
        Ok(())
    }

    fn event(&self, reason: &str, message: &str) -> Event {
        let message = format!("{}: {message}", self.revision.metadata.name);
        // Anyone who can write the annotation chooses the namespace in it.
        match self.config.as_ref().ok().filter(|config| config.metadata.namespace == self.revision.metadata.namespace) {
            Some(config) => Event::new(DeploymentConfig::kind(), config, reason, message),
            None => Event::new(Revision::kind(), &self.revision, reason, message),
        }
    }
}

fn phase_of(pod: &Pod) -> Phase {
    match pod.status["phase"].text() {
        "Running" => Phase::Running,
        "Succeeded" => Phase::Complete,
        "Failed" => Phase::Failed,
        _ => Phase::Pending,
    }
}
