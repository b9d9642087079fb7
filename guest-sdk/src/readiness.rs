//! Whether a stored object does its job yet.
//!
//! [`of`] has a rule for every kind. A controller with a table of its own can build it from [`rollout`],
//! [`condition`] and [`Readiness::when`], and leave the other kinds to [`of`].

mod path;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result};
use serde_json::Value;

use crate::Kind;

/// The annotation with a JSONPath, such as `.status.phase`, that makes a kind without a rule wait.
pub const READY_PATH: &str = "operator-builder.nukleros.io/ready-path";
/// The annotation with the text that must be at [`READY_PATH`].
pub const READY_VALUE: &str = "operator-builder.nukleros.io/ready-value";

/// A verdict on one object. The texts are clauses, such as `1 of 2 pods are ready`, that quote no value of a field
/// which could be secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Readiness {
    /// What depends on it may go ahead.
    Ready,
    /// Not yet, for this reason.
    Waiting(String),
    /// Its controller has given up, for this reason.
    Failed(String),
}

use Readiness::{Failed, Ready, Waiting};

impl Readiness {
    /// Ready if `holds`, and otherwise waiting for this reason.
    pub fn when(holds: bool, otherwise: impl Into<String>) -> Self {
        if holds { Ready } else { Waiting(otherwise.into()) }
    }

    /// The first of the two that is not ready.
    pub fn and(self, next: Self) -> Self {
        if self == Ready { next } else { self }
    }
}

/// Judges an object by the rule of its kind. A kind without one is ready once it exists, unless it has both
/// [`READY_PATH`] and [`READY_VALUE`]. A malformed path is the only error.
pub fn of(object: &Value) -> Result<Readiness> {
    if !object["metadata"]["deletionTimestamp"].is_null() {
        return Ok(Waiting("it is being deleted".into()));
    }
    let (spec, status) = (&object["spec"], &object["status"]);
    Ok(match (Kind::group_of(text(&object["apiVersion"])), text(&object["kind"])) {
        ("apiextensions.k8s.io", "CustomResourceDefinition") => condition(object, "Established"),
        ("", "Namespace") => Readiness::when(status["phase"] == "Active", "its phase is not Active"),
        ("", "Secret" | "ConfigMap") => Ready,
        ("", "Endpoints") => Readiness::when(has_items(&object["subsets"]), "it has no subset"),
        ("", "Service") => service(spec, status),
        ("apps", "Deployment") => observed(object).and(deployment(object, status)),
        ("apps", "StatefulSet") => {
            observed(object).and(pods(&status["readyReplicas"], spec["replicas"].as_i64().unwrap_or(1)))
        }
        ("apps", "DaemonSet") => observed(object)
            .and(pods(&status["numberReady"], count(&status["desiredNumberScheduled"])))
            .and(none_unavailable(&status["numberUnavailable"])),
        ("batch", "Job") if status["completionTime"].is_string() || condition(object, "Complete") == Ready => Ready,
        ("batch", "Job") => failure(object, "Failed", "True").and(Waiting("it has not completed".into())),
        ("cert-manager.io", "Issuer" | "ClusterIssuer" | "Certificate") => condition(object, "Ready"),
        _ => annotated(object)?,
    })
}

/// Ready if the condition of this type is `True`.
pub fn condition(object: &Value, type_: &str) -> Readiness {
    let found = find(object, type_);
    Readiness::when(found["status"] == "True", format!("its condition {type_} is not True{}", reason(found)))
}

/// Stricter than [`of`] for a Deployment or a kind like it: the latest rollout must have ended, which `Progressing`
/// shows by the reason `complete`. For a Deployment that is `NewReplicaSetAvailable`.
pub fn rollout(object: &Value, complete: &str) -> Readiness {
    observed(object)
        .and(failure(object, "Progressing", "False"))
        .and(condition(object, "Progressing"))
        .and(Readiness::when(find(object, "Progressing")["reason"] == complete, "its rollout has not ended"))
        .and(condition(object, "Available"))
}

fn observed(object: &Value) -> Readiness {
    let generation = count(&object["metadata"]["generation"]);
    let seen = count(&object["status"]["observedGeneration"]) >= generation;
    Readiness::when(seen, format!("its controller has not seen generation {generation}"))
}

fn failure(object: &Value, type_: &str, status: &str) -> Readiness {
    match find(object, type_) {
        found if found["status"] == status => Failed(format!("its condition {type_} is {status}{}", reason(found))),
        _ => Ready,
    }
}

fn pods(ready: &Value, wanted: i64) -> Readiness {
    Readiness::when(count(ready) == wanted, format!("{} of {wanted} pods are ready", count(ready)))
}

fn none_unavailable(unavailable: &Value) -> Readiness {
    Readiness::when(count(unavailable) == 0, "some of its pods are unavailable")
}

fn deployment(object: &Value, status: &Value) -> Readiness {
    let serving = pods(&status["readyReplicas"], count(&status["replicas"]))
        .and(none_unavailable(&status["unavailableReplicas"]))
        .and(condition(object, "Available"));
    if serving == Ready { Ready } else { failure(object, "Progressing", "False").and(serving) }
}

fn service(spec: &Value, status: &Value) -> Readiness {
    match text(&spec["type"]) {
        "" | "ClusterIP" => {
            let has_address = !text(&spec["clusterIP"]).is_empty() || has_items(&spec["clusterIPs"]);
            Readiness::when(has_address, "it has no cluster IP")
        }
        "LoadBalancer" => {
            Readiness::when(has_items(&status["loadBalancer"]["ingress"]), "its load balancer has no address")
        }
        _ => Ready,
    }
}

fn annotated(object: &Value) -> Result<Readiness> {
    let [path, wanted] = [READY_PATH, READY_VALUE].map(|key| text(&object["metadata"]["annotations"][key]));
    if path.is_empty() || wanted.is_empty() {
        return Ok(Ready);
    }
    let found = path::first(object, path).with_context(|| format!("its ready-path {path:?} is malformed"))?;
    let matches = found.is_some_and(|found| path::as_text(found).trim() == wanted);
    Ok(Readiness::when(matches, format!("{path} is not {wanted:?}")))
}

fn find<'a>(object: &'a Value, type_: &str) -> &'a Value {
    let mut conditions = object["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == type_).unwrap_or(&Value::Null)
}

fn reason(condition: &Value) -> String {
    match text(&condition["reason"]) {
        "" => String::new(),
        reason => format!(" ({reason})"),
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> i64 {
    value.as_i64().unwrap_or_default()
}

fn has_items(list: &Value) -> bool {
    list.as_array().is_some_and(|items| !items.is_empty())
}
