//! What a notification is about. These go into URLs, so each is checked wherever it comes from, the ledger included.

use std::fmt;

use serde::{Deserialize, Serialize};

/// `owner/name`, in lower case.
#[derive(Clone, Debug, PartialEq)]
pub struct Repository(String);

/// `owner/name@sha`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Commit {
    pub repository: Repository,
    pub sha: String,
}

/// `owner/name#id`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Deployment {
    repository: Repository,
    id: i64,
}

impl Repository {
    pub fn parse(text: &str) -> Option<Self> {
        let is_name = |name: &str| {
            !matches!(name, "" | "." | "..") && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-".contains(&b))
        };
        let (owner, name) = text.split_once('/')?;
        (text.len() <= 256 && is_name(owner) && is_name(name)).then(|| Self(text.to_ascii_lowercase()))
    }

    /// Its path in the API.
    pub fn path(&self) -> String {
        format!("/repos/{}", self.0)
    }
}

impl Commit {
    /// `None` for a branch, a tag or a chart's version.
    pub fn new(repository: Repository, revision: &str) -> Option<Self> {
        let is_hash = matches!(revision.len(), 40 | 64) && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash.then(|| Self { repository, sha: revision.to_ascii_lowercase() })
    }

    pub fn path(&self) -> String {
        format!("{}/commits/{}", self.repository.path(), self.sha)
    }
}

impl Deployment {
    pub fn parse(repository: &str, id: &str) -> Option<Self> {
        let id = id.parse().ok().filter(|_| id.bytes().all(|byte| byte.is_ascii_digit()))?;
        Some(Self { repository: Repository::parse(repository)?, id })
    }

    pub fn path(&self) -> String {
        format!("{}/deployments/{}", self.repository.path(), self.id)
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.repository, self.sha)
    }
}

impl fmt::Display for Deployment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}#{}", self.repository, self.id)
    }
}

impl TryFrom<String> for Commit {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let commit = text.split_once('@').and_then(|(repository, sha)| Self::new(Repository::parse(repository)?, sha));
        commit.ok_or("not a commit")
    }
}

impl TryFrom<String> for Deployment {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.split_once('#').and_then(|(repository, id)| Self::parse(repository, id)).ok_or("not a Deployment")
    }
}

impl From<Commit> for String {
    fn from(commit: Commit) -> Self {
        commit.to_string()
    }
}

impl From<Deployment> for String {
    fn from(deployment: Deployment) -> Self {
        deployment.to_string()
    }
}
