//! What readers see of a watch: its objects, corrected by what replies have shown and it has yet to deliver.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::Bound,
    sync::Arc,
    time::Duration,
};

use tokio::time::Instant;

use super::Entry;
use crate::{Key, cluster::REQUEST_LIMIT};

/// How long a write with an unknown outcome is given to land before a list settles it.
pub(super) const GRACE: Duration = Duration::from_secs(5);
/// How long the watch is given to pass a version, by an event or a bookmark, before a list does it.
const PATIENCE: Duration = Duration::from_secs(90);
/// When a deleted object that the watch never showed can be forgotten. One that it has deleted is remembered for the
/// length of a request: it may only have left the selectors then, or a slow reply may still show it.
const TOMBSTONE_LIFE: Duration = Duration::from_secs(600);
const RECENT_DELETES: usize = 256;

pub(super) type Objects = BTreeMap<Key, Arc<Entry>>;

/// The cache cannot answer for certain.
#[derive(Debug, PartialEq)]
pub(crate) struct Unsure;

/// An object at a version that the watch has not reached.
pub(super) enum Ahead {
    Present(Arc<Entry>),
    /// It is outside the watch's selectors.
    Outside,
    /// It has changed, but the reply did not show how.
    Unknown(Instant),
}

/// An object known to be deleted. A reply to a DELETE may have no version, but a UID is never used again.
struct Tombstone {
    uid: u64,
    since: Instant,
    /// The watch has got to this object. Until it has, a namesake that it shows may be an earlier one.
    reached: bool,
}

#[derive(Default)]
pub(super) struct View {
    pub objects: Objects,
    /// How far the watch has got.
    pub version: u64,
    ahead: BTreeMap<Key, (u64, Ahead)>,
    tombstones: BTreeMap<Key, Tombstone>,
    /// UIDs that the watch has just deleted: the event may come before the reply.
    recent_deletes: VecDeque<u64>,
    /// Writes with unknown outcomes, first and last. One that did not name its object is under `namespace/`.
    doubts: BTreeMap<Key, (Instant, Instant)>,
    sweep_at: usize,
}

impl View {
    pub fn get(&self, key: &str) -> Result<Option<&Arc<Entry>>, Unsure> {
        let unnamed = &key[..key.find('/').map_or(0, |slash| slash + 1)];
        let doubted = !self.doubts.is_empty() && (self.doubts.contains_key(key) || self.doubts.contains_key(unnamed));
        if doubted || self.unsure_since(key).is_some() { Err(Unsure) } else { Ok(self.best(key)) }
    }

    /// The newest that is known of an object, certain or not.
    pub fn best(&self, key: &str) -> Option<&Arc<Entry>> {
        let entry = match self.pending(key) {
            Some(Ahead::Present(entry)) => entry,
            Some(Ahead::Outside) => return None,
            Some(Ahead::Unknown(_)) | None => self.objects.get(key)?,
        };
        self.unless_buried(entry)
    }

    fn unless_buried<'a>(&self, entry: &'a Arc<Entry>) -> Option<&'a Arc<Entry>> {
        self.tombstones.get(&entry.key).is_none_or(|tombstone| tombstone.uid != entry.uid).then_some(entry)
    }

    /// Since when an object has been waiting for the watch to say what became of it.
    fn unsure_since(&self, key: &str) -> Option<Instant> {
        match self.pending(key) {
            Some(Ahead::Unknown(since)) => Some(*since),
            Some(_) => None,
            None => {
                let tombstone = self.tombstones.get(key).filter(|tombstone| !tombstone.reached)?;
                (self.objects.get(key)?.uid != tombstone.uid).then_some(tombstone.since)
            }
        }
    }

    /// The keys that wait for the watch.
    pub fn unsure<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a Key> {
        let unknown = range(&self.ahead, prefix, None).filter(|(_, (_, ahead))| matches!(ahead, Ahead::Unknown(_)));
        let unreached = range(&self.tombstones, prefix, None).filter(|(_, tombstone)| !tombstone.reached);
        unknown.map(|(key, _)| key).chain(unreached.map(|(key, _)| key)).filter(|key| self.unsure_since(key).is_some())
    }

    /// The keys of writes with unknown outcomes.
    pub fn doubted<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a Key> {
        range(&self.doubts, prefix, None).map(|(key, _)| key)
    }

    /// Whether every key with this prefix is certain.
    pub fn check(&self, prefix: &str) -> Result<(), Unsure> {
        if self.doubted(prefix).chain(self.unsure(prefix)).next().is_some() { Err(Unsure) } else { Ok(()) }
    }

    /// The objects whose keys have this prefix and come after `after`, in order.
    pub fn iter<'a>(&'a self, prefix: &'a str, after: Option<&'a str>) -> impl Iterator<Item = &'a Arc<Entry>> {
        let mut watched = range(&self.objects, prefix, after).peekable();
        let mut ahead = range(&self.ahead, prefix, after).map(|(key, _)| key).peekable();
        let merged = std::iter::from_fn(move || {
            let corrected = ahead.next_if(|key| watched.peek().is_none_or(|(other, _)| key <= other));
            match corrected {
                Some(key) => {
                    watched.next_if(|(other, _)| *other == key);
                    Some(self.best(key))
                }
                None => watched.next().map(|(_, entry)| self.unless_buried(entry)),
            }
        });
        merged.flatten()
    }

    fn pending(&self, key: &str) -> Option<&Ahead> {
        self.ahead.get(key).filter(|(version, _)| *version > self.version).map(|(_, ahead)| ahead)
    }

    /// Whether a reply at this version tells more than is known.
    pub fn is_news(&self, key: &str, version: u64) -> bool {
        let unknown = |ahead: &Ahead| matches!(ahead, Ahead::Unknown(_));
        version > self.version
            && self
                .ahead
                .get(key)
                .is_none_or(|(known, ahead)| version > *known || (version == *known && unknown(ahead)))
    }

    pub fn put_ahead(&mut self, key: Key, version: u64, ahead: Ahead) {
        if self.is_news(&key, version) {
            self.ahead.insert(key, (version, ahead));
        }
        self.sweep_if_grown();
    }

    fn sweep_if_grown(&mut self) {
        if self.ahead.len() + self.tombstones.len() > self.sweep_at {
            self.sweep();
        }
    }

    pub fn bury(&mut self, key: Key, uid: u64) {
        let reached = self.recent_deletes.contains(&uid);
        // Nothing tells whether a namesake from another reply came before or after the one that was deleted.
        if !reached && matches!(self.pending(&key), Some(Ahead::Present(entry)) if entry.uid != uid) {
            self.doubt(key.clone());
        }
        self.tombstones.insert(key, Tombstone { uid, since: Instant::now(), reached });
        self.sweep_if_grown();
    }

    pub fn doubt(&mut self, key: Key) {
        let now = Instant::now();
        self.doubts.entry(key).or_insert((now, now)).1 = now;
    }

    /// Applies a watch event, and returns what it replaced.
    pub fn apply(&mut self, key: &str, version: u64, new: Option<Arc<Entry>>) -> Option<Arc<Entry>> {
        self.version = version;
        if self.ahead.get(key).is_some_and(|(ahead, _)| *ahead <= version) {
            self.ahead.remove(key);
        }
        if let Some(entry) = new {
            return self.objects.insert(entry.key.clone(), entry);
        }
        let old = self.objects.remove(key)?;
        if let Some(tombstone) = self.tombstones.get_mut(key).filter(|tombstone| tombstone.uid == old.uid) {
            tombstone.reached = true;
        }
        if self.recent_deletes.len() == RECENT_DELETES {
            self.recent_deletes.pop_front();
        }
        self.recent_deletes.push_back(old.uid);
        Some(old)
    }

    /// Takes in a consistent list that was asked for at `started`, and returns the objects that it replaced.
    pub fn replace(&mut self, objects: Objects, version: u64, started: Instant) -> Objects {
        // The server's storage has gone back in time, so versions from before say nothing.
        if version < self.version {
            self.ahead.clear();
            self.tombstones.clear();
        }
        self.version = version;
        self.doubts.retain(|_, (first, last)| {
            *first = *last;
            *last + GRACE > started
        });
        self.tombstones.retain(|_, tombstone| tombstone.since >= started);
        let old = std::mem::replace(&mut self.objects, objects);
        self.sweep();
        old
    }

    /// Drops what the watch has overtaken.
    pub fn sweep(&mut self) {
        let now = Instant::now();
        self.ahead.retain(|_, (version, _)| *version > self.version);
        self.tombstones.retain(|key, tombstone| {
            let shown = self.objects.get(key).is_some_and(|entry| !tombstone.reached || entry.uid == tombstone.uid);
            let life = if tombstone.reached { REQUEST_LIMIT } else { TOMBSTONE_LIFE };
            tombstone.since + life > now || shown || self.ahead.contains_key(key)
        });
        self.sweep_at = 1024 + 2 * (self.ahead.len() + self.tombstones.len());
    }

    /// When only a new list can end an uncertainty.
    pub fn relist_due(&self) -> Option<Instant> {
        let unknown = self.unsure("").filter_map(|key| Some(self.unsure_since(key)? + PATIENCE));
        self.doubts.values().map(|(first, _)| *first + GRACE).chain(unknown).min()
    }
}

fn range<'a, T>(
    map: &'a BTreeMap<Key, T>,
    prefix: &'a str,
    after: Option<&'a str>,
) -> impl Iterator<Item = (&'a Key, &'a T)> {
    let start = after.filter(|after| *after >= prefix).map_or(Bound::Included(prefix), Bound::Excluded);
    map.range::<str, _>((start, Bound::Unbounded)).take_while(move |(key, _)| key.starts_with(prefix))
}
