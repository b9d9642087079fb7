//! The API server that all subjects share.

use std::{
    fs,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use davit_control_plane::Options;
use davit_tests::{Cluster, block_on, until};
use futures::{StreamExt, TryStreamExt, stream};
use http::Method;
use serde_json::{Value, json};

use crate::process;

const WRITE_VERBS: [&str; 6] = ["POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION"];

pub struct Server {
    pub cluster: Cluster,
}

impl Server {
    pub fn start(dir: &Path) -> Self {
        Self { cluster: Cluster::start(Options { parent: Some(dir.into()), ..Options::default() }) }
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

    /// How many requests to write these resources it has answered, refused ones included.
    pub fn writes(&self, resources: &[&str]) -> Result<usize> {
        let metrics = self.cluster.get("/metrics");
        let mut total = 0.0;
        for line in metrics.as_str().context("the API server's metrics are not text")?.lines() {
            let Some(series) = line.strip_prefix("apiserver_request_total{") else { continue };
            let has =
                |label, values: &[&str]| values.iter().any(|value| series.contains(&format!(",{label}=\"{value}\"")));
            if has("resource", resources) && has("verb", &WRITE_VERBS) {
                total += series.rsplit(' ').next().unwrap_or_default().parse::<f64>()?;
            }
        }
        Ok(total as usize)
    }
}

/// Makes requests for several items at a time, and returns the results in order.
pub fn each<T, R>(items: impl IntoIterator<Item = T>, request: impl AsyncFn(T) -> Result<R>) -> Result<Vec<R>> {
    block_on(stream::iter(items).map(|item| request(item)).buffered(16).try_collect())
}
