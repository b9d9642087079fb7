//! The API server that all subjects share.

use std::{
    collections::HashMap,
    fs,
    ops::Range,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use davit_control_plane::Options;
use davit_tests::{Cluster, block_on, until};
use futures::{StreamExt, TryStreamExt, stream};
use http::Method;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::process;

const WRITE_VERBS: [&str; 6] = ["POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"];

pub struct Server {
    pub cluster: Cluster,
    /// How many objects of each sort have been made.
    made: Mutex<HashMap<&'static str, usize>>,
    /// The lines that a controller logs if it hashes every Pod.
    pub digests: Mutex<Vec<String>>,
}

/// What the server's metrics say of the benchmark's kinds.
#[derive(Default)]
pub struct Requests {
    /// Refused ones included, and the harness's patches left out.
    pub writes: usize,
    pub lists: usize,
    /// Those that are open.
    pub pod_watches: usize,
}

impl Server {
    pub fn start(dir: &Path) -> Self {
        let (made, digests) = Default::default();
        Self { cluster: Cluster::start(Options { parent: Some(dir.into()), ..Options::default() }), made, digests }
    }

    /// The numbers of the objects of a sort that the caller must make for there to be `count`.
    pub fn grow(&self, sort: &'static str, count: usize) -> Result<Range<usize>> {
        let before = self.made.lock().insert(sort, count).unwrap_or(0);
        ensure!(before <= count, "there are {before} {sort} already");
        Ok(before..count)
    }

    pub fn admin_token(&self) -> Result<String> {
        let config: Value = serde_json::from_slice(&fs::read(self.cluster.plane.kubeconfig())?)?;
        Ok(config["users"][0]["user"]["token"].as_str().context("the kubeconfig has no token")?.into())
    }

    /// Makes namespaces, and waits until they can take Pods.
    pub fn namespaces(&self, names: &[String]) {
        names.iter().for_each(|name| self.cluster.namespace(name));
        for name in names {
            let account = format!("/api/v1/namespaces/{name}/serviceaccounts/default");
            until(&account, || !self.cluster.get(&account).is_null());
        }
    }

    pub async fn post(&self, path: &str, object: &Value) -> Result<Value> {
        Ok(self.cluster.admin().send(Method::POST, path, "application/json", Some(object)).await?)
    }

    /// A kubeconfig for a new ServiceAccount with these RBAC rules. Priority and Fairness treats it as Davit's.
    pub fn kubeconfig(&self, name: &str, rules: Value) -> Result<String> {
        let (rbac, metadata) = ("rbac.authorization.k8s.io/v1", json!({"name": name}));
        self.cluster.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}));
        self.cluster.apply(json!({"apiVersion": rbac, "kind": "ClusterRole", "metadata": metadata, "rules": rules}));
        self.cluster.apply(json!({
            "apiVersion": rbac, "kind": "ClusterRoleBinding", "metadata": metadata,
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "ServiceAccount", "namespace": "default", "name": name}],
        }));
        let path = format!("/api/v1/namespaces/default/serviceaccounts/{name}/token");
        let mut reply = block_on(self.post(&path, &json!({"spec": {"expirationSeconds": 86_400}})))?;
        let mut config: Value = serde_json::from_slice(&fs::read(self.cluster.plane.host_kubeconfig())?)?;
        config["users"][0]["user"]["token"] = reply["status"]["token"].take();
        Ok(config.to_string())
    }

    /// Its processor time so far, in seconds.
    pub fn cpu(&self) -> Result<f64> {
        process::cpu(self.cluster.plane.server_id().context("the API server is not running")?)
    }

    /// Gives it a few seconds to finish what it is doing, so that one run does not pay for the last.
    pub fn settle(&self) -> Result<()> {
        let start = Instant::now();
        loop {
            let before = self.cpu()?;
            thread::sleep(Duration::from_millis(100));
            if self.cpu()? - before < 0.015 || start.elapsed() > Duration::from_secs(5) {
                return Ok(());
            }
        }
    }

    pub fn requests(&self) -> Result<Requests> {
        let (metrics, mut requests) = (self.cluster.get("/metrics"), Requests::default());
        for line in metrics.as_str().context("the API server's metrics are not text")?.lines() {
            let has =
                |label, values: &[&str]| values.iter().any(|value| line.contains(&format!(",{label}=\"{value}\"")));
            let total = match line.split('{').next() {
                Some("apiserver_longrunning_requests") if has("resource", &["pods"]) => &mut requests.pod_watches,
                Some("apiserver_request_total") if has("resource", &["configmaps", "secrets", "pods", "replicas"]) => {
                    match (has("verb", &WRITE_VERBS), has("verb", &["LIST"])) {
                        // How the harness changes a source.
                        _ if has("resource", &["configmaps"]) && has("verb", &["PATCH"]) => continue,
                        (true, _) => &mut requests.writes,
                        (_, true) => &mut requests.lists,
                        _ => continue,
                    }
                }
                _ => continue,
            };
            *total += line.rsplit(' ').next().unwrap_or_default().parse::<f64>()? as usize;
        }
        Ok(requests)
    }
}

/// Makes requests for several items at a time, and returns the results in order.
pub fn each<T, R>(items: impl IntoIterator<Item = T>, request: impl AsyncFn(T) -> Result<R>) -> Result<Vec<R>> {
    block_on(stream::iter(items).map(|item| request(item)).buffered(16).try_collect())
}
