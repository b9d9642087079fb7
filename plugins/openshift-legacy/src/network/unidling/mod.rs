//! Scales idled workloads up again when a network proxy reports traffic for their Service.

mod signal;
mod target;

use davit_sdk::{Timestamp, event, prelude::*, resource};
use serde::Deserialize;
use serde_json::{Value, json};

use self::{signal::Signal, target::Target};
use crate::kinds::patch_as_read;
use crate::{frame::Part, settings::Settings};

pub const NAME: &str = "openshift.io/unidling";
const IDLED_AT: &str = "idling.alpha.openshift.io/idled-at";
const TARGETS: &str = "idling.alpha.openshift.io/unidle-targets";

#[derive(Deserialize)]
struct Service {
    metadata: Meta,
}
resource!(Service, "v1", "Service", "services", Namespaced);

#[derive(Deserialize)]
struct Endpoints {
    metadata: Meta,
}
resource!(Endpoints, "v1", "Endpoints", "endpoints", Namespaced);

pub fn declare(_: &Settings) -> Result<Part> {
    let signals = Watch::of::<Signal>()
        .fields("reason=NeedPods")
        .index(signal::BY_SERVICE, "/involvedObject/name")
        .map(|_, signal| Ok(signal.service().into_iter().collect()));
    let part = Part::new()
        .controller(Controller::new(NAME, reconcile).watch(signals).workers(1))
        .right(Right::to::<Service>(&["get", "patch"]))
        .right(Right::to::<Endpoints>(&["get", "patch"]))
        .right(Right::events());
    Ok(target::rights().fold(part, Part::right))
}

fn reconcile(_: &Settings, key: &Key) -> Result<Action> {
    let Some(fired) = signal::fired(key)? else { return Ok(Done) };
    let Some(service) = Service::api().live().get(key)? else { return Ok(Done) };
    let targets = match due_targets(&service.metadata, fired) {
        Ok(Some(targets)) => targets,
        Ok(None) => return Ok(Done),
        Err(error) => {
            event::warning(&service, "InvalidIdlingAnnotation", format!("{error:#}"));
            return Ok(Failed(format!("{error:#}")));
        }
    };

    let (listed, mut remaining, mut failures) = (targets.len(), vec![], vec![]);
    for (target, written) in targets {
        if let Err(error) = target.wake(key.namespace()) {
            failures.push(format!("cannot scale {target}: {error:#}"));
            remaining.push(written);
        }
    }

    // The Endpoints go first: once the Service is no longer idle, no later pass would get to them.
    let awake = json!({"metadata": {"annotations": {IDLED_AT: null, TARGETS: null}}});
    if let Some(endpoints) = Endpoints::api().live().get(key)?
        && idled_by(&endpoints.metadata, fired).unwrap_or(false)
    {
        patch_as_read(Endpoints::api(), &endpoints.metadata, awake.clone())?;
    }
    if remaining.is_empty() {
        patch_as_read(Service::api(), &service.metadata, awake)?;
    } else if remaining.len() < listed {
        let annotations = json!({TARGETS: Value::from(remaining).to_string()});
        patch_as_read(Service::api(), &service.metadata, json!({"metadata": {"annotations": annotations}}))?;
    }
    ensure!(failures.is_empty(), failures.join("; "));
    Ok(Done)
}

/// Whether the object is idle, and was so at `fired`.
fn idled_by(object: &Meta, fired: Timestamp) -> Result<bool> {
    let Some(text) = object.annotations.get(IDLED_AT) else { return Ok(false) };
    let idled: Timestamp = text.parse().map_err(|_| anyhow!("{IDLED_AT} is {text:?}, not an RFC 3339 time"))?;
    Ok(idled <= fired)
}

/// Each target, with its entry as it was written. `None` if the Service is not to be woken.
fn due_targets(service: &Meta, fired: Timestamp) -> Result<Option<Vec<(Target, Value)>>> {
    if !idled_by(service, fired)? {
        return Ok(None);
    }
    let read = |text: &str| -> Result<Vec<_>> {
        let entries: Option<Vec<Value>> = serde_json::from_str(text)?;
        entries.into_iter().flatten().map(|entry| Ok((Target::read(&entry)?, entry))).collect()
    };
    let text = service.annotations.get(TARGETS).map_or("[]", String::as_str);
    read(text).map(Some).with_context(|| format!("{TARGETS} is not a list of targets"))
}
