//! The SDK's traits for `k8s-openapi`'s types.

use k8s_openapi::{ClusterResourceScope, NamespaceResourceScope, apimachinery::pkg::apis::meta::v1 as meta};
use serde::de::DeserializeOwned;

use crate::{Kind, Meta, Metadata, Object, OwnerReference, Resource};

pub trait Scope {
    const NAMESPACED: bool;
}

impl Scope for NamespaceResourceScope {
    const NAMESPACED: bool = true;
}

impl Scope for ClusterResourceScope {
    const NAMESPACED: bool = false;
}

impl<K: k8s_openapi::Metadata<Ty = meta::ObjectMeta> + DeserializeOwned> Object for K {
    fn metadata(&self) -> &dyn Metadata {
        k8s_openapi::Metadata::metadata(self)
    }
}

impl<K: k8s_openapi::Metadata<Ty = meta::ObjectMeta, Scope: Scope> + DeserializeOwned> Resource for K {
    const NAMESPACED: bool = K::Scope::NAMESPACED;

    fn kind() -> Kind {
        Kind::new(K::API_VERSION, K::KIND, K::URL_PATH_SEGMENT)
    }
}

impl Metadata for meta::ObjectMeta {
    fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }

    fn uid(&self) -> &str {
        self.uid.as_deref().unwrap_or_default()
    }
}

impl From<OwnerReference> for meta::OwnerReference {
    fn from(reference: OwnerReference) -> Self {
        let OwnerReference { api_version, kind, name, uid, controller, block_owner_deletion } = reference;
        Self { api_version, kind, name, uid, controller, block_owner_deletion }
    }
}

impl From<Meta> for meta::ObjectMeta {
    fn from(from: Meta) -> Self {
        fn unless_empty<T: Default + PartialEq>(value: T) -> Option<T> {
            (value != T::default()).then_some(value)
        }
        Self {
            name: unless_empty(from.name),
            generate_name: unless_empty(from.generate_name),
            namespace: unless_empty(from.namespace),
            uid: unless_empty(from.uid),
            resource_version: unless_empty(from.resource_version),
            generation: from.generation,
            creation_timestamp: from.creation_timestamp.map(meta::Time),
            deletion_timestamp: from.deletion_timestamp.map(meta::Time),
            labels: unless_empty(from.labels),
            annotations: unless_empty(from.annotations),
            finalizers: unless_empty(from.finalizers),
            owner_references: unless_empty(from.owner_references.into_iter().map(Into::into).collect()),
            ..Self::default()
        }
    }
}
