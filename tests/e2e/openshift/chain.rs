//! From a template to a rollout, with one plugin for each controller as `deploy/` has them.

use std::{
    fs,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
};

use davit_tests::{Access, Cluster, Fault, Host, Registry, root, until};
use serde_json::{Value, json};

use super::{object, rights};

const CONTROLLERS: [&str; 8] = [
    "templateinstance",
    "templateinstancefinalizer",
    "image-import",
    "image-trigger",
    "build-config-change",
    "build",
    "deploymentconfig",
    "deployer",
];
const INSTANCE: &str = "/apis/template.openshift.io/v1/namespaces/chain/templateinstances/shop";
const MADE: [&str; 6] = [
    "/apis/image.openshift.io/v1/namespaces/chain/imagestreams",
    "/apis/build.openshift.io/v1/namespaces/chain/buildconfigs",
    "/apis/apps.openshift.io/v1/namespaces/chain/deploymentconfigs",
    "/apis/build.openshift.io/v1/namespaces/chain/builds",
    "/api/v1/namespaces/chain/replicationcontrollers",
    "/api/v1/namespaces/chain/pods",
];
const TEMPLATE: &str = r#"
parameters: [{name: SOURCE, required: true}]
objects:
  - apiVersion: v1
    kind: ImageStream
    metadata: {name: base}
    spec: {tags: [{name: "1", from: {kind: DockerImage, name: "${SOURCE}"}, importPolicy: {scheduled: true}}]}
  - apiVersion: v1
    kind: BuildConfig
    metadata: {name: shop, annotations: {template.alpha.openshift.io/wait-for-ready: "true"}}
    spec:
      triggers: [{type: ConfigChange}, {type: ImageChange}]
      strategy: {sourceStrategy: {from: {name: "base:1"}}}
  - apiVersion: v1
    kind: DeploymentConfig
    metadata: {name: shop}
    spec:
      replicas: 2
      triggers:
        - type: ConfigChange
        - {type: ImageChange, imageChangeParams: {automatic: true, containerNames: [app], from: {name: "base:1"}}}
      template: {metadata: {labels: {app: shop}}, spec: {containers: [{name: app, image: " "}]}}
"#;

/// After each write that reaches the server, its reply is lost and the host is killed.
struct Crashing<'a> {
    host: Host<'a>,
    has_written: Arc<AtomicBool>,
    kills: usize,
}

impl Crashing<'_> {
    #[track_caller]
    fn until(&mut self, what: &str, holds: impl Fn() -> bool) {
        loop {
            until(what, || self.has_written.load(SeqCst) || holds());
            if !self.has_written.load(SeqCst) {
                return;
            }
            self.host.kill();
            self.has_written.store(false, SeqCst);
            self.kills += 1;
            assert!(self.kills < 200, "no progress towards {what}");
            self.host.start();
        }
    }
}

#[test]
fn one_push_gives_one_build_and_one_rollout_whenever_the_host_is_killed() {
    let (cluster, registry) = (Cluster::shared(), Registry::start(Access::Open));
    cluster.namespace("chain");
    cluster.apply_many(["builder", "deployer"].map(|name| object("v1", "ServiceAccount", "chain", name)));
    let mut host = Host::new(cluster);
    for name in CONTROLLERS.map(|name| format!("openshift-{name}")) {
        let text = fs::read_to_string(root().join(format!("deploy/openshift-legacy/split/{name}.yaml"))).unwrap();
        let mut config: Value = serde_saphyr::from_str(&text).unwrap();
        config.as_object_mut().unwrap().remove("module");
        config["settings"]["insecureRegistries"] = json!([registry.host]);
        config["settings"]["registryOrigins"] = json!([]);
        config["settings"]["scheduledImageImportMinimumIntervalSeconds"] = 1.into();
        host.install(&name, "openshift-legacy", &serde_saphyr::to_string(&config).unwrap(), &["chain"]);
    }
    let (has_written, mut tried) = (Arc::new(AtomicBool::new(false)), std::collections::HashMap::new());
    let flag = has_written.clone();
    host.proxy.inject(move |seen| {
        let is_stage = seen.is_write() && !seen.path.ends_with("reviews") && !seen.path.contains("/events");
        // Each write is spoilt the first few times: a create that is repeated must get through in the end.
        let times = tried.entry((seen.method.clone(), seen.path.clone())).or_insert(0);
        *times += 1;
        (is_stage && *times <= 3).then(|| flag.store(true, SeqCst)).map(|()| Fault::LoseReply)
    });
    host.start();
    let mut run = Crashing { host, has_written, kills: 0 };

    let mut template: Value = serde_saphyr::from_str(TEMPLATE).unwrap();
    template["parameters"][0]["value"] = format!("{}/base:1", registry.host).into();
    let mut instance = object("template.openshift.io/v1", "TemplateInstance", "chain", "shop");
    instance["spec"] = json!({"template": template, "requester": {"username": "admin", "groups": ["system:masters"]}});
    rights::wait_for_policy(cluster);
    cluster.apply(instance);
    let counts = || MADE.map(|path| cluster.list(path).len());
    run.until("the missing tag", || {
        cluster.list(MADE[0]).pop().is_some_and(|s| s["status"]["tags"][0]["conditions"][0]["reason"] == "NotFound")
    });
    run.until("the objects", || counts() == [1, 1, 1, 0, 0, 0]);

    let image =
        format!("{}/base@{}", registry.host, registry.push("base", "1", "amd64", "chain")["digest"].as_str().unwrap());
    run.until("the pods", || counts() == [1, 1, 1, 1, 1, 2]);
    for pod in ["shop-1-build", "shop-1-deploy"].map(|name| format!("{}/{name}", MADE[5])) {
        let name = cluster.get(&pod)["spec"]["containers"][0]["name"].take();
        let container = json!({"name": name, "image": "i", "imageID": "i", "state": {"terminated": {"exitCode": 0}}});
        cluster.patch(
            &format!("{pod}/status"),
            json!({"status": {"phase": "Succeeded", "containerStatuses": [container]}}),
        );
    }
    run.until("the rollout", || cluster.list(MADE[4])[0]["spec"]["replicas"] == 2);
    run.until("the instance to be ready", || cluster.get(INSTANCE)["status"]["conditions"][0]["status"] == "True");
    let [build, revision] = [MADE[3], MADE[4]].map(|path| cluster.list(path).remove(0));
    assert_eq!(build["spec"]["strategy"]["sourceStrategy"]["from"]["name"], image);
    assert_eq!(
        (&build["status"]["phase"], &revision["spec"]["template"]["spec"]["containers"][0]["image"]),
        (&json!("Complete"), &json!(image))
    );
    assert_eq!(counts(), [1, 1, 1, 1, 1, 2]);

    cluster.delete(INSTANCE);
    run.until("everything to go", || counts() == [0; 6] && cluster.get(INSTANCE).is_null());
    assert!(run.kills >= 10, "{}", run.kills);
}
