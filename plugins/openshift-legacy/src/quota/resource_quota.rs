//! Keeps the ImageStream entries in the status of ordinary ResourceQuotas, beside those of Kubernetes' own controller.

use std::{num::NonZeroU32, time::Duration};

use davit_sdk::{Interval, Quantity, prelude::*, resource};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ImageStream, amounts::Usage, count, spec::Spec};
use crate::{frame::Part, settings::Settings};

pub const NAME: &str = "openshift.io/resourcequota";
const OWN_KEYS: [&str; 2] = ["openshift.io/imagestreams", "count/imagestreams.image.openshift.io"];

#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ResourceQuotaSettings {
    /// Quotas handled at once.
    concurrent_syncs: NonZeroU32,
    /// How often every quota is counted again.
    sync_period: Interval,
    /// Accepted, and has no effect: the host's caches need no resync.
    #[serde(rename = "minResyncPeriod")]
    _min_resync_period: Option<Interval>,
}

impl Default for ResourceQuotaSettings {
    fn default() -> Self {
        let (concurrent_syncs, sync_period) = (NonZeroU32::new(5).unwrap(), Interval(Duration::from_secs(12 * 3600)));
        Self { concurrent_syncs, sync_period, _min_resync_period: None }
    }
}

#[derive(Serialize, Deserialize)]
pub struct ResourceQuota {
    metadata: Meta,
    #[serde(default, skip_serializing)]
    spec: Spec,
    #[serde(default)]
    status: Usage,
}
resource!(ResourceQuota, "v1", "ResourceQuota", "resourcequotas", Namespaced);

pub fn declare(settings: &Settings) -> Result<Part> {
    let ResourceQuotaSettings { concurrent_syncs, sync_period: Interval(period), .. } = settings.resource_quota;
    ensure!(period >= Duration::from_secs(1), "resourceQuota.syncPeriod must be at least 1s");
    let streams = Watch::of::<Partial<ImageStream>>().optional().on_paths(&[]).map(|_, stream| {
        let quotas = ResourceQuota::api().within(&stream.metadata.namespace).items().flatten();
        Ok(quotas.filter(ResourceQuota::has_own_key).map(|quota| quota.key()).collect())
    });
    let controller = Controller::of(NAME, reconcile).watch(streams).workers(concurrent_syncs.get()).resync(period);
    Ok(Part::new().controller(controller).right(Right::to::<ResourceQuota>(&["patch"]).subresource("status")))
}

fn reconcile(_: &Settings, quota: ResourceQuota) -> Result<Action> {
    if !quota.has_own_key() {
        return Ok(Done);
    }
    let streams = count(ImageStream::kind(), &quota.metadata.namespace);
    ResourceQuota::api().status().edit(quota.key(), |quota| quota.record(streams.as_ref().ok().copied()))?;
    streams.map(|_| Done)
}

impl ResourceQuota {
    fn has_own_key(&self) -> bool {
        OWN_KEYS.iter().any(|key| self.spec.hard.contains_key(*key))
    }

    /// Without a count, the old entries stay.
    fn record(&mut self, streams: Option<u64>) {
        let (hard, mut status) = (&self.spec.hard, self.status.clone());
        status.hard = hard.clone();
        status.used.retain(|key, _| hard.contains_key(key));
        // An ImageStream meets no scope.
        if let Some(streams) = if self.spec.scopes().is_empty() { streams } else { Some(0) } {
            let own = OWN_KEYS.into_iter().filter(|key| hard.contains_key(*key));
            status.used.extend(own.map(|key| (key.into(), Quantity::from(streams).into())));
        }
        if status != self.status {
            self.status = status;
        }
    }
}
