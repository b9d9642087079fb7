//! Delivers a status to a Deployment.

use std::time::Duration;

use davit_sdk::{Timestamp, now};
use serde::Deserialize;

use super::{Attempt, Step};
use crate::{
    github::Failure,
    ledger::Status,
    settings::after,
    stage::{Stage, State},
    subject::Deployment,
};

pub const ERROR: &str = "CreateDeploymentStatusError";
/// How far the clocks of the cluster and of GitHub may differ.
const SKEW: Duration = Duration::from_secs(5);

/// The operation that a status tells of.
pub struct Sync {
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Created {
    created_at: Timestamp,
}

#[derive(Deserialize)]
struct Posted {
    id: u64,
    state: State,
    description: Option<String>,
}

impl Attempt<'_> {
    /// `annotated` is the Deployment that the Application names now.
    pub(super) fn status(
        &self,
        status: &mut Status,
        sync: &Sync,
        annotated: Option<&Deployment>,
    ) -> Result<Step, Failure> {
        let url = format!("{}{}", self.settings.site.api, status.subject.path());
        match self.look_and_post(status, sync, &url) {
            Err(Failure::Refused { status: 404, .. }) => {
                let is_awaited = status.body.state != State::Inactive && annotated == Some(&status.subject);
                Ok(if is_awaited { self.await_deployment(sync, &url) } else { Step::Finished })
            }
            result => result,
        }
    }

    fn look_and_post(&self, Status { subject, body }: &mut Status, sync: &Sync, url: &str) -> Result<Step, Failure> {
        let (stage, path) = (self.stage, format!("{}/statuses", subject.path()));
        let turn = self.github.turn()?;
        if stage != Stage::Deleting
            && let Some(ended_at) = sync.ended_at
            && after(ended_at, SKEW) < self.github.get::<Created>(&subject.path())?.created_at
        {
            // The annotation came ahead of the sync that it is for.
            return Ok(Step::Finished);
        }

        let mut newest: Option<Posted> = None;
        for posted in self.github.list::<Posted>(&path) {
            newest = newest.into_iter().chain([posted?]).max_by_key(|posted| posted.id);
        }
        if let Some(Posted { state, description, .. }) = newest {
            if state == State::Success && body.state != State::Inactive {
                // Another status would run the repository's workflows again.
                self.reporter.normal("DeploymentAlreadyHealthy", format!("{url} is a success; {stage} is skipped"));
                return Ok(Step::Finished);
            }
            if state == body.state && description.unwrap_or_default() == body.description {
                return Ok(Step::Finished);
            }
        }

        match self.github.post(turn, &path, body) {
            Err(Failure::Refused { status: 422, .. }) if body.log_url.is_some() || body.environment_url.is_some() => {
                (body.log_url, body.environment_url) = (None, None);
                Ok(Step::Continue)
            }
            posted => posted.map(|()| {
                self.reporter.normal("CreatedDeploymentStatus", format!("reported {stage} on {url}"));
                Step::Finished
            }),
        }
    }

    /// The manifests may arrive ahead of the annotation that names their Deployment.
    fn await_deployment(&self, sync: &Sync, url: &str) -> Step {
        let (interval, timeout) = (self.settings.not_found_interval.0, self.settings.not_found_timeout.0);
        if sync.ended_at.or(sync.started_at).is_some_and(|since| now() < after(since, timeout)) {
            let message = format!("{url} does not exist; the next try is in {}s", interval.as_secs());
            self.reporter.normal("DeploymentNotFound", message);
            return Step::Retry(interval);
        }
        let message = format!("{url} does not exist, and is no longer looked for");
        self.reporter.warning("DeploymentNotFoundRetryTimeout", message);
        Step::Abandon
    }
}
