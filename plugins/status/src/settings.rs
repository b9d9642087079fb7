//! What the admin sets.

use davit_sdk::{name, prelude::*};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// Where the IngressControllers live.
    #[serde(default = "usual_namespace")]
    pub namespace: String,
    /// The target of version entry `operator`.
    pub operator_release_version: String,
    /// The target of version entry `ingress-controller`.
    pub ingress_controller_image: String,
    /// The target of version entry `canary-server`.
    pub canary_image: String,
    /// Feature gate `GatewayAPI`. With it, unmanaged Gateway API CRDs make the operator degraded.
    #[serde(default, rename = "gatewayAPIEnabled")]
    pub gateway_api_enabled: bool,
    /// Feature gate `GatewayAPIController`.
    #[serde(default, rename = "gatewayAPIControllerEnabled")]
    pub gateway_api_controller_enabled: bool,
    /// Cluster capability `marketplace`.
    #[serde(default)]
    pub marketplace_enabled: bool,
    /// Cluster capability `OperatorLifecycleManager`.
    #[serde(default)]
    pub operator_lifecycle_manager_enabled: bool,
}

fn usual_namespace() -> String {
    "openshift-ingress-operator".into()
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        ensure!(name::is_label(&self.namespace), "namespace: {:?} is not the name of a namespace", self.namespace);
        for (key, target) in [
            ("operatorReleaseVersion", &self.operator_release_version),
            ("ingressControllerImage", &self.ingress_controller_image),
            ("canaryImage", &self.canary_image),
        ] {
            ensure!(!target.trim().is_empty(), "{key}: must not be empty, since it is reported as a version");
        }
        Ok(())
    }

    /// Whether the service mesh's objects are related objects too.
    pub fn mesh_mode(&self) -> bool {
        self.gateway_api_enabled
            && self.gateway_api_controller_enabled
            && self.marketplace_enabled
            && self.operator_lifecycle_manager_enabled
    }
}
