//! Finds a free value in a pool whose only record is the objects that hold its values.
//!
//! The caller runs one key at a time, and asks an index whether a value is held. An index shows the plugin's own
//! writes, and refuses to answer while the outcome of one is unknown, so no value is given twice.

use davit_sdk::{memo, prelude::*};

/// What `if_free` returns for the first free position in `0..size`. The search starts where the last one ended, so
/// filling a pool takes two looks for each value. If that place is forgotten, it starts from 0.
pub fn find<T>(name: &str, size: u64, mut if_free: impl FnMut(u64) -> Result<Option<T>>) -> Result<Option<T>> {
    let entry = format!("pool/{name}");
    let start = memo::get::<u64>(&entry).filter(|start| *start < size).unwrap_or(0);
    for position in (start..size).chain(0..start) {
        if let Some(value) = if_free(position)? {
            // Not the position after it: if the write fails, the next search finds this value again.
            memo::set(&entry, &position)?;
            return Ok(Some(value));
        }
    }
    Ok(None)
}

/// Whether an index files any object but `except` under `value`.
pub fn is_held<K: Resource>(index: &str, value: &str, except: Option<&Key>) -> Result<bool> {
    for holder in Partial::<K>::api().indexed(index, value).items() {
        if Some(&holder?.key()) != except {
            return Ok(true);
        }
    }
    Ok(false)
}
