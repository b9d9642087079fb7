//! Create, update, patch and apply.

use davit_contract::{Error, Kind, Operation};
use json_patch::{AddOperation, PatchOperation, ReplaceOperation};
use serde_json::{Value, json};

use super::{
    catalog::{DEFINITIONS, NAMESPACES, Resource},
    json::{Json, same_but},
    kinds,
    ownership::Manager,
    refusal::{self, Faults, bad_request, conflict, internal, not_found},
    server::Server,
    store::Key,
    strategic,
};

/// Who writes, and where.
#[derive(Clone, Copy)]
pub(super) struct Write<'a> {
    pub resource: &'a Resource,
    pub namespace: &'a str,
    /// Empty in a create.
    pub name: &'a str,
    pub subresource: &'a str,
    pub manager: &'a str,
    pub by_host: bool,
}

impl Write<'_> {
    pub fn key(&self) -> Key {
        self.resource.key(self.namespace, self.name)
    }

    pub fn manager(&self, now: String) -> Manager<'_> {
        Manager { resource: self.resource, name: self.manager, subresource: self.subresource, now }
    }

    /// Checks that a decoded object is the one that the request names.
    fn identify(&self, object: &mut Value) -> Result<(), Error> {
        let Kind { api_version, name: kind, .. } = self.resource.kind();
        for (field, expected) in [("apiVersion", api_version), ("kind", kind)] {
            if self.resource.custom.is_none() {
                object.fill(field, &**expected);
            }
            if object[field] != **expected {
                return Err(bad_request(format!("the {field} in the data ({}) is not {expected}", object[field])));
            }
        }
        let (name, namespace) = (object.meta("name"), object.meta("namespace"));
        if !self.name.is_empty() && name != self.name {
            let url = self.name;
            return Err(bad_request(format!(
                "the name of the object ({name}) does not match the name on the URL ({url})"
            )));
        }
        if self.resource.served.namespaced && !namespace.is_empty() && namespace != self.namespace {
            let message = "the namespace of the provided object does not match the namespace sent on the request";
            return Err(bad_request(message));
        }
        object["metadata"].put("namespace", self.resource.served.namespaced.then_some(self.namespace));
        Ok(())
    }
}

impl Server {
    pub fn write(&mut self, write: &Write, operation: Operation, body: Value) -> Result<Value, Error> {
        let write = &Write { name: if operation == Operation::Create { "" } else { write.name }, ..*write };
        let (resource, kind, name) = (write.resource, write.resource.kind(), write.name);
        let (old, manager) = (self.read(resource, &write.key()).ok(), write.manager(self.timestamp(0)));
        let may_create = write.subresource.is_empty();
        let mut new = match (operation, &old) {
            (Operation::Create | Operation::Update, _) => body,
            (Operation::Apply(force), _) if old.is_some() || may_create => manager.apply(old.as_ref(), &body, force)?,
            (Operation::StrategicPatch, _) if resource.custom.is_some() => {
                let message = "a custom kind takes JSON, merge and apply patches, but no strategic merge patch";
                return Err(refusal::status(415, "UnsupportedMediaType", message, Value::Null));
            }
            (_, Some(old)) => self.patched(resource, operation, old.clone(), body)?,
            (_, None) => return Err(not_found(kind, name)),
        };
        if !new.is_object() {
            return Err(bad_request("the body is not an object"));
        }
        let (is_apply, restless) = (matches!(operation, Operation::Apply(_)), kinds::always_differs(resource, &new));
        resource.decode(&mut new, !is_apply).map_err(|why| {
            let message = format!("{} in version {:?} cannot be handled: {why}", kind.name, kind.api_version);
            match operation {
                Operation::Create | Operation::Update => bad_request(message),
                Operation::Apply(_) => internal(message),
                _ => refusal::status(422, "Invalid", message, json!({})),
            }
        })?;
        write.identify(&mut new)?;
        let (uid, live_uid) = (new.meta("uid"), old.as_ref().map_or("", |old| old.meta("uid")));
        if !uid.is_empty() && uid != live_uid && (operation == Operation::Update || is_apply && old.is_none()) {
            let why = format!("Precondition failed: UID in precondition: {uid}, UID in object meta: {live_uid}");
            return Err(conflict(kind, name, why));
        }
        if old.is_none() {
            if operation == Operation::Update && !(may_create && kinds::is_created_by_update(resource)) {
                return Err(not_found(kind, name));
            }
            let is_create = operation == Operation::Create;
            let metadata = &mut new["metadata"];
            metadata.remove("deletionTimestamp");
            metadata.remove("deletionGracePeriodSeconds");
            if !is_create {
                metadata.remove("resourceVersion");
            }
            if !(is_create && write.by_host) {
                metadata.remove("uid");
                metadata.remove("creationTimestamp");
            }
        }
        if !is_apply {
            manager.update(old.as_ref(), &mut new);
        }
        match old {
            Some(old) => self.update(write, &old, new, restless),
            None => self.create(write, new),
        }
    }

    /// A document after a merge, JSON or strategic patch.
    pub fn patched(&mut self, of: &Resource, how: Operation, mut object: Value, patch: Value) -> Result<Value, Error> {
        match how {
            Operation::JsonPatch => {
                let steps: json_patch::Patch = serde_json::from_value(patch).map_err(bad_request)?;
                let failed = |error| refusal::status(422, "Invalid", format!("the patch failed: {error}"), json!({}));
                for step in steps.0 {
                    // Unlike the RFC, the server lets `replace` add a key to a map.
                    let parent = object.pointer(step.path().parent().map_or("", |parent| parent.as_str()));
                    let step = match step {
                        PatchOperation::Replace(ReplaceOperation { path, value })
                            if parent.is_some_and(Value::is_object) =>
                        {
                            PatchOperation::Add(AddOperation { path, value })
                        }
                        other => other,
                    };
                    json_patch::patch(&mut object, &[step]).map_err(failed)?;
                }
            }
            _ if !patch.is_object() => return Err(bad_request("the patch is not an object")),
            Operation::StrategicPatch => {
                strategic::merge(&of.schema, &mut object, &patch).map_err(|failure| match failure {
                    strategic::Failure::Directive(name) => self.not_modelled(format!("{name} in a strategic patch")),
                    strategic::Failure::NoKey(key) => internal(format!("an item lacks its merge key: {key}")),
                })?;
            }
            _ => json_patch::merge(&mut object, &patch),
        }
        Ok(object)
    }

    fn create(&mut self, write: &Write, mut new: Value) -> Result<Value, Error> {
        let (resource, kind) = (write.resource, write.resource.kind());
        self.check_room(write, new.meta("name"))?;
        if new.meta("name").is_empty() && !new.meta("generateName").is_empty() {
            let name = self.generate_name(write, new.meta("generateName"));
            new["metadata"].put("name", name);
        }
        new["metadata"].fill("uid", self.new_uid());
        new["metadata"].fill("creationTimestamp", self.timestamp(0));
        kinds::prepare_create(resource, &mut new, &mut self.allocator);
        kinds::validate(resource, None, &new)?;
        if !new.meta("resourceVersion").is_empty() {
            return Err(internal("resourceVersion should not be set on objects to be created"));
        }
        let key = resource.key(write.namespace, new.meta("name"));
        if let Some(other) = self.store.get(&key) {
            return Err(refusal::already_exists(kind, key.name(), other.is_terminating()));
        }
        resource.round_trip(&mut new);
        Ok(resource.present(&self.commit(&key, Some(new))))
    }

    /// Nothing is created in a namespace, or under a CRD, that is gone or going.
    fn check_room(&self, write: &Write, name: &str) -> Result<(), Error> {
        let (resource, namespace) = (write.resource, write.namespace);
        if self.store.get(&Key::new(DEFINITIONS, "", &resource.id)).is_some_and(|crd| crd.is_terminating()) {
            let why = "create not allowed while custom resource definition is terminating";
            return Err(refusal::forbidden(resource.kind(), name, why));
        }
        match self.store.get(&Key::new(NAMESPACES, "", namespace)) {
            _ if !resource.served.namespaced => Ok(()),
            None => Err(not_found(&Kind::new("v1", "Namespace", NAMESPACES), namespace)),
            Some(home) if home.is_terminating() => {
                Err(refusal::namespace_terminating(resource.kind(), name, namespace))
            }
            Some(_) => Ok(()),
        }
    }

    fn generate_name(&mut self, write: &Write, prefix: &str) -> String {
        const LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
        loop {
            let suffix = (0..5).map(|_| char::from(LETTERS[usize::from(self.random.u8(..LETTERS.len() as u8))]));
            let name: String = prefix.chars().take(58).chain(suffix).collect();
            if self.store.get(&write.resource.key(write.namespace, &name)).is_none() {
                return name;
            }
        }
    }

    /// `restless` says that the server sees a change of spec even if there is none.
    fn update(&mut self, write: &Write, old: &Value, mut new: Value, restless: bool) -> Result<Value, Error> {
        let (resource, kind, name) = (write.resource, write.resource.kind(), write.name);
        match new.meta("resourceVersion") {
            "" if kinds::needs_version(resource) => {
                let mut faults = Faults::default();
                faults.invalid("metadata.resourceVersion", 0, "must be specified for an update");
                faults.finish(kind, name)?;
            }
            version if version.is_empty() || version == old.meta("resourceVersion") => {}
            _ => {
                let why = "the object has been modified; please apply your changes to the latest version and try again";
                return Err(conflict(kind, name, why));
            }
        }
        let (before, metadata) = (&old["metadata"], &mut new["metadata"]);
        for field in ["resourceVersion", "generation", "creationTimestamp"] {
            metadata.put(field, before[field].clone());
        }
        for field in ["uid", "deletionGracePeriodSeconds"] {
            metadata.fill(field, before[field].clone());
        }
        if old.is_terminating() {
            metadata.put("deletionTimestamp", before["deletionTimestamp"].clone());
        }
        kinds::prepare_update(resource, write.subresource, old, &mut new, &mut self.allocator);
        if restless || kinds::is_new_generation(resource, write.subresource, old, &new) {
            kinds::raise_generation(&mut new);
        }
        kinds::validate(resource, Some(old), &new)?;
        Ok(self.save(resource, &write.key(), old, new))
    }

    /// Stores a changed object, or removes it if it waited only for this change. Returns the reply.
    pub fn save(&mut self, resource: &Resource, key: &Key, old: &Value, mut new: Value) -> Value {
        let has_grace = old["metadata"]["deletionGracePeriodSeconds"].as_i64().is_some_and(|seconds| seconds > 0);
        if old.is_terminating() && !has_grace && !kinds::is_held(resource, &new) {
            self.commit(key, None);
            return new;
        }
        resource.round_trip(&mut new);
        match self.store.get(key) {
            Some(stored) if is_unchanged(&stored, &new) => old.clone(),
            _ => resource.present(&self.commit(key, Some(new))),
        }
    }
}

/// The times of `managedFields` alone make no change.
fn is_unchanged(old: &Value, new: &Value) -> bool {
    let [before, after] = [old, new].map(|object| object["metadata"]["managedFields"].items());
    same_but(old, new, &["apiVersion", "metadata"])
        && same_but(&old["metadata"], &new["metadata"], &["managedFields"])
        && before.len() == after.len()
        && before.iter().all(|entry| after.iter().any(|other| same_but(entry, other, &["time"])))
}
