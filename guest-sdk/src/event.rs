//! Kubernetes Events. They need [`Right::events`](crate::Right::events), and may be dropped.

use davit_contract::Target;

use crate::{Kind, Object, Resource, host::cluster};

/// Records that something went as it should.
pub fn normal<K: Resource>(regarding: &K, reason: &str, message: impl Into<String>) {
    Event::new(K::kind(), regarding, reason, message).emit();
}

/// Records that something needs attention.
pub fn warning<K: Resource>(regarding: &K, reason: &str, message: impl Into<String>) {
    Event::new(K::kind(), regarding, reason, message).warning().emit();
}

/// An event with its own source, or about a dynamic object.
#[must_use]
pub struct Event(davit_contract::Event);

impl Event {
    /// A `Normal` event. `reason` is one CamelCase word.
    pub fn new(kind: Kind, regarding: &impl Object, reason: &str, message: impl Into<String>) -> Self {
        let metadata = regarding.metadata();
        let (namespace, name) = (metadata.namespace().into(), metadata.name().into());
        Self(davit_contract::Event {
            regarding: Target { kind, namespace, name, subresource: String::new() },
            uid: metadata.uid().into(),
            warning: false,
            reason: reason.into(),
            message: message.into(),
            source: None,
        })
    }

    /// Makes it a `Warning`.
    pub fn warning(mut self) -> Self {
        self.0.warning = true;
        self
    }

    /// Names the component that it comes from, in place of the plugin.
    pub fn source(mut self, component: &str) -> Self {
        self.0.source = Some(component.into());
        self
    }

    /// Records it.
    pub fn emit(self) {
        cluster::emit(&self.0);
    }
}
