//! Lists and watches.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use davit_contract::Error;
use davit_engine::{Body, Request};
use futures::{StreamExt, channel::mpsc};
use serde_json::{Value, json};

use super::{
    catalog::Resource,
    json::Json,
    refusal::{bad_request, expired},
    select::Filter,
    store::{Change, Key, Store},
};

/// Which objects a request is for, and how it sees them.
pub(super) struct View {
    resource: Arc<Resource>,
    scope: Key,
    filter: Filter,
    metadata_only: bool,
}

pub(super) struct Watch {
    view: View,
    since: u64,
    events: mpsc::UnboundedSender<Bytes>,
}

pub(super) fn only_metadata(object: &Value) -> Value {
    json!({"kind": "PartialObjectMetadata", "apiVersion": "meta.k8s.io/v1", "metadata": object["metadata"]})
}

impl View {
    pub fn new(resource: Arc<Resource>, request: &Request) -> Result<Self, Error> {
        let (scope, filter) = (resource.key(request.namespace, ""), Filter::parse(&resource, request)?);
        Ok(Self { resource, scope, filter, metadata_only: request.metadata_only })
    }

    fn show(&self, stored: &Value) -> Value {
        if self.metadata_only { only_metadata(stored) } else { self.resource.present(stored) }
    }

    /// One page. Its token is `VERSION:PATH`, so that later pages show the objects as they were at the first.
    pub fn list(&self, store: &Store, limit: u32, after: &str) -> Result<Value, Error> {
        let token = after.split_once(':').and_then(|(version, path)| Some((version.parse().ok()?, path)));
        let (version, start) = match token {
            Some((version, path)) => (version, Key { path: path.into(), ..self.scope.clone() }),
            None if after.is_empty() => (store.version, self.scope.clone()),
            None => return Err(bad_request("continue key is not valid")),
        };
        let mut earlier = BTreeMap::new();
        for change in store.since(version).ok_or_else(|| expired(version))?.rev() {
            if self.scope.covers(&change.key) && change.key >= start {
                earlier.insert(&change.key, change.old.as_ref());
            }
        }
        // One more than the limit tells where the next page starts.
        let wanted = if limit == 0 { usize::MAX } else { limit as usize + 1 };
        let current = store.objects.range(&start..).take_while(|(key, _)| self.scope.covers(key));
        let unchanged = current.filter(|(key, object)| !earlier.contains_key(key) && self.filter.admits(object));
        let mut found: Vec<_> = unchanged.take(wanted).collect();
        found.extend(earlier.iter().filter_map(|(key, old)| Some((*key, old.filter(|old| self.filter.admits(old))?))));
        found.sort_by_key(|(key, _)| *key);
        let mut metadata = json!({"resourceVersion": version.to_string()});
        metadata.put("continue", found.get(wanted - 1).map(|(key, _)| format!("{version}:{}", key.path)));
        let items = found.iter().take(wanted - 1).map(|(_, stored)| {
            let mut item = self.show(stored);
            if self.resource.custom.is_none() && !self.metadata_only {
                item.remove("apiVersion");
                item.remove("kind");
            }
            item
        });
        let (api_version, kind) = match self.resource.kind() {
            _ if self.metadata_only => ("meta.k8s.io/v1", "PartialObjectMetadata"),
            kind => (&*kind.api_version, &*kind.name),
        };
        let mut list = json!({"apiVersion": api_version, "kind": format!("{kind}List"), "metadata": metadata});
        list["items"] = items.collect();
        Ok(list)
    }

    pub fn watch(self, store: &mut Store, since: &str) -> Result<Body, Error> {
        let since = match since {
            "" => 0,
            since => since.parse().map_err(|_| bad_request(format!("invalid resource version {since:?}")))?,
        };
        let (events, stream) = mpsc::unbounded();
        let watch = Watch { view: self, since, events };
        if since == 0 {
            let present = store.keys_in(&watch.view.scope).map(|key| &store.objects[key]);
            for object in present.filter(|object| watch.view.filter.admits(object)) {
                watch.send("ADDED", &watch.view.show(object));
            }
        } else if let Some(missed) = store.since(since) {
            missed.for_each(|change| _ = watch.tell(change));
        } else {
            watch
                .send("ERROR", &serde_json::from_slice(&expired(since).status.unwrap_or_default()).unwrap_or_default());
            return Ok(stream.map(Ok).boxed());
        }
        store.watches.push(watch);
        Ok(stream.map(Ok).boxed())
    }
}

impl Watch {
    pub fn is_on(&self, resource: &str) -> bool {
        *self.view.resource.id == *resource
    }

    /// Sends the event for a change, if there is one. Returns whether anyone still listens.
    pub fn tell(&self, change: &Change) -> bool {
        if change.version > self.since && self.view.scope.covers(&change.key) {
            let seen = [&change.old, &change.new].map(|it| it.as_deref().filter(|it| self.view.filter.admits(it)));
            match seen {
                [None, None] => {}
                [None, Some(new)] => self.send("ADDED", &self.view.show(new)),
                [Some(_), Some(new)] => self.send("MODIFIED", &self.view.show(new)),
                [Some(old), None] => {
                    let mut last = self.view.show(old);
                    last["metadata"].put("resourceVersion", change.version.to_string());
                    self.send("DELETED", &last);
                }
            }
        }
        !self.events.is_closed()
    }

    fn send(&self, event: &str, object: &Value) {
        let object = serde_json::to_string(object).unwrap_or_default();
        _ = self.events.unbounded_send(format!("{{\"type\":\"{event}\",\"object\":{object}}}\n").into());
    }
}
