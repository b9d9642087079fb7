//! A Lease as Davit writes it, and the requests for one.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, UNIX_EPOCH},
};

use davit_contract::{Error, Kind, Operation};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Cluster, Request, Verb, account_name,
    cluster::{exchange, within},
    grant::{Access, Grant, Rule},
};

/// How long others wait for a holder that has fallen silent.
pub(super) const DURATION: Duration = Duration::from_secs(15);
/// A request that hangs must leave time for another.
const PATIENCE: Duration = Duration::from_secs(3);
pub(super) const SELECTOR: &str = "app.kubernetes.io/managed-by=davit";
pub(super) const FINALIZERS: &str = "davit.dev/finalizers";
/// On a replica's own Lease: the plugins that it can run.
pub(super) const PLUGINS: &str = "davit.dev/plugins";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Lease {
    pub(super) metadata: Metadata,
    pub(super) spec: Spec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Metadata {
    pub name: String,
    pub resource_version: String,
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Spec {
    holder_identity: Option<String>,
    lease_duration_seconds: Option<u32>,
    pub lease_transitions: u32,
}

/// The finalizers that any version of a plugin has declared, and the objects that it could have put them on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finalizers {
    pub names: BTreeSet<String>,
    pub rules: Vec<Rule>,
}

/// The Leases of one namespace, through the caller's own identity.
#[derive(Clone, Copy)]
pub struct Leases<'a> {
    pub cluster: &'a dyn Cluster,
    pub namespace: &'a str,
}

impl Lease {
    pub fn kind() -> Kind {
        Kind::new("coordination.k8s.io/v1", "Lease", "leases")
    }

    pub fn holder(&self) -> Option<&str> {
        self.spec.holder_identity.as_deref().filter(|holder| !holder.is_empty())
    }

    pub fn duration(&self) -> Duration {
        self.spec.lease_duration_seconds.map_or(DURATION, |seconds| Duration::from_secs(seconds.into()))
    }

    /// Changes with each renewal.
    pub fn version(&self) -> &str {
        &self.metadata.resource_version
    }

    /// The plugin that it is for.
    pub fn plugin(&self) -> Option<&str> {
        self.metadata.name.strip_prefix(&account_name(""))
    }

    pub fn finalizers(&self) -> Finalizers {
        let text = self.metadata.annotations.get(FINALIZERS);
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

impl Finalizers {
    pub(crate) fn of(names: &[String], grant: &Grant) -> Self {
        let writes =
            |rule: &&Rule| rule.verbs.iter().any(|verb| matches!(&**verb, "create" | "update" | "patch" | "*"));
        let rules = grant.rules.iter().filter(writes).filter(|_| !names.is_empty());
        let rules = rules.map(|rule| Rule { verbs: vec!["patch".into()], ..rule.clone() });
        Self { names: names.iter().cloned().collect(), rules: rules.collect() }
    }

    /// Returns whether that is a change.
    pub(super) fn add(&mut self, more: Self) -> bool {
        let before = self.names.len() + self.rules.len();
        self.names.extend(more.names);
        for rule in more.rules {
            if !self.rules.contains(&rule) {
                self.rules.push(rule);
            }
        }
        self.names.len() + self.rules.len() > before
    }

    /// Whether the plugin could write this object.
    pub fn reach(&self, kind: &Kind, namespace: &str, name: &str) -> bool {
        let access = Access { verb: "patch", group: kind.group(), plural: &kind.plural, subresource: "", name };
        self.rules.iter().any(|rule| rule.covers(&access) && rule.reaches(namespace))
    }
}

impl Leases<'_> {
    pub async fn get(self, name: &str) -> Result<Option<Lease>, Error> {
        Error::optional(self.send(name, Verb::Get, "").await)
    }

    /// All that hosts have made.
    pub async fn list(self) -> Result<Vec<Lease>, Error> {
        #[derive(Default, Deserialize)]
        struct List {
            items: Vec<Lease>,
        }
        Ok(self.send::<List>("", Verb::List { limit: 0, after: "" }, SELECTOR).await?.items)
    }

    /// Deletes a Lease unless it has changed.
    pub async fn delete(self, lease: &Lease) -> Result<(), Error> {
        let options = json!({"preconditions": {"resourceVersion": lease.version()}});
        self.send::<Value>(&lease.metadata.name, Verb::write(Operation::Delete, &options), "").await.map(drop)
    }

    /// Sets the holder, unless the Lease differs from `known`. With no `known`, it must not exist.
    pub(super) async fn write(
        self,
        (name, known): (&str, Option<&Lease>),
        holder: Option<&str>,
        annotation: Option<(&str, String)>,
        now: Duration,
    ) -> Result<Lease, Error> {
        let now = humantime::format_rfc3339_micros(UNIX_EPOCH + now).to_string();
        let mut body = json!({
            "metadata": {"name": name, "labels": {"app.kubernetes.io/managed-by": "davit"}},
            "spec": {"holderIdentity": holder, "leaseDurationSeconds": DURATION.as_secs(), "renewTime": now},
        });
        if holder.is_some() && known.and_then(Lease::holder) != holder {
            body["spec"]["acquireTime"] = now.into();
            body["spec"]["leaseTransitions"] = known.map_or(0, |known| known.spec.lease_transitions + 1).into();
        }
        if let Some((key, value)) = annotation {
            body["metadata"]["annotations"] = json!({key: value});
        }
        let Some(known) = known else {
            (body["apiVersion"], body["kind"]) = (Lease::kind().api_version.into(), "Lease".into());
            return self.send("", Verb::write(Operation::Create, &body), "").await;
        };
        body["metadata"]["resourceVersion"] = known.version().into();
        self.send(name, Verb::write(Operation::MergePatch, &body), "").await
    }

    async fn send<T: serde::de::DeserializeOwned>(self, name: &str, verb: Verb<'_>, labels: &str) -> Result<T, Error> {
        let kind = Lease::kind();
        let request = Request { name, labels, ..Request::new(verb, &kind, self.namespace) };
        within(PATIENCE, exchange(self.cluster, &request)).await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Hosts of every later version must read what this one leaves on a Lease.
    #[test]
    fn stored_finalizers_are_read() {
        let stored = r#"{"names":["a.test/b"],"rules":[{"apiGroups":[""],"resources":["configmaps"],"verbs":["patch"],"namespaces":["shop"]}]}"#;
        let lease: Lease = serde_json::from_value(json!({"metadata": {"annotations": {FINALIZERS: stored}}})).unwrap();
        let (finalizers, kind) = (lease.finalizers(), Kind::new("v1", "ConfigMap", "configmaps"));
        assert_eq!([finalizers.reach(&kind, "shop", "a"), finalizers.reach(&kind, "bank", "a")], [true, false]);
        assert_eq!(serde_json::to_string(&finalizers).unwrap(), stored);
    }
}
