//! One version of one cached object.

use std::{
    hash::{BuildHasher, Hash, RandomState},
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use davit_contract::{Kind, Selector};

use super::{
    Scanned,
    codec::{Codec, Packed},
    scanned::unquote,
};
use crate::{Key, scan::find};

/// What routing and selectors need is kept at hand; the rest is compressed.
pub(crate) struct Entry {
    pub key: Key,
    /// A [`hash`] of its UID.
    pub uid: u64,
    pub version: u64,
    pub generation: i64,
    pub terminating: bool,
    labels: Box<[u8]>,
    /// The object, then the `managedFields` entries of its server-side applies.
    packed: Packed,
    metadata_end: u32,
    object_end: u32,
    /// The applies, to the object and to a subresource, that are known to leave this version as it is.
    receipts: [AtomicU64; 2],
}

/// Identifies an apply by its body and options.
#[derive(Clone, Copy)]
pub(crate) struct Receipt {
    pub to_subresource: bool,
    pub hash: u64,
}

/// A hash that a plugin cannot predict, and so cannot make collide.
pub(crate) fn hash(value: impl Hash) -> u64 {
    static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    KEYS.hash_one(value)
}

impl Entry {
    /// `known` is its key if an earlier version is cached.
    pub(super) fn new(object: &Scanned, kind: &Kind, metadata_only: bool, codec: &Codec, known: Option<Key>) -> Self {
        let mut plain = Vec::with_capacity(object.text.len() + 64);
        let metadata_end = object.write(kind, metadata_only, &mut plain) as u32;
        let object_end = plain.len() as u32;
        if !metadata_only {
            object.write_applied(&mut plain);
        }
        Self {
            packed: codec.pack(&plain, known.is_none()),
            key: known.unwrap_or_else(|| object.key.as_str().into()),
            uid: hash(object.uid),
            version: object.version(),
            generation: object.generation,
            terminating: object.terminating,
            labels: object.labels.into(),
            metadata_end,
            object_end,
            receipts: Default::default(),
        }
    }

    /// Whether this is the same version of the same object.
    pub fn is(&self, object: &Scanned) -> bool {
        self.version != 0 && self.version == object.version() && self.uid == hash(object.uid)
    }

    pub fn json(&self, metadata_only: bool) -> Vec<u8> {
        let mut json = self.packed.unpack();
        json.truncate(if metadata_only { self.metadata_end } else { self.object_end - 1 } as usize);
        json.push(b'}');
        json
    }

    pub fn object_and_applied(&self) -> (Vec<u8>, Vec<u8>) {
        let mut object = self.packed.unpack();
        let applied = object.split_off(self.object_end as usize);
        (object, applied)
    }

    pub fn matches(&self, selector: &Selector) -> bool {
        has_labels(&self.labels, selector)
    }

    pub fn has_receipt(&self, receipt: Receipt) -> bool {
        self.receipts[usize::from(receipt.to_subresource)].load(Relaxed) == receipt.hash
    }

    pub fn add_receipt(&self, receipt: Receipt) {
        self.receipts[usize::from(receipt.to_subresource)].store(receipt.hash, Relaxed);
    }

    /// About how many bytes it takes.
    pub fn size(&self) -> usize {
        size_of::<Self>() + self.key.len() + self.labels.len() + self.packed.size()
    }
}

/// Labels have no characters that JSON escapes, so their text can be compared as it is.
pub(super) fn has_labels(labels: &[u8], selector: &Selector) -> bool {
    selector.matches_with(|key| find(labels, &[key]).map(unquote))
}
