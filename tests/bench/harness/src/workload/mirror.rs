//! `mirror`: apply an owned Secret for each labelled ConfigMap.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};
use davit_tests::until;
use http::Method;
use serde_json::{Value, json};

use super::{Fixture, Workload};
use crate::{
    report::CPU,
    seeded::Seeded,
    server::{Server, each},
    subject::{CONTROLLER_RUNTIME, DAVIT, KUBE_RS, Program, Subject},
};

pub const WORKLOAD: Workload = Workload {
    name: "mirror",
    size: 2_000,
    subjects: &[
        Subject { name: DAVIT, program: Program::Davit("bench-mirror") },
        Subject { name: CONTROLLER_RUNTIME, program: Program::ControllerRuntime("mirror") },
        Subject { name: KUBE_RS, program: Program::KubeRs("mirror") },
        Subject { name: "davit-openapi", program: Program::Davit("mirror") },
    ],
    peer_rules: || {
        json!([
            {"apiGroups": [""], "resources": ["configmaps", "secrets"], "verbs": ["get", "list", "watch"]},
            {"apiGroups": [""], "resources": ["secrets"], "verbs": ["create", "patch"]},
        ])
    },
    resources: &["configmaps", "secrets"],
    writes_per_object: 1,
    targets: &[(CPU, CONTROLLER_RUNTIME, 0.5), (CPU, KUBE_RS, 1.0)],
    create,
};

struct Mirrors {
    namespaces: Vec<String>,
    /// The data and owners that each Secret should have, by key.
    expected: BTreeMap<String, (Value, Value)>,
}

fn create(server: &Server, size: usize) -> Result<Box<dyn Fixture>> {
    let namespaces: Vec<_> = (0..16).map(|index| format!("mirror-{index}")).collect();
    server.namespaces(&namespaces);
    // Those past `size` lack the label, and must get no Secret.
    let expected = each(0..size + size.div_ceil(20), async |index| {
        let mut random = Seeded::new("config map", index);
        let name = format!("{}-{index}", random.name());
        let data: BTreeMap<_, _> = (0..random.below(5) + 2).map(|_| random.setting()).collect();
        let labels = json!({"app": random.name(), "mirror": (index < size).to_string()});
        let path = format!("/api/v1/namespaces/{}/configmaps", namespaces[index % namespaces.len()]);
        let source = server.post(&path, &json!({"metadata": {"name": name, "labels": labels}, "data": data})).await?;

        let data: Value = data.into_iter().map(|(key, value)| (key, BASE64_STANDARD.encode(value))).collect();
        let uid = &source["metadata"]["uid"];
        let owners = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid, "controller": true}]);
        Ok((key(&source), (data, owners)))
    })?;
    Ok(Box::new(Mirrors { namespaces, expected: expected.into_iter().take(size).collect() }))
}

impl Fixture for Mirrors {
    fn check(&self, server: &Server, _: &str) -> Result<()> {
        let secrets = server.cluster.list("/api/v1/secrets");
        ensure!(
            secrets.len() == self.expected.len(),
            "there are {} Secrets, not {}",
            secrets.len(),
            self.expected.len()
        );
        for secret in secrets {
            let (key, metadata) = (key(&secret), &secret["metadata"]);
            let (data, owners) = self.expected.get(&key).with_context(|| format!("Secret {key} should not exist"))?;
            ensure!(secret["data"] == *data, "Secret {key} has the wrong data");
            ensure!(metadata["ownerReferences"] == *owners, "Secret {key} has the wrong owners");
            ensure!(metadata["managedFields"][0]["operation"] == "Apply", "Secret {key} was not made by an apply");
        }
        Ok(())
    }

    fn reset(&self, server: &Server) -> Result<()> {
        each(&self.namespaces, async |namespace| {
            let path = format!("/api/v1/namespaces/{namespace}/secrets");
            Ok(server.cluster.admin().send(Method::DELETE, &path, "application/json", None).await.map(drop)?)
        })?;
        // A subject may list from the watch cache, which lags.
        until("the Secrets to go", || server.cluster.list("/api/v1/secrets?resourceVersion=0").is_empty());
        Ok(())
    }
}

fn key(object: &Value) -> String {
    ["namespace", "name"].map(|part| object["metadata"][part].as_str().unwrap_or_default()).join("/")
}
