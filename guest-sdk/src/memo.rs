//! A small store that a plugin's instances share. Any entry may be lost at any time.

use serde::{Serialize, de::DeserializeOwned};

use crate::{Result, host::memo};

/// The entry, or `None` if it is missing or is not a `T`.
pub fn get<T: DeserializeOwned>(key: &str) -> Option<T> {
    serde_json::from_slice(&memo::get(key)?).ok()
}

/// Sets the entry.
pub fn set<T: Serialize>(key: &str, value: &T) -> Result<()> {
    Ok(memo::set(key, Some(&serde_json::to_vec(value)?)).map_err(crate::Error::from)?)
}

/// Removes the entry.
pub fn remove(key: &str) -> Result<()> {
    Ok(memo::set(key, None).map_err(crate::Error::from)?)
}

/// Replaces the entry with what `change` makes of it, and returns that. If another instance gets there first,
/// `change` runs again on what that one stored.
pub fn update<T: Serialize + DeserializeOwned>(key: &str, mut change: impl FnMut(Option<T>) -> T) -> Result<T> {
    loop {
        let old = memo::get(key);
        let new = change(old.as_deref().and_then(|old| serde_json::from_slice(old).ok()));
        if memo::swap(key, old.as_deref(), Some(&serde_json::to_vec(&new)?)).map_err(crate::Error::from)? {
            return Ok(new);
        }
    }
}
