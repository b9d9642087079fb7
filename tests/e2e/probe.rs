//! Drives the `probe` plugin.

use std::sync::atomic::{AtomicU32, Ordering};

use davit_tests::{Cluster, Host, eventually};
use serde_json::{Value, json};

pub const SECRETS: [&str; 3] = ["v1", "Secret", "secrets"];
pub const MAPS: [&str; 3] = ["v1", "ConfigMap", "configmaps"];
pub const ACCOUNTS: [&str; 3] = ["v1", "ServiceAccount", "serviceaccounts"];
pub const SERVICES: [&str; 3] = ["v1", "Service", "services"];

/// The probe under a name, granted in the namespace of that name.
pub struct Probe<'a> {
    pub host: Host<'a>,
    pub name: &'static str,
}

impl Probe<'static> {
    pub fn start(name: &'static str, settings: Value) -> Self {
        Self::start_on(Cluster::shared(), name, json!({"settings": settings}))
    }
}

impl<'a> Probe<'a> {
    pub fn start_on(cluster: &'a Cluster, name: &'static str, file: Value) -> Self {
        Self::installed(cluster, name, file).started(&[])
    }

    /// Its host has yet to be started.
    pub fn installed(cluster: &'a Cluster, name: &'static str, file: Value) -> Self {
        cluster.namespace(name);
        let host = Host::new(cluster);
        host.install(name, "probe", &file.to_string(), &[name]);
        Self { host, name }
    }

    pub fn started(mut self, flags: &[&str]) -> Self {
        self.host.start_with(flags);
        self.host.wait_for(self.name, "Running");
        self
    }

    /// Installs it anew with other settings.
    pub fn configure(&self, settings: Value) {
        self.host.install(self.name, "probe", &json!({"settings": settings}).to_string(), &[self.name]);
    }

    /// Starts a script, and returns its name.
    pub fn submit(&self, steps: Value) -> String {
        static SCRIPTS: AtomicU32 = AtomicU32::new(0);
        let name = format!("script-{}", SCRIPTS.fetch_add(1, Ordering::Relaxed));
        self.give("script", &name, json!({"steps": steps.to_string()}));
        name
    }

    /// Runs steps in one reconcile, and returns what each gave.
    #[track_caller]
    pub fn run(&self, steps: Value) -> Value {
        let name = self.submit(steps);
        let results = eventually("the script's results", || {
            let log = self.host.log();
            serde_json::from_str(log.split_once(&format!("{name} gave "))?.1.split_once(" . plugin")?.0).ok()
        });
        self.host.cluster.delete(&self.path("configmaps", &name));
        results
    }

    /// Applies a ConfigMap for one of its controllers.
    pub fn give(&self, controller: &str, name: &str, data: Value) {
        let metadata = json!({"namespace": self.name, "name": name, "labels": {"probe": controller}});
        self.host.cluster.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}));
    }

    /// Applies an object in its namespace, as someone else.
    pub fn put(&self, kind: [&str; 3], name: &str, mut object: Value) -> Value {
        (object["apiVersion"], object["kind"]) = (kind[0].into(), kind[1].into());
        (object["metadata"]["namespace"], object["metadata"]["name"]) = (self.name.into(), name.into());
        self.host.cluster.apply(object)
    }

    /// The API path of a core object in its namespace.
    pub fn path(&self, plural: &str, name: &str) -> String {
        format!("/api/v1/namespaces/{}/{plural}/{name}", self.name)
    }

    /// The key of an object in its namespace.
    pub fn key(&self, name: &str) -> String {
        format!("{}/{name}", self.name)
    }

    pub fn controller(&self, name: &str) -> Value {
        let plugin = self.host.plugin(self.name);
        plugin["controllers"]
            .as_array()
            .and_then(|all| all.iter().find(|c| c["name"] == name).cloned())
            .unwrap_or_default()
    }

    /// Waits for text in the log.
    #[track_caller]
    pub fn logs(&self, text: &str) {
        eventually(text, || self.host.log().contains(text).then_some(()));
    }
}

/// A right to do everything to a core resource.
pub fn all(plural: &str) -> Value {
    json!(["", plural, "get", "list", "create", "update", "patch", "delete"])
}

/// The cause of each failed step, and what the others gave.
pub fn causes(results: Value) -> Value {
    results.as_array().unwrap().iter().map(|result| result.get("cause").unwrap_or(result).clone()).collect()
}
