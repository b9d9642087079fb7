//! What the admin sets.

use std::{fmt, num::NonZeroU64, time::Duration};

use davit_sdk::{Interval, Timestamp, name, prelude::*};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{link, site::Site};

/// The credentials are under `secrets`: `token`, or the `privateKey` of a GitHub App.
#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// The GitHub App's ID or client ID.
    pub app_id: Option<AppId>,
    /// The ID of the App's installation.
    pub installation_id: Option<NonZeroU64>,
    /// The address of GitHub Enterprise, such as `https://git.example.com`.
    #[serde(rename = "enterpriseUrl")]
    #[schemars(with = "String")]
    pub site: Site,
    /// Whether to comment on the commit when no pull request is related.
    pub commit_comments: bool,
    /// How long after a sync its health is believed.
    pub settle_delay: Interval,
    /// How often a Deployment that GitHub does not know is looked for.
    pub not_found_interval: Interval,
    /// For how long after the sync it is looked for.
    pub not_found_timeout: Interval,
    /// The address of Argo CD, in place of `url` in ConfigMap `argocd-cm`.
    pub argocd_url: Option<String>,
    /// Where Argo CD is installed.
    pub argocd_namespace: String,
    /// On first sight of an Application, a sync that ended longer ago than this is not reported.
    pub adopt_window: Interval,
    /// How long a notification is tried.
    pub give_up_after: Interval,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected the App's ID or client ID")]
pub enum AppId {
    Number(NonZeroU64),
    Text(String),
}

impl fmt::Display for AppId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        let seconds = |seconds| Interval(Duration::from_secs(seconds));
        Self {
            app_id: None,
            installation_id: None,
            site: Site::default(),
            commit_comments: false,
            settle_delay: seconds(30),
            not_found_interval: seconds(30),
            not_found_timeout: seconds(600),
            argocd_url: None,
            argocd_namespace: "argocd".into(),
            adopt_window: seconds(600),
            give_up_after: seconds(24 * 3600),
        }
    }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        ensure!(self.app_id.as_ref().is_none_or(|id| !id.to_string().is_empty()), "appId: is empty");
        for (key, interval) in [("notFoundInterval", self.not_found_interval), ("giveUpAfter", self.give_up_after)] {
            ensure!(interval.0.as_secs() >= 1, "{key}: must be at least 1s");
        }
        if let Some(url) = &self.argocd_url {
            ensure!(link::is_web_url(url), "argocdUrl: {url:?} is not a URL such as https://argocd.example.com");
        }
        let namespace = &self.argocd_namespace;
        ensure!(name::is_label(namespace), "argocdNamespace: {namespace:?} cannot be the name of a namespace");
        Ok(())
    }
}

/// `time + delay`, for times and delays that others choose.
pub fn after(time: Timestamp, delay: Duration) -> Timestamp {
    time.checked_add(delay).unwrap_or(Timestamp::MAX)
}
