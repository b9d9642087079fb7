//! In which order the Builds of one BuildConfig run.

use davit_sdk::prelude::*;
use serde_json::json;

use super::model::{self, NUMBER, POLICY, Phase};
use crate::{kinds::patch_as_read, loose::Build};

fn policy(build: &Build) -> &str {
    build.metadata.labels.get(POLICY).map_or("Serial", String::as_str)
}

/// Under `SerialLatestOnly`, it cancels older Builds that have not begun.
pub fn may_start(build: &Build) -> Result<bool> {
    let Some(config) = build.config() else { return Ok(true) };
    let namespace = &build.metadata.namespace;
    let active = model::siblings(namespace, config, &[Phase::Pending, Phase::Running])?;
    if policy(build) == "Parallel" {
        return Ok(active.iter().all(|other| policy(other) == "Parallel"));
    }
    if policy(build) != "SerialLatestOnly" && !active.is_empty() {
        return Ok(false);
    }
    let mut waiting = model::siblings(namespace, config, &[Phase::New])?;
    waiting.retain(|other| other.metadata.deletion_timestamp.is_none() && other.metadata.uid != build.metadata.uid);
    if let Some(unnumbered) =
        waiting.iter().chain(waiting.first().map(|_| build)).find(|other| other.number().is_none())
    {
        bail!("the Build {} has no number in its annotation {NUMBER}", unnumbered.metadata.name);
    }
    let is_older = |other: &&Build| other.number() < build.number();
    if policy(build) == "SerialLatestOnly" {
        let idle = waiting.iter().chain(active.iter().filter(|other| other.phase() == Phase::Pending));
        for other in idle.filter(is_older).filter(|other| other.status["cancelled"] != true) {
            patch_as_read(Build::api(), &other.metadata, json!({"status": {"cancelled": true}}))?;
        }
    }
    Ok(active.is_empty() && !waiting.iter().any(|other| is_older(&other)))
}

/// The Builds that may be able to start now that this one has moved on.
pub fn next_in_line(build: &Build) -> Result<Vec<Key>> {
    let Some(config) = build.config() else { return Ok(vec![]) };
    let mut waiting = model::siblings(&build.metadata.namespace, config, &[Phase::New])?;
    waiting.retain(|other| other.metadata.deletion_timestamp.is_none());
    let first = waiting.iter().map(Build::number).min();
    Ok(waiting
        .iter()
        .filter(|other| Some(other.number()) == first || policy(other) == "Parallel")
        .map(Build::key)
        .collect())
}
