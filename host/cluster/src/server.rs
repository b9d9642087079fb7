//! Sending requests.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use async_trait::async_trait;
use bytes::Bytes;
use davit_contract::{Cause, Error, Served};
use davit_engine::{Body, Cluster, Request, collect, error_from_reply};
use http::{Method, StatusCode};
use parking_lot::{Mutex, RwLock};
use serde::de::DeserializeOwned;
use tower::ServiceExt;

use crate::{
    Target,
    connect::{self, Client, broken},
    discovery::{Group, GroupList, ResourceList},
    request,
};

const FIRST_CONTACT: Duration = Duration::from_secs(15);
/// The least time between two readings of the kubeconfig.
const RELOAD_SPACING: Duration = Duration::from_secs(5);

pub struct ApiServer {
    target: Target,
    url: String,
    /// The client, and when its credentials were read.
    client: RwLock<(Client, Instant)>,
    requests: Mutex<HashMap<(Method, Option<StatusCode>), u64>>,
}

impl ApiServer {
    /// Checks that the server answers, and takes the credentials.
    pub async fn connect(target: Target) -> Result<Self, connect::Error> {
        let config = target.config().await?;
        let url = config.cluster_url.to_string();
        let client = RwLock::new((connect::client(config)?, Instant::now()));
        let server = Self { target, url, client, requests: Mutex::default() };
        let why = match tokio::time::timeout(FIRST_CONTACT, server.send(request::get("/api"))).await {
            Ok(Ok(_)) => return Ok(server),
            Ok(Err(error)) => error.message,
            Err(_) => format!("no answer in {} s", FIRST_CONTACT.as_secs()),
        };
        Err(connect::Error::Unreachable { url: server.url, why })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// How many requests have had each method and answer.
    pub fn requests(&self) -> HashMap<(Method, Option<StatusCode>), u64> {
        self.requests.lock().clone()
    }

    /// The names of all API groups, the core one first.
    pub async fn groups(&self) -> Result<Vec<String>, Error> {
        let named = self.document::<GroupList>("/apis").await?.groups.into_iter().map(|group| group.name);
        Ok(std::iter::once(String::new()).chain(named).collect())
    }

    async fn send(&self, request: http::Result<http::Request<Bytes>>) -> Result<Body, Error> {
        let request = request.map_err(|error| Cause::Invalid.error(format!("cannot form the request: {error}")))?;
        let (client, method) = (self.client.read().0.clone(), request.method().clone());
        let response = client.oneshot(request).await;
        *self.requests.lock().entry((method, response.as_ref().ok().map(|it| it.status()))).or_default() += 1;
        let (head, body) = response?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        if head.status == StatusCode::UNAUTHORIZED {
            Box::pin(self.reload_credentials()).await;
        }
        let mut error = error_from_reply(head.status.as_u16(), &collect(body).await.ok().flatten().unwrap_or_default());
        // Priority and Fairness turns requests away in plain text, with the wait in a header.
        let wait =
            head.headers.get(http::header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse::<u64>().ok());
        if let (None, Some(seconds)) = (&error.status, wait) {
            let status = serde_json::json!({"kind": "Status", "code": head.status.as_u16(), "details": {"retryAfterSeconds": seconds}});
            error.status = Some(status.to_string().into());
        }
        Err(error)
    }

    /// kube refreshes tokens by itself, but not a client certificate or a token written in the kubeconfig.
    async fn reload_credentials(&self) {
        {
            let (_, read_at) = &mut *self.client.write();
            if read_at.elapsed() < RELOAD_SPACING {
                return;
            }
            *read_at = Instant::now();
        }
        // Someone may have switched the kubeconfig's context since, and the plugins must not follow to another cluster.
        let config = self.target.config().await.ok().filter(|config| config.cluster_url.to_string() == self.url);
        if let Some(Ok(client)) = config.map(connect::client) {
            self.client.write().0 = client;
        }
    }

    /// A discovery document; an empty one if it is not served.
    async fn document<T: DeserializeOwned + Default>(&self, path: &str) -> Result<T, Error> {
        match self.send(request::get(path)).await {
            Ok(body) => {
                serde_json::from_slice(&collect(body).await?.unwrap_or_default()).map_err(|error| broken(&error))
            }
            Err(error) if matches!(error.cause, Cause::NotServed | Cause::NotFound) => Ok(T::default()),
            Err(error) => Err(error),
        }
    }
}

#[async_trait]
impl Cluster for ApiServer {
    async fn open(&self, request: &Request<'_>) -> Result<Body, Error> {
        self.send(request::build(request)).await
    }

    async fn kinds(&self, api_version: &str) -> Result<Vec<Served>, Error> {
        Ok(self.document::<ResourceList>(&request::root(api_version)).await?.into_kinds(api_version))
    }

    async fn versions(&self, group: &str) -> Result<Vec<String>, Error> {
        match group {
            "" => Ok(vec!["v1".into()]),
            group => Ok(self.document::<Group>(&format!("/apis/{group}")).await?.into_versions()),
        }
    }
}
