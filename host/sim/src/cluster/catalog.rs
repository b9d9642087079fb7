//! The kinds that are served.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

use davit_contract::{Kind, Served};
use serde_json::{Value, json};

use super::{
    json::Json,
    refusal::qualified,
    schema::{
        Schema,
        builtin::{ALL_VERBS, BUILTIN},
        custom, decode,
    },
    store::Key,
};

pub(super) const NAMESPACES: &str = "namespaces";
pub(super) const DEFINITIONS: &str = "customresourcedefinitions.apiextensions.k8s.io";

/// One version of a kind.
pub(super) struct Resource {
    /// `plural.group`, which all its versions share.
    pub id: Arc<str>,
    pub served: Served,
    pub schema: Arc<Schema>,
    pub custom: Option<Custom>,
    /// Whether its objects would have to be converted from another version's shape.
    pub needs_conversion: bool,
}

#[derive(Default)]
pub(super) struct Custom {
    /// The CRD's `subresources.scale`.
    pub scale: Value,
    pub selectable: Vec<String>,
    /// The schema of the stored version, if that is another.
    pub stored_as: Option<Arc<Schema>>,
}

impl Resource {
    pub fn custom(
        kind: Kind,
        namespaced: bool,
        subresources: Vec<String>,
        schema: Arc<Schema>,
        custom: Custom,
    ) -> Self {
        let (id, verbs) = (id_of(&kind).into(), ALL_VERBS.split(',').map(String::from).collect());
        let served = Served { kind, namespaced, verbs, subresources };
        Self { id, served, schema, custom: Some(custom), needs_conversion: false }
    }

    pub fn kind(&self) -> &Kind {
        &self.served.kind
    }

    /// The name of a built-in kind; empty for a custom one, which may have the same.
    pub fn builtin(&self) -> &str {
        if self.custom.is_some() { "" } else { &self.kind().name }
    }

    pub fn has(&self, subresource: &str) -> bool {
        self.served.subresources.iter().any(|name| name == subresource)
    }

    pub fn key(&self, namespace: &str, name: &str) -> Key {
        Key::new(self.id.clone(), if self.served.namespaced { namespace } else { "" }, name)
    }

    /// The object that a create is compared with.
    pub fn blank(&self) -> Value {
        if self.custom.is_some() { json!({}) } else { decode::zero(&self.schema) }
    }

    /// Reads an object as the server does. The outcome of an apply is not pruned, so its nulls reach validation.
    pub fn decode(&self, object: &mut Value, prune: bool) -> Result<(), String> {
        if self.custom.is_none() {
            return decode::decode(&self.schema, object);
        }
        decode::decode(&BUILTIN.metadata, &mut object["metadata"]).map_err(|why| format!(".metadata{why}"))?;
        if prune {
            custom::prune(&self.schema, object);
        }
        custom::fill_defaults(&self.schema, object);
        Ok(())
    }

    /// Makes a custom object what it is when read back from storage.
    pub fn round_trip(&self, object: &mut Value) {
        if let Some(custom) = &self.custom {
            let schema = custom.stored_as.as_ref().unwrap_or(&self.schema);
            custom::prune(schema, object);
            custom::fill_defaults(schema, object);
        }
    }

    /// A stored object in this version.
    pub fn present(&self, stored: &Value) -> Value {
        let mut object = stored.clone();
        object.put("apiVersion", &*self.kind().api_version);
        if self.custom.as_ref().is_some_and(|custom| custom.stored_as.is_some()) {
            custom::prune(&self.schema, &mut object);
        }
        object
    }
}

/// The versions of each kind, by its id.
type Resources = BTreeMap<Arc<str>, Vec<Arc<Resource>>>;

static STANDARD: LazyLock<Resources> = LazyLock::new(|| {
    let mut all = Resources::new();
    for (served, schema) in &BUILTIN.kinds {
        let id: Arc<str> = id_of(&served.kind).into();
        let needs_conversion = matches!(&*served.kind.api_version, "events.k8s.io/v1" | "autoscaling/v1");
        let (served, schema) = (served.clone(), schema.clone());
        all.entry(id.clone()).or_default().push(Arc::new(Resource {
            id,
            served,
            schema,
            custom: None,
            needs_conversion,
        }));
    }
    all
});

#[derive(Default)]
pub(super) struct Catalog {
    pub custom: Resources,
}

impl Catalog {
    pub fn all(&self) -> impl Iterator<Item = &Arc<Resource>> {
        STANDARD.values().chain(self.custom.values()).flatten()
    }

    fn of(&self, id: &str) -> &[Arc<Resource>] {
        STANDARD.get(id).or_else(|| self.custom.get(id)).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, kind: &Kind) -> Option<Arc<Resource>> {
        self.of(&id_of(kind)).iter().find(|resource| resource.kind().api_version == kind.api_version).cloned()
    }

    /// The version in which the server's own controllers see a kind.
    pub fn by_id(&self, id: &str) -> Option<Arc<Resource>> {
        let is_converted = |resource: &Resource| resource.custom.as_ref().is_some_and(|it| it.stored_as.is_some());
        self.of(id).iter().min_by_key(|resource| is_converted(resource)).cloned()
    }

    /// The kind that an object or an owner reference names.
    pub fn named_by(&self, object: &Value) -> Option<Arc<Resource>> {
        let (api_version, name) = (object["apiVersion"].text(), object["kind"].text());
        self.all().find(|resource| resource.kind().name == name && resource.kind().api_version == api_version).cloned()
    }

    pub fn declare(&mut self, kind: &Kind, namespaced: bool) {
        if self.find(kind).is_none() {
            let schema = custom::root(&Value::Null);
            let resource = Resource::custom(kind.clone(), namespaced, vec!["status".into()], schema, Custom::default());
            self.custom.entry(resource.id.clone()).or_default().push(Arc::new(resource));
        }
    }

    pub fn kinds(&self, api_version: &str) -> Vec<Served> {
        let served = self.all().map(|resource| &resource.served);
        served.filter(|served| served.kind.api_version == api_version).cloned().collect()
    }

    pub fn versions(&self, group: &str) -> Vec<String> {
        let kinds = self.all().map(|resource| resource.kind()).filter(|kind| kind.group() == group);
        let mut versions: Vec<_> = kinds.map(|kind| kind.api_version.clone()).collect();
        versions.sort_by_cached_key(|version| (Reverse(rank(version)), version.clone()));
        versions.dedup();
        versions
    }
}

fn id_of(kind: &Kind) -> String {
    qualified(&kind.plural, kind.group())
}

/// Stable versions rank above betas, and those above alphas. Other names have no rank.
fn rank(api_version: &str) -> Option<(u8, u32, u32)> {
    let version = api_version.rsplit('/').next()?.strip_prefix('v')?;
    let stage = |word, rank| version.split_once(word).map(|(major, minor)| (rank, major, minor));
    let (rank, major, minor) = stage("alpha", 0).or(stage("beta", 1)).unwrap_or((2, version, "0"));
    Some((rank, major.parse().ok()?, minor.parse().ok()?))
}
