//! Reads and changes objects for the test, with every right.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use davit_contract::{Cause, Error, Kind, Operation, Served};
use davit_engine::{Body, Request, Verb};
use futures::TryStreamExt;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Name, Stage, name::text};

/// The test's own way into the cluster.
pub struct Client {
    pub(super) stage: Arc<dyn Stage>,
    /// The kinds that have come up so far.
    pub(super) known: Mutex<Vec<Kind>>,
    /// Objects as they were last applied.
    applied: Mutex<BTreeMap<(String, Name), Value>>,
}

impl Client {
    pub fn new(stage: Arc<dyn Stage>) -> Self {
        Self { stage, known: Mutex::default(), applied: Mutex::default() }
    }

    /// The object, or null.
    pub async fn get(&self, name: &Name) -> Result<Value, Error> {
        let Some(served) = self.kind_named(&name.kind).await? else { return Ok(Value::Null) };
        check_place(&served, name)?;
        self.read(&served.kind, name, "").await
    }

    /// The objects of `Kind` or `Kind namespace`, by key.
    pub async fn list(&self, what: &str) -> Result<Vec<Value>, Error> {
        let (kind, namespace) = what.split_once(' ').unwrap_or((what, ""));
        let Some(served) = self.kind_named(kind).await? else { return Ok(vec![]) };
        self.items(&served.kind, namespace.trim(), false).await
    }

    /// Applies CRDs, then Namespaces, then the rest with owners ahead of what they own. An error has the position of
    /// its object.
    pub async fn apply_all(&self, objects: &[&Value]) -> Result<(), (usize, Error)> {
        let mut waiting: Vec<_> = objects.iter().copied().enumerate().collect();
        waiting
            .sort_by_key(|(_, object)| (object["kind"] != "CustomResourceDefinition", object["kind"] != "Namespace"));
        while !waiting.is_empty() {
            let names = waiting.iter().map(|(_, object)| (text(&object["kind"]), text(&object["metadata"]["name"])));
            let names: BTreeSet<_> = names.collect();
            let is_waiting = |owner: &Value| names.contains(&(text(&owner["kind"]), text(&owner["name"])));
            let (mut ready, mut later): (Vec<_>, Vec<_>) =
                waiting.into_iter().partition(|(_, object)| !owners(object).any(is_waiting));
            if ready.is_empty() {
                // Objects that own each other.
                std::mem::swap(&mut ready, &mut later);
            }
            for (position, object) in ready {
                let failed =
                    |error: Error| Error { message: format!("{}: {}", Name::of(object), error.message), ..error };
                self.apply(object.clone()).await.map_err(|error| (position, failed(error)))?;
            }
            waiting = later;
        }
        Ok(())
    }

    async fn apply(&self, mut object: Value) -> Result<(), Error> {
        let served = self.kind_of(&object).await?;
        if served.namespaced {
            let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default").to_owned();
            self.ensure_namespace(&namespace).await?;
            object["metadata"]["namespace"] = namespace.into();
        } else {
            remove_metadata(&mut object, &["namespace"]);
        }
        let name = Name::of(&object);
        let terminating = !object["metadata"]["deletionTimestamp"].is_null();
        let of_the_server = ["resourceVersion", "managedFields", "generation", "deletionGracePeriodSeconds"];
        remove_metadata(&mut object, &of_the_server);
        remove_metadata(&mut object, &["deletionTimestamp"]);
        self.fill_in_owners(&mut object, &name.namespace).await?;

        let earlier = self.applied.lock().insert((served.kind.group().into(), name.clone()), object.clone());
        let is_named = object["metadata"]["name"].is_string();
        let name = if is_named && !self.read(&served.kind, &name, "").await?.is_null() {
            let mut patch = with_removals(&earlier.unwrap_or_default(), object);
            remove_metadata(&mut patch, &["uid", "creationTimestamp"]);
            self.merge(&served, &name, patch).await?;
            name
        } else {
            let unnamed = Name { name: String::new(), ..name };
            let name = Name::of(&self.write(&served.kind, &unnamed, "", Operation::Create, &object).await?);
            if has_status(&served) && object["status"].as_object().is_some_and(|status| !status.is_empty()) {
                let status = json!({"status": object["status"]});
                self.write(&served.kind, &name, "status", Operation::MergePatch, &status).await?;
            }
            name
        };
        if terminating {
            self.write(&served.kind, &name, "", Operation::Delete, &json!({})).await?;
        }
        Ok(())
    }

    /// Makes a Namespace if it is missing.
    pub async fn ensure_namespace(&self, name: &str) -> Result<(), Error> {
        let (kind, object) = (Kind::new("v1", "Namespace", "namespaces"), json!({"metadata": {"name": name}}));
        if self.read(&kind, &Name::of(&object), "").await?.is_null() {
            let object = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": object["metadata"]});
            self.write(&kind, &Name::of(&Value::Null), "", Operation::Create, &object).await?;
        }
        Ok(())
    }

    async fn fill_in_owners(&self, object: &mut Value, namespace: &str) -> Result<(), Error> {
        let references = object.pointer_mut("/metadata/ownerReferences").and_then(Value::as_array_mut);
        for owner in references.into_iter().flatten().filter(|owner| owner.is_object() && owner["uid"].is_null()) {
            let served = self.kind_of(owner).await?;
            let namespace = if served.namespaced { namespace.into() } else { String::new() };
            let name = Name { kind: served.kind.name.clone(), namespace, name: text(&owner["name"]).into() };
            owner["uid"] = self.read(&served.kind, &name, "").await?["metadata"]["uid"].clone();
            if owner["uid"].is_null() {
                return Err(Cause::NotFound.error(format!("its owner {name} does not exist")));
            }
        }
        Ok(())
    }

    /// A JSON merge patch, of `status` too.
    pub async fn patch(&self, name: &Name, patch: Value) -> Result<(), Error> {
        self.merge(&self.served(name).await?, name, patch).await
    }

    pub async fn delete(&self, name: &Name) -> Result<(), Error> {
        let options = json!({"propagationPolicy": "Background"});
        self.write(&self.served(name).await?.kind, name, "", Operation::Delete, &options).await.map(drop)
    }

    async fn served(&self, name: &Name) -> Result<Served, Error> {
        let served = self.kind_named(&name.kind).await?;
        let served = served.ok_or_else(|| Cause::NotServed.error(format!("{} is not served", name.kind)))?;
        check_place(&served, name).map(|()| served)
    }

    /// The status goes first, since the rest may remove the last finalizer.
    async fn merge(&self, served: &Served, name: &Name, mut patch: Value) -> Result<(), Error> {
        if let Some(status) = patch.as_object_mut().filter(|_| has_status(served)).and_then(|p| p.remove("status")) {
            self.write(&served.kind, name, "status", Operation::MergePatch, &json!({"status": status})).await?;
        }
        self.write(&served.kind, name, "", Operation::MergePatch, &patch).await.map(drop)
    }

    pub(super) async fn read(&self, kind: &Kind, name: &Name, subresource: &str) -> Result<Value, Error> {
        let request = Request { name: &name.name, subresource, ..Request::new(Verb::Get, kind, &name.namespace) };
        Ok(Error::optional(self.send(&request).await)?.unwrap_or_default())
    }

    pub(crate) async fn items(&self, kind: &Kind, namespace: &str, metadata_only: bool) -> Result<Vec<Value>, Error> {
        let request = Request { metadata_only, ..Request::new(Verb::List { limit: 0, after: "" }, kind, namespace) };
        let Value::Array(mut items) = self.send(&request).await?["items"].take() else { return Ok(vec![]) };
        for item in &mut items {
            (item["apiVersion"], item["kind"]) = (json!(kind.api_version), json!(kind.name));
        }
        items.sort_by_cached_key(Name::of);
        Ok(items)
    }

    pub(super) async fn write(
        &self,
        kind: &Kind,
        name: &Name,
        subresource: &str,
        operation: Operation,
        body: &Value,
    ) -> Result<Value, Error> {
        let verb = Verb::Write { operation, manager: "test", body: body.to_string().into() };
        self.send(&Request { name: &name.name, subresource, ..Request::new(verb, kind, &name.namespace) }).await
    }

    async fn send(&self, request: &Request<'_>) -> Result<Value, Error> {
        Ok(serde_json::from_slice(&whole(self.stage.open(request).await?).await?).unwrap_or_default())
    }
}

/// All of a reply.
pub async fn whole(body: Body) -> Result<Vec<u8>, Error> {
    Ok(body.try_collect::<Vec<_>>().await?.concat())
}

fn check_place(served: &Served, name: &Name) -> Result<(), Error> {
    let form = if served.namespaced { "namespace/name" } else { "name" };
    match served.namespaced == name.namespace.is_empty() {
        true => Err(Cause::Invalid.error(format!("{name}: write `{} {form}`", name.kind))),
        false => Ok(()),
    }
}

fn has_status(served: &Served) -> bool {
    served.subresources.iter().any(|name| name == "status")
}

fn owners(object: &Value) -> impl Iterator<Item = &Value> {
    object["metadata"]["ownerReferences"].as_array().into_iter().flatten()
}

/// Takes fields out of an object's metadata.
pub fn remove_metadata(object: &mut Value, names: &[&str]) {
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|name, _| !names.contains(&name.as_str()));
    }
}

/// `new` as a merge patch that also removes what only `old` has.
fn with_removals(old: &Value, mut new: Value) -> Value {
    if let (Some(old), Some(fields)) = (old.as_object(), new.as_object_mut()) {
        for (name, old) in old {
            let field = fields.entry(name).or_insert(Value::Null);
            *field = with_removals(old, field.take());
        }
    }
    new
}
