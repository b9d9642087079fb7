//! Modules in a real registry, signed by the real cosign.

use std::{fs, process::Command};

use davit_registry::digest;
use davit_tests::{Access, Cluster, Registry, becomes, davit, module, output, rebuilt, server::Server, tool, until};
use serde_json::{Value, json};

use super::outcome;
use crate::probe::{Probe, SECRETS};

const OFFLINE: [&str; 3] = ["--yes", "--use-signing-config=false", "--tlog-upload=false"];

/// A probe whose module is only in a registry, and the tools of its vendor.
struct Shop {
    probe: Probe<'static>,
    registry: Registry,
    /// The rest of its YAML.
    granted: String,
    /// Stands in for the internet, should a tool reach for it.
    proxy: Server,
}

impl Shop {
    fn new(name: &'static str, access: Access) -> Self {
        let mut probe = Probe::installed(Cluster::shared(), name, json!({}));
        let (host, registry) = (&mut probe.host, Registry::start(access));
        fs::remove_file(host.file(&format!("{name}.wasm"))).unwrap();
        let cache = host.beside("cache").to_str().unwrap().to_owned();
        host.variables.extend([("DAVIT_CACHE", cache), ("DOCKER_CONFIG", "/nonexistent".into())]);
        let granted = fs::read_to_string(host.file(&format!("{name}.yaml"))).unwrap();
        let proxy = Server::http(|_| http::Response::builder().status(403).body(Default::default()).ok());
        Self { probe, registry, granted, proxy }
    }

    fn at_home(&self, mut command: Command) -> Command {
        let home = self.probe.host.beside("");
        command.current_dir(&home).env("HOME", &home).env("DOCKER_CONFIG", &home).env("COSIGN_PASSWORD", "");
        command
            .env("HTTPS_PROXY", self.proxy.origin())
            .env("HTTP_PROXY", self.proxy.origin())
            .env("NO_PROXY", "127.0.0.1");
        command
    }

    fn cosign(&self, arguments: &[&str], more: &[&str]) {
        output(self.at_home(tool("cosign")).args(arguments).args(more));
    }

    fn push_command(&self, edition: u8) -> Command {
        fs::write(self.probe.host.beside("new.wasm"), rebuilt(edition)).unwrap();
        let mut command = self.at_home(davit());
        command.args(["push", "new.wasm", &format!("{}/acme/probe:{edition}", self.registry.host)]);
        command
    }

    /// Returns the reference without `oci://`.
    fn push(&self, edition: u8) -> String {
        output(&mut self.push_command(edition)).trim().strip_prefix("oci://").unwrap().into()
    }

    fn deploy(&self, reference: &str, more: &str) {
        self.probe
            .host
            .put(&format!("{}.yaml", self.probe.name), format!("module: oci://{reference}\n{more}\n{}", self.granted));
    }

    #[track_caller]
    fn runs(&self, edition: u8, refused: &str) {
        let shown = || {
            let plugin = self.probe.host.plugin(self.probe.name);
            let why = plugin["refused"]
                .as_str()
                .map(|why| if !refused.is_empty() && why.contains(refused) { refused } else { why });
            json!([plugin["state"], plugin["digest"], why.unwrap_or_default()])
        };
        becomes(shown, json!(["Running", digest(&rebuilt(edition)), refused]));
        assert_eq!(self.probe.run(json!([])), json!([]));
    }
}

#[test]
fn a_signed_module_runs_and_an_unsigned_or_tampered_one_leaves_the_old_version_running() {
    let mut shop = Shop::new("shipped", Access::Open);
    let first = shop.push(0);
    assert_eq!(shop.push(0), first);
    let manifest: Value =
        serde_json::from_str(&output(shop.at_home(tool("oras")).args(["manifest", "fetch", "--plain-http", &first])))
            .unwrap();
    assert_eq!(
        [&manifest["config"]["mediaType"], &manifest["layers"][0]["mediaType"]],
        ["application/vnd.wasm.config.v0+json", "application/wasm"]
    );
    assert!(
        output(shop.at_home(tool("oras")).args(["manifest", "fetch-config", "--plain-http", &first]))
            .contains("davit:controller/plugin@")
    );
    output(shop.at_home(tool("oras")).args(["pull", "--plain-http", &first]));
    assert!(fs::read(shop.probe.host.beside("probe.wasm")).unwrap() == rebuilt(0));
    let by_tag = format!("oci://{}", first.split('@').next().unwrap());
    assert!(output(shop.at_home(davit()).args(["inspect", &by_tag])).contains(&first));

    for vendor in ["cosign", "other"] {
        shop.cosign(&["generate-key-pair", "--output-key-prefix", vendor], &[]);
    }
    shop.cosign(&["sign", "--key", "cosign.key", &first], &OFFLINE);
    shop.deploy(&first, "");
    let key = shop.probe.host.beside("cosign.pub");
    let flags = ["--public-key", key.to_str().unwrap()];
    shop.probe.host.start_with(&flags);
    shop.runs(0, "");

    let second = shop.push(1);
    shop.deploy(&second, "");
    shop.runs(0, "is not signed");
    shop.cosign(&["sign", "--key", "other.key", &second], &OFFLINE);
    shop.runs(0, "has no signature that verifies");
    // As cosign 2 signs. No file changes: the host asks again by itself.
    shop.cosign(&["sign", "--key", "cosign.key", "--new-bundle-format=false", &second], &OFFLINE);
    shop.runs(1, "");

    // A true signature, of another module.
    let third = shop.push(2);
    let tag = |reference: &str| {
        format!("{}/acme/probe:{}.sig", shop.registry.host, reference.split_once('@').unwrap().1.replace(':', "-"))
    };
    output(shop.at_home(tool("oras")).args([
        "cp",
        "--from-plain-http",
        "--to-plain-http",
        &tag(&second),
        &tag(&third),
    ]));
    shop.deploy(&third, "");
    shop.runs(1, "has no signature that verifies");

    shop.cosign(&["sign", "--key", "cosign.key", &third], &OFFLINE);
    fs::write(shop.registry.stored(&digest(&rebuilt(2))), rebuilt(3)).unwrap();
    shop.deploy(&third, "# again");
    shop.runs(1, "does not match its digest");
    shop.deploy(first.split('@').next().unwrap(), "");
    shop.runs(1, "`module` needs a digest");

    shop.registry.stop();
    assert!(shop.probe.host.stop().success());
    shop.deploy(&first, "");
    shop.probe.host.start_with(&flags);
    shop.runs(0, "");

    // The cache and the last good version are no way round a new key.
    fs::copy(shop.probe.host.beside("other.pub"), &key).unwrap();
    shop.probe.host.wait_for("shipped", "Invalid");
    shop.probe.host.kill();
    shop.probe.host.start_with(&flags);
    shop.probe.host.wait_for("shipped", "Invalid");
}

#[test]
fn a_private_registry_takes_docker_credentials_or_a_pull_secret() {
    let mut shop = Shop::new("private", Access::Token);
    let authorities = shop.registry.authorities().to_str().unwrap().to_owned();
    let push = |shop: &Shop| outcome(shop.push_command(0).env("DAVIT_REGISTRY_CA", &authorities));
    assert!(matches!(push(&shop), (false, text) if text.contains("docker login")));
    let login = json!({"auths": {&shop.registry.host: {"auth": "Y2k6b3Blbi1zZXNhbWU="}}}).to_string();
    fs::write(shop.probe.host.beside("config.json"), format!("\u{feff}{login}\r\n")).unwrap();
    let (_, reference) = push(&shop);

    shop.probe.host.variables.push(("DAVIT_REGISTRY_CA", authorities.clone()));
    shop.deploy(&reference.trim()["oci://".len()..], "");
    shop.probe.host.start();
    assert!(shop.probe.host.wait_for("private", "Invalid").contains("pullSecret"));
    shop.deploy(&reference.trim()["oci://".len()..], "pullSecret: private");
    shop.probe.host.apply_rbac(&shop.probe.host.file(""));
    let metadata = json!({"namespace": "davit-system", "name": "private"});
    Cluster::shared().apply(json!({"apiVersion": "v1", "kind": SECRETS[1], "metadata": metadata, "stringData": {".dockerconfigjson": login}}));
    shop.runs(0, "");
}

#[test]
fn a_plugins_own_key_holds_for_a_module_in_a_file() {
    let mut shop = Shop::new("vouched", Access::Open);
    shop.cosign(&["generate-key-pair"], &[]);
    shop.probe.host.variables.clear();
    shop.probe.host.put("vouched.wasm", rebuilt(0));
    shop.probe.host.start();
    shop.runs(0, "");

    let host = &shop.probe.host;
    let key = fs::read_to_string(host.beside("cosign.pub")).unwrap();
    host.put("vendor.pub", format!("\u{feff}{}", key.replace('\n', "\r\n")));
    host.put("vouched.yaml", format!("publicKey: vendor.pub\n{}", shop.granted));
    assert!(host.wait_for("vouched", "Invalid").contains("is not signed"));
    shop.cosign(
        &["sign-blob", "--key", "cosign.key", "--bundle", "plugins/vouched.wasm.sig", "plugins/vouched.wasm"],
        &OFFLINE,
    );
    shop.runs(0, "");
    host.put("vouched.wasm", fs::read(module("probe")).unwrap());
    shop.runs(0, "has no signature that verifies");
    host.put("vouched.yaml", format!("publicKey:\n{}", shop.granted));
    until("a blank key to be refused", || {
        host.plugin("vouched")["refused"].as_str().unwrap_or_default().contains("public key is unusable")
    });
}
