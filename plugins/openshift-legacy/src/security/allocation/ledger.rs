//! The RangeAllocation that records which blocks are taken.

use davit_sdk::{prelude::*, resource};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    UID_RANGE,
    bitmap::Bitmap,
    uids::{Block, Blocks},
};
use crate::kinds::Namespace;

pub const NAME: &str = "scc-uid";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RangeAllocation {
    metadata: Meta,
    range: String,
    data: Option<String>,
}
resource!(RangeAllocation, "security.internal.openshift.io/v1", "RangeAllocation", "rangeallocations", Cluster);

/// The ledger as of one `resourceVersion`.
pub struct Ledger {
    version: String,
    blocks: Blocks,
    taken: Bitmap,
}

impl Ledger {
    /// The ledger, repaired first if it is missing, unreadable or of another range.
    pub fn read(blocks: &Blocks) -> Result<Self> {
        let stored = RangeAllocation::api().get(NAME)?;
        stored.and_then(|stored| Self::of(stored, blocks)).map_or_else(|| Self::repair(blocks), Ok)
    }

    fn of(stored: RangeAllocation, blocks: &Blocks) -> Option<Self> {
        let taken = Bitmap::decode(&stored.data.unwrap_or_default()).filter(|_| stored.range == blocks.to_string())?;
        Some(Self { version: stored.metadata.resource_version, blocks: *blocks, taken })
    }

    /// Makes the ledger say what the namespaces do. This alone frees blocks.
    pub fn repair(blocks: &Blocks) -> Result<Self> {
        // Read before the list, so that an allocation made during it fails the write.
        let stored = RangeAllocation::api().live().get(NAME)?;
        let mut taken = Bitmap::default();
        for namespace in Partial::<Namespace>::api().live().items() {
            let block = namespace?.metadata.annotations.get(UID_RANGE).and_then(|value| Block::parse(value));
            block.and_then(|block| blocks.index_of(block)).into_iter().for_each(|index| taken.set(index));
        }
        let mut ledger = Self { version: String::new(), blocks: *blocks, taken };
        let (range, data) = (blocks.to_string(), ledger.taken.encode());
        match stored {
            Some(stored) => {
                ledger.version = stored.metadata.resource_version;
                if stored.range != range || stored.data.unwrap_or_default() != data {
                    ledger.save()?;
                }
            }
            None => {
                let new = RangeAllocation { metadata: Meta::new("", NAME), range, data: Some(data) };
                ledger.version = RangeAllocation::api().create(&new)?.metadata.resource_version;
            }
        }
        Ok(ledger)
    }

    /// Records the lowest free block as taken, and any below it that turn out to be held. `None` if none is free.
    pub fn take_lowest(mut self, is_held: impl Fn(u32) -> Result<bool>) -> Result<Option<u32>> {
        loop {
            let index = self.taken.lowest_clear();
            if index >= self.blocks.count() {
                return Ok(None);
            }
            self.taken.set(index);
            if !is_held(index)? {
                return self.save().map(|()| Some(index));
            }
        }
    }

    /// Fails if the ledger has changed since it was read.
    fn save(&mut self) -> Result<()> {
        let (range, data) = (self.blocks.to_string(), self.taken.encode());
        let patch = json!({"metadata": {"resourceVersion": self.version}, "range": range, "data": data});
        self.version = RangeAllocation::api().merge_patch(NAME, &patch)?.metadata.resource_version;
        Ok(())
    }
}
