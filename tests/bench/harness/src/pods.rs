//! Pods as a cluster of Deployments has them.
//!
//! Each is created from its ReplicaSet's template in the controller manager's name, and given a status in the
//! kubelet's, so defaults, token volumes and managedFields are the API server's own. Most ReplicaSets have a few Pods.

use std::ops::Range;

use anyhow::Result;
use http::Method;
use serde_json::{Value, json};

use crate::{
    seeded::Seeded,
    server::{Server, each},
};

const NAMESPACES: usize = 40;
const PODS_PER_NODE: usize = 30;
const REPLICAS: [usize; 12] = [1, 1, 1, 2, 2, 2, 3, 3, 4, 6, 10, 25];

/// Creates the running Pods with these numbers, and returns what `keep` makes of each as it is stored.
pub fn create<T>(server: &Server, numbers: Range<usize>, keep: fn(&Value) -> T) -> Result<Vec<T>> {
    let (first, count) = (numbers.start, numbers.len());
    if count == 0 {
        return Ok(vec![]);
    }
    let namespaces: Vec<_> =
        (0..NAMESPACES).map(|index| format!("{}-{index}", Seeded::new("namespace", index).word())).collect();
    server.namespaces(&namespaces);

    let replicas = |set| std::iter::repeat_n(set, Seeded::new("replicas", set).pick(&REPLICAS));
    let set_of_pod: Vec<_> = (0..).flat_map(replicas).take(count).collect();
    // Without their owners, the garbage collector would delete the Pods.
    let sets = each(0..=set_of_pod[count - 1], async |index| {
        let (namespace, mut set) = (&namespaces[index % NAMESPACES], replica_set(first + index));
        let stored = server.post(&format!("/apis/apps/v1/namespaces/{namespace}/replicasets"), &set).await?;
        set["metadata"]["uid"] = stored["metadata"]["uid"].clone();
        Ok((namespace, set))
    })?;

    let pods = each(set_of_pod.into_iter().enumerate(), async |(index, set)| {
        let ((namespace, set), mut random) = (&sets[set], Seeded::new("pod", first + index));
        let node = random.below(count.div_ceil(PODS_PER_NODE));
        let (collection, pod) = (format!("/api/v1/namespaces/{namespace}/pods"), pod(set, node, &mut random));
        let pod = server.post(&format!("{collection}?fieldManager=kube-controller-manager"), &pod).await?;

        let path = format!("{collection}/{}/status?fieldManager=kubelet", text(&pod["metadata"]["name"]));
        let patch = json!({"status": status(&pod, node, &mut random)});
        let pod =
            server.cluster.admin().send(Method::PATCH, &path, "application/merge-patch+json", Some(&patch)).await?;
        Ok((keep(&pod), [pod.to_string().len(), pod["metadata"]["managedFields"].to_string().len()]))
    })?;

    let [whole, managed] = [0, 1].map(|part| pods.iter().map(|(_, sizes)| sizes[part]).sum::<usize>() / count);
    eprintln!("{count} Pods of {} ReplicaSets: {whole} bytes on average, {managed} of them managedFields", sets.len());
    Ok(pods.into_iter().map(|(kept, _)| kept).collect())
}

fn replica_set(index: usize) -> Value {
    let random = &mut Seeded::new("replica set", index);
    let (app, hash) = (random.name(), random.suffix(10));
    let selector = json!({"app.kubernetes.io/name": app, "pod-template-hash": hash});
    let mut metadata = json!({"labels": selector});
    for (key, value) in [("team", random.word().into()), ("version", random.version()), ("tier", random.word().into())]
    {
        if random.percent(50) {
            metadata["labels"][key] = value.into();
        }
    }
    if random.percent(30) {
        metadata["annotations"]["checksum/config"] = random.hex(64).into();
    }
    if random.percent(20) {
        metadata["annotations"]["kubectl.kubernetes.io/restartedAt"] = format!("{}:00Z", random.minute()).into();
    }

    let mut containers = vec![application(&app, random)];
    if random.percent(10) {
        containers.push(container(random.pick(&["proxy", "log-shipper", "exporter"]), random));
    }
    let mut spec = json!({"containers": containers});
    if random.percent(5) {
        spec["initContainers"] = json!([container("migrate", random)]);
    }
    if random.percent(15) {
        spec["volumes"] = json!([{"name": "config", "configMap": {"name": format!("{app}-{}", random.suffix(10))}}]);
        spec["containers"][0]["volumeMounts"] = json!([{"name": "config", "mountPath": format!("/etc/{app}")}]);
    }
    if random.percent(50) {
        spec["automountServiceAccountToken"] = false.into();
    }
    json!({
        "metadata": {"name": format!("{app}-{hash}")},
        "spec": {"selector": {"matchLabels": selector}, "template": {"metadata": metadata, "spec": spec}},
    })
}

fn container(name: &str, random: &mut Seeded) -> Value {
    let registry = random.pick(&["registry.example.com", "images.example.org", "eu.containers.example.net"]);
    let tag = if random.percent(50) { random.version() } else { random.hex(12) };
    json!({"name": name, "image": format!("{registry}/{}/{name}:{tag}", random.word())})
}

fn application(name: &str, random: &mut Seeded) -> Value {
    let mut container = container(name, random);
    let port = random.pick(&[80, 3000, 5000, 8000, 8080, 8443, 9090]);
    container["ports"] = json!([{"name": "http", "containerPort": port}]);
    container["env"] = (0..=random.below(4))
        .map(|_| random.setting())
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect();
    if random.percent(75) {
        let (cpu, memory) = (format!("{}m", 25 * (random.below(30) + 1)), format!("{}Mi", 64 * (random.below(15) + 1)));
        container["resources"] = json!({"requests": {"cpu": cpu, "memory": memory}, "limits": {"memory": memory}});
    }
    for (probe, chance) in [("readinessProbe", 60), ("livenessProbe", 30)] {
        if random.percent(chance) {
            let request =
                json!({"path": random.pick(&["/healthz", "/ready", "/ping", "/actuator/health"]), "port": port});
            container[probe] = json!({"httpGet": request, "periodSeconds": random.pick(&[5, 10, 15, 30])});
        }
    }
    container
}

fn pod(set: &Value, node: usize, random: &mut Seeded) -> Value {
    let (mut pod, owner) = (set["spec"]["template"].clone(), text(&set["metadata"]["name"]));
    pod["metadata"]["generateName"] = format!("{owner}-").into();
    pod["metadata"]["name"] = format!("{owner}-{}", random.suffix(5)).into();
    pod["metadata"]["ownerReferences"] = json!([{
        "apiVersion": "apps/v1", "kind": "ReplicaSet", "name": owner, "uid": set["metadata"]["uid"],
        "controller": true, "blockOwnerDeletion": true,
    }]);
    pod["spec"]["nodeName"] = format!("pool-{}-{}", node % 4, Seeded::new("node", node).hex(12)).into();
    pod
}

fn status(pod: &Value, node: usize, random: &mut Seeded) -> Value {
    let minute = random.minute();
    let [scheduled, started, ready] = [0, 20, 40].map(|second| format!("{minute}:{:02}Z", second + random.below(20)));
    let conditions = [
        ("PodReadyToStartContainers", &started),
        ("Initialized", &scheduled),
        ("Ready", &ready),
        ("ContainersReady", &ready),
        ("PodScheduled", &scheduled),
    ];
    let conditions = conditions.map(|(name, time)| json!({"type": name, "status": "True", "lastTransitionTime": time}));
    let host = format!("10.0.{}.{}", node / 250, node % 250 + 2);
    let address = format!("10.{}.{}.{}", 64 + node / 256, node % 256, random.below(250) + 2);
    let mut status = json!({
        "phase": "Running", "startTime": scheduled, "conditions": conditions,
        "hostIP": host, "hostIPs": [{"ip": host}], "podIP": address, "podIPs": [{"ip": address}],
    });

    for (list, statuses, running) in
        [("initContainers", "initContainerStatuses", false), ("containers", "containerStatuses", true)]
    {
        let Some(containers) = pod["spec"][list].as_array() else { continue };
        let container_status = |container: &Value| {
            let (image, id) = (text(&container["image"]), format!("containerd://{}", random.hex(64)));
            let repository = image.rsplit_once(':').map_or(image, |(repository, _)| repository);
            let state = if running {
                json!({"running": {"startedAt": started}})
            } else {
                json!({"terminated": {
                    "exitCode": 0, "reason": "Completed", "startedAt": scheduled, "finishedAt": started,
                    "containerID": id,
                }})
            };
            let restarts = if random.percent(10) { random.below(20) } else { 0 };
            json!({
                "name": container["name"], "image": image, "containerID": id,
                "imageID": format!("{repository}@sha256:{}", Seeded::new(image, 0).hex(64)),
                "ready": true, "started": running, "restartCount": restarts, "state": state,
            })
        };
        status[statuses] = containers.iter().map(container_status).collect();
    }
    status
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
