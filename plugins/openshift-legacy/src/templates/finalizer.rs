//! Deletes what an instance made. Owner references could not: the objects may lie in other namespaces, or in none.

use davit_sdk::{Dynamic, Error, event, finalizer, prelude::*};
use serde_json::{Value, json};

use super::{FINALIZER, Kinds, OWNER, PENDING, ceiling, key_of};
use crate::{frame::Part, json::Json, loose::TemplateInstance, settings::Settings};

pub const NAME: &str = "openshift.io/templateinstancefinalizer";

pub fn declare(settings: &Settings) -> Result<Part> {
    Ok(ceiling(settings, &["get", "delete"])?
        .controller(Controller::of(NAME, reconcile))
        .right(Right::to::<TemplateInstance>(&["patch"]))
        .right(Right::events()))
}

fn reconcile(_: &Settings, instance: TemplateInstance) -> Result<Action> {
    let TemplateInstance { metadata, status, .. } = &instance;
    if metadata.deletion_timestamp.is_none() || !metadata.finalizers.iter().any(|held| held == FINALIZER) {
        return Ok(Done);
    }
    let mut kinds = Kinds::default();
    let references = status["objects"].items().iter().map(|entry| &entry["ref"]).chain(status[PENDING].items());
    let failures = references.filter_map(|reference| {
        let error = delete(reference, &metadata.uid, &mut kinds).err()?;
        Some(format!("{} {}: {error}", reference["kind"].text(), key_of(reference)))
    });
    let failures = failures.collect::<Vec<_>>().join("; ");
    if !failures.is_empty() {
        event::warning(&instance, "DeletionFailure", &failures);
        bail!(failures);
    }
    finalizer::remove::<TemplateInstance>(instance.key(), FINALIZER)?;
    Ok(Done)
}

fn delete(reference: &Value, owner: &str, kinds: &mut Kinds) -> Result<(), Error> {
    let Some(served) = kinds.of(reference)? else { return Ok(()) };
    let stored = match Api::<Partial<Dynamic>>::of(served.kind.clone()).get(key_of(reference)) {
        // What the plugin may not even read, it has not made.
        Err(error) if reference["uid"].is_null() && matches!(error.cause(), Cause::Denied | Cause::Invalid) => None,
        read => read?,
    };
    let is_ours = |stored: &Meta| match reference["uid"].given() {
        Some(uid) => stored.uid == uid,
        None => stored.labels.get(OWNER).is_some_and(|label| label == owner),
    };
    if let Some(stored) =
        stored.map(|stored| stored.metadata).filter(|stored| is_ours(stored) && stored.deletion_timestamp.is_none())
    {
        let options = json!({"propagationPolicy": "Foreground", "preconditions": {"uid": stored.uid}});
        Api::dynamic(served.kind).delete_with(key_of(reference), &options)?;
    }
    Ok(())
}
