//! The `NeedPods` Events by which a proxy asks for a Service's pods.

use davit_sdk::{Timestamp, memo, prelude::*, resource, set_status};
use serde::Deserialize;

use davit_sdk::name::is_object_name;

/// Signals by the name of their Service.
pub const BY_SERVICE: &str = "service";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Signal {
    metadata: Meta,
    #[serde(default)]
    involved_object: Involved,
    last_timestamp: Option<Timestamp>,
    series: Option<Series>,
    event_time: Option<Timestamp>,
}
resource!(Signal, "v1", "Event", "events", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Involved {
    namespace: String,
    name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Series {
    last_observed_time: Option<Timestamp>,
}

impl Signal {
    /// `None` if it lies in another namespace, where anyone might have made it.
    pub fn service(&self) -> Option<Key> {
        let Involved { namespace, name } = &self.involved_object;
        (*namespace == self.metadata.namespace && is_object_name(name)).then(|| Key::new(namespace, name))
    }

    fn time(&self) -> Option<Timestamp> {
        self.last_timestamp.or(self.series.as_ref().and_then(|series| series.last_observed_time)).or(self.event_time)
    }
}

/// The time of the latest signal for a Service.
pub fn fired(service: &Key) -> Result<Option<Timestamp>> {
    let mut signals = Signal::api().within(service.namespace()).indexed(BY_SERVICE, service.name()).list()?;
    signals.retain(|signal| signal.service().is_some());
    let latest = signals.iter().filter_map(Signal::time).max();
    let entry = format!("unidling/fired/{service}");
    if latest.is_none() {
        memo::remove(&entry)?;
    } else if latest > memo::get(&entry) {
        memo::set(&entry, &latest)?;
        let total = memo::update("unidling/total", |total: Option<u64>| total.unwrap_or(0) + 1)?;
        set_status(&format!("openshift_unidle_events_total {total}"));
    }
    Ok(latest)
}
