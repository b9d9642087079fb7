//! Asking for rights.

use davit_contract::Scope;

use crate::Resource;

/// Verbs that a plugin wants on a kind. A watch brings get, list and watch by itself.
#[must_use]
pub struct Right(pub(crate) davit_contract::Right);

impl Right {
    /// Verbs on `K`: for a namespaced kind, in whichever namespaces the admin grants.
    pub fn to<K: Resource>(verbs: &[&str]) -> Self {
        let kind = K::kind();
        Self::on(kind.group(), &kind.plural, K::NAMESPACED, verbs)
    }

    /// Verbs on a resource by name, where `*` is any.
    pub fn on(group: &str, resource: &str, namespaced: bool, verbs: &[&str]) -> Self {
        Self(davit_contract::Right {
            group: group.into(),
            resource: resource.into(),
            verbs: strings(verbs),
            names: vec![],
            scope: default_scope(namespaced),
            optional: false,
        })
    }

    /// What the functions of [`event`](crate::event) need.
    pub fn events() -> Self {
        Self::on("", "events", true, &["create", "patch"])
    }

    /// On this subresource, in place of the object.
    pub fn subresource(mut self, name: &str) -> Self {
        self.0.resource = format!("{}/{name}", self.0.resource);
        self
    }

    /// Only on objects of these names. A `create` cannot be limited so.
    pub fn named(mut self, names: &[&str]) -> Self {
        self.0.names = strings(names);
        self
    }

    /// Only in these namespaces, and in all of them.
    pub fn within(mut self, namespaces: &[&str]) -> Self {
        self.0.scope = Scope::Namespaces(strings(namespaces));
        self
    }

    /// In all namespaces; a grant for some is not enough.
    pub fn everywhere(mut self) -> Self {
        self.0.scope = Scope::Cluster;
        self
    }

    /// The plugin also runs without it, and handles [`Cause::Denied`](crate::Cause::Denied).
    pub fn optional(mut self) -> Self {
        self.0.optional = true;
        self
    }
}

pub(crate) fn default_scope(namespaced: bool) -> Scope {
    if namespaced { Scope::Granted } else { Scope::Cluster }
}

pub(crate) fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}
