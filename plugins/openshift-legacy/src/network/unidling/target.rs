//! A workload that an idle Service lists, and how it is scaled up.

use std::fmt;

use davit_sdk::{Dynamic, Kind, discover, prelude::*};
use serde::Deserialize;
use serde_json::{Value, json};

use super::IDLED_AT;
use davit_sdk::name::is_object_name;

const PREVIOUS_SCALE: &str = "idling.alpha.openshift.io/previous-scale";

#[derive(Clone, Copy)]
enum Way {
    /// One patch sets the replicas and removes the marks of idling.
    Patch,
    Scale,
}

/// The kinds that the plugin asks for rights on. Any other needs a grant on its `scale` subresource.
fn usual_kinds() -> [(Kind, Way); 5] {
    [
        (Kind::new("v1", "ReplicationController", "replicationcontrollers"), Way::Patch),
        (Kind::new("apps.openshift.io/v1", "DeploymentConfig", "deploymentconfigs"), Way::Patch),
        (Kind::new("apps/v1", "Deployment", "deployments"), Way::Scale),
        (Kind::new("apps/v1", "ReplicaSet", "replicasets"), Way::Scale),
        (Kind::new("apps/v1", "StatefulSet", "statefulsets"), Way::Scale),
    ]
}

pub fn rights() -> impl Iterator<Item = Right> {
    usual_kinds().into_iter().map(|(kind, way)| match way {
        Way::Patch => Right::on(kind.group(), &kind.plural, true, &["get", "patch"]),
        Way::Scale => Right::on(kind.group(), &kind.plural, true, &["get", "update"]).subresource("scale"),
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    kind: String,
    name: String,
    group: Option<String>,
    api_version: Option<String>,
    replicas: u32,
}

impl Target {
    pub fn read(entry: &Value) -> Result<Self> {
        let target = Self::deserialize(entry)?;
        ensure!(is_object_name(&target.name), "{:?} is not a name", target.name);
        Ok(target)
    }

    /// Succeeds too if the workload is gone, or is running already.
    pub fn wake(&self, namespace: &str) -> Result<()> {
        let ((kind, way), key) = (self.resolve()?, Key::new(namespace, &self.name));
        let api = Api::dynamic(kind).live().subresource(if let Way::Scale = way { "scale" } else { "" });
        let is_idle = |object: &Dynamic| object["spec"]["replicas"].as_i64().unwrap_or(0) == 0;
        let Some(mut object) = api.get(&key)?.filter(is_idle) else { return Ok(()) };
        match way {
            Way::Patch => {
                let version = &object["metadata"]["resourceVersion"];
                let metadata =
                    json!({"resourceVersion": version, "annotations": {IDLED_AT: null, PREVIOUS_SCALE: null}});
                api.merge_patch(key, &json!({"metadata": metadata, "spec": {"replicas": self.replicas}}))?;
            }
            Way::Scale => {
                object["spec"]["replicas"] = self.replicas.into();
                api.update(&object)?;
            }
        }
        Ok(())
    }

    fn group(&self) -> &str {
        let stated = self.group.as_deref().filter(|group| !group.is_empty());
        match stated.unwrap_or_else(|| Kind::group_of(self.api_version.as_deref().unwrap_or_default())) {
            "" if self.kind == "DeploymentConfig" => "apps.openshift.io",
            group => group,
        }
    }

    fn resolve(&self) -> Result<(Kind, Way)> {
        let is_named = |kind: &Kind| kind.name == self.kind && kind.group() == self.group();
        if let Some(usual) = usual_kinds().into_iter().find(|(kind, _)| is_named(kind)) {
            return Ok(usual);
        }
        let served = discover(self.group())?.into_iter().find(|served| served.namespaced && is_named(&served.kind));
        Ok((served.with_context(|| format!("the group {:?} has no such kind", self.group()))?.kind, Way::Scale))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}
