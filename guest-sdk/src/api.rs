//! Reading and writing objects.

use std::{marker::PhantomData, vec};

use davit_contract::{Operation, Query, Read, Source, Target};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Dynamic, Error, Key, Kind, Object, edit, host::cluster};

type Result<T> = std::result::Result<T, Error>;

/// Reads and writes one kind as `K`. Get one from [`Resource::api`](crate::Resource::api) or [`Api::dynamic`].
///
/// Reads come from the host's cache if the controller watches what is asked for, and from the server otherwise.
#[must_use]
pub struct Api<K> {
    query: Query,
    source: Source,
    subresource: String,
    force: bool,
    manager: Option<String>,
    object: PhantomData<K>,
}

impl Api<Dynamic> {
    /// Reads and writes any kind as plain JSON.
    pub fn dynamic(kind: Kind) -> Self {
        Self::of(kind)
    }
}

/// Options.
impl<K: Object> Api<K> {
    /// Reads and writes `kind` as `K`, whatever kind `K` usually stands for.
    pub fn of(kind: Kind) -> Self {
        let none = String::new;
        let query = Query { kind, namespace: none(), labels: none(), fields: none(), index: None, after: None };
        Self { query, source: Source::Auto, subresource: none(), force: false, manager: None, object: PhantomData }
    }

    /// Lists in one namespace only.
    pub fn within(mut self, namespace: &str) -> Self {
        self.query.namespace = namespace.into();
        self
    }

    /// Lists by label selector, such as `app=web,!canary`.
    pub fn labels(mut self, selector: &str) -> Self {
        self.query.labels = selector.into();
        self
    }

    /// Lists by field selector, such as `spec.nodeName=a`.
    pub fn fields(mut self, selector: &str) -> Self {
        self.query.fields = selector.into();
        self
    }

    /// Lists what an index of this controller files under `value`.
    pub fn indexed(mut self, index: &str, value: &str) -> Self {
        self.query.index = Some((index.into(), value.into()));
        self
    }

    /// Reads from the server, never the cache.
    pub fn live(self) -> Self {
        Self { source: Source::Live, ..self }
    }

    /// Treats objects outside the selectors of the controller's watches as absent, which saves asking the server.
    pub fn watched(self) -> Self {
        Self { source: Source::Watched, ..self }
    }

    /// Addresses a subresource, such as `scale`.
    pub fn subresource(self, name: &str) -> Self {
        Self { subresource: name.into(), ..self }
    }

    /// Addresses the `status` subresource.
    pub fn status(self) -> Self {
        self.subresource("status")
    }

    /// Lets [`apply`](Self::apply) take over fields that other managers own.
    pub fn force(self) -> Self {
        Self { force: true, ..self }
    }

    /// Writes as a field manager declared with [`Plugin::field_manager`](crate::Plugin::field_manager).
    pub fn manager(self, name: &str) -> Self {
        Self { manager: Some(name.into()), ..self }
    }
}

/// Reads.
impl<K: Object> Api<K> {
    /// The object, or `None` if there is none.
    pub fn get(&self, key: impl Into<Key>) -> Result<Option<K>> {
        let key = key.into();
        let json = self.fetch(&key, &self.subresource)?;
        json.map(|json| self.decode(&json)).transpose()
    }

    /// All objects that the options select. One that does not decode fails the list; see [`items`](Self::items).
    pub fn list(self) -> Result<Vec<K>> {
        self.items().collect()
    }

    /// As [`list`](Self::list), a page at a time, so that any number of objects fit in memory.
    /// An object that does not decode is one `Err` among the others.
    pub fn items(self) -> Items<K> {
        Items { api: self, page: Vec::new().into_iter(), more: true }
    }

    fn fetch(&self, key: &Key, subresource: &str) -> Result<Option<Vec<u8>>> {
        let target = self.target(key.namespace(), key.name(), subresource);
        Ok(davit_contract::Error::optional(cluster::get(&target, self.read()))?)
    }

    fn read(&self) -> Read {
        Read { source: self.source, metadata_only: K::METADATA_ONLY }
    }

    fn target(&self, namespace: &str, name: &str, subresource: &str) -> Target {
        let kind = self.query.kind.clone();
        Target { kind, namespace: namespace.into(), name: name.into(), subresource: subresource.into() }
    }

    fn decode<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T> {
        decode(&self.query.kind, json)
    }
}

/// Writes. Each returns the object as the server now has it.
impl<K: Object> Api<K> {
    /// Server-side apply: makes the fields of `object` so, and removes those that it no longer has.
    /// Needs `patch`, and `create` if the object may be missing.
    pub fn apply(&self, object: &K) -> Result<K>
    where
        K: Serialize,
    {
        self.send_object(object, Operation::Apply(self.force))
    }

    /// Creates the object, which may have a `generateName`.
    pub fn create(&self, object: &K) -> Result<K>
    where
        K: Serialize,
    {
        let target = self.target(object.metadata().namespace(), "", "");
        self.decode(&self.send(&target, Operation::Create, object)?)
    }

    /// Replaces the whole object, so fields that `K` lacks are lost. [`edit`](Self::edit) keeps them.
    pub fn update(&self, object: &K) -> Result<K>
    where
        K: Serialize,
    {
        self.send_object(object, Operation::Update)
    }

    /// Changes the object as `change` changes its copy, and keeps fields that `K` does not know, inside list items
    /// too. Nothing is sent if nothing changes. If someone else wrote first, the error is a conflict: return it, and
    /// the key runs again. `None` if there is no such object. Needs `patch`.
    pub fn edit(&self, key: impl Into<Key>, change: impl FnOnce(&mut K)) -> Result<Option<K>>
    where
        K: Serialize,
    {
        let key = key.into();
        // The status subresource shows the whole object, which the cache may have.
        let shown_by = if self.subresource == "status" { "" } else { &self.subresource };
        let Some(json) = self.fetch(&key, shown_by)? else { return Ok(None) };
        let mut object: K = self.decode(&json)?;
        let before = serde_json::to_value(&object).map_err(unserializable)?;
        change(&mut object);
        let after = serde_json::to_value(&object).map_err(unserializable)?;
        if before == after {
            return Ok(Some(object));
        }
        let stored: Value = self.decode(&json)?;
        let mut patch = edit::patch(&stored, &before, &after)
            .map_err(|error| Error::invalid(format!("cannot edit {} {key}: {error}", self.query.kind)))?;
        patch["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"].clone();
        self.merge_patch(key, &patch).map(Some)
    }

    /// Sends a JSON merge patch.
    pub fn merge_patch(&self, key: impl Into<Key>, patch: &impl Serialize) -> Result<K> {
        self.send_to(key.into(), Operation::MergePatch, patch)
    }

    /// Sends a JSON patch: a list of operations.
    pub fn json_patch(&self, key: impl Into<Key>, operations: &impl Serialize) -> Result<K> {
        self.send_to(key.into(), Operation::JsonPatch, operations)
    }

    /// Sends a strategic merge patch, which only built-in kinds take.
    pub fn strategic_patch(&self, key: impl Into<Key>, patch: &impl Serialize) -> Result<K> {
        self.send_to(key.into(), Operation::StrategicPatch, patch)
    }

    /// POSTs to the [`subresource`](Self::subresource) of an object, such as `token`, and returns the reply.
    pub fn post<R: DeserializeOwned>(&self, key: impl Into<Key>, body: &impl Serialize) -> Result<R> {
        self.send_to(key.into(), Operation::Create, body)
    }

    /// Deletes this very object: if a namesake has taken its place, the error is a conflict.
    /// What it owns is collected. `false` if it was already gone.
    pub fn delete(&self, object: &K) -> Result<bool> {
        let mut options = json!({"propagationPolicy": "Background"});
        if !object.metadata().uid().is_empty() {
            options["preconditions"] = json!({"uid": object.metadata().uid()});
        }
        self.delete_with(object.key(), &options)
    }

    /// Deletes by key, with these `DeleteOptions`. `false` if it was already gone.
    pub fn delete_with(&self, key: impl Into<Key>, options: &impl Serialize) -> Result<bool> {
        match self.send_to::<serde::de::IgnoredAny>(key.into(), Operation::Delete, options) {
            Err(error) if error.cause() == crate::Cause::NotFound => Ok(false),
            other => other.map(|_| true),
        }
    }

    fn send_object(&self, object: &K, operation: Operation) -> Result<K>
    where
        K: Serialize,
    {
        let target = self.target(object.metadata().namespace(), object.metadata().name(), &self.subresource);
        self.decode(&self.send(&target, operation, object)?)
    }

    fn send_to<R: DeserializeOwned>(&self, key: Key, operation: Operation, body: &impl Serialize) -> Result<R> {
        self.decode(&self.send(&self.target(key.namespace(), key.name(), &self.subresource), operation, body)?)
    }

    fn send(&self, target: &Target, operation: Operation, body: &impl Serialize) -> Result<Vec<u8>> {
        let body = serde_json::to_vec(body).map_err(unserializable)?;
        Ok(cluster::write(target, operation, &body, self.manager.as_deref())?)
    }
}

/// The iterator of [`Api::items`].
#[must_use]
pub struct Items<K> {
    api: Api<K>,
    page: vec::IntoIter<Vec<u8>>,
    more: bool,
}

impl<K: Object> Iterator for Items<K> {
    type Item = Result<K>;

    fn next(&mut self) -> Option<Result<K>> {
        loop {
            if let Some(json) = self.page.next() {
                return Some(self.api.decode(&json));
            }
            if !std::mem::take(&mut self.more) {
                return None;
            }
            match cluster::list(&self.api.query, self.api.read()) {
                Ok(page) => {
                    self.more = page.next.is_some();
                    self.api.query.after = page.next;
                    self.page = page.items.into_iter();
                }
                Err(error) => return Some(Err(error.into())),
            }
        }
    }
}

/// Decodes an object, naming it if that fails.
pub(crate) fn decode<T: DeserializeOwned>(kind: &Kind, json: &[u8]) -> Result<T> {
    // Checking UTF-8 once is faster than letting the parser check each string.
    let text = str::from_utf8(json).map_err(|error| undecodable(kind, json, &error))?;
    crate::narrow::from_str(text).map_err(|error| undecodable(kind, json, &error))
}

#[cold]
fn undecodable(kind: &Kind, json: &[u8], error: &dyn std::fmt::Display) -> Error {
    #[derive(Default, serde::Deserialize)]
    struct Named {
        metadata: crate::Meta,
    }
    let Named { metadata } = serde_json::from_slice(json).unwrap_or_default();
    Error::invalid(format!("cannot decode {kind} {}: {error}", Key::new(&metadata.namespace, &metadata.name)))
}

fn unserializable(error: serde_json::Error) -> Error {
    Error::invalid(format!("cannot encode the object: {error}"))
}
