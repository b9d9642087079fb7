//! CustomResourceDefinitions: serving their kinds, and their status.

use std::sync::Arc;

use davit_contract::Kind;
use serde_json::{Value, json};

use super::{
    catalog::{Custom, DEFINITIONS, Resource},
    json::Json,
    schema::custom,
    server::Server,
    store::Key,
};

/// The finalizer that holds a CRD until its objects are gone.
pub(super) const CLEANUP: &str = "customresourcecleanup.apiextensions.k8s.io";

impl Server {
    /// Serves the versions of a new or changed CRD.
    pub fn install(&mut self, crd: &Value) {
        if self.has_rival(crd) {
            return;
        }
        let (id, spec) = (crd.meta("name"), &crd["spec"]);
        let versions = spec["versions"].items().iter();
        let versions: Vec<_> = versions.map(|it| (it, custom::root(&it["schema"]["openAPIV3Schema"]))).collect();
        let storage = versions.iter().find(|(version, _)| version["storage"] == true).map(|(_, schema)| schema);
        let resources = versions.iter().filter(|(version, _)| version["served"] == true).map(|(version, schema)| {
            let api_version = format!("{}/{}", spec["group"].text(), version["name"].text());
            let kind = Kind::new(api_version, spec["names"]["kind"].text(), spec["names"]["plural"].text());
            let subresources = ["status", "scale"].into_iter().filter(|name| version["subresources"][name].is_object());
            let selectable = version["selectableFields"].items().iter();
            let custom = Custom {
                scale: version["subresources"]["scale"].clone(),
                selectable: selectable.map(|field| field["jsonPath"].text().trim_start_matches('.').into()).collect(),
                stored_as: storage.filter(|_| version["storage"] != true).cloned(),
            };
            let needs_conversion = custom.stored_as.is_some() && spec["conversion"]["strategy"] == "Webhook";
            let (namespaced, subresources) = (spec["scope"] == "Namespaced", subresources.map(String::from).collect());
            let resource = Resource::custom(kind, namespaced, subresources, schema.clone(), custom);
            Arc::new(Resource { needs_conversion, ..resource })
        });
        self.uninstall(id);
        self.catalog.custom.insert(id.into(), resources.collect());
        // The server prunes and defaults what it reads from storage, so a new schema shows without a write.
        if let Some(resource) = self.catalog.by_id(id) {
            let scope = Key::new(id, "", "");
            for (_, object) in self.store.objects.range_mut(&scope..).take_while(|(key, _)| scope.covers(key)) {
                resource.round_trip(Arc::make_mut(object));
            }
        }
    }

    /// Whether another CRD of its group has the name of its kind or of its list, so that it is not served.
    fn has_rival(&self, crd: &Value) -> bool {
        let scope = Key::new(DEFINITIONS, "", "");
        let names = |names: &Value| ["kind", "listKind"].map(|field| names[field].clone());
        let others = self.store.keys_in(&scope).filter(|key| key.name() != crd.meta("name"));
        let kin =
            others.filter_map(|key| self.store.get(key)).filter(|other| other["spec"]["group"] == crd["spec"]["group"]);
        let mut taken = kin.flat_map(|other| names(&other["status"]["acceptedNames"]));
        taken.any(|name| name.is_string() && names(&crd["spec"]["names"]).contains(&name))
    }

    /// Stops serving a kind, and ends its watches.
    pub fn uninstall(&mut self, id: &str) {
        self.catalog.custom.remove(id);
        self.store.watches.retain(|watch| !watch.is_on(id));
    }

    /// Gives a stored CRD the status of one that is served, in a write of its own.
    pub fn publish(&mut self, key: &Key) {
        let Some(crd) = self.store.get(key).filter(|crd| !self.has_rival(crd)) else { return };
        if crd["status"]["acceptedNames"] != crd["spec"]["names"] || !has_condition(&crd, "Established") {
            let mut crd = Value::clone(&crd);
            self.establish(&mut crd);
            self.store.set(key, Some(crd));
        }
    }

    pub fn establish(&self, crd: &mut Value) {
        crd["status"]["acceptedNames"] = crd["spec"]["names"].clone();
        let now = self.timestamp(0);
        add_condition(crd, "NamesAccepted", "NoConflicts", "no conflicts found", &now);
        add_condition(crd, "Established", "InitialNamesAccepted", "the initial names have been accepted", &now);
    }
}

/// What the first delete does to a CRD.
pub(super) fn terminate(crd: &mut Value, now: &str) {
    crd["metadata"].enlist("finalizers", CLEANUP);
    let message = "CustomResourceDefinition marked for deletion; CustomResource deletion will begin soon";
    add_condition(crd, "Terminating", "InstanceDeletionPending", message, now);
}

fn has_condition(crd: &Value, name: &str) -> bool {
    crd["status"]["conditions"].items().iter().any(|condition| condition["type"] == name)
}

fn add_condition(crd: &mut Value, name: &str, reason: &str, message: &str, now: &str) {
    if !has_condition(crd, name) {
        let new =
            json!({"type": name, "status": "True", "reason": reason, "message": message, "lastTransitionTime": now});
        crd["status"]["conditions"] = crd["status"]["conditions"].items().iter().cloned().chain([new]).collect();
    }
}
