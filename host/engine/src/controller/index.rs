//! An index on a store. It is brought up to date when it is read, so it shows a plugin's own writes too.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::Bound,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use davit_contract::{Cause, Error, Returned, Task};
use parking_lot::Mutex;
use serde_json::Value;
use tracing::warn;

use super::{Controller, route::steps, worker::Breather};
use crate::{
    Key,
    cache::{Entry, Store},
    call::{Call, MAX_KEY, Purpose},
};

/// With more changed keys than this, the index is built anew; that bounds one that is never read.
const MAX_DIRTY: usize = 100_000;
const MAX_VALUES: usize = 1024;
/// Bytes for the values that a plugin computes, in all its indexes, and what each costs beyond its text.
const MAX_COMPUTED: usize = 64 << 20;
const OVERHEAD: usize = 64;

pub(crate) struct Index {
    pub name: String,
    /// `None` if the plugin computes the values.
    path: Option<Vec<String>>,
    /// `None` if any key may have changed.
    dirty: Mutex<Option<HashSet<Key>>>,
    table: tokio::sync::Mutex<Table>,
}

#[derive(Default)]
struct Table {
    /// Kept here until they are done, since a reader can be stopped midway.
    to_do: Vec<Key>,
    /// The version that each object was filed at, and its values.
    filed: HashMap<Key, (u64, Vec<Key>)>,
    by_value: BTreeSet<(Key, Key)>,
}

impl Index {
    pub(super) fn new(declared: &davit_contract::Index) -> Self {
        let (dirty, table) = Default::default();
        Self { name: declared.name.clone(), path: declared.path.as_deref().map(steps), dirty, table }
    }

    pub(super) fn touch(&self, key: Option<&Key>) {
        let mut dirty = self.dirty.lock();
        match (&mut *dirty, key) {
            (Some(keys), Some(key)) if keys.len() < MAX_DIRTY => _ = keys.insert(key.clone()),
            _ => *dirty = None,
        }
    }

    /// Up to `limit` wanted objects that are filed under `value`, have keys with this prefix, and come after `after`.
    pub async fn select(
        &self,
        (controller, store): (&Arc<Controller>, &Store),
        value: &str,
        (prefix, after): (&str, Option<&str>),
        limit: usize,
        wanted: impl Fn(&Entry) -> bool,
    ) -> Result<Vec<Arc<Entry>>, Error> {
        let mut table = self.table.lock().await;
        self.refresh(&mut table, controller, store).await?;
        let start = match after.filter(|after| *after >= prefix) {
            Some(after) => Bound::Excluded((value.into(), after.into())),
            None => Bound::Included((value.into(), prefix.into())),
        };
        let filed = table.by_value.range::<(Key, Key), _>((start, Bound::Unbounded));
        let keys = filed.take_while(|(filed, key)| **filed == *value && key.starts_with(prefix));
        Ok(keys.filter_map(|(_, key)| store.best(key)).filter(|entry| wanted(entry)).take(limit).collect())
    }

    async fn refresh(&self, table: &mut Table, controller: &Arc<Controller>, store: &Store) -> Result<(), Error> {
        let dirty = self.dirty.lock().replace(HashSet::new());
        match dirty {
            Some(keys) => table.to_do.extend(keys),
            None => {
                table.to_do = store.all().iter().map(|entry| &entry.key).chain(table.filed.keys()).cloned().collect()
            }
        }
        let (mut breather, indexed) = (Breather::default(), &controller.code.indexed);
        let size = |filed: Option<&(u64, Vec<Key>)>| -> usize {
            let values = filed.filter(|_| self.path.is_none()).into_iter().flat_map(|(_, values)| values);
            values.map(|value| value.len() + OVERHEAD).sum()
        };
        while let Some(key) = table.to_do.last().cloned() {
            let (entry, filed) = (store.best(&key), table.filed.get(&key));
            if entry.as_ref().zip(filed).is_none_or(|(entry, (at, _))| entry.version == 0 || *at != entry.version) {
                let new = match entry {
                    Some(entry) => Some((entry.version, self.values(controller, store, &entry).await)),
                    None => None,
                };
                let (freed, needed) = (size(filed), size(new.as_ref()));
                if indexed.load(Relaxed) + needed > MAX_COMPUTED + freed {
                    // All are looked at again, so that objects which have gone since give their room back.
                    self.touch(None);
                    return Err(Cause::OverLimit.error("a plugin's indexes may hold 64 MiB of computed values"));
                }
                indexed.fetch_add(needed.wrapping_sub(freed), Relaxed);
                table.file(&key, new);
            }
            table.to_do.pop();
            breather.breathe().await;
        }
        table.to_do.shrink_to(1024);
        Ok(())
    }

    /// An object whose values cannot be had is filed under none, so that it does not fail other keys.
    async fn values(&self, controller: &Arc<Controller>, store: &Store, entry: &Arc<Entry>) -> Vec<Key> {
        let json = entry.json(false);
        if let Some(path) = &self.path {
            let mut values = vec![];
            collect(&serde_json::from_slice(&json).unwrap_or_default(), path, &mut values);
            return values;
        }
        let (call, name) = (Call::new(controller, entry.key.clone(), Purpose::Index), &controller.declared.name);
        call.saw_cached(&store.spec.kind, entry);
        let why =
            match Box::pin(call.run(Task::IndexValues { controller: name, index: &self.name, object: &json })).await {
                Ok(Returned::Strings(Ok(values)))
                    if values.len() <= MAX_VALUES && values.iter().all(|value| value.len() <= MAX_KEY) =>
                {
                    return values.into_iter().map(Key::from).collect();
                }
                Ok(Returned::Strings(Err(why))) | Err(why) => why,
                Ok(_) => format!("an object may have {MAX_VALUES} values of {MAX_KEY} bytes"),
            };
        let account = &controller.code.account;
        if account.may_log() {
            let key = call.shown(&entry.key);
            warn!(plugin = account.name, controller = name, key, "cannot index {key}: {}", call.shown(&why));
        }
        vec![]
    }
}

impl Table {
    fn file(&mut self, key: &Key, new: Option<(u64, Vec<Key>)>) {
        for value in self.filed.remove(key).into_iter().flat_map(|(_, values)| values) {
            self.by_value.remove(&(value, key.clone()));
        }
        if let Some((version, values)) = new {
            self.by_value.extend(values.iter().map(|value| (value.clone(), key.clone())));
            self.filed.insert(key.clone(), (version, values));
        }
    }
}

fn collect(value: &Value, path: &[String], values: &mut Vec<Key>) {
    match (value, path) {
        (Value::Array(items), [step, rest @ ..]) if step == "*" => {
            items.iter().for_each(|item| collect(item, rest, values))
        }
        (Value::Array(items), [step, rest @ ..]) => {
            step.parse()
                .ok()
                .and_then(|at: usize| items.get(at))
                .into_iter()
                .for_each(|item| collect(item, rest, values));
        }
        (_, [step, rest @ ..]) => collect(&value[step], rest, values),
        (Value::Array(items), []) => items.iter().for_each(|item| collect(item, &[], values)),
        (Value::String(text), []) => values.push(text.as_str().into()),
        (Value::Number(_) | Value::Bool(_), []) => values.push(value.to_string().into()),
        (Value::Null | Value::Object(_), []) => {}
    }
}
