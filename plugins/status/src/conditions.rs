//! The five conditions. Equal inputs give equal text, in whatever order the IngressControllers come.

use davit_sdk::{condition::Condition, prelude::*};
use serde_json::Value;

use crate::{kinds::IngressController, versions::Rollout};

/// Only the IngressController `default` counts.
pub fn available(controllers: &[IngressController]) -> Condition {
    let (holds, reason, what) = match of_default(controllers, "Available") {
        Report::NoController => (Some(false), "IngressDoesNotExist", "does not exist".into()),
        Report::NoCondition => (None, "IngressDoesNotHaveAvailableCondition", "reports no Available condition".into()),
        Report::True(_) => (Some(true), "IngressAvailable", "is available".into()),
        Report::False(own) => (Some(false), "IngressUnavailable", explained("is not available", own)),
        Report::Other(own) => (None, "IngressAvailableStatusUnknown", format!("reports Available={}", own.status)),
    };
    Condition::new("Available", holds, reason, about("default", &what))
}

pub fn progressing(controllers: &[IngressController], rollout: &Rollout) -> Condition {
    let mut busy = reporting(controllers, "Progressing", true);
    busy.sort_by_key(|&(metadata, _)| &metadata.name);
    let mut lines = lines_about(&busy, "is progressing");
    if !rollout.all_available {
        lines.push("Not all IngressControllers are available.".into());
    }
    // A version short of its target needs no test here: it is only ever so while some controller is not available.
    let holds = !lines.is_empty();
    for entry in &rollout.versions {
        if rollout.has_moved(entry) {
            lines.push(format!("Upgraded {} to {:?}.", entry.name, entry.version));
        }
        if let Some(target) = rollout.pending(entry) {
            lines.push(format!("Moving {} to {target:?}.", entry.name));
        }
    }
    let message = if lines.is_empty() { "The IngressControllers are as desired.".into() } else { lines.join("\n") };
    Condition::new("Progressing", holds, if holds { "Reconciling" } else { "AsExpected" }, message)
}

/// Only the IngressController `default` counts, and any Gateway API CRDs that are `unmanaged`.
pub fn degraded(controllers: &[IngressController], unmanaged: Option<&str>) -> Condition {
    let (holds, reason, what) = match of_default(controllers, "Degraded") {
        Report::NoController => (Some(true), "IngressDoesNotExist", "does not exist".into()),
        Report::NoCondition => (None, "IngressDoesNotHaveDegradedCondition", "reports no Degraded condition".into()),
        Report::True(own) => (Some(true), "IngressDegraded", explained("is degraded", own)),
        Report::False(_) => (Some(false), "IngressNotDegraded", "is not degraded".into()),
        Report::Other(own) => (None, "IngressDegradedStatusUnknown", format!("reports Degraded={}", own.status)),
    };
    let message = about("default", &what);
    let crds = unmanaged.map(|names| format!("The operator does not manage these Gateway API CRDs: {names}"));
    match (crds, holds) {
        (None, _) => Condition::new("Degraded", holds, reason, message),
        (Some(crds), Some(false) | None) => Condition::new("Degraded", true, "GatewayAPICRDsDegraded", crds),
        (Some(crds), Some(true)) => Condition::new(
            "Degraded",
            true,
            &format!("{reason}AndGatewayAPICRDsDegraded"),
            format!("{message}\n{crds}"),
        ),
    }
}

/// The Gateway API CRDs that another controller lists as unmanaged in `status.extension`.
pub fn unmanaged_crds(extension: &Value) -> Result<Option<&str>> {
    const FIELD: &str = "unmanagedGatewayAPICRDNames";
    match &extension[FIELD] {
        Value::Null => Ok(None),
        Value::String(names) => Ok((!names.is_empty()).then_some(names)),
        other => bail!("status.extension.{FIELD} of the ClusterOperator must be a string, but it is {other}"),
    }
}

pub fn upgradeable(controllers: &[IngressController]) -> Condition {
    let message = oldest_first(reporting(controllers, "Upgradeable", false), "is not upgradeable");
    let holds = message.is_none();
    let reason = if holds { "IngressControllersUpgradeable" } else { "IngressControllersNotUpgradeable" };
    Condition { message, ..Condition::new("Upgradeable", holds, reason, "") }
}

pub fn evaluation(controllers: &[IngressController]) -> Condition {
    const TYPE: &str = "EvaluationConditionsDetected";
    let message = oldest_first(reporting(controllers, TYPE, true), "has evaluation conditions");
    let holds = message.is_some();
    let reason = if holds { "IngressControllersHaveEvaluationConditions" } else { "AsExpected" };
    Condition { message, ..Condition::new(TYPE, holds, reason, "") }
}

/// What the IngressController `default` says for one type of condition.
enum Report<'a> {
    NoController,
    NoCondition,
    True(&'a Condition),
    False(&'a Condition),
    Other(&'a Condition),
}

fn of_default<'a>(controllers: &'a [IngressController], type_: &str) -> Report<'a> {
    let default = controllers.iter().find(|controller| controller.metadata.name == "default");
    match default.map(|default| default.condition(type_)) {
        None => Report::NoController,
        Some(None) => Report::NoCondition,
        Some(Some(own)) => match own.holds() {
            Some(true) => Report::True(own),
            Some(false) => Report::False(own),
            None => Report::Other(own),
        },
    }
}

fn reporting<'a>(controllers: &'a [IngressController], type_: &str, holds: bool) -> Vec<(&'a Meta, &'a Condition)> {
    controllers.iter().filter_map(|one| Some((&one.metadata, one.reports(type_, holds)?))).collect()
}

fn oldest_first(mut reports: Vec<(&Meta, &Condition)>, what: &str) -> Option<String> {
    reports.sort_by_key(|&(metadata, _)| (metadata.creation_timestamp, &metadata.uid));
    (!reports.is_empty()).then(|| lines_about(&reports, what).join("\n"))
}

fn lines_about(reports: &[(&Meta, &Condition)], what: &str) -> Vec<String> {
    reports.iter().map(|(metadata, own)| about(&metadata.name, &explained(what, own))).collect()
}

fn about(name: &str, what: &str) -> String {
    format!("IngressController {name:?} {what}{}", if what.ends_with('.') { "" } else { "." })
}

/// `what`, then the reason and the message of the controller's own condition, where it gives them.
fn explained(what: &str, own: &Condition) -> String {
    let parts = [what, &own.reason, own.message.as_deref().unwrap_or_default()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}
