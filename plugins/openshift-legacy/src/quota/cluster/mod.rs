//! Reports, for each ClusterResourceQuota, the usage in every namespace that it selects, and the total.

mod claims;
mod counted;
mod devices;
mod meter;
mod pods;
mod reconcile;
mod selection;
mod services;

use std::time::Duration;

use davit_sdk::{enqueue, prelude::*, resource};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::{
    claims::Claim,
    devices::ResourceClaim,
    pods::Pod,
    reconcile::Status,
    selection::{Namespace, Selection},
    services::Service,
};
use super::{ImageStream, resource_quota::ResourceQuota, spec::Spec};
use crate::{
    frame::Part,
    kinds::{ConfigMap, Secret},
    loose::ReplicationController,
    settings::Settings,
};

pub const NAME: &str = "openshift.io/cluster-quota-reconciliation";
/// Quotas by the namespaces in their status.
const BY_NAMESPACE: &str = "quota-namespace";
/// Quotas by each `RESOURCE` that they limit, and by `RESOURCE/QUOTA`.
const BY_RESOURCE: &str = "quota-resource";

#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ClusterQuotaSettings {
    /// Further resources that `count/` keys may name, such as `deployments.apps`. `*` asks to read every resource.
    counted_resources: Vec<String>,
}

impl Default for ClusterQuotaSettings {
    fn default() -> Self {
        Self { counted_resources: vec!["*".into()] }
    }
}

#[derive(Serialize, Deserialize)]
struct Quota {
    metadata: Meta,
    /// Read by [`Quota::spec`], so that a malformed one can be reported on its object.
    #[serde(default)]
    spec: Value,
    status: Option<Status>,
}
resource!(Quota, "quota.openshift.io/v1", "ClusterResourceQuota", "clusterresourcequotas", Cluster);

impl Quota {
    fn spec(&self) -> Result<Spec> {
        Ok(Option::deserialize(&self.spec["quota"]).context("spec.quota")?.unwrap_or_default())
    }

    fn selection(&self) -> Result<Selection> {
        Selection::read(&self.spec["selector"]).context("spec.selector")
    }
}

pub fn declare(settings: &Settings) -> Result<Part> {
    // A quota's own status write runs it again. That covers what changed in a namespace before the status listed it.
    let quotas = Watch::of::<Quota>()
        .index(BY_NAMESPACE, "/status/namespaces/*/namespace")
        .index_with(BY_RESOURCE, |_, quota| limited_resources(&quota))
        .index_with(selection::QUOTAS, |_, quota| quota.selection().iter().map(Selection::term).collect());
    let namespaces = Watch::of::<Partial<Namespace>>()
        .on_paths(&["/metadata/labels", "/metadata/annotations"])
        .index_with(selection::NAMESPACES, |_, namespace| selection::filed_under(&namespace.metadata))
        .map(|_, namespace| selection::quotas_of(&namespace.metadata));
    let controller = Controller::new(NAME, route)
        .watch(quotas)
        .watch(namespaces)
        .watch(usage_of::<Pod>(pods::PATHS))
        .watch(usage_of::<Service>(&["/spec"]))
        .watch(usage_of::<Claim>(&["/metadata/annotations", "/spec", "/status"]))
        .watch(usage_of::<ResourceClaim>(&[]).optional())
        .watch(usage_of::<Partial<ConfigMap>>(&[]))
        .watch(usage_of::<Partial<Secret>>(&[]))
        .watch(usage_of::<Partial<ReplicationController>>(&[]))
        .watch(usage_of::<Partial<ResourceQuota>>(&[]))
        .watch(usage_of::<Partial<ImageStream>>(&[]).optional())
        .workers(5)
        .resync(Duration::from_secs(300));
    let part = Part::new()
        .controller(controller)
        .right(Right::to::<Quota>(&["update"]).subresource("status"))
        .right(Right::events())
        // One call reads every pod that a quota covers.
        .cpu(Duration::from_secs(20));
    let counted = &settings.cluster_resource_quota.counted_resources;
    counted.iter().try_fold(part, |part, resource| Ok(part.right(counted::right(resource)?)))
}

/// Watches a counted kind for the quotas that cover an object's namespace and limit its kind.
fn usage_of<K: Resource + 'static>(paths: &[&str]) -> Watch<Settings, K> {
    Watch::of::<K>().everywhere().on_paths(paths).map(|_, object| {
        let mut keys = vec![];
        for quota in quotas(BY_NAMESPACE, object.metadata().namespace())? {
            keys.extend(quotas(BY_RESOURCE, &format!("{}/{quota}", K::kind()))?);
        }
        Ok(keys)
    })
}

fn quotas(index: &str, value: &str) -> Result<Vec<Key>> {
    Partial::<Quota>::api().indexed(index, value).items().map(|quota| Ok(quota?.key())).collect()
}

fn limited_resources(quota: &Quota) -> Vec<String> {
    let hard = quota.spec().unwrap_or_default().hard;
    let resources = meter::by_resource(&hard).into_keys();
    resources.flat_map(|resource| [resource.into(), format!("{resource}/{}", quota.metadata.name)]).collect()
}

/// A key is a quota's name, or `count/RESOURCE` from a watch that was added at run time.
fn route(settings: &Settings, key: &Key) -> Result<Action> {
    if let Some(resource) = key.as_str().strip_prefix("count/") {
        enqueue(NAME, quotas(BY_RESOURCE, resource)?)?;
        return Ok(Done);
    }
    Quota::api().get(key)?.map_or(Ok(Done), |quota| reconcile::reconcile(settings, quota))
}
