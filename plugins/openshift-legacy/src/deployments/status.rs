//! A DeploymentConfig's status, from its ReplicationControllers.

use davit_sdk::now;
use serde_json::{Value, json};

use super::{
    defaults,
    revision::{Phase, Revision},
};
use crate::{
    json::{Json, stamp},
    loose::DeploymentConfig,
    names,
};

pub fn of(config: &DeploymentConfig, revisions: &[Revision], latest: Option<&Revision>) -> Value {
    let (old, mut status) = (&config.status, config.status.clone());
    let sum = |field: &str| revisions.iter().map(|revision| revision.status[field].count()).sum::<i64>();
    let (available, updated) = (sum("availableReplicas"), latest.map_or(0, |latest| latest.status["replicas"].count()));
    let wanted: i64 = revisions.iter().map(|revision| revision.spec["replicas"].count()).sum();
    status.put("latestVersion", config.version());
    status.put("replicas", sum("replicas"));
    status.put("readyReplicas", sum("readyReplicas"));
    status.put("availableReplicas", available);
    status.put("updatedReplicas", updated);
    status.put("unavailableReplicas", (wanted - available).max(0));
    if latest.is_none_or(Revision::is_finished) {
        status.put("observedGeneration", config.metadata.generation.max(old["observedGeneration"].as_i64()));
    }

    match available > 0 && available >= config.spec["replicas"].count() - defaults::tolerated(&config.spec) {
        true => set(&mut status, "Available", "True", "", "Enough replicas are available.".into()),
        false => set(&mut status, "Available", "False", "", "Too few replicas are available.".into()),
    }
    let Some(latest) = latest else { return status };
    let others = |status: &Value| status["replicas"].count() - status["updatedReplicas"].count();
    let pod = names::derive(&latest.metadata.name, "deploy");
    let (holds, reason, what) = match latest.phase() {
        Phase::New => ("True", "NewReplicationControllerCreated", "has been created".into()),
        Phase::Pending => ("Unknown", "", format!("waits for the pod {pod} to run")),
        Phase::Running if updated > old["updatedReplicas"].count() || others(&status) < others(old) => {
            status.at("conditions").list().retain(|condition| condition["type"] != "Progressing");
            ("True", "ReplicationControllerUpdated", "is progressing".into())
        }
        Phase::Running => return status,
        Phase::Complete => ("True", "NewReplicationControllerAvailable", "has been rolled out".into()),
        Phase::Failed if latest.is_cancelled() => ("False", "RolloutCancelled", "was cancelled".into()),
        Phase::Failed => ("False", "ProgressDeadlineExceeded", "has failed to progress".into()),
    };
    set(&mut status, "Progressing", holds, reason, format!("ReplicationController {} {what}.", latest.metadata.name));
    status
}

/// Rewrites a condition if its status or reason changes.
pub fn set(status: &mut Value, type_: &str, holds: &str, reason: &str, message: String) {
    let (old, time) = (status["conditions"].with("type", type_).clone(), json!(stamp(now())));
    if old["status"] == holds && old["reason"].text() == reason {
        return;
    }
    let since = if old["status"] == holds { &old["lastTransitionTime"] } else { &time };
    let mut new = json!({"type": type_, "status": holds, "message": message, "lastUpdateTime": time, "lastTransitionTime": since});
    new.put("reason", reason);
    let conditions = status.at("conditions").list();
    conditions.retain(|condition| condition["type"] != type_);
    conditions.push(new);
    conditions.sort_by(|a, b| a["type"].text().cmp(b["type"].text()));
}
