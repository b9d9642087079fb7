//! Declaring a plugin.

use std::time::Duration;

use davit_contract::{Description, Limits};

use crate::{Controller, Right, runtime::milliseconds};

/// A plugin's controllers and all that it asks the admin for. `S` is its settings.
#[must_use]
pub struct Plugin<S> {
    pub(crate) declared: Description,
    pub(crate) controllers: Vec<Controller<S>>,
}

impl<S> Default for Plugin<S> {
    fn default() -> Self {
        let declared = Description {
            controllers: vec![],
            rights: vec![],
            http: vec![],
            dns: vec![],
            finalizers: vec![],
            field_managers: vec![],
            limits: Limits { memory: None, cpu: None, timeout: None },
        };
        Self { declared, controllers: vec![] }
    }
}

impl<S> Plugin<S> {
    /// A plugin that does and wants nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a controller.
    pub fn controller(mut self, controller: Controller<S>) -> Self {
        self.declared.controllers.push(controller.declared.clone());
        self.controllers.push(controller);
        self
    }

    /// Adds the controllers of `other`, and all that it asks for. Of two limits, the higher counts.
    pub fn include(mut self, other: Self) -> Self {
        let Description { controllers, rights, http, dns, finalizers, field_managers, limits } = other.declared;
        self.controllers.extend(other.controllers);
        let own = &mut self.declared;
        own.controllers.extend(controllers);
        own.rights.extend(rights);
        own.http.extend(http);
        own.dns.extend(dns);
        own.finalizers.extend(finalizers);
        own.field_managers.extend(field_managers);
        own.limits.memory = own.limits.memory.max(limits.memory);
        own.limits.cpu = own.limits.cpu.max(limits.cpu);
        own.limits.timeout = own.limits.timeout.max(limits.timeout);
        self
    }

    /// Asks for a right.
    pub fn right(mut self, right: Right) -> Self {
        self.declared.rights.push(right.0);
        self
    }

    /// Asks to reach an HTTP origin, such as `https://api.example.com` or `https://*.example.com`.
    pub fn http(mut self, origin: &str) -> Self {
        self.declared.http.push(origin.into());
        self
    }

    /// Asks to resolve a host name.
    pub fn dns(mut self, host: &str) -> Self {
        self.declared.dns.push(host.into());
        self
    }

    /// Declares a finalizer that it puts on objects. Keep its name from version to version.
    pub fn finalizer(mut self, name: &str) -> Self {
        self.declared.finalizers.push(name.into());
        self
    }

    /// Declares a field manager for [`Api::manager`](crate::Api::manager). Keep its name from version to version.
    pub fn field_manager(mut self, name: &str) -> Self {
        self.declared.field_managers.push(name.into());
        self
    }

    /// Asks for this many bytes for each instance, in place of 64 MiB.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.declared.limits.memory = Some(bytes);
        self
    }

    /// Asks for this much processor time for each call, in place of 2 seconds.
    pub fn cpu(mut self, limit: Duration) -> Self {
        self.declared.limits.cpu = Some(milliseconds(limit));
        self
    }

    /// Asks for this much wall time for each call, in place of 2 minutes.
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.declared.limits.timeout = Some(milliseconds(limit));
        self
    }
}
