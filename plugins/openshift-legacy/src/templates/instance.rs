//! Makes an instance's objects once, and reports when they are ready.

use std::time::Duration;

use davit_sdk::{
    condition::{self, Condition},
    now,
    prelude::*,
    readiness::Readiness,
};
use serde::Deserialize;
use serde_json::json;

use super::{ceiling, create, readiness, requester};
use crate::{
    frame::Part,
    json::Json,
    kinds::{Secret, patch_as_read},
    loose::{Build, TemplateInstance},
    server::is_passing,
    settings::Settings,
};

pub const NAME: &str = "openshift.io/templateinstance";
const FAILURE: &str = "InstantiateFailure";
/// In seconds since the instance was created.
const SLOWER_AFTER: i64 = 1000;
const TIMEOUT: i64 = 3600;

pub fn declare(settings: &Settings) -> Result<Part> {
    let part = ceiling(settings, &["create", "get"])?
        .controller(Controller::of_watch(NAME, Watch::of::<TemplateInstance>().on_generation(), reconcile))
        .right(Right::to::<TemplateInstance>(&["patch"]))
        .right(Right::to::<TemplateInstance>(&["update", "patch"]).subresource("status"))
        .right(Right::to::<Secret>(&["get", "create"]))
        .right(Right::to::<Build>(&["get"]))
        .right(Right::on("template.openshift.io", "processedtemplates", true, &["create"]).optional());
    Ok(requester::rights().into_iter().fold(part, Part::right))
}

fn reconcile(settings: &Settings, stored: TemplateInstance) -> Result<Action> {
    let mut conditions = Vec::<Condition>::deserialize(&stored.status["conditions"]).unwrap_or_default();
    let holds = |type_| condition::find(&conditions, type_).and_then(Condition::holds) == Some(true);
    if holds("Ready") || holds(FAILURE) || stored.metadata.deletion_timestamp.is_some() {
        return Ok(Done);
    }
    let age = stored.metadata.creation_timestamp.map_or(0, |created| now().duration_since(created).as_secs());
    let (mut instance, mut set) = (stored.clone(), |new| condition::set(&mut conditions, new, now()));
    let is_made = instance.status["objects"].items().len() == instance.spec["template"]["objects"].items().len();
    let made = if is_made { Ok(()) } else { create::instantiate(settings, &mut instance) };
    let was_made = made.is_ok();
    let verdict = match made.and_then(|()| readiness::of(&instance)) {
        Err(error) if age < TIMEOUT && error.downcast_ref().is_some_and(is_passing) => return Err(error),
        Err(error) => Readiness::Failed(error.downcast_ref().map_or_else(|| format!("{error:#}"), create::refusal)),
        Ok(Readiness::Waiting(why)) if age >= TIMEOUT => Readiness::Failed(format!("not ready within an hour: {why}")),
        Ok(verdict) => verdict,
    };
    match &verdict {
        Readiness::Ready => set(Condition::new("Ready", true, "Created", "")),
        Readiness::Waiting(why) => set(Condition::new("Ready", false, "Waiting", why)),
        Readiness::Failed(why) => {
            set(Condition::new(FAILURE, true, "Failed", why));
            if was_made {
                set(Condition::new("Ready", false, "Failed", format!("See the condition {FAILURE}.")));
            }
        }
    }
    instance.status.put("conditions", json!(conditions));
    if instance.status != stored.status {
        // In a merge patch, only null removes a field.
        instance.status.field(super::PENDING);
        patch_as_read(TemplateInstance::api().status(), &instance.metadata, json!({"status": instance.status}))?;
    }
    let poll = Duration::from_secs(if age < SLOWER_AFTER { 5 } else { 20 });
    Ok(if matches!(verdict, Readiness::Waiting(_)) { Again(poll) } else { Done })
}
