//! Which Rust types stand for Kubernetes objects: `k8s-openapi`'s, your own narrow ones, and plain JSON.

use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Api, Key, Kind, Metadata};

/// Something with `metadata`.
pub trait Object: DeserializeOwned {
    /// Whether the type holds nothing but metadata.
    const METADATA_ONLY: bool = false;

    /// Its name, namespace and UID.
    fn metadata(&self) -> &dyn Metadata;

    /// `namespace/name`, or `name`.
    fn key(&self) -> Key {
        Key::new(self.metadata().namespace(), self.metadata().name())
    }
}

/// An [`Object`] of a known kind. Implement it with [`resource!`](crate::resource).
pub trait Resource: Object {
    /// Whether objects of this kind live in namespaces.
    const NAMESPACED: bool;

    /// Its API version, kind and plural.
    fn kind() -> Kind;

    /// Reads and writes objects of this type.
    fn api() -> Api<Self> {
        Api::of(Self::kind())
    }
}

/// An object of any kind as plain JSON, for [`Api::dynamic`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Dynamic(pub Value);

impl Object for Dynamic {
    fn metadata(&self) -> &dyn Metadata {
        &self.0["metadata"]
    }
}

impl Deref for Dynamic {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.0
    }
}

impl DerefMut for Dynamic {
    fn deref_mut(&mut self) -> &mut Value {
        &mut self.0
    }
}

/// Makes a struct with a `metadata` field stand for a kind. A type with only the fields that you use decodes
/// several times faster than a whole one, and the host adds `apiVersion` and `kind` when you write it.
///
/// ```
/// # use davit_sdk::{Meta, resource};
/// #[derive(serde::Deserialize)]
/// struct Backup { metadata: Meta }
/// resource!(Backup, "example.com/v1", "Backup", "backups", Namespaced);
///
/// #[derive(serde::Deserialize)]
/// struct Node { metadata: Meta }
/// resource!(Node, "v1", "Node", "nodes", Cluster);
/// ```
#[macro_export]
macro_rules! resource {
    (@namespaced Namespaced) => {
        true
    };
    (@namespaced Cluster) => {
        false
    };
    ($type:ty, $api_version:expr, $kind:expr, $plural:expr, $scope:ident) => {
        impl $crate::Object for $type {
            fn metadata(&self) -> &dyn $crate::Metadata {
                &self.metadata
            }
        }

        impl $crate::Resource for $type {
            const NAMESPACED: bool = $crate::resource!(@namespaced $scope);

            fn kind() -> $crate::Kind {
                $crate::Kind::new($api_version, $kind, $plural)
            }
        }
    };
}

#[cfg(feature = "k8s-openapi")]
mod k8s;
