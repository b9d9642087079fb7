//! The seam to the Kubernetes API.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use davit_contract::{Cause, Error, Kind, Operation, Served};
use futures::{TryStreamExt, stream::BoxStream};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

/// A reply's bytes as they arrive.
pub type Body = BoxStream<'static, Result<Bytes, Error>>;

/// An API server, or something that acts like one. It never repeats a request: the engine owns retries and deadlines.
#[async_trait]
pub trait Cluster: Send + Sync + 'static {
    /// Sends a request. A reply that is not a success is an error.
    async fn open(&self, request: &Request<'_>) -> Result<Body, Error>;

    /// The kinds of one `apiVersion`; none if it is not served.
    async fn kinds(&self, api_version: &str) -> Result<Vec<Served>, Error>;

    /// The `apiVersion`s of a group, the preferred one first; none if it is not served.
    async fn versions(&self, group: &str) -> Result<Vec<String>, Error>;
}

/// One request. Empty strings stand for parts that are absent.
#[derive(Clone, Debug)]
pub struct Request<'a> {
    /// Who to impersonate; empty for the host itself.
    pub user: &'a str,
    pub kind: &'a Kind,
    pub namespace: &'a str,
    pub name: &'a str,
    pub subresource: &'a str,
    pub labels: &'a str,
    pub fields: &'a str,
    pub metadata_only: bool,
    /// The server is to check a write, and store nothing.
    pub dry_run: bool,
    pub verb: Verb<'a>,
}

#[derive(Clone, Debug)]
pub enum Verb<'a> {
    Get,
    /// One page of a consistent list. A limit of 0 is none.
    List {
        limit: u32,
        after: &'a str,
    },
    /// Events after a resourceVersion, one a line, with bookmarks.
    Watch {
        since: &'a str,
        timeout: Duration,
    },
    Write {
        operation: Operation,
        manager: &'a str,
        body: Bytes,
    },
}

impl Verb<'_> {
    /// A write of the host's own.
    pub fn write(operation: Operation, body: &Value) -> Self {
        Self::Write { operation, manager: "davit", body: body.to_string().into() }
    }
}

impl<'a> Request<'a> {
    pub fn new(verb: Verb<'a>, kind: &'a Kind, namespace: &'a str) -> Self {
        Self {
            user: "",
            kind,
            namespace,
            name: "",
            subresource: "",
            labels: "",
            fields: "",
            metadata_only: false,
            dry_run: false,
            verb,
        }
    }
}

/// What the engine reads of a `Status`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Status {
    pub kind: String,
    pub code: u16,
    reason: String,
    message: String,
    pub details: Details,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Details {
    name: String,
    pub uid: String,
    pub retry_after_seconds: u64,
}

impl Status {
    pub fn parse(json: &[u8]) -> Self {
        serde_json::from_slice(json).unwrap_or_default()
    }

    pub fn of(error: &Error) -> Self {
        Self::parse(error.status.as_deref().unwrap_or_default())
    }
}

/// The error for a reply that is not a success.
pub fn error_from_reply(code: u16, body: &[u8]) -> Error {
    let status = Status::parse(body);
    let cause = match code {
        // A path that is not served gives plain text, or a `Status` that names no object.
        404 if status.details.name.is_empty() => Cause::NotServed,
        404 => Cause::NotFound,
        409 if status.reason == "AlreadyExists" => Cause::AlreadyExists,
        409 => Cause::Conflict,
        401 | 403 => Cause::Forbidden,
        410 => Cause::Expired,
        413 | 429 => Cause::OverLimit,
        400..500 if code != 408 => Cause::Invalid,
        _ => Cause::Unavailable,
    };
    if status.kind == "Status" {
        return Error { cause, message: status.message, status: Some(body.into()) };
    }
    cause.error(format!(
        "the API server answered {code}: {}",
        String::from_utf8_lossy(&body[..body.len().min(200)]).trim()
    ))
}

/// The largest reply that is held whole.
pub(crate) const MAX_REPLY: usize = 16 << 20;

/// The whole of a reply, or `None` if it is larger than 16 MiB.
pub async fn collect(mut body: Body) -> Result<Option<Vec<u8>>, Error> {
    let mut whole = Vec::new();
    while let Some(chunk) = body.try_next().await? {
        if whole.len() + chunk.len() > MAX_REPLY {
            return Ok(None);
        }
        whole.extend_from_slice(&chunk);
    }
    Ok(Some(whole))
}

/// Sends a request and decodes its reply.
pub async fn exchange<T: DeserializeOwned>(cluster: &dyn Cluster, request: &Request<'_>) -> Result<T, Error> {
    let reply = within(REQUEST_LIMIT, async { collect(cluster.open(request).await?).await }).await?;
    serde_json::from_slice(&reply.ok_or_else(too_large)?).map_err(crate::cache::unreadable)
}

pub(crate) fn too_large() -> Error {
    Cause::Unavailable.error("the reply is larger than 16 MiB")
}

/// Gives up on the API server after `limit`.
pub(crate) async fn within<T>(limit: Duration, call: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let late = |_| Cause::Unavailable.error(format!("the API server was silent for {} s", limit.as_secs()));
    tokio::time::timeout(limit, call).await.map_err(late)?
}

/// A little longer than the API server's own limit on a request.
pub(crate) const REQUEST_LIMIT: Duration = Duration::from_secs(65);
