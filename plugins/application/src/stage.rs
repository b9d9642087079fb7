//! The points in an Application's life that are reported.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Stage {
    Running,
    Succeeded,
    Failed,
    Error,
    Healthy,
    Degraded,
    Missing,
    Deleting,
}

/// The state of a deployment status.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Queued,
    InProgress,
    Success,
    Failure,
    Inactive,
    /// One that only others post.
    #[serde(other)]
    Other,
}

impl Stage {
    pub fn of_phase(phase: &str) -> Option<Self> {
        match phase {
            "Running" => Some(Self::Running),
            "Succeeded" => Some(Self::Succeeded),
            "Failed" => Some(Self::Failed),
            "Error" => Some(Self::Error),
            _ => None,
        }
    }

    /// Only for a sync that has settled.
    pub fn of_health(health: &str) -> Option<Self> {
        match health {
            "Healthy" => Some(Self::Healthy),
            "Degraded" => Some(Self::Degraded),
            _ => None,
        }
    }

    pub fn is_health(self) -> bool {
        matches!(self, Self::Healthy | Self::Degraded)
    }

    pub fn state(self) -> State {
        match self {
            Self::Running => State::Queued,
            Self::Succeeded => State::InProgress,
            Self::Healthy => State::Success,
            Self::Failed | Self::Error | Self::Degraded => State::Failure,
            Self::Missing | Self::Deleting => State::Inactive,
        }
    }

    /// The source of events about a comment, or else a status, of this stage.
    pub fn source(self, is_comment: bool) -> &'static str {
        match (self, is_comment) {
            (Self::Missing | Self::Deleting, _) => "application-deletion-deployment",
            (Self::Healthy | Self::Degraded, true) => "application-health-comment",
            (Self::Healthy | Self::Degraded, false) => "application-health-deployment",
            (_, true) => "application-phase-comment",
            (_, false) => "application-phase-deployment",
        }
    }
}

/// The names go into the IDs of notifications, so they may never change.
impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
