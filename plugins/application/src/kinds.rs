//! The objects, with only the fields that are used. Any of an Application's may be absent.

use davit_sdk::{Meta, Timestamp, resource};
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Application {
    pub metadata: Meta,
    pub spec: Spec,
    pub status: Status,
}
resource!(Application, "argoproj.io/v1alpha1", "Application", "applications", Namespaced);

impl Application {
    /// All that is read. The kind has no status subresource, so its generation moves with every refresh.
    pub const READ: &[&str] = &[
        "/metadata/annotations",
        "/spec/source",
        "/spec/sources",
        "/spec/sourceHydrator",
        "/status/operationState",
        "/status/history",
        "/status/health",
        "/status/resources",
        "/status/summary/externalURLs",
    ];

    /// The current or latest sync. A dry run is none.
    pub fn operation(&self) -> Option<&Operation> {
        self.status.operation_state.as_ref().filter(|state| !state.operation.sync.dry_run)
    }

    pub fn deployment_url(&self) -> &str {
        self.annotation("argocd-commenter.int128.github.io/deployment-url").trim()
    }

    pub fn generate_paths(&self) -> &str {
        self.annotation("argocd.argoproj.io/manifest-generate-paths")
    }

    pub fn is_being_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    fn annotation(&self, name: &str) -> &str {
        self.metadata.annotations.get(name).map_or("", String::as_str)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub source: Source,
    pub sources: Vec<Source>,
    pub source_hydrator: Option<Hydrator>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Source {
    #[serde(rename = "repoURL")]
    pub repo_url: String,
    pub path: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Hydrator {
    pub dry_source: Source,
    pub sync_source: Source,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    operation_state: Option<Operation>,
    pub history: Vec<Synced>,
    pub health: Health,
    pub resources: Vec<Managed>,
    pub summary: Summary,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Operation {
    pub phase: String,
    /// As written, since it goes into the IDs of notifications.
    pub started_at: String,
    finished_at: Option<Timestamp>,
    pub message: String,
    pub operation: Requested,
    pub sync_result: Synced,
}

impl Operation {
    /// Argo CD also sets `finishedAt` between the retries of an operation that is still running.
    pub fn ended_at(&self) -> Option<Timestamp> {
        self.finished_at.filter(|_| matches!(&*self.phase, "Succeeded" | "Failed" | "Error"))
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Requested {
    pub sync: SyncRequest,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SyncRequest {
    pub revision: String,
    pub revisions: Vec<String>,
    dry_run: bool,
}

/// The result of a sync, or an entry of the history.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Synced {
    pub deploy_started_at: String,
    pub revision: String,
    pub revisions: Vec<String>,
    pub source: Source,
    pub sources: Vec<Source>,
    pub resources: Vec<Applied>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Applied {
    pub namespace: String,
    pub name: String,
    pub status: String,
    pub message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Managed {
    pub namespace: String,
    pub name: String,
    pub health: Health,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Health {
    pub status: String,
    pub message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Summary {
    #[serde(rename = "externalURLs")]
    pub external_urls: Vec<String>,
}

/// The record of one Application, under its namespace and name.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ApplicationHealth {
    pub metadata: Meta,
    /// The schema requires it.
    pub spec: Empty,
    #[serde(skip_serializing)]
    pub status: RecordStatus,
}
resource!(
    ApplicationHealth,
    "argocdcommenter.int128.github.io/v1",
    "ApplicationHealth",
    "applicationhealths",
    Namespaced
);

#[derive(Default, Serialize, Deserialize)]
pub struct Empty {}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RecordStatus {
    pub last_healthy_revision: String,
}

#[derive(Deserialize)]
pub struct ConfigMap {
    metadata: Meta,
    #[serde(default)]
    pub data: ArgoSettings,
}
resource!(ConfigMap, "v1", "ConfigMap", "configmaps", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ArgoSettings {
    pub url: String,
}
