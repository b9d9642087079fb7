//! Finalizers. Declare each with [`Plugin::finalizer`](crate::Plugin::finalizer); these functions need `patch`.

use crate::{Action, Error, Key, Partial, Resource, Result};

/// Runs `reconcile` with the finalizer in place. Once the object is being deleted it runs `clean_up` instead, and
/// removes the finalizer when that returns `Done`.
pub fn guard<K: Resource>(
    object: &K,
    name: &str,
    reconcile: impl FnOnce() -> Result<Action>,
    clean_up: impl FnOnce() -> Result<Action>,
) -> Result<Action> {
    let Some(Partial { metadata, .. }) = add::<K>(object.key(), name)? else { return Ok(Action::Done) };
    if metadata.deletion_timestamp.is_none() {
        return reconcile();
    }
    if !metadata.finalizers.iter().any(|held| held == name) {
        return Ok(Action::Done);
    }
    let action = clean_up()?;
    if action == Action::Done {
        remove::<K>(object.key(), name)?;
    }
    Ok(action)
}

/// Adds the finalizer, unless the object is being deleted. Returns its metadata, or `None` if it is gone.
pub fn add<K: Resource>(key: impl Into<Key>, name: &str) -> Result<Option<Partial<K>>, Error> {
    Partial::<K>::api().edit(key, |Partial { metadata, .. }| {
        if metadata.deletion_timestamp.is_none() && !metadata.finalizers.iter().any(|held| held == name) {
            metadata.finalizers.push(name.into());
        }
    })
}

/// Removes the finalizer if it is there.
pub fn remove<K: Resource>(key: impl Into<Key>, name: &str) -> Result<(), Error> {
    Partial::<K>::api().edit(key, |object| object.metadata.finalizers.retain(|held| held != name)).map(drop)
}
