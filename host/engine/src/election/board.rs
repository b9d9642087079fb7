//! What a replica knows of the Leases, and since when.
//!
//! Clocks differ between machines, so a Lease expires by this replica's own: once it has stood unchanged for its
//! duration. What is known may be stale, as every write names the version that it follows from.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tokio::{sync::watch, time::Instant};

use super::Lease;
use crate::{
    Key,
    cache::{Entry, Subscriber},
    queue::Priority,
    split_key,
};

#[derive(Default)]
pub(super) struct Board {
    records: Mutex<HashMap<String, Record>>,
    /// Marked when who should hold a Lease may have changed. Renewals do not mark it.
    pub changes: watch::Sender<()>,
}

#[derive(Clone)]
pub(super) struct Record {
    pub lease: Arc<Lease>,
    seen: Instant,
    /// It was deleted. Its holder may not know that yet, so it must still expire.
    pub gone: bool,
    /// This process wrote this version.
    pub is_ours: bool,
}

impl Record {
    pub fn expiry(&self) -> Instant {
        self.seen + self.lease.duration()
    }

    pub fn holder(&self) -> Option<&str> {
        self.lease.holder().filter(|_| self.expiry() > Instant::now())
    }

    /// The Lease, if it exists.
    pub fn stored(&self) -> Option<&Lease> {
        (!self.gone).then_some(&self.lease)
    }
}

impl Board {
    pub fn get(&self, name: &str) -> Option<Record> {
        self.records.lock().get(name).cloned()
    }

    /// The Leases that exist.
    pub fn all(&self) -> Vec<Record> {
        self.records.lock().values().filter(|record| !record.gone).cloned().collect()
    }

    pub fn note(&self, lease: Lease, is_ours: bool) {
        let mut records = self.records.lock();
        let known = records.get_mut(&lease.metadata.name).filter(|known| !known.gone);
        let is_renewal = match known {
            Some(known) if known.lease.version() == lease.version() => return known.is_ours |= is_ours,
            Some(known) => {
                known.holder() == lease.holder() && known.lease.metadata.annotations == lease.metadata.annotations
            }
            None => false,
        };
        let name = lease.metadata.name.clone();
        records.insert(name, Record { lease: Arc::new(lease), seen: Instant::now(), gone: false, is_ours });
        if !is_renewal {
            self.changes.send_replace(());
        }
    }

    pub fn note_gone(&self, name: &str) {
        let mut records = self.records.lock();
        records.retain(|_, record| !record.gone || record.holder().is_some());
        records.get_mut(name).into_iter().for_each(|record| record.gone = true);
        self.changes.send_replace(());
    }
}

impl Subscriber for Board {
    fn changed(&self, old: Option<&Arc<Entry>>, new: Option<&Arc<Entry>>, _: Priority) {
        match (old, new) {
            (_, Some(entry)) => {
                serde_json::from_slice(&entry.json(false)).into_iter().for_each(|it| self.note(it, false))
            }
            (Some(entry), None) => self.note_gone(split_key(&entry.key).1),
            (None, None) => {}
        }
    }

    fn touched(&self, _: Option<&Key>) {}

    fn health_changed(&self, _: bool) {
        self.changes.send_replace(());
    }
}
