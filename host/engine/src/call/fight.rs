//! Notices a write that someone else keeps undoing, slows its key, and finds out who that is.

use std::{collections::HashMap, time::Duration};

use davit_contract::Target;
use serde_json::Value;
use tokio::time::Instant;
use tracing::warn;

use super::Call;
use crate::{cluster::Verb, rate::backoff, scan::find, status::Fight};

/// The same write so many times, each soon after the last, is looked into.
const SUSPICIOUS: u32 = 5;
const SOON: Duration = Duration::from_secs(10);
/// It is a fight once so many of those in a row have changed the object.
const PROOFS: u32 = 3;
const FIRST_DELAY: Duration = Duration::from_millis(100);
const LONGEST_DELAY: Duration = Duration::from_secs(2);
const SHOWN: usize = 16;

/// A plugin's recent writes, by a hash of each. When `current` is [`SOON`] old, it becomes `previous`.
#[derive(Default)]
pub(crate) struct Fights {
    current: HashMap<u64, u32>,
    previous: HashMap<u64, u32>,
    turned: Option<Instant>,
    known: Vec<(Instant, Fight)>,
}

impl Fights {
    /// Counts a write, and returns how often it has been made lately.
    fn repeats(&mut self, write: u64) -> u32 {
        let now = Instant::now();
        let age = now - *self.turned.get_or_insert(now);
        if age > SOON {
            self.previous = Some(std::mem::take(&mut self.current)).filter(|_| age < 2 * SOON).unwrap_or_default();
            self.turned = Some(now);
        }
        let count = self.current.entry(write).or_insert_with(|| self.previous.remove(&write).unwrap_or_default());
        *count = count.saturating_add(1);
        *count
    }

    pub fn current(&mut self) -> Vec<Fight> {
        self.known.retain(|(last, _)| last.elapsed() < SOON);
        self.known.iter().map(|(_, fight)| fight.clone()).collect()
    }
}

/// A write that is looked into, and its object beforehand.
pub(super) struct Suspect {
    write: u64,
    repeats: u32,
    before: Vec<u8>,
}

impl Call {
    /// `write` is a hash of what is written and where, apart from preconditions.
    pub(super) async fn suspect(&self, write: u64, target: &Target) -> Option<Suspect> {
        let repeats = self.account().fights.lock().repeats(write);
        if repeats < SUSPICIOUS || self.account().shared.stepped {
            return None;
        }
        let object = Target { subresource: String::new(), ..target.clone() };
        self.admit("get", &object).ok()?;
        let request = crate::Request { metadata_only: true, ..self.request(Verb::Get, &object) };
        Some(Suspect { write, repeats, before: Box::pin(self.send(&request)).await.ok().flatten().unwrap_or_default() })
    }

    pub(super) fn judge(&self, suspect: Suspect, target: &Target, manager: &str, after: &[u8]) {
        let (account, Suspect { write, repeats, before }) = (self.account(), suspect);
        let version = |json| find(json, &["metadata", "resourceVersion"]);
        if version(&before) == version(after) {
            account.fights.lock().current.remove(&write);
            return;
        }
        let Some(rounds) = (repeats + 1).checked_sub(SUSPICIOUS + PROOFS) else { return };
        self.controller.slow(&self.key, backoff(FIRST_DELAY, LONGEST_DELAY, rounds + 1));

        let object = self.shown(&format!("{} {}", target.kind.name, crate::key(&target.namespace, &target.name)));
        let mut managers = vec![manager.to_owned()];
        managers.extend(losers(&before, after).iter().filter(|rival| *rival != manager).map(|rival| self.shown(rival)));
        let known = &mut account.fights.lock().known;
        match known.iter().position(|(last, fight)| fight.object == object && last.elapsed() < SOON) {
            // A rival that only removes fields owns none, and a round may be lost to a race.
            Some(at) if managers.len() == 1 => return known[at].0 = Instant::now(),
            Some(at) => _ = known.remove(at),
            None if account.may_log() => {
                let fight = Fight { object: object.clone(), managers: managers.clone() };
                warn!(plugin = account.name, key = self.shown(&self.key), "{fight}");
            }
            None => {}
        }
        known.drain(..known.len().saturating_sub(SHOWN - 1));
        known.push((Instant::now(), Fight { object, managers }));
    }
}

/// The managers that have fewer fields after a write than before it.
fn losers(before: &[u8], after: &[u8]) -> Vec<String> {
    let entries = |json| -> Vec<Value> {
        find(json, &["metadata", "managedFields"])
            .and_then(|text| serde_json::from_slice(text).ok())
            .unwrap_or_default()
    };
    let (before, after) = (entries(before), entries(after));
    let size = |entry: &Value| entry["fieldsV1"].to_string().len();
    let kept = |old: &Value| {
        let is_same = |new: &&Value| ["manager", "operation", "subresource"].iter().all(|part| new[part] == old[part]);
        after.iter().find(is_same).is_some_and(|new| size(new) >= size(old))
    };
    before.iter().filter(|old| !kept(old)).filter_map(|old| old["manager"].as_str().map(String::from)).collect()
}
