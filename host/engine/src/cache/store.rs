//! One watch's objects, shared by all who subscribe to it.

use std::{sync::Arc, time::Duration};

use davit_contract::{Kind, Selector};
use parking_lot::Mutex;
use tokio::{sync::Notify, time::Instant};

use super::{
    Entry, Receipt, Scanned, Unsure,
    codec::Codec,
    entry::has_labels,
    view::{Ahead, Objects, View},
};
use crate::{Key, fields::Fields, queue::Priority};

/// What is watched. Watches with equal specs are one watch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Spec {
    pub kind: Kind,
    /// Empty for all.
    pub namespace: String,
    pub labels: Selector,
    pub fields: Fields,
    pub metadata_only: bool,
}

impl Spec {
    pub fn covers(&self, namespace: &str) -> bool {
        self.namespace.is_empty() || self.namespace == namespace
    }

    /// Whether an object in its scope can be missing from it.
    pub fn is_selective(&self) -> bool {
        !self.labels.is_empty() || !self.fields.is_understood()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Health {
    /// No list has been read yet; the last attempt may have failed.
    #[default]
    Listing,
    Failing(String),
    NotServed,
    Live,
    /// It has a list, but has lost the server.
    Stale(String),
}

impl Health {
    pub fn has_list(&self) -> bool {
        matches!(self, Self::Live | Self::Stale(_))
    }
}

/// Told of changes in order, under the store's lock: it must be quick, and must not call the store.
pub(crate) trait Subscriber: Send + Sync {
    /// The watch has delivered a change.
    fn changed(&self, old: Option<&Arc<Entry>>, new: Option<&Arc<Entry>>, priority: Priority);
    /// What readers see under a key may have changed; with `None`, under any key.
    fn touched(&self, key: Option<&Key>);
    fn health_changed(&self, has_list: bool);
}

pub(crate) struct Store {
    pub spec: Spec,
    codec: Codec,
    inner: Mutex<Inner>,
    /// A relist may have come due sooner.
    pub(super) doubted: Notify,
    /// `Inner::list_after` has moved.
    list_asked: Notify,
    created: Instant,
}

#[derive(Default)]
struct Inner {
    view: View,
    health: Health,
    /// When the list that it builds on was asked for.
    listed: Option<Instant>,
    /// A subscriber waits for a list from this time or later.
    list_after: Option<Instant>,
    heard: Option<Instant>,
    bytes: usize,
    subscribers: Vec<Arc<dyn Subscriber>>,
}

/// For readers.
impl Store {
    pub(super) fn new(spec: Spec) -> Self {
        let (codec, inner, doubted, list_asked) = Default::default();
        Self { spec, codec, inner, doubted, list_asked, created: Instant::now() }
    }

    pub fn health(&self) -> Health {
        self.inner.lock().health.clone()
    }

    pub fn get(&self, key: &str) -> Result<Option<Arc<Entry>>, Unsure> {
        let inner = self.inner.lock();
        if inner.health.has_list() { inner.view.get(key).map(Option::<&_>::cloned) } else { Err(Unsure) }
    }

    /// The newest that is known of an object, certain or not.
    pub fn best(&self, key: &str) -> Option<Arc<Entry>> {
        self.inner.lock().view.best(key).cloned()
    }

    /// Whether every key with this prefix is certain.
    pub fn check(&self, prefix: &str) -> Result<(), Unsure> {
        let inner = self.inner.lock();
        if inner.health.has_list() { inner.view.check(prefix) } else { Err(Unsure) }
    }

    /// The keys with this prefix that are not certain; `None` if there is no list.
    pub fn uncertain(&self, prefix: &str) -> Option<Vec<Key>> {
        let inner = self.inner.lock();
        inner.health.has_list().then(|| inner.view.doubted(prefix).chain(inner.view.unsure(prefix)).cloned().collect())
    }

    /// As [`check`](Self::check), for a reader that has just asked the server about each write in doubt.
    pub fn is_informed(&self, prefix: &str) -> bool {
        self.inner.lock().view.unsure(prefix).next().is_none()
    }

    /// Up to `limit` wanted objects whose keys have this prefix and come after `after`.
    pub fn select(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Vec<Arc<Entry>> {
        self.inner.lock().view.iter(prefix, after).filter(|entry| wanted(entry)).take(limit).cloned().collect()
    }

    pub fn all(&self) -> Vec<Arc<Entry>> {
        self.select("", None, usize::MAX, |_| true)
    }

    /// How many objects it has, and about how many bytes they take.
    pub fn size(&self) -> (usize, usize) {
        let inner = self.inner.lock();
        (inner.view.objects.len(), inner.bytes)
    }

    /// How long ago it last heard from the server.
    pub fn silence(&self) -> Duration {
        self.inner.lock().heard.unwrap_or(self.created).elapsed()
    }

    pub fn is_listed_since(&self, time: Option<Instant>) -> bool {
        self.inner.lock().listed >= time
    }

    /// Asks for a list from this time or later. Only a list shows how far a watch lags.
    pub fn list_again(&self, time: Instant) {
        let mut inner = self.inner.lock();
        inner.list_after = inner.list_after.max(Some(time));
        self.list_asked.notify_one();
    }

    /// Adds a subscriber, which is told of each object that is already there.
    pub(super) fn subscribe(&self, subscriber: Arc<dyn Subscriber>) {
        let mut inner = self.inner.lock();
        inner.view.objects.values().for_each(|entry| subscriber.changed(None, Some(entry), Priority::Background));
        inner.subscribers.push(subscriber);
    }

    pub(super) fn unsubscribe(&self, subscriber: &Arc<dyn Subscriber>) {
        self.inner.lock().subscribers.retain(|other| !Arc::ptr_eq(other, subscriber));
    }
}

/// For replies to writes and live reads, which may be ahead of the watch.
impl Store {
    /// Takes in an object as the server just showed it. `kind` is what it was asked for as.
    pub fn observe(&self, object: &Scanned, kind: &Kind, metadata_only: bool, receipt: Option<Receipt>) {
        let (spec, version) = (&self.spec, object.version());
        let comparable = kind.api_version == spec.kind.api_version;
        let (known, is_news) = {
            let view = &self.inner.lock().view;
            (view.best(&object.key).cloned(), view.is_news(&object.key, version))
        };
        let mut current = known.clone();
        if is_news {
            let is_selected = comparable.then(|| spec.fields.judge(object.text)).flatten();
            let ahead = if !has_labels(object.labels, &spec.labels) || is_selected == Some(false) {
                Ahead::Outside
            } else if is_selected.is_some() && (spec.metadata_only || !metadata_only) {
                Ahead::Present(self.entry(object, kind, known.as_ref()))
            } else {
                return self.changed_at(&object.key, version);
            };
            let key = known.map_or_else(|| object.key.as_str().into(), |entry| entry.key.clone());
            let mut inner = self.inner.lock();
            inner.view.put_ahead(key.clone(), version, ahead);
            inner.touch(Some(&key));
            current = inner.view.best(&key).cloned();
        }
        if let Some((entry, receipt)) = current.filter(|entry| comparable && entry.is(object)).zip(receipt) {
            entry.add_receipt(receipt);
        }
    }

    /// An object has changed in some way, at this version.
    pub fn changed_at(&self, key: &str, version: u64) {
        self.inner.lock().view.put_ahead(key.into(), version, Ahead::Unknown(Instant::now()));
        self.doubted.notify_one();
    }

    /// The object with this UID is gone.
    pub fn bury(&self, key: &str, uid: u64) {
        let (key, mut inner) = (Key::from(key), self.inner.lock());
        inner.view.bury(key.clone(), uid);
        inner.touch(Some(&key));
        self.doubted.notify_one();
    }

    /// A write to this key, or under `namespace/` to an unnamed one, may or may not have happened.
    pub fn doubt(&self, key: &str) {
        self.inner.lock().view.doubt(key.into());
        self.doubted.notify_one();
    }
}

/// For the watcher.
impl Store {
    /// The entry for an object: the one already cached if it is the same version.
    pub(super) fn entry_for(&self, object: &Scanned, kind: &Kind) -> Arc<Entry> {
        self.entry(object, kind, self.best(&object.key).as_ref())
    }

    fn entry(&self, object: &Scanned, kind: &Kind, known: Option<&Arc<Entry>>) -> Arc<Entry> {
        match known {
            Some(entry) if entry.is(object) => entry.clone(),
            _ => Arc::new(Entry::new(
                object,
                kind,
                self.spec.metadata_only,
                &self.codec,
                known.map(|entry| entry.key.clone()),
            )),
        }
    }

    pub(super) fn apply(&self, key: &str, version: u64, new: Option<Arc<Entry>>) {
        let mut inner = self.inner.lock();
        let old = inner.view.apply(key, version, new.clone());
        let size = |entry: &Option<Arc<Entry>>| entry.as_ref().map_or(0, |entry| entry.size());
        (inner.bytes, inner.heard) = (inner.bytes + size(&new) - size(&old), Some(Instant::now()));
        inner.touch(new.as_ref().or(old.as_ref()).map(|entry| &entry.key));
        inner.tell(old.as_ref(), new.as_ref(), Priority::Change);
    }

    pub(super) fn bookmark(&self, version: u64) {
        let inner = &mut *self.inner.lock();
        (inner.view.version, inner.heard) = (version, Some(Instant::now()));
        inner.view.sweep();
        self.doubted.notify_one();
    }

    /// Swaps in a whole list, and tells subscribers what differs.
    pub(super) fn replace(&self, objects: Objects, version: u64, started: Instant, health: Health) {
        let inner = &mut *self.inner.lock();
        let priority = if inner.health.has_list() { Priority::Change } else { Priority::Background };
        let mut old = inner.view.replace(objects, version, started);
        (inner.listed, inner.heard) = (Some(started), Some(Instant::now()));
        inner.bytes = inner.view.objects.values().map(|entry| entry.size()).sum();
        inner.health = health;
        inner.subscribers.iter().for_each(|subscriber| subscriber.health_changed(inner.health.has_list()));
        inner.touch(None);
        for (key, new) in &inner.view.objects {
            match old.remove(key) {
                Some(old) if Arc::ptr_eq(&old, new) => {}
                old => inner.tell(old.as_ref(), Some(new), priority),
            }
        }
        old.values().for_each(|old| inner.tell(Some(old), None, priority));
    }

    /// Returns whether that is a change.
    pub(super) fn set_health(&self, health: Health) -> bool {
        let inner = &mut *self.inner.lock();
        inner.heard = inner.heard.max((health == Health::Live).then(Instant::now));
        let changed = std::mem::replace(&mut inner.health, health) != inner.health;
        if changed {
            inner.subscribers.iter().for_each(|subscriber| subscriber.health_changed(inner.health.has_list()));
        }
        changed
    }

    pub(super) fn wants_list(&self) -> bool {
        let inner = self.inner.lock();
        inner.listed < inner.list_after
    }

    pub(super) async fn list_wanted(&self) {
        while !self.wants_list() {
            self.list_asked.notified().await;
        }
    }

    pub(super) fn relist_due(&self) -> Option<Instant> {
        self.inner.lock().view.relist_due()
    }
}

impl Inner {
    fn tell(&self, old: Option<&Arc<Entry>>, new: Option<&Arc<Entry>>, priority: Priority) {
        self.subscribers.iter().for_each(|subscriber| subscriber.changed(old, new, priority));
    }

    fn touch(&self, key: Option<&Key>) {
        self.subscribers.iter().for_each(|subscriber| subscriber.touched(key));
    }
}

#[cfg(test)]
mod tests;
