//! The ReplicationController that stands for one version of a DeploymentConfig.

use davit_sdk::{OwnerReference, prelude::*};
use serde_json::{Value, json};

use crate::{
    json::Json,
    kinds::annotation,
    loose::{DeploymentConfig, ReplicationController, encode},
};

pub const CONFIG: &str = "openshift.io/deployment-config.name";
pub const VERSION: &str = "openshift.io/deployment-config.latest-version";
pub const PHASE: &str = "openshift.io/deployment.phase";
pub const REASON: &str = "openshift.io/deployment.status-reason";
pub const CANCELLED: &str = "openshift.io/deployment.cancelled";
pub const DESIRED: &str = "kubectl.kubernetes.io/desired-replicas";
pub const REPLICAS: &str = "openshift.io/deployment.replicas";
/// On pods: the name of the ReplicationController.
pub const DEPLOYMENT: &str = "openshift.io/deployment.name";
/// Another party drives the phase.
pub const IGNORE: &str = "deploy.openshift.io/deployer-pod.ignore";
const ENCODED: &str = "openshift.io/encoded-deployment-config";

pub type Revision = ReplicationController;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Phase {
    New,
    Pending,
    Running,
    Complete,
    Failed,
}

impl Revision {
    /// For the latest version of `config`, which has its defaults.
    pub fn of(config: &DeploymentConfig) -> Result<Self> {
        let (Meta { namespace, name: owner, labels, annotations, .. }, spec) = (&config.metadata, &config.spec);
        let version = config.version().to_string();
        let name = format!("{owner}-{version}");
        let status = json!({"latestVersion": config.version(), "details": config.status["details"]});
        let encoded = encode(&DeploymentConfig { status, ..config.clone() })?;

        let mut metadata = Meta { labels: labels.clone(), ..Meta::new(namespace, &name) };
        metadata.owner_references = vec![reference(config)];
        metadata.labels.insert(CONFIG.into(), owner.clone());
        let desired = spec["replicas"].count().to_string();
        let always = [
            (CONFIG, &**owner),
            (VERSION, &version),
            (PHASE, "New"),
            (ENCODED, &encoded),
            (DESIRED, &desired),
            (REPLICAS, "0"),
        ];
        let sometimes =
            [(REASON, config.status["details"]["message"].given()), (IGNORE, annotations.get(IGNORE).map(|v| &**v))];
        let all = always.into_iter().chain(sometimes.into_iter().filter_map(|(key, value)| Some((key, value?))));
        metadata.annotations = all.map(|(key, value)| (key.into(), value.into())).collect();

        let mut spec = json!({
            "replicas": 0, "minReadySeconds": spec["minReadySeconds"].count(), "selector": spec["selector"], "template": config.template(),
        });
        for place in ["selector", "template/metadata/labels"] {
            spec.at(place).put("deploymentconfig", &**owner);
            spec.at(place).put("deployment", &*name);
        }
        for (key, value) in [(DEPLOYMENT, &name), (CONFIG, owner), (VERSION, &version)] {
            spec.at("template/metadata/annotations").put(key, &**value);
        }
        Ok(Self { metadata, spec, status: Value::Null })
    }

    pub fn version(&self) -> i64 {
        annotation(&self.metadata, VERSION).and_then(|version| version.parse::<i32>().ok()).map_or(-1, i64::from)
    }

    pub fn phase(&self) -> Phase {
        match annotation(&self.metadata, PHASE) {
            Some("Pending") => Phase::Pending,
            Some("Running") => Phase::Running,
            Some("Complete") => Phase::Complete,
            Some("Failed") => Phase::Failed,
            _ => Phase::New,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.phase() >= Phase::Complete
    }

    pub fn is_cancelled(&self) -> bool {
        annotation(&self.metadata, CANCELLED).is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// The DeploymentConfig as it was for this version.
    pub fn config(&self) -> Result<DeploymentConfig> {
        let text = annotation(&self.metadata, ENCODED).unwrap_or_default();
        serde_json::from_str(text)
            .with_context(|| format!("the annotation {ENCODED} of {} cannot be read", self.metadata.name))
    }
}

impl DeploymentConfig {
    pub fn version(&self) -> i64 {
        self.status["latestVersion"].count()
    }

    /// With its images trimmed.
    pub fn template(&self) -> Value {
        let mut template = self.spec["template"].clone();
        for list in ["spec/containers", "spec/initContainers"] {
            template
                .each(list)
                .iter_mut()
                .for_each(|container| container.put("image", container["image"].text().trim().to_owned()));
        }
        template
    }
}

pub fn reference(config: &DeploymentConfig) -> OwnerReference {
    OwnerReference { block_owner_deletion: Some(true), ..OwnerReference::controller(config) }
}
