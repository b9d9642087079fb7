//! Watches made by comparing lists. A real watch cannot say that it has delivered everything, and a step must know.

use std::collections::{BTreeMap, HashMap};

use bytes::Bytes;
use davit_contract::{Cause, Error, Kind};
use davit_engine::{Body, Cluster, Request, Verb};
use davit_sim::world::{Name, whole};
use futures::{StreamExt, channel::mpsc};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Watches {
    /// The last list of each selection, from which a watch may start.
    listed: HashMap<Selection, Listing>,
    open: Vec<Watch>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Selection {
    kind: Kind,
    namespace: String,
    labels: String,
    fields: String,
    metadata_only: bool,
}

struct Listing {
    version: Value,
    objects: BTreeMap<Name, Value>,
}

struct Watch {
    selection: Selection,
    seen: Listing,
    events: mpsc::UnboundedSender<Result<Bytes, Error>>,
}

impl Selection {
    fn of(request: &Request) -> Self {
        let [namespace, labels, fields] = [request.namespace, request.labels, request.fields].map(String::from);
        Self { kind: request.kind.clone(), namespace, labels, fields, metadata_only: request.metadata_only }
    }

    async fn list(&self, server: &impl Cluster) -> Result<Vec<u8>, Error> {
        let request = Request::new(Verb::List { limit: 0, after: "" }, &self.kind, &self.namespace);
        let (labels, fields, metadata_only) = (&*self.labels, &*self.fields, self.metadata_only);
        whole(server.open(&Request { labels, fields, metadata_only, ..request }).await?).await
    }
}

impl Listing {
    fn parse(json: &[u8]) -> Self {
        let mut list: Value = serde_json::from_slice(json).unwrap_or_default();
        let items: Vec<Value> = serde_json::from_value(list["items"].take()).unwrap_or_default();
        let objects = items.into_iter().map(|item| (Name::of(&item), item)).collect();
        Self { version: list["metadata"]["resourceVersion"].take(), objects }
    }
}

impl Watches {
    /// A list in one page, which a watch may follow.
    pub async fn list(&mut self, server: &impl Cluster, request: &Request<'_>) -> Result<Vec<u8>, Error> {
        let selection = Selection::of(request);
        let reply = selection.list(server).await?;
        self.listed.insert(selection, Listing::parse(&reply));
        Ok(reply)
    }

    pub fn watch(&mut self, request: &Request, since: &str) -> Result<Body, Error> {
        let selection = Selection::of(request);
        let seen = self.listed.remove(&selection).filter(|listing| listing.version == since);
        let seen = seen.ok_or_else(|| Cause::Expired.error("the watch does not follow a list"))?;
        let (events, body) = mpsc::unbounded();
        self.open.push(Watch { selection, seen, events });
        Ok(body.boxed())
    }

    /// Delivers all changes up to this revision of the server's storage.
    pub async fn catch_up(&mut self, server: &impl Cluster, revision: u64) {
        self.open.retain(|watch| !watch.events.is_closed());
        let behind = self.open.iter_mut().filter(|watch| number(&watch.seen.version) < revision);
        let lists = behind.map(async |watch| (watch.selection.list(server).await, watch));
        for (list, watch) in futures::future::join_all(lists).await {
            let events = list.map(|list| watch.move_to(Listing::parse(&list)));
            _ = watch.events.unbounded_send(events);
        }
    }
}

impl Watch {
    fn move_to(&mut self, new: Listing) -> Bytes {
        let old = std::mem::replace(&mut self.seen, new).objects;
        let Listing { version, objects } = &self.seen;
        let mut changed: Vec<_> = objects.iter().filter(|(name, object)| old.get(name) != Some(object)).collect();
        changed.sort_by_key(|(_, object)| number(&object["metadata"]["resourceVersion"]));
        let changed = changed.into_iter().flat_map(|(name, object)| {
            let namesake = old.get(name).filter(|old| old["metadata"]["uid"] != object["metadata"]["uid"]);
            namesake
                .map(|old| deletion(old, &object["metadata"]["resourceVersion"]))
                .into_iter()
                .chain([("MODIFIED", object.clone())])
        });
        let deleted = old.iter().filter(|(name, _)| !objects.contains_key(name)).map(|(_, old)| deletion(old, version));
        let events = changed.chain(deleted).chain([("BOOKMARK", json!({"metadata": {"resourceVersion": version}}))]);
        events.map(|(kind, object)| format!("{}\n", json!({"type": kind, "object": object}))).collect::<String>().into()
    }
}

fn deletion(object: &Value, version: &Value) -> (&'static str, Value) {
    let mut object = object.clone();
    object["metadata"]["resourceVersion"] = version.clone();
    ("DELETED", object)
}

fn number(version: &Value) -> u64 {
    version.as_str().and_then(|version| version.parse().ok()).unwrap_or_default()
}
