//! The control plane's own controllers: garbage collection, and emptying Namespaces and CRDs that are being deleted.

use std::{collections::BTreeSet, sync::Arc};

use serde_json::{Value, json};

use super::{
    catalog::{DEFINITIONS, NAMESPACES},
    definitions::CLEANUP,
    delete::{FOREGROUND, ORPHAN},
    json::Json,
    ownership::Manager,
    server::Server,
    store::{Key, owners},
};

#[derive(Clone, Copy, PartialEq)]
enum Owner {
    Present,
    Gone,
    /// It is being deleted in the foreground.
    Waiting,
    /// The reference cannot be followed, so the collector leaves the object alone.
    Unknown,
}

impl Server {
    /// Stores or removes an object, and notes who must look at that. Returns its last state.
    pub fn commit(&mut self, key: &Key, object: Option<Value>) -> Arc<Value> {
        let change = self.store.set(key, object);
        let (old, new) = (change.old.clone(), change.new.clone());
        let is_definition = *key.resource == *DEFINITIONS;
        let mut waiting = Vec::new();
        if let Some(old) = &old {
            waiting.extend(owners(old).iter().filter_map(|owner| self.owner_key(key, owner)));
        }
        match (&old, &new) {
            (_, Some(new)) => {
                if is_definition && old.as_ref().is_none_or(|old| old["spec"] != new["spec"]) {
                    self.install(new);
                }
                if is_definition || new.is_terminating() || !owners(new).is_empty() {
                    self.chores.insert(key.clone());
                }
            }
            (Some(old), None) => {
                if is_definition {
                    self.uninstall(key.name());
                }
                self.presumed.remove(old.meta("uid"));
                self.chores.extend(self.store.dependents(old));
                waiting.extend([Key::new(NAMESPACES, "", key.namespace()), Key::new(DEFINITIONS, "", &key.resource)]);
            }
            (None, None) => {}
        }
        waiting.retain(|key| self.store.get(key).is_some_and(|object| object.is_terminating()));
        self.chores.extend(waiting);
        new.or(old).unwrap_or_default()
    }

    /// Runs the controllers until they have nothing left to do.
    pub fn settle(&mut self) {
        while let Some(key) = self.chores.pop_first() {
            let Some(object) = self.store.get(&key) else { continue };
            let finalizers = &object["metadata"]["finalizers"];
            if !object.is_terminating() {
                if *key.resource == *DEFINITIONS {
                    self.publish(&key);
                }
                self.collect(&key);
                continue;
            }
            if finalizers.lists(ORPHAN) {
                for dependent in self.store.dependents(&object) {
                    self.disown(&dependent, &[object.meta("uid")]);
                }
                self.release(&key, "metadata", ORPHAN);
            } else if finalizers.lists(FOREGROUND) {
                self.delete_dependents(&key, &object);
            }
            if *key.resource == *NAMESPACES && object["spec"]["finalizers"].lists("kubernetes") {
                let namespaced = self.catalog.all().filter(|resource| resource.served.namespaced);
                let scopes = namespaced.map(|resource| resource.key(key.name(), "")).collect();
                if self.empty(scopes, &json!({"propagationPolicy": "Background"})) {
                    self.release(&key, "spec", "kubernetes");
                }
            } else if *key.resource == *DEFINITIONS
                && finalizers.lists(CLEANUP)
                && self.empty([Key::new(key.name(), "", "")].into(), &Value::Null)
            {
                self.release(&key, "metadata", CLEANUP);
            }
        }
    }

    /// Deletes what some keys without a name cover, and says whether it is all gone.
    fn empty(&mut self, scopes: BTreeSet<Key>, options: &Value) -> bool {
        let keys: Vec<_> = scopes.iter().flat_map(|scope| self.store.keys_in(scope)).cloned().collect();
        for key in &keys {
            self.discard(key, options);
        }
        keys.iter().all(|key| self.store.get(key).is_none())
    }

    fn delete_dependents(&mut self, key: &Key, owner: &Value) {
        for dependent in self.store.dependents(owner) {
            self.collect(&dependent);
        }
        let blocks = |it: &Value| it["uid"] == owner.meta("uid") && it["blockOwnerDeletion"] == true;
        if !self.store.dependents(owner).iter().any(|key| owners(&self.store.objects[key]).iter().any(blocks)) {
            self.release(key, "metadata", FOREGROUND);
        }
    }

    /// Deletes an object that has lost all its owners, or drops its references to those that it has lost.
    fn collect(&mut self, key: &Key) {
        let Some(object) = self.store.get(key).filter(|object| !object.is_terminating()) else { return };
        let states: Vec<_> = owners(&object).iter().map(|owner| self.owner_state(key, owner)).collect();
        if states.iter().all(|state| *state == Owner::Present) || states.contains(&Owner::Unknown) {
            return;
        }
        if states.contains(&Owner::Present) {
            let lost = owners(&object).iter().zip(states).filter(|(_, state)| *state != Owner::Present);
            return self.disown(key, &lost.map(|(owner, _)| owner["uid"].text()).collect::<Vec<_>>());
        }
        let (finalizers, dependents) = (&object["metadata"]["finalizers"], self.store.dependents(&object));
        let passes_on = states.contains(&Owner::Waiting) && !dependents.is_empty();
        if passes_on && dependents.iter().any(|key| is_waiting(&self.store.objects[key])) {
            // Objects that own each other would wait for ever.
            self.edit(key, |object| {
                let references = object["metadata"].items_mut("ownerReferences").iter_mut();
                references
                    .filter(|it| it["blockOwnerDeletion"] == true)
                    .for_each(|it| it.put("blockOwnerDeletion", false));
            });
        }
        let policy = match () {
            () if !passes_on && finalizers.lists(ORPHAN) => "Orphan",
            () if passes_on || finalizers.lists(FOREGROUND) => "Foreground",
            () => "Background",
        };
        self.discard(key, &json!({"propagationPolicy": policy}));
    }

    fn owner_key(&self, dependent: &Key, reference: &Value) -> Option<Key> {
        let resource = self.catalog.named_by(reference)?;
        let can_own = !resource.served.namespaced || !dependent.namespace().is_empty();
        can_own.then(|| resource.key(dependent.namespace(), reference["name"].text()))
    }

    fn owner_state(&self, dependent: &Key, reference: &Value) -> Owner {
        let (uid, key) = (reference["uid"].text(), self.owner_key(dependent, reference));
        match key.as_ref().and_then(|key| self.store.get(key)).filter(|owner| owner.meta("uid") == uid) {
            Some(owner) if is_waiting(&owner) => Owner::Waiting,
            Some(_) => Owner::Present,
            None if self.presumed.contains(uid) => Owner::Present,
            None if key.is_some() => Owner::Gone,
            None => Owner::Unknown,
        }
    }

    fn discard(&mut self, key: &Key, options: &Value) {
        if let Some(resource) = self.catalog.by_id(&key.resource) {
            // It fails only for a Namespace that may not be deleted.
            _ = self.delete(&resource, key, options);
        }
    }

    fn disown(&mut self, key: &Key, uids: &[&str]) {
        self.edit(key, |object| object["metadata"].keep("ownerReferences", |it| !uids.contains(&it["uid"].text())));
    }

    /// Takes a finalizer out of `metadata` or `spec`.
    fn release(&mut self, key: &Key, part: &str, finalizer: &str) {
        self.edit(key, |object| object[part].keep("finalizers", |name| name != finalizer));
    }

    fn edit(&mut self, key: &Key, change: impl FnOnce(&mut Value)) {
        let Some(resource) = &self.catalog.by_id(&key.resource) else { return };
        let Ok(old) = self.read(resource, key) else { return };
        let mut new = old.clone();
        change(&mut new);
        let manager = Manager { resource, name: "kube-controller-manager", subresource: "", now: self.timestamp(0) };
        manager.update(Some(&old), &mut new);
        self.save(resource, key, &old, new);
    }
}

fn is_waiting(object: &Value) -> bool {
    object.is_terminating() && object["metadata"]["finalizers"].lists(FOREGROUND)
}
