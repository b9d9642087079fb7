//! Image import from a real registry.

use davit_tests::{Access, Cluster, Host, Registry, becomes};
use serde_json::{Value, json};

use super::{install, object};

struct Site {
    host: Host<'static>,
    namespace: &'static str,
}

impl Site {
    fn start(namespace: &'static str, mut config: Value) -> Self {
        let cluster = Cluster::shared();
        cluster.namespace(namespace);
        config["settings"]["scheduledImageImportMinimumIntervalSeconds"] = 1.into();
        config["settings"]["maxScheduledImageImportsPerMinute"] = (-1).into();
        let mut host = install(cluster, namespace, &["image-import"], config, &[namespace]);
        host.start();
        Self { host, namespace }
    }

    fn import(&self, tags: &[(&str, String, Value)]) {
        let tag = |(name, from, policy): &(_, _, _)| json!({"name": name, "from": {"kind": "DockerImage", "name": from}, "importPolicy": policy});
        let mut stream = object("image.openshift.io/v1", "ImageStream", self.namespace, "shop");
        stream["spec"]["tags"] = tags.iter().map(tag).collect();
        self.host.cluster.apply(stream);
    }

    /// Waits for a tag's reason for failing, and its digests.
    #[track_caller]
    fn expect(&self, tag: &str, reason: Option<&str>, images: &[&Value]) {
        let read = || {
            let stream = self
                .host
                .cluster
                .get(&format!("/apis/image.openshift.io/v1/namespaces/{}/imagestreams/shop", self.namespace));
            let entry = stream["status"]["tags"].as_array()?.iter().find(|entry| entry["tag"] == tag)?;
            let images: Value =
                entry["items"].as_array().into_iter().flatten().map(|item| item["image"].clone()).collect();
            Some(json!([entry["conditions"][0]["reason"], images]))
        };
        becomes(read, Some(json!([reason, images.iter().map(|image| &image["digest"]).collect::<Vec<_>>()])));
    }
}

fn imports_with_a_password(namespace: &'static str, access: Access) {
    Cluster::shared();
    let mut registry = Registry::start(access);
    let origins = [registry.origin(), registry.tokens.origin()];
    let grants = origins.each_ref().map(|origin| json!({"origin": origin, "ca": registry.authorities()}));
    let site = Site::start(namespace, json!({"settings": {"registryOrigins": origins}, "grants": {"http": grants}}));
    let (arm, amd) =
        (registry.push("acme/shop", "arm", "arm64", namespace), registry.push("acme/shop", "1.0", "amd64", namespace));
    let index = registry.push_index("acme/shop", "multi", &[&arm, &amd]);
    let from = |tag: &str| format!("{}/acme/shop:{tag}", registry.host);
    let mut tags = vec![("v1", from("1.0"), json!({"scheduled": true}))];
    site.import(&tags);
    site.expect("v1", Some("Unauthorized"), &[]);

    let mut secret = object("v1", "Secret", namespace, "pull");
    let config = json!({"auths": {&registry.host: {"username": "ci", "password": "open-sesame"}}});
    (secret["type"], secret["stringData"]) =
        (json!("kubernetes.io/dockerconfigjson"), json!({".dockerconfigjson": config.to_string()}));
    site.host.cluster.apply(secret);
    site.expect("v1", None, &[&amd]);

    tags.extend(
        [("pinned", "1.0"), ("missing", "9.9"), ("one", "multi")].map(|(name, tag)| (name, from(tag), json!({}))),
    );
    tags.push(("all", from("multi"), json!({"importMode": "PreserveOriginal"})));
    site.import(&tags);
    site.expect("missing", Some("NotFound"), &[]);
    site.expect("one", None, &[&amd]);
    site.expect("all", None, &[&index]);
    let image = site
        .host
        .cluster
        .get(&format!("/apis/image.openshift.io/v1/images/{}", arm["digest"].as_str().unwrap().replace(':', "-")));
    assert_eq!(image["dockerImageMetadata"]["Architecture"], "arm64");

    let moved = registry.push("acme/shop", "1.0", "amd64", "newer");
    site.expect("v1", None, &[&moved, &amd]);
    site.expect("pinned", None, &[&amd]);
    registry.stop();
    site.expect("v1", Some("InternalError"), &[&moved, &amd]);
    registry.resume();
    site.expect("v1", None, &[&moved, &amd]);
    assert!(!site.host.log().contains("Y2k6b3Blbi1zZXNhbWU"));
}

#[test]
fn tags_follow_a_registry_with_basic_authentication() {
    imports_with_a_password("import-basic", Access::Basic);
}

#[test]
fn tags_follow_a_registry_with_a_token_service() {
    imports_with_a_password("import-token", Access::Token);
}

#[test]
fn a_wildcard_does_not_reach_loopback_and_plain_http_needs_asking_for() {
    Cluster::shared();
    let registry = Registry::start(Access::Open);
    let (image, port) = (registry.push("shop", "1", "amd64", "plain"), registry.host.split_once(':').unwrap().1);
    let origins = [
        format!("https://*:{port}"),
        format!("http://*:{port}"),
        registry.origin(),
        format!("https://{}", registry.host),
    ];
    let site = Site::start("import-plain", json!({"settings": {"registryOrigins": origins}}));
    site.import(&[
        ("wild", format!("localhost:{port}/shop:1"), json!({"insecure": true})),
        ("secure", format!("{}/shop:1", registry.host), json!({})),
        ("insecure", format!("{}/shop:1", registry.host), json!({"insecure": true})),
    ]);
    site.expect("wild", Some("Forbidden"), &[]);
    site.expect("secure", Some("BadRequest"), &[]);
    site.expect("insecure", None, &[&image]);
}
