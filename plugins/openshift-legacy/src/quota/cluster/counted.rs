//! Kinds of which only the number matters. Those that no declared watch covers are found by discovery.

use std::time::Duration;

use davit_sdk::{Kind, Timestamp, discover, log, memo, name, now, prelude::*, watch_metadata};

use super::ClusterQuotaSettings;
use crate::{
    kinds::{ConfigMap, Secret},
    loose::{ImageStream, ReplicationController},
    quota::resource_quota::ResourceQuota,
    settings::right_on,
};

/// How long an answer from discovery is used.
pub const REDISCOVERY: Duration = Duration::from_secs(30);

/// Whether `text` has the form `PLURAL` or `PLURAL.GROUP`.
pub fn is_resource(text: &str) -> bool {
    name::is_subdomain(text)
}

/// What an entry of `countedResources` asks for.
pub fn right(resource: &str) -> Result<Right> {
    Ok(right_on(resource, &["get", "list", "watch"]).context("clusterResourceQuota.countedResources")?.everywhere())
}

/// The kind of a resource, which is watched from now on. `None` if it cannot be counted.
pub fn kind(resource: &str, settings: &ClusterQuotaSettings) -> Result<Option<Kind>> {
    let watched = [ConfigMap::kind, Secret::kind, ReplicationController::kind, ResourceQuota::kind, ImageStream::kind];
    if let Some(kind) = watched.iter().map(|kind| kind()).find(|kind| kind.to_string() == resource) {
        return Ok(Some(kind));
    }
    if !settings.counted_resources.iter().any(|allowed| allowed == "*" || allowed == resource) {
        log::warn(format_args!("count/{resource} is left out: clusterResourceQuota.countedResources lacks it"));
        return Ok(None);
    }
    let Some(kind) = discovered(resource)? else { return Ok(None) };
    watch_metadata(&kind, &Key::new("count", resource))?;
    Ok(Some(kind))
}

fn discovered(resource: &str) -> Result<Option<Kind>> {
    let ((plural, group), entry) = (split(resource), format!("cluster-quota/{resource}"));
    let known = memo::get::<(Timestamp, Option<(String, String)>)>(&entry).filter(|(until, _)| now() < *until);
    let found = match known {
        Some((_, found)) => found,
        None => {
            let served = discover(group)?.into_iter().find(|served| served.kind.plural == plural).filter(|served| {
                let has = |verb: &&str| served.verbs.iter().any(|known| known == verb);
                served.namespaced && ["create", "list", "watch", "delete"].iter().all(has)
            });
            let found = served.map(|served| (served.kind.api_version, served.kind.name));
            memo::set(&entry, &(now() + REDISCOVERY, &found))?;
            found
        }
    };
    Ok(found.map(|(api_version, name)| Kind::new(api_version, name, plural)))
}

fn split(resource: &str) -> (&str, &str) {
    resource.split_once('.').unwrap_or((resource, ""))
}
