//! What the admin sets. Keys are named as in OpenShift's configuration.

use std::collections::BTreeMap;

use davit_sdk::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{accounts, builds, images, network, quota, security};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// Which controllers run. The first `NAME` or `-NAME` decides; `*`, or an empty list, turns on the rest.
    pub controllers: Vec<String>,

    /// For `openshift.io/serviceaccount`.
    pub service_account: accounts::ServiceAccountSettings,
    /// For `openshift.io/serviceaccount-pull-secrets`.
    pub docker_pull_secret: accounts::PullSecretSettings,
    /// For `openshift.io/namespace-security-allocation`.
    pub security_allocator: security::AllocatorSettings,
    /// For `openshift.io/service-serving-cert`.
    pub service_serving_cert: security::ServingCertSettings,
    /// For `openshift.io/resourcequota`.
    pub resource_quota: quota::ResourceQuotaSettings,
    /// For `openshift.io/cluster-quota-reconciliation`.
    pub cluster_resource_quota: quota::ClusterQuotaSettings,
    /// For `openshift.io/ingress-ip`.
    pub ingress: network::IngressSettings,
    /// For `openshift.io/sdn`.
    pub network: network::NetworkSettings,

    /// The images of build and deployer pods.
    pub image_template_format: ImageTemplateFormat,
    /// The integrated registry, as `host:port`.
    pub internal_registry_hostname: String,
    /// What a build gets unless it says otherwise.
    pub build_defaults: builds::Defaults,
    /// What a build gets whatever it says.
    pub build_overrides: builds::Overrides,
    /// Authorities and container configuration for build pods.
    pub build_files: builds::Files,
    /// The default is all on OpenShift, and Docker and Source elsewhere.
    pub allowed_strategies: Option<Vec<builds::Strategy>>,
    /// Whose triggers `openshift.io/image-trigger` serves. The default is those whose controllers are on.
    pub image_trigger_targets: Option<Vec<images::Target>>,

    /// How often scheduled tags are imported. The default is 900.
    pub scheduled_image_import_minimum_interval_seconds: Option<std::num::NonZeroU32>,
    /// The default is 60, and a negative number is no limit.
    pub max_scheduled_image_imports_per_minute: Option<i32>,
    /// Imports a tag only when it changes.
    pub disable_scheduled_import: bool,
    /// The default is 50, and -1 is all.
    pub max_images_bulk_imported_per_repository: Option<i32>,
    /// The HTTP origins of registries, their token services and their storage. The default is `https://*`.
    pub registry_origins: Option<Vec<String>>,
    /// Registries, as `host[:port]`, that may be reached by plain HTTP.
    pub insecure_registries: Vec<String>,
    /// Registries or repositories that are never contacted.
    pub blocked_registries: Vec<String>,
    /// By registry or repository, the URL under which its signatures are stored.
    pub signature_lookaside: BTreeMap<String, String>,

    /// What templates may create, such as `deployments.apps`. The default is common workloads and their configuration.
    pub template_resources: Option<Vec<String>>,
    /// Believes `spec.requester` without the admission policy. Whoever may create an instance can then act as anyone.
    pub waive_requester_policy: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ImageTemplateFormat {
    /// The default is `quay.io/openshift/origin-${component}:${version}`.
    format: Option<String>,
    /// Accepted, and has no effect: the version is always `latest`.
    #[serde(rename = "latest")]
    _latest: bool,
}

impl ImageTemplateFormat {
    pub fn image(&self, component: &str) -> Result<String> {
        let format = self.format.as_deref().unwrap_or("quay.io/openshift/origin-${component}:${version}");
        let image = format.replace("${component}", component).replace("${version}", "latest");
        images::Reference::parse(&image).context("imageTemplateFormat.format")?;
        Ok(image)
    }
}

/// A right on a resource that a setting names as kubectl would, such as `deployments.apps`, or on all with `*`.
pub fn right_on(resource: &str, verbs: &[&str]) -> Result<Right> {
    let (plural, group) = match resource {
        "*" => ("*", "*"),
        _ if davit_sdk::name::is_subdomain(resource) => resource.split_once('.').unwrap_or((resource, "")),
        _ => bail!("{resource:?} is not `*` or a name like deployments.apps"),
    };
    Ok(Right::on(group, plural, true, verbs))
}
