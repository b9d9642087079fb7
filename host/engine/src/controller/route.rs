//! Turns a watch's changes into keys.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use davit_contract::{Changes, Keys, Kind, Watch};
use parking_lot::Mutex;
use serde::Deserialize;
use tokio::sync::{Notify, watch};

use super::index::Index;
use crate::{
    Key,
    cache::{Entry, Subscriber},
    discovery::Discovery,
    queue::{Priority, Queue, Why},
    scan::find,
    split_key,
};

/// Objects that may wait for `map-keys`. Beyond it they are let go, and everything is mapped anew.
const MAX_BACKLOG: usize = 200_000;

/// Where a controller's routes leave work.
pub(super) struct Inbox {
    pub queue: Arc<Queue>,
    /// Whether every declared watch has a list.
    pub ready: watch::Sender<bool>,
    pub health_changed: Notify,
    pub backlog: Mutex<Backlog>,
    pub backlog_grew: Notify,
    /// Work that has left the backlog and is not yet in the queue.
    pub in_hand: AtomicUsize,
}

/// What cannot be turned into keys under a store's lock.
#[derive(Default)]
pub(super) struct Backlog {
    pub to_map: VecDeque<(u32, Arc<Entry>, Why)>,
    pub all_keys: Option<Why>,
    pub overflowed: bool,
}

impl Inbox {
    pub fn new(queue: Arc<Queue>) -> Self {
        let (ready, health_changed, backlog, backlog_grew, in_hand) = Default::default();
        Self { queue, ready, health_changed, backlog, backlog_grew, in_hand }
    }

    pub fn queue_all(&self, why: Why) {
        let mut backlog = self.backlog.lock();
        backlog.all_keys.get_or_insert(why);
        self.backlog_grew.notify_one();
    }

    fn map(&self, watch: u32, entry: &Arc<Entry>, why: &Why) {
        let mut backlog = self.backlog.lock();
        // A list's objects are in the cache anyway; it is old versions that must not pile up.
        if why.priority() == Priority::Change && backlog.to_map.len() >= MAX_BACKLOG {
            *backlog = Backlog {
                overflowed: true,
                all_keys: Some(Why::event(&["too many objects changed to map each"])),
                ..Backlog::default()
            };
        }
        backlog.to_map.push_back((watch, entry.clone(), why.clone()));
        self.backlog_grew.notify_one();
    }

    pub fn pending(&self) -> usize {
        let backlog = self.backlog.lock();
        backlog.to_map.len() + usize::from(backlog.all_keys.is_some()) + self.in_hand.load(SeqCst)
    }
}

/// One watch's subscription to one store.
pub(super) struct Route {
    inbox: Arc<Inbox>,
    discovery: Arc<Discovery>,
    position: u32,
    kind: String,
    filter: Filter,
    keys: Keys,
    pub indexes: Vec<Index>,
}

enum Filter {
    Any,
    Generation,
    Paths(Vec<Vec<String>>),
}

impl Route {
    pub fn new(watch: &Watch, position: u32, inbox: Arc<Inbox>, discovery: Arc<Discovery>) -> Self {
        let filter = match &watch.changes {
            Changes::Any => Filter::Any,
            Changes::Generation => Filter::Generation,
            Changes::Paths(paths) => Filter::Paths(paths.iter().map(|path| steps(path)).collect()),
        };
        Self {
            inbox,
            discovery,
            position,
            kind: watch.kind.name.clone(),
            filter,
            keys: watch.keys.clone(),
            indexes: watch.indexes.iter().map(Index::new).collect(),
        }
    }

    /// Queues the keys that the declaration alone gives an object.
    pub fn push_keys(&self, entry: &Entry, why: &Why) {
        let push = |key: Key| self.inbox.queue.push(key, why.clone());
        let namespace = split_key(&entry.key).0;
        match &self.keys {
            Keys::Itself => push(entry.key.clone()),
            Keys::Namespace if !namespace.is_empty() => push(namespace.into()),
            Keys::Constant(key) => push(key.as_str().into()),
            Keys::Owner(kind) => {
                let namespaced = self.discovery.known(kind, "").map(|served| served.namespaced);
                for name in owners(entry, kind) {
                    // Until discovery has seen the owner's kind, either form may be its key.
                    let forms = [(namespace, namespaced != Some(false)), ("", namespaced != Some(true))];
                    forms
                        .iter()
                        .filter(|(_, possible)| *possible)
                        .for_each(|(place, _)| push(crate::key(place, &name).into()));
                }
            }
            Keys::Namespace | Keys::Nothing | Keys::All | Keys::Custom => {}
        }
    }

    pub fn push_for_mapping(&self, entry: &Arc<Entry>, why: &Why) {
        if self.keys == Keys::Custom {
            self.inbox.map(self.position, entry, why);
        }
    }

    fn counts(&self, old: &Entry, new: &Entry) -> bool {
        old.uid != new.uid
            || old.terminating != new.terminating
            || match &self.filter {
                Filter::Any => true,
                // A kind that keeps no generation must not lose every update.
                Filter::Generation => old.generation != new.generation || new.generation == 0,
                Filter::Paths(paths) => !paths.is_empty() && differ(&old.json(false), &new.json(false), paths),
            }
    }
}

impl Subscriber for Route {
    fn changed(&self, old: Option<&Arc<Entry>>, new: Option<&Arc<Entry>>, priority: Priority) {
        if self.keys == Keys::Nothing || old.zip(new).is_some_and(|(old, new)| !self.counts(old, new)) {
            return;
        }
        if self.keys == Keys::All {
            // Running every key at once is background work, whatever caused it.
            return self.inbox.queue_all(Why::Everything);
        }
        let why = match (priority, old, new) {
            (Priority::Background, ..) | (_, None, None) => Why::Listed,
            (_, None, Some(new)) => Why::event(&[&self.kind, &new.key, "appeared"]),
            (_, Some(_), Some(new)) => Why::event(&[&self.kind, &new.key, "changed"]),
            (_, Some(old), None) => Why::event(&[&self.kind, &old.key, "went"]),
        };
        let depends_on_content = matches!(self.keys, Keys::Owner(_) | Keys::Custom);
        for entry in old.filter(|_| depends_on_content || new.is_none()).into_iter().chain(new) {
            self.push_keys(entry, &why);
            self.push_for_mapping(entry, &why);
        }
    }

    fn touched(&self, key: Option<&Key>) {
        self.indexes.iter().for_each(|index| index.touch(key));
    }

    fn health_changed(&self, has_list: bool) {
        // Parked here and now, ahead of the deletes that a vanished kind brings; the timers' task opens it again.
        if !has_list {
            self.inbox.ready.send_replace(false);
        }
        self.inbox.health_changed.notify_one();
    }
}

/// The steps of a JSON pointer.
pub(super) fn steps(pointer: &str) -> Vec<String> {
    pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
}

/// The server prints equal values alike, so text can be compared. A path into a list counts as the whole list.
fn differ(old: &[u8], new: &[u8], paths: &[Vec<String>]) -> bool {
    let at = |json, path: &[String]| {
        path.iter()
            .try_fold(json, |json: &[u8], step| if json.starts_with(b"[") { Some(json) } else { find(json, &[step]) })
    };
    paths.iter().any(|path| at(old, path) != at(new, path))
}

fn owners(entry: &Entry, kind: &Kind) -> Vec<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reference<'a> {
        api_version: &'a str,
        kind: &'a str,
        name: String,
    }
    let json = entry.json(true);
    let references = find(&json, &["metadata", "ownerReferences"]).and_then(|list| serde_json::from_slice(list).ok());
    let is_wanted = |owner: &Reference| owner.kind == kind.name && Kind::group_of(owner.api_version) == kind.group();
    Vec::into_iter(references.unwrap_or_default()).filter(is_wanted).map(|owner| owner.name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_listed_paths_count() {
        let old = br#"{"metadata":{"labels":{"a/b":"1","c":"2"}},"spec":{"list":[{"x":1}]}}"#;
        let new = br#"{"metadata":{"labels":{"a/b":"1","c":"3"}},"spec":{"list":[{"x":2}],"new":0}}"#;
        for (path, changed) in [
            ("/metadata/labels/a~1b", false),
            ("/metadata/labels", true),
            ("/status/x", false),
            ("/spec/new", true),
            ("/spec/list/0/x", true),
        ] {
            assert_eq!(differ(old, new, &[steps(path)]), changed, "{path}");
        }
    }
}
