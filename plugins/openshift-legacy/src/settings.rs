//! What the admin sets, under the paths of OpenShift's `OpenShiftControllerManagerConfig`.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// Which controllers run. The first `NAME` or `-NAME` decides; `*`, or an empty list, turns on the rest.
    pub controllers: Vec<String>,

    // Quota and network.
    /// For `openshift.io/resourcequota`.
    pub resource_quota: crate::quota::ResourceQuotaSettings,
    /// For `openshift.io/cluster-quota-reconciliation`.
    pub cluster_resource_quota: crate::quota::ClusterQuotaSettings,
    /// For `openshift.io/ingress-ip`.
    pub ingress: crate::network::IngressSettings,
    /// For `openshift.io/sdn`.
    pub network: crate::network::NetworkSettings,

    // Accounts and security.
    pub service_account: crate::accounts::ServiceAccountSettings,
    pub docker_pull_secret: crate::accounts::PullSecretSettings,
    pub security_allocator: crate::security::AllocatorSettings,
    pub service_serving_cert: crate::security::ServingCertSettings,
}
