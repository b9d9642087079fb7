//! Deletes the finished Builds that a BuildConfig does not keep.

use davit_sdk::prelude::*;

use super::model::{self, Phase};
use crate::{
    loose::{Build, BuildConfig},
    server,
};

/// What OpenShift's server writes into a new BuildConfig.
const DEFAULT_LIMIT: u64 = 5;

pub fn prune(config: &Key) -> Result<()> {
    let stored = match BuildConfig::api().get(config) {
        Err(error) if error.cause() == Cause::NotServed => None,
        read => read?,
    };
    let Some(BuildConfig { spec, .. }) = stored else { return Ok(()) };
    let default = (!server::BUILDS.is_native()?).then_some(DEFAULT_LIMIT);
    for (field, phases) in [
        ("successfulBuildsHistoryLimit", &[Phase::Complete][..]),
        ("failedBuildsHistoryLimit", &[Phase::Failed, Phase::Error, Phase::Cancelled]),
    ] {
        let Some(limit) = spec[field].as_u64().or(default) else { continue };
        let mut builds = model::siblings(config.namespace(), config.name(), phases)?;
        builds.retain(|build| build.metadata.deletion_timestamp.is_none());
        builds.sort_by_key(|build| (build.metadata.creation_timestamp, build.number()));
        let surplus = builds.len().saturating_sub(limit.try_into().unwrap_or(usize::MAX));
        builds[..surplus].iter().try_for_each(|build| Build::api().delete(build).map(drop))?;
    }
    Ok(())
}
