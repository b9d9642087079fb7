//! Declaring what a controller watches.

use std::marker::PhantomData;

use davit_contract::{Changes, Index, Keys, Scope};

use crate::{
    Dynamic, Key, Kind, Object, Resource, Result,
    api::decode,
    right::{default_scope, strings},
};

/// From the settings and an object's JSON to keys or index values.
pub(crate) type Extract<S> = Box<dyn Fn(&S, &[u8]) -> Result<Vec<String>>>;

/// Objects of one kind that the host caches for a controller, and the keys that their changes queue.
/// By default: the whole kind, any change, and each object's own key.
#[must_use]
pub struct Watch<S, K> {
    pub(crate) declared: davit_contract::Watch,
    pub(crate) map: Option<Extract<S>>,
    pub(crate) indexes: Vec<(String, Extract<S>)>,
    object: PhantomData<K>,
}

impl<S> Watch<S, Dynamic> {
    /// Watches `K`. With [`Partial<K>`](crate::Partial), only metadata is cached.
    pub fn of<K: Resource>() -> Watch<S, K> {
        Watch::new(K::kind(), K::NAMESPACED)
    }

    /// Watches a kind known only at run time.
    pub fn dynamic(kind: Kind, namespaced: bool) -> Self {
        Self::new(kind, namespaced)
    }
}

impl<S, K: Object> Watch<S, K> {
    fn new(kind: Kind, namespaced: bool) -> Self {
        let declared = davit_contract::Watch {
            kind,
            scope: default_scope(namespaced),
            labels: String::new(),
            fields: String::new(),
            metadata_only: K::METADATA_ONLY,
            optional: false,
            changes: Changes::Any,
            keys: Keys::Itself,
            indexes: vec![],
        };
        Self { declared, map: None, indexes: vec![], object: PhantomData }
    }

    /// Only in these namespaces, in place of whichever the admin grants.
    pub fn within(mut self, namespaces: &[&str]) -> Self {
        self.declared.scope = Scope::Namespaces(strings(namespaces));
        self
    }

    /// In all namespaces; a grant for some is not enough.
    pub fn everywhere(mut self) -> Self {
        self.declared.scope = Scope::Cluster;
        self
    }

    /// Only objects that this label selector selects.
    pub fn labels(mut self, selector: &str) -> Self {
        self.declared.labels = selector.into();
        self
    }

    /// Only objects that this field selector selects.
    pub fn fields(mut self, selector: &str) -> Self {
        self.declared.fields = selector.into();
        self
    }

    /// Only objects of this name, which is then all that the plugin asks to read.
    pub fn named(self, name: &str) -> Self {
        self.fields(&format!("metadata.name={name}"))
    }

    /// The controller runs even while the kind is not served.
    pub fn optional(mut self) -> Self {
        self.declared.optional = true;
        self
    }

    /// Ignores updates that leave `metadata.generation` as it was.
    pub fn on_generation(mut self) -> Self {
        self.declared.changes = Changes::Generation;
        self
    }

    /// Ignores updates that change none of these JSON pointers. With none, only creation and deletion count.
    pub fn on_paths(mut self, pointers: &[&str]) -> Self {
        self.declared.changes = Changes::Paths(strings(pointers));
        self
    }

    /// Queues nothing: the watch only serves reads.
    pub fn cache_only(self) -> Self {
        self.keys(Keys::Nothing)
    }

    /// Queues the object's owners of kind `O`.
    pub fn to_owner<O: Resource>(self) -> Self {
        self.keys(Keys::Owner(O::kind()))
    }

    /// Queues the name of the object's namespace.
    pub fn to_namespace(self) -> Self {
        self.keys(Keys::Namespace)
    }

    /// Queues this key, which also runs at start-up.
    pub fn to_key(self, key: &str) -> Self {
        self.keys(Keys::Constant(key.into()))
    }

    /// Queues every key that the controller's other watches yield, those with [`map`](Self::map) aside.
    pub fn to_all(self) -> Self {
        self.keys(Keys::All)
    }

    /// Queues the keys that `map` returns for the old object and for the new. It may read, but not write.
    pub fn map(mut self, map: impl Fn(&S, K) -> Result<Vec<Key>> + 'static) -> Self {
        let kind = self.declared.kind.clone();
        self.map = Some(Box::new(move |settings, json| {
            Ok(map(settings, decode(&kind, json)?)?.into_iter().map(String::from).collect())
        }));
        self.keys(Keys::Custom)
    }

    /// Files objects under the strings at a JSON pointer, in which `*` is every item of a list.
    /// Look them up with [`Api::indexed`](crate::Api::indexed).
    pub fn index(mut self, name: &str, pointer: &str) -> Self {
        self.declared.indexes.push(Index { name: name.into(), path: Some(pointer.into()) });
        self
    }

    /// Files objects under what `values` returns. It may use nothing but its arguments.
    pub fn index_with(mut self, name: &str, values: impl Fn(&S, K) -> Vec<String> + 'static) -> Self {
        let kind = self.declared.kind.clone();
        self.declared.indexes.push(Index { name: name.into(), path: None });
        self.indexes.push((name.into(), Box::new(move |settings, json| Ok(values(settings, decode(&kind, json)?)))));
        self
    }

    fn keys(mut self, keys: Keys) -> Self {
        self.declared.keys = keys;
        self
    }
}
