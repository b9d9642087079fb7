//! One namespace on a real API server, and on a simulator.

use std::{collections::HashMap, path::Path, sync::LazyLock, time::Duration};

use davit_cluster::{ApiServer, Target};
use davit_contract::Cause;
use davit_engine::{Cluster, Request, Verb, diff, manifests};
use davit_sim::{Clock, MemoryCluster, world::whole};
use davit_tests::block_on;
use serde_json::{Value, json};

use super::requests::{CRD, Call, What};

static REAL: LazyLock<ApiServer> = LazyLock::new(|| {
    let cluster = davit_tests::Cluster::shared();
    cluster.apply_yaml(CRD);
    block_on(ApiServer::connect(Target { kubeconfig: Some(cluster.plane.kubeconfig()), context: None })).unwrap()
});

pub struct Pair {
    namespace: String,
    simulator: MemoryCluster,
    /// For the real server and the simulator: what `VERSION NAME` and `UID NAME` stand for.
    meanings: [HashMap<String, String>; 2],
    /// Each object as the real server last gave it.
    contents: HashMap<String, Value>,
    history: Vec<String>,
}

impl Pair {
    pub fn new(namespace: &str) -> Self {
        davit_tests::Cluster::shared().namespace(namespace);
        let simulator = MemoryCluster::new(Clock::new(Duration::from_secs(1)), 1);
        simulator.load(manifests::parse(Path::new(""), CRD).unwrap().remove(0)).unwrap();
        simulator.load(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})).unwrap();
        Self {
            namespace: namespace.into(),
            simulator,
            meanings: Default::default(),
            contents: HashMap::new(),
            history: vec![],
        }
    }

    /// Whether both accepted the request.
    pub fn compare(&mut self, call: &Call) -> bool {
        let [mut real, simulated] = self.send(call).map(|reply| reply.unwrap_or_else(|cause| json!({"error": cause})));
        self.overlook_idle_version(&mut real, &simulated);
        let differences = diff::lines(&real, &simulated).join("\n");
        let recent = self.history[self.history.len().saturating_sub(6)..].join("\n");
        assert!(
            differences.is_empty(),
            "in {}, after\n{recent}\nfrom {real} to the simulator:\n{differences}",
            self.namespace
        );
        real["error"].is_null()
    }

    /// A known difference: an empty list or map can give an object a new version, although it reads the same.
    fn overlook_idle_version(&mut self, real: &mut Value, simulated: &Value) {
        let Some(name) = real["metadata"]["name"].as_str().map(|name| format!("{} {name}", real["kind"])) else {
            return;
        };
        let mut content = real.clone();
        content["metadata"]["uid"].take();
        content["metadata"]["resourceVersion"].take();
        let is_same = self.contents.insert(name, content.clone()) == Some(content);
        if is_same && simulated["metadata"]["resourceVersion"] == false {
            real["metadata"]["resourceVersion"] = false.into();
        }
    }

    /// The two replies, without what is bound to differ.
    pub fn send(&mut self, call: &Call) -> [Result<Value, Cause>; 2] {
        self.history.push(format!("{} {} {:?}", call.name, call.subresource, call.what));
        let servers: [&dyn Cluster; 2] = [&*REAL, &self.simulator];
        [0, 1].map(|side| {
            let (meanings, mut request) =
                (&mut self.meanings[side], Request::new(Verb::Get, &call.kind, &self.namespace));
            (request.name, request.subresource) = (&call.name, call.subresource);
            match &call.what {
                What::Get => {}
                What::List(labels, fields) => {
                    (request.verb, request.labels, request.fields) =
                        (Verb::List { limit: 0, after: "" }, labels, fields)
                }
                What::Write(operation, manager, body) => {
                    let text = meanings.iter().fold(body.to_string(), |text, (word, meaning)| {
                        text.replace(&format!("\"{word}\""), &format!("\"{meaning}\""))
                    });
                    let text = ["a", "b"].iter().fold(text, |text, name| text.replace(&format!("VERSION {name}"), "1"));
                    request.verb = Verb::Write { operation: *operation, manager, body: text.into() };
                }
            }
            let reply =
                block_on(async { whole(servers[side].open(&request).await?).await }).map_err(|error| error.cause)?;
            let mut reply: Value = serde_json::from_slice(&reply).unwrap();
            let is_status = reply["kind"] == "Status";
            match reply.get_mut("items").and_then(Value::as_array_mut) {
                Some(items) => {
                    items.iter_mut().for_each(|item| normalise(item, meanings));
                    items.sort_by_key(Value::to_string);
                    Ok(json!({"items": items}))
                }
                None if is_status => Ok(json!("deleted")),
                None => {
                    normalise(&mut reply, meanings);
                    Ok(reply)
                }
            }
        })
    }
}

/// A UID or a resourceVersion becomes whether it is new.
fn normalise(object: &mut Value, meanings: &mut HashMap<String, String>) {
    let metadata = &mut object["metadata"];
    // They show only in the reply to the write that removes a custom object.
    metadata.as_object_mut().unwrap().retain(|_, value| *value != json!({}) && *value != json!([]));
    let name = metadata["name"].as_str().unwrap().to_owned();
    for (field, word) in [("uid", "UID"), ("resourceVersion", "VERSION")] {
        let value = metadata[field].as_str().unwrap_or_default().to_owned();
        metadata[field] = (meanings.insert(format!("{word} {name}"), value.clone()) != Some(value)).into();
    }
    if let Some(prefix) = metadata["generateName"].as_str() {
        metadata["name"] = json!([name.starts_with(prefix), name.len()]);
    }
    for field in ["creationTimestamp", "deletionTimestamp"] {
        metadata[field] = metadata[field].is_string().into();
    }
    for owner in metadata["ownerReferences"].as_array_mut().into_iter().flatten() {
        owner["uid"].take();
    }
    if let Some(entries) = metadata["managedFields"].as_array_mut() {
        entries.iter_mut().for_each(|entry| _ = entry["time"].take());
        entries.sort_by_key(|entry| json!([entry["manager"], entry["operation"], entry["subresource"]]).to_string());
        // A reference is owned under its UID.
        entries
            .iter_mut()
            .for_each(|entry| _ = entry.pointer_mut("/fieldsV1/f:metadata/f:ownerReferences").map(Value::take));
    }
}
