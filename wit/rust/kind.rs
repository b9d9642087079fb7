//! The parts of a kind's name.

use std::fmt;

use crate::Kind;

impl Kind {
    /// `Kind::new("apps/v1", "Deployment", "deployments")`.
    pub fn new(api_version: impl Into<String>, name: impl Into<String>, plural: impl Into<String>) -> Self {
        Self { api_version: api_version.into(), name: name.into(), plural: plural.into() }
    }

    /// The API group, which is empty for the core group.
    pub fn group(&self) -> &str {
        Self::group_of(&self.api_version)
    }

    /// The API group of an `apiVersion`.
    pub fn group_of(api_version: &str) -> &str {
        api_version.split_once('/').map_or("", |(group, _)| group)
    }
}

/// As kubectl names it: `deployments.apps`, `secrets`.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.group() {
            "" => f.write_str(&self.plural),
            group => write!(f, "{}.{group}", self.plural),
        }
    }
}
