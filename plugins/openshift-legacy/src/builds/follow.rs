//! From the state of a Build's pod to its phase.

use davit_sdk::{event, prelude::*};
use serde_json::Value;

use super::{
    model::Phase,
    status::{self, Verdict},
};
use crate::{
    json::Json,
    kinds::Secret,
    loose::{Build, Pod},
};

/// Writes `new`, which was made from `old`, with the phase that the pod calls for.
pub fn follow(old: &Build, new: Build, pod: Option<&Pod>) -> Result<Action> {
    let mut verdict = pod.map_or_else(deleted, judge);
    if verdict.phase < old.phase() {
        event::warning(old, "UnexpectedPodPhase", "the build is running, but its pod is pending");
        return Ok(Done);
    }
    let secret = new.spec["output"]["pushSecret"]["name"].given().filter(|name| davit_sdk::name::is_object_name(name));
    if let (Phase::Pending, Some(name)) = (verdict.phase, secret)
        && Partial::<Secret>::api().get(Key::new(&new.metadata.namespace, name))?.is_none()
    {
        verdict = Verdict::new(Phase::Pending, "MissingPushSecret", format!("The push Secret {name} does not exist."));
    }
    status::record(old, new, verdict, pod).map(|()| Done)
}

fn deleted() -> Verdict {
    Verdict::new(Phase::Error, "BuildPodDeleted", "The build's pod was deleted before it ended.")
}

fn judge(Pod { metadata, status, .. }: &Pod) -> Verdict {
    let (containers, clone) =
        (status["containerStatuses"].items(), status["initContainerStatuses"].with("name", "git-clone"));
    let is_cloning = clone["state"]["running"].is_object() || clone["state"]["terminated"].is_object();
    let has_failed = |container: &Value| container["state"]["terminated"]["exitCode"].count() != 0;
    match status["phase"].text() {
        "Succeeded" if containers.is_empty() => {
            Verdict::new(Phase::Error, "NoBuildContainerStatus", "The pod succeeded, but reports no container.")
        }
        "Succeeded" if containers.iter().any(has_failed) => {
            Verdict::new(Phase::Error, "FailedContainer", "The pod succeeded, but a container did not.")
        }
        "Succeeded" => Verdict::new(Phase::Complete, "", ""),
        "Failed" => out_of_memory(status).unwrap_or_else(|| match status["reason"].text() {
            "Evicted" => Verdict::new(Phase::Failed, "BuildPodEvicted", status["message"].text()),
            _ if metadata.deletion_timestamp.is_some() => deleted(),
            _ => Verdict::new(Phase::Failed, "GenericBuildFailed", "The build failed; see its log."),
        }),
        phase if phase == "Running" || is_cloning => Verdict::new(Phase::Running, "", ""),
        _ => Verdict::new(Phase::Pending, "", ""),
    }
}

pub fn out_of_memory(pod: &Value) -> Option<Verdict> {
    let containers = ["initContainerStatuses", "containerStatuses"].into_iter().flat_map(|field| pod[field].items());
    let mut reasons = containers.map(|container| &container["state"]["terminated"]["reason"]).chain([&pod["reason"]]);
    let verdict = || Verdict::new(Phase::Failed, "OutOfMemoryKilled", "The build's pod ran out of memory.");
    reasons.any(|reason| reason == "OOMKilled").then(verdict)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_first_row_that_fits_a_pod_decides() {
        let ended = |state: Value| json!([{"name": "git-clone", "state": {"terminated": state}}]);
        for (status, phase, reason) in [
            (json!({}), Phase::Pending, ""),
            (json!({"phase": "Pending", "initContainerStatuses": ended(json!({}))}), Phase::Running, ""),
            (
                json!({"phase": "Succeeded", "containerStatuses": ended(json!({"exitCode": 1}))}),
                Phase::Error,
                "FailedContainer",
            ),
            (json!({"phase": "Failed", "reason": "Evicted"}), Phase::Failed, "BuildPodEvicted"),
            (
                json!({"phase": "Failed", "reason": "Evicted", "containerStatuses": ended(json!({"reason": "OOMKilled"}))}),
                Phase::Failed,
                "OutOfMemoryKilled",
            ),
        ] {
            let verdict = judge(&Pod { status, ..Pod::default() });
            assert_eq!((verdict.phase, verdict.reason), (phase, reason));
        }
    }
}
