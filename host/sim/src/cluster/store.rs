//! The objects, their recent history, and those who watch them.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use serde_json::Value;

use super::{json::Json, read::Watch};

/// How many changes a watch or a paged list may be behind.
const HISTORY: usize = 50_000;

/// Keys sort as they do in etcd.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key {
    pub resource: Arc<str>,
    /// `namespace/name`, or `name`.
    pub path: String,
}

impl Key {
    pub fn new(resource: impl Into<Arc<str>>, namespace: &str, name: &str) -> Self {
        let path = if namespace.is_empty() { name.into() } else { [namespace, "/", name].concat() };
        Self { resource: resource.into(), path }
    }

    pub fn namespace(&self) -> &str {
        self.path.split_once('/').map_or("", |(namespace, _)| namespace)
    }

    pub fn name(&self) -> &str {
        self.path.split_once('/').map_or(&self.path, |(_, name)| name)
    }

    /// For a key without a name: whether `other` is of its kind, and in its namespace if it has one.
    pub fn covers(&self, other: &Self) -> bool {
        self.resource == other.resource && other.path.starts_with(&self.path)
    }
}

pub(super) struct Change {
    pub version: u64,
    pub key: Key,
    pub old: Option<Arc<Value>>,
    pub new: Option<Arc<Value>>,
}

#[derive(Default)]
pub(super) struct Store {
    pub objects: BTreeMap<Key, Arc<Value>>,
    pub version: u64,
    pub watches: Vec<Watch>,
    history: VecDeque<Change>,
    /// By the UID of an owner.
    dependents: BTreeMap<String, BTreeSet<Key>>,
}

impl Store {
    pub fn get(&self, key: &Key) -> Option<Arc<Value>> {
        self.objects.get(key).cloned()
    }

    /// The keys that a key without a name covers.
    pub fn keys_in(&self, scope: &Key) -> impl Iterator<Item = &Key> {
        self.objects.range(scope..).map(|(key, _)| key).take_while(move |key| scope.covers(key))
    }

    pub fn dependents(&self, owner: &Value) -> Vec<Key> {
        self.dependents.get(owner.meta("uid")).into_iter().flatten().cloned().collect()
    }

    /// The changes after a resourceVersion; `None` if some are forgotten.
    pub fn since(&self, version: u64) -> Option<impl DoubleEndedIterator<Item = &Change>> {
        let count = usize::try_from(self.version.saturating_sub(version)).ok()?;
        Some(self.history.range(self.history.len().checked_sub(count)?..))
    }

    /// Stores an object, or removes it, at the next resourceVersion.
    pub fn set(&mut self, key: &Key, object: Option<Value>) -> &Change {
        self.version += 1;
        let new = object.map(|mut object| {
            object["metadata"].put("resourceVersion", self.version.to_string());
            Arc::new(object)
        });
        let old = match &new {
            Some(new) => self.objects.insert(key.clone(), new.clone()),
            None => self.objects.remove(key),
        };
        for owner in old.iter().flat_map(|old| owners(old)) {
            let uid = owner["uid"].text();
            if self.dependents.get_mut(uid).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
                self.dependents.remove(uid);
            }
        }
        for owner in new.iter().flat_map(|new| owners(new)) {
            self.dependents.entry(owner["uid"].text().into()).or_default().insert(key.clone());
        }
        let change = Change { version: self.version, key: key.clone(), old, new };
        self.watches.retain(|watch| watch.tell(&change));
        if self.history.len() == HISTORY {
            self.history.pop_front();
        }
        self.history.push_back(change);
        &self.history[self.history.len() - 1]
    }
}

pub(super) fn owners(object: &Value) -> &[Value] {
    object["metadata"]["ownerReferences"].items()
}
