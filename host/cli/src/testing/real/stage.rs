//! A real API server as one scenario's stage.

use std::{
    collections::HashSet,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use async_trait::async_trait;
use davit_contract::{Cause, Error, Operation, Served};
use davit_engine::{Body, Cluster, Request, Verb, config::Config};
use davit_sim::{
    Clock,
    world::{Stage, whole},
};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::runtime::Handle;

use super::{Parts, roles, until, watches::Watches};

/// How long an expectation may take to come true, without and with the garbage collector and the namespace controller.
const LAG: [Duration; 2] = [Duration::from_secs(2), Duration::from_secs(45)];

pub struct RealStage {
    parts: Arc<Parts>,
    clock: Clock,
    runtime: Handle,
    watches: tokio::sync::Mutex<Watches>,
    seen: Mutex<Seen>,
}

/// What the replies to writes have shown. Objects go by UID.
#[derive(Default)]
struct Seen {
    stamped: HashSet<String>,
    deleted: HashSet<String>,
    owners: HashSet<String>,
    crds: bool,
}

impl RealStage {
    pub(super) fn new(parts: Arc<Parts>, clock: Clock) -> Self {
        Self { parts, clock, runtime: Handle::current(), watches: Default::default(), seen: Mutex::default() }
    }

    pub fn wrote_crds(&self) -> bool {
        self.seen.lock().crds
    }

    /// Blocks the scenario's thread, whose paused clock would otherwise jump ahead while the server works.
    fn wait<T: Send>(&self, work: impl AsyncFnOnce() -> T + Send) -> T {
        let ended = std::thread::scope(|scope| scope.spawn(|| self.runtime.block_on(work())).join());
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }

    async fn write(&self, request: &Request<'_>, operation: Operation, body: &[u8]) -> Result<Vec<u8>, Error> {
        let reply = whole(self.parts.server.open(request).await?).await?;
        let (sent, mut object) = (parse(body), parse(&reply));
        if !matches!(request.subresource, "" | "status" | "finalize") || request.kind.plural == "events" {
            return Ok(reply);
        }
        let is_given = request.user.is_empty() && operation == Operation::Create;
        self.stamp(&mut object, if is_given { &sent["metadata"] } else { &Value::Null }).await.map_err(unavailable)?;
        self.follow_up(request, operation, &object).await.map_err(unavailable)?;
        Ok(object.to_string().into())
    }

    /// Gives an object the scenario's times in place of the server's, and the UID that it was given.
    async fn stamp(&self, object: &mut Value, given: &Value) -> anyhow::Result<()> {
        let now = json!(humantime::format_rfc3339_seconds(UNIX_EPOCH + self.clock.now()).to_string());
        let (metadata, mut stamps) = (&object["metadata"], json!({}));
        let (Some(uid), Some(version)) = (metadata["uid"].as_str(), metadata["resourceVersion"].as_str()) else {
            return Ok(());
        };
        let uid = given["uid"].as_str().unwrap_or(uid);
        if self.seen.lock().stamped.insert(uid.into()) {
            let created = Some(&given["creationTimestamp"]).filter(|time| time.is_string());
            stamps = json!({"uid": uid, "creationTimestamp": created.unwrap_or(&now)});
        }
        if metadata["deletionTimestamp"].is_string() && !self.seen.lock().deleted.contains(uid) {
            stamps["deletionTimestamp"] = now;
        }
        if stamps != json!({})
            && let Some(version) = self.parts.plane.storage().stamp(version, &stamps).await?
        {
            stamps["resourceVersion"] = version.to_string().into();
            json_patch::merge(&mut object["metadata"], &stamps);
        }
        Ok(())
    }

    /// Waits for a CRD to come or go, and for a Namespace to go. Starts the controller manager if it has work: most scenarios leave it none, and
    /// a new one knows of every CRD and of no earlier scenario.
    async fn follow_up(&self, request: &Request<'_>, operation: Operation, object: &Value) -> anyhow::Result<()> {
        let (plane, metadata, is_delete) = (&self.parts.plane, &object["metadata"], operation == Operation::Delete);
        let is_crd = request.kind.plural == "customresourcedefinitions";
        let has_work = {
            let seen = &mut *self.seen.lock();
            let uid = metadata["uid"].as_str().or(object["details"]["uid"].as_str());
            seen.deleted.extend(uid.filter(|_| is_delete).map(String::from));
            let owners = metadata["ownerReferences"].as_array().into_iter().flatten();
            seen.owners.extend(owners.filter_map(|owner| owner["uid"].as_str().map(String::from)));
            seen.crds |= is_crd;
            let mut finalizers = metadata["finalizers"].as_array().into_iter().flatten();
            (is_delete && request.kind.plural == "namespaces")
                || finalizers.any(|name| name == "orphan" || name == "foregroundDeletion")
                || seen.owners.iter().any(|uid| seen.deleted.contains(uid) || !seen.stamped.contains(uid))
        };
        let restarts = is_crd && plane.has_controllers();
        if is_crd && is_delete {
            let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}", request.name);
            let is_gone = until("the CRD to go", async || plane.admin().get(&path).await.is_err());
            // The finalizers of its objects may hold it.
            _ = tokio::time::timeout(LAG[0], is_gone).await;
        } else if is_crd && metadata["deletionTimestamp"].is_null() {
            // Another CRD may have its names.
            _ = tokio::time::timeout(LAG[0], plane.admin().wait_until_served(&object["spec"])).await;
        }
        if restarts {
            plane.stop_controllers();
        }
        if has_work || restarts {
            plane.start_controllers()?;
        }
        if is_delete && request.kind.plural == "namespaces" {
            let path = format!("/api/v1/namespaces/{}", request.name);
            let is_emptied = async || plane.admin().get(&path).await.ok().is_none_or(|now| is_held(&now));
            _ = tokio::time::timeout(LAG[1], until("the Namespace to be emptied", is_emptied)).await;
        }
        Ok(())
    }
}

/// Whether the namespace controller has done what it can, and something else keeps a Namespace.
fn is_held(namespace: &Value) -> bool {
    let has = |list: &Value, wanted: fn(&Value) -> bool| list.as_array().is_some_and(|items| items.iter().any(wanted));
    !has(&namespace["spec"]["finalizers"], |name| name == "kubernetes")
        || has(&namespace["status"]["conditions"], |condition| condition["status"] == "True")
}

fn parse(json: &[u8]) -> Value {
    serde_json::from_slice(json).unwrap_or_default()
}

fn unavailable(error: impl Into<anyhow::Error>) -> Error {
    Cause::Unavailable.error(format!("{:#}", error.into()))
}

#[async_trait]
impl Cluster for RealStage {
    async fn open(&self, request: &Request<'_>) -> Result<Body, Error> {
        let server = &self.parts.server;
        self.wait(async || {
            let reply = match &request.verb {
                Verb::Watch { since, .. } => return self.watches.lock().await.watch(request, since),
                Verb::List { .. } if request.user.is_empty() => self.watches.lock().await.list(server, request).await?,
                Verb::Write { operation, body, .. } => self.write(request, *operation, body).await?,
                _ => whole(server.open(request).await?).await?,
            };
            Ok(stream::iter([Ok(reply.into())]).boxed())
        })
    }

    async fn kinds(&self, api_version: &str) -> Result<Vec<Served>, Error> {
        self.wait(async || self.parts.server.kinds(api_version).await)
    }

    async fn versions(&self, group: &str) -> Result<Vec<String>, Error> {
        self.wait(async || self.parts.server.versions(group).await)
    }
}

impl Stage for RealStage {
    fn catch_up(&self) -> Result<(), Error> {
        self.wait(async || {
            let revision = self.parts.plane.storage().revision().await.map_err(unavailable)?;
            self.watches.lock().await.catch_up(&self.parts.server, revision).await;
            Ok(())
        })
    }

    fn authorize(&self, plugin: &str, config: &Config) -> Result<(), Error> {
        self.wait(async || roles::authorize(self.parts.plane.admin(), plugin, config).await).map_err(unavailable)
    }

    fn lag(&self) -> Option<Duration> {
        Some(LAG[usize::from(self.parts.plane.has_controllers())])
    }
}
