//! The server's state, and the way from a request to its handler.

use std::{
    collections::BTreeSet,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use bytes::Bytes;
use davit_contract::{Cause, Error, Kind, Operation};
use davit_engine::{Body, Request, Verb};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::{
    catalog::{Catalog, DEFINITIONS, NAMESPACES, Resource},
    json::{Json, round_whole_numbers},
    kinds::{self, service::Allocator},
    read::{View, only_metadata},
    refusal::{bad_request, not_allowed, not_found, not_served, qualified, status},
    store::{Key, Store, owners},
    write::Write,
};
use crate::Clock;

const REVIEWS: &str = "subjectaccessreviews.authorization.k8s.io";
const MAX_BODY: usize = 3 << 20;

pub(super) struct Server {
    clock: Clock,
    pub random: fastrand::Rng,
    pub catalog: Catalog,
    pub store: Store,
    pub allocator: Allocator,
    /// Objects that the server's own controllers have yet to look at.
    pub chores: BTreeSet<Key>,
    /// The UIDs of owners that loaded objects name, and that were not seen to be deleted.
    pub presumed: BTreeSet<String>,
    pub unmodelled: Vec<String>,
}

impl Server {
    pub fn new(clock: Clock, seed: u64) -> Self {
        let mut server = Self {
            clock,
            random: fastrand::Rng::with_seed(seed),
            catalog: Catalog::default(),
            store: Store::default(),
            allocator: Allocator::default(),
            chores: BTreeSet::new(),
            presumed: BTreeSet::new(),
            unmodelled: Vec::new(),
        };
        for name in ["default", "kube-node-lease", "kube-public", "kube-system"] {
            server.make_namespace(name).expect("the standard namespaces are valid");
        }
        let service = json!({
            "metadata": {"name": "kubernetes", "labels": {"component": "apiserver", "provider": "kubernetes"}},
            "spec": {"clusterIP": "10.96.0.1", "ports": [{"name": "https", "port": 443, "targetPort": 6443}]},
        });
        server.make("services", "default", service).expect("the standard service is valid");
        server
    }

    fn make_namespace(&mut self, name: &str) -> Result<(), Error> {
        self.make(NAMESPACES, "", json!({"metadata": {"name": name}}))
    }

    fn make(&mut self, id: &str, namespace: &str, object: Value) -> Result<(), Error> {
        let resource = &self.catalog.by_id(id).ok_or_else(not_served)?;
        let write = Write { resource, namespace, name: "", subresource: "", manager: "kube-apiserver", by_host: true };
        self.write(&write, Operation::Create, object).map(drop)
    }

    /// The time that many seconds from now, as objects show it.
    pub fn timestamp(&self, ahead: u32) -> String {
        let time = UNIX_EPOCH + self.clock.now() + Duration::from_secs(ahead.into());
        humantime::format_rfc3339_seconds(time).to_string()
    }

    pub fn new_uid(&mut self) -> String {
        let hex = format!("{:032x}", self.random.u128(..));
        format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }

    /// Refuses what a real server would do, and keeps a note of it.
    pub fn not_modelled(&mut self, what: String) -> Error {
        let error = not_allowed(format!("the simulator does not model {what}"));
        if !self.unmodelled.contains(&what) {
            self.unmodelled.push(what);
        }
        error
    }

    pub fn answer(&mut self, request: &Request) -> Result<Body, Error> {
        let resource = self.route(request)?;
        let Request { namespace, name, subresource, .. } = *request;
        let mut reply = match &request.verb {
            Verb::Watch { since, .. } => return View::new(resource, request)?.watch(&mut self.store, since),
            Verb::List { limit, after } => {
                return Ok(whole(&View::new(resource, request)?.list(&self.store, *limit, after)?));
            }
            Verb::Get if subresource == "scale" => self.scale(&resource, &resource.key(namespace, name))?,
            Verb::Get => self.read(&resource, &resource.key(namespace, name))?,
            Verb::Write { operation, manager, body } => {
                // Without a field manager, the server takes the client's name.
                let (manager, by_host) = (if manager.is_empty() { "davit" } else { manager }, request.user.is_empty());
                let write = Write { resource: &resource, namespace, name, subresource, manager, by_host };
                let reply = match (*operation, parse(body)?) {
                    (Operation::Delete, options) => self.delete(&resource, &write.key(), &options),
                    (_, body) if *resource.id == *REVIEWS => Ok(self.review(body)),
                    (operation, body) if subresource == "scale" => self.write_scale(&write, operation, body),
                    (operation, body) => self.write(&write, operation, body),
                };
                self.settle();
                reply?
            }
        };
        if request.metadata_only && reply["kind"] != "Status" {
            reply = only_metadata(&reply);
        }
        Ok(whole(&reply))
    }

    pub fn read(&self, resource: &Resource, key: &Key) -> Result<Value, Error> {
        let stored = self.store.get(key).ok_or_else(|| not_found(resource.kind(), key.name()))?;
        Ok(resource.present(&stored))
    }

    /// The kind of a request that is both served and modelled.
    fn route(&mut self, request: &Request) -> Result<Arc<Resource>, Error> {
        let Request { namespace, name, subresource, .. } = *request;
        let resource = self.catalog.find(request.kind).ok_or_else(not_served)?;
        let verb = match request.verb {
            Verb::Get => "get",
            Verb::List { .. } => "list",
            Verb::Watch { .. } => "watch",
            Verb::Write { operation: Operation::Create, .. } => "create",
            Verb::Write { operation: Operation::Update, .. } => "update",
            Verb::Write { operation: Operation::Delete, .. } if name.is_empty() => "deletecollection",
            Verb::Write { operation: Operation::Delete, .. } => "delete",
            Verb::Write { .. } => "patch",
        };
        let is_misplaced = match resource.served.namespaced {
            true => namespace.is_empty() && !matches!(verb, "list" | "watch"),
            false => !namespace.is_empty(),
        };
        if is_misplaced || !(subresource.is_empty() || resource.has(subresource)) {
            return Err(not_served());
        }
        let is_allowed = match subresource {
            "" => resource.served.verbs.iter().any(|allowed| allowed == verb),
            "status" | "scale" => matches!(verb, "get" | "update" | "patch"),
            "finalize" => verb == "update",
            _ => true,
        };
        if !is_allowed {
            return Err(not_allowed("the server does not allow this method on the requested resource"));
        }
        // Kinds that cannot be watched, such as TokenReviews, are computed, and most are not modelled.
        let is_stored = resource.served.verbs.iter().any(|verb| verb == "watch") || *resource.id == *REVIEWS;
        let is_plain = matches!(subresource, "" | "status" | "scale" | "finalize") && verb != "deletecollection";
        if !is_stored || !is_plain || resource.needs_conversion {
            let Kind { api_version, name: kind, .. } = resource.kind();
            let part = if subresource.is_empty() { String::new() } else { format!("/{subresource}") };
            let why = if resource.needs_conversion { ", which needs conversion from another version" } else { "" };
            return Err(self.not_modelled(format!("{verb} of {kind}{part} in {api_version}{why}")));
        }
        Ok(resource)
    }

    pub fn load(&mut self, mut object: Value) -> Result<(), Error> {
        let Some(resource) = self.catalog.named_by(&object) else {
            let (kind, api_version) = (&object["kind"], &object["apiVersion"]);
            return Err(Cause::NotServed.error(format!("the kind {kind} of {api_version} is not served")));
        };
        let name = object.meta("name").to_owned();
        let what = qualified(&resource.kind().name, resource.kind().group());
        let unreadable = |why| Cause::Invalid.error(format!("{what} {name:?} cannot be read: {why}"));
        resource.decode(&mut object, false).map_err(unreadable)?;
        if name.is_empty() || name.contains('/') {
            return Err(unreadable("its metadata.name is missing or has a slash".into()));
        }
        let metadata = &mut object["metadata"];
        if resource.served.namespaced {
            metadata.fill("namespace", "default");
            if self.store.get(&Key::new(NAMESPACES, "", metadata["namespace"].text())).is_none() {
                self.make_namespace(metadata["namespace"].text())?;
            }
        } else {
            metadata.remove("namespace");
        }
        metadata.fill("uid", self.new_uid());
        metadata.fill("creationTimestamp", self.timestamp(0));
        metadata.fill("generation", kinds::has_generation(&resource).then_some(1));
        self.presumed.extend(owners(&object).iter().map(|owner| owner["uid"].text().into()));
        let key = resource.key(object.meta("namespace"), &name);
        if *resource.id == *DEFINITIONS {
            self.establish(&mut object);
            self.install(&object);
        }
        self.store.set(&key, Some(object));
        Ok(())
    }
}

fn parse(body: &[u8]) -> Result<Value, Error> {
    if body.len() > MAX_BODY {
        let message = format!("Request entity too large: limit is {MAX_BODY}");
        return Err(status(413, "RequestEntityTooLarge", message, Value::Null));
    }
    let mut value = if body.is_empty() { Value::Null } else { serde_json::from_slice(body).map_err(bad_request)? };
    round_whole_numbers(&mut value);
    Ok(value)
}

fn whole(reply: &Value) -> Body {
    stream::iter([Ok(Bytes::from(serde_json::to_vec(reply).unwrap_or_default()))]).boxed()
}
