//! Object metadata.

use std::{collections::BTreeMap, marker::PhantomData};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Kind, Object, Resource};

/// The `metadata` of a narrow type. To decode even less, write your own and implement [`Metadata`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields of Kubernetes' ObjectMeta")]
pub struct Meta {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub generate_name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub uid: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub resource_version: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub creation_timestamp: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_timestamp: Option<Timestamp>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub annotations: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub finalizers: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub owner_references: Vec<OwnerReference>,
}

impl Meta {
    /// Metadata with a name alone. An empty namespace is none.
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into(), ..Self::default() }
    }

    /// Makes `owner` the controller of this object, so that it is collected with its owner.
    pub fn owned_by<K: Resource>(mut self, owner: &K) -> Self {
        self.owner_references.push(OwnerReference::controller(owner));
        self
    }

    /// Whether this very `owner`, and no namesake, owns the object.
    pub fn is_owned_by(&self, owner: &impl Object) -> bool {
        self.owner_references.iter().any(|reference| reference.uid == owner.metadata().uid())
    }
}

/// An entry of `metadata.ownerReferences`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the fields of Kubernetes' OwnerReference")]
pub struct OwnerReference {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub controller: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block_owner_deletion: Option<bool>,
}

impl OwnerReference {
    /// A plain reference. It leaves out `blockOwnerDeletion`, which would need a right on the owner.
    pub fn to<K: Resource>(owner: &K) -> Self {
        let Kind { api_version, name: kind, .. } = K::kind();
        let (name, uid) = (owner.metadata().name().into(), owner.metadata().uid().into());
        Self { api_version, kind, name, uid, controller: None, block_owner_deletion: None }
    }

    /// A reference with `controller: true`.
    pub fn controller<K: Resource>(owner: &K) -> Self {
        Self { controller: Some(true), ..Self::to(owner) }
    }
}

/// Only the metadata of a `K`. Watching it keeps the rest out of the host's memory.
#[derive(Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Partial<K> {
    /// The object's metadata.
    pub metadata: Meta,
    #[serde(skip)]
    kind: PhantomData<K>,
}

impl<K> Object for Partial<K> {
    const METADATA_ONLY: bool = true;

    fn metadata(&self) -> &dyn Metadata {
        &self.metadata
    }
}

impl<K: Resource> Resource for Partial<K> {
    const NAMESPACED: bool = K::NAMESPACED;

    fn kind() -> Kind {
        K::kind()
    }
}

/// What identifies an object. A part that is missing is empty.
pub trait Metadata {
    /// `metadata.name`.
    fn name(&self) -> &str;
    /// `metadata.namespace`.
    fn namespace(&self) -> &str;
    /// `metadata.uid`.
    fn uid(&self) -> &str;
}

impl Metadata for Meta {
    fn name(&self) -> &str {
        &self.name
    }

    fn namespace(&self) -> &str {
        &self.namespace
    }

    fn uid(&self) -> &str {
        &self.uid
    }
}

impl Metadata for serde_json::Value {
    fn name(&self) -> &str {
        self["name"].as_str().unwrap_or_default()
    }

    fn namespace(&self) -> &str {
        self["namespace"].as_str().unwrap_or_default()
    }

    fn uid(&self) -> &str {
        self["uid"].as_str().unwrap_or_default()
    }
}
