//! Labelled ConfigMaps, each of which should have an owned Secret with its data.

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use davit_tests::{block_on, until};
use futures::future::try_join_all;
use http::Method;
use serde_json::{Value, json};

use crate::{
    arrivals::{self, Arrivals},
    seeded::Seeded,
    server::{Server, each},
};

const NAMESPACES: usize = 16;
/// One in so many lacks the label, and must get no Secret.
const UNLABELLED: usize = 21;

fn namespaces() -> Vec<String> {
    (0..NAMESPACES).map(|index| format!("mirror-{index}")).collect()
}

/// The collection and name of a ConfigMap, and the generator for the rest of it.
fn place(index: usize) -> (String, String, Seeded) {
    let mut random = Seeded::new("config map", index);
    (
        format!("/api/v1/namespaces/mirror-{}/configmaps", index % NAMESPACES),
        format!("{}-{index}", random.name()),
        random,
    )
}

/// The index of a labelled one.
fn labelled(number: usize) -> usize {
    number + 1 + number / (UNLABELLED - 1)
}

/// Adds ConfigMaps until `size` have the label.
pub fn prepare(server: &Server, size: usize) -> Result<()> {
    server.namespaces(&namespaces());
    let made = server.grow("mirrors", labelled(size - 1) + 1)?;
    each(made, async |index| {
        let (collection, name, mut random) = place(index);
        let data: BTreeMap<_, _> = (0..random.below(5) + 2).map(|_| random.setting()).collect();
        let labels = json!({"app": random.name(), "mirror": (index % UNLABELLED > 0).to_string()});
        server.post(&collection, &json!({"metadata": {"name": name, "labels": labels}, "data": data})).await.map(drop)
    })
    .map(drop)
}

/// Has `size` labelled ConfigMaps of a million bytes for as long as `run` takes.
pub fn with_large<T>(server: &Server, size: usize, run: impl FnOnce() -> T) -> T {
    server.namespaces(&namespaces());
    let source = |index| {
        let mut random = Seeded::new("large", index);
        let mut text: String = (0..50_000).map(|_| <[_; 2]>::from(random.setting()).join("=") + "\n").collect();
        text.truncate(1_000_000);
        let metadata = json!({"namespace": "mirror-0", "name": format!("large-{index}"), "labels": {"mirror": "true", "large": ""}});
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"settings": text}})
    };
    server.cluster.apply_many((0..size).map(source));
    let result = run();
    server.cluster.delete("/api/v1/namespaces/mirror-0/configmaps?labelSelector=large");
    result
}

/// Fails unless each has its Secret, and there is no other.
pub fn check(server: &Server) -> Result<()> {
    let key = |object: &Value| {
        ["namespace", "name"].map(|part| object["metadata"][part].as_str().unwrap_or_default()).join("/")
    };
    let sources = server.cluster.list("/api/v1/configmaps?labelSelector=mirror%3Dtrue");
    let secrets: BTreeMap<_, _> = server.cluster.list("/api/v1/secrets").into_iter().map(|it| (key(&it), it)).collect();
    ensure!(secrets.len() == sources.len(), "there are {} Secrets, not {}", secrets.len(), sources.len());
    for source in sources {
        let (key, Value::Object(data)) = (key(&source), &source["data"]) else { continue };
        let secret = secrets.get(&key).with_context(|| format!("there is no Secret {key}"))?;
        let data: Value =
            data.iter().map(|(key, value)| (key, BASE64_STANDARD.encode(value.as_str().unwrap_or_default()))).collect();
        let (name, uid) = (&source["metadata"]["name"], &source["metadata"]["uid"]);
        let owners = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid, "controller": true}]);
        ensure!(secret["data"] == data, "Secret {key} has the wrong data");
        ensure!(secret["metadata"]["ownerReferences"] == owners, "Secret {key} has the wrong owners");
        ensure!(
            secret["metadata"]["managedFields"][0]["operation"] == "Apply",
            "Secret {key} was not made by an apply"
        );
    }
    Ok(())
}

/// Deletes the Secrets.
pub fn reset(server: &Server) -> Result<()> {
    each(namespaces(), async |namespace| {
        let path = format!("/api/v1/namespaces/{namespace}/secrets");
        Ok(server.cluster.admin().send(Method::DELETE, &path, "application/json", None).await.map(drop)?)
    })?;
    // A subject may list from the watch cache, which lags.
    until("the Secrets to go", || server.cluster.list("/api/v1/secrets?resourceVersion=0").is_empty());
    Ok(())
}

/// Changes one source after another at a steady rate, however slow the replies. Returns the p99 of the time from sending
/// a change to seeing it in the Secret.
pub fn churn(server: &Server, size: usize, per_second: u32, changes: u32) -> Result<f64> {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    let (arrivals, start) = (Arrivals::watch(server, "/api/v1/secrets", "serial")?, Instant::now());
    let change = |number: u32| {
        let (admin, serial) = (server.cluster.admin().clone(), SERIAL.fetch_add(1, Relaxed));
        let (collection, name, _) = place(labelled(serial % size));
        tokio::spawn(async move {
            tokio::time::sleep_until((start + Duration::from_secs(1) * number / per_second).into()).await;
            let (sent, patch) = (Instant::now(), json!({"data": {"serial": serial.to_string()}}));
            let reply = admin
                .send(Method::PATCH, &format!("{collection}/{name}"), "application/merge-patch+json", Some(&patch))
                .await;
            reply.map(|_| (sent, BASE64_STANDARD.encode(serial.to_string())))
        })
    };
    let sent: Vec<_> =
        block_on(async { try_join_all((0..changes).map(change)).await })?.into_iter().collect::<Result<_, _>>()?;
    Ok(arrivals::p99(sent.iter().map(|(sent, value)| (*sent, arrivals.of(value)))))
}
