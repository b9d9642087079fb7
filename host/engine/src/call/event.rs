//! Kubernetes Events. Repeats are counted on one object, and floods are dropped.

use std::{collections::HashMap, time::Duration};

use davit_contract::{Cause, Error, Event, Kind, Operation, Target, Write};
use serde_json::{Value, json};

use super::Call;
use crate::{
    cache::hash,
    rate::{Debt, Rate},
};

const ALL_EVENTS: Rate = Rate::per_second(100, 5000);
/// Repeats of one event. Those in between are still counted.
const REPEATS: Rate = Rate { interval: Duration::from_secs(30), burst: 10 };
const REMEMBERED: usize = 4096;
const LONGEST_MESSAGE: usize = 1024;

#[derive(Default)]
pub(crate) struct RecentEvents {
    debt: Debt,
    /// By a hash of the event. When `current` is full, it becomes `previous`.
    current: HashMap<u64, Series>,
    previous: HashMap<u64, Series>,
}

#[derive(Default)]
struct Series {
    /// The Event object, once there is one.
    name: Option<String>,
    count: u32,
    debt: Debt,
}

impl RecentEvents {
    fn series(&mut self, id: u64) -> &mut Series {
        if self.current.len() >= REMEMBERED && !self.current.contains_key(&id) {
            self.previous = std::mem::take(&mut self.current);
        }
        self.current.entry(id).or_insert_with(|| self.previous.remove(&id).unwrap_or_default())
    }
}

impl Call {
    pub(super) async fn emit(&self, event: Event) -> Result<(), Error> {
        let (account, id) = (self.account(), hash(&event));
        if account.shared.dry_run.is_some() {
            let Event { regarding: Target { kind, namespace, name, .. }, reason, message, .. } = &event;
            self.print(
                id,
                format!("event {reason} on {} {}: {message}", kind.name, crate::key(namespace, name)),
                vec![],
            );
            return Ok(());
        }
        let (known_as, count) = {
            let mut events = account.events.lock();
            let series = events.series(id);
            series.count = series.count.saturating_add(1);
            let (known_as, count, may_repeat) = (series.name.clone(), series.count, REPEATS.allow(&mut series.debt));
            if !(account.shared.stepped || may_repeat && ALL_EVENTS.allow(&mut events.debt)) {
                return Ok(());
            }
            (known_as, count)
        };
        let result = self.record(&event, known_as, count).await;
        match &result {
            Ok(name) => account.events.lock().series(id).name = name.clone(),
            Err(error) => {
                self.log(davit_contract::Level::Warn, format!("an event was dropped: {}", error.message), &[])
            }
        }
        result.map(drop)
    }

    /// Returns the name of the Event object.
    async fn record(&self, event: &Event, known_as: Option<String>, count: u32) -> Result<Option<String>, Error> {
        let Target { kind, namespace, name, .. } = &event.regarding;
        let now = std::time::UNIX_EPOCH + self.account().shared.outside.now();
        let now = humantime::format_rfc3339_seconds(now).to_string();
        let home = if namespace.is_empty() { "default" } else { namespace };
        let write = async |name: &str, operation, body: Value| {
            let target = Target {
                kind: Kind::new("v1", "Event", "events"),
                namespace: home.into(),
                name: name.into(),
                subresource: String::new(),
            };
            self.write(Write { target, operation, body: body.to_string().into(), manager: None }).await
        };
        if let Some(known_as) = known_as {
            match write(&known_as, Operation::MergePatch, json!({"count": count, "lastTimestamp": now})).await {
                // It has expired.
                Err(error) if error.cause == Cause::NotFound => {}
                other => return other.map(|_| Some(known_as)),
            }
        }
        let (source, message) = (event.source.as_ref().unwrap_or(&self.account().name), self.redacted(&event.message));
        // An object's name may hold what an Event's may not.
        let stem: String = name
            .chars()
            .take(200)
            .map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' })
            .collect();
        let body = json!({
            "metadata": {"namespace": home, "generateName": format!("{}-", Some(stem.trim_matches('-')).filter(|s| !s.is_empty()).unwrap_or("event"))},
            "involvedObject": {"apiVersion": kind.api_version, "kind": kind.name, "namespace": namespace, "name": name, "uid": event.uid},
            "type": if event.warning { "Warning" } else { "Normal" },
            "reason": event.reason,
            "message": message[..message.floor_char_boundary(LONGEST_MESSAGE)],
            "source": {"component": source},
            "reportingComponent": source,
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": count,
        });
        let created: Value = serde_json::from_slice(&write("", Operation::Create, body).await?).unwrap_or_default();
        Ok(created["metadata"]["name"].as_str().map(String::from))
    }
}
