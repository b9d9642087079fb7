//! A build pod's volumes, and which containers mount them.

use std::collections::BTreeMap;

use davit_sdk::prelude::*;
use serde_json::{Value, json};

use super::{CLONE, CUSTOM, EXTRACT, variables::variable};
use crate::{
    builds::{Strategy, model},
    json::Json,
    loose::Build,
    names, server,
    settings::Settings,
};

const SECRETS: &str = "/var/run/secrets/openshift.io";
const CONFIGS: &str = "/var/run/configs/openshift.io";
const SERVICE_CA: &str = "service-ca.crt";
const BUNDLE: &str = "ca-bundle.crt";
const SOCKET: &str = "/var/run/docker.sock";
const PRIVATE: u32 = 0o600;

/// A ConfigMap that every build pod has, and the Build's reason if it cannot be made.
pub struct Files {
    pub suffix: &'static str,
    pub reason: &'static str,
    pub data: BTreeMap<String, String>,
}

pub fn files(settings: &Settings) -> [Files; 3] {
    let given = &settings.build_files;
    let data = |entries: &[(&str, &String)]| -> BTreeMap<_, _> {
        entries
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(key, text)| ((*key).into(), (*text).clone()))
            .collect()
    };
    let authorities = data(&[(SERVICE_CA, &given.service_ca)]).into_iter().chain(given.registry_cas.clone()).collect();
    let system = data(&[("registries.conf", &given.registries_conf), ("policy.json", &given.policy_json)]);
    let bundle = [(BUNDLE.into(), given.trusted_ca_bundle.clone())].into();
    [
        Files { suffix: "ca", reason: "CannotCreateCAConfigMap", data: authorities },
        Files { suffix: "sys-config", reason: "CannotCreateBuildSysConfigMap", data: system },
        Files { suffix: "global-ca", reason: "CannotCreateGlobalCAConfigMap", data: bundle },
    ]
}

#[derive(Clone, Copy, PartialEq)]
enum In {
    All,
    /// Those that pull or push images.
    Heavy,
    /// The one that fetches the source.
    Fetcher,
    Main,
}

struct Mounts<'a> {
    containers: &'a mut [Value],
    volumes: Vec<Value>,
}

impl Mounts<'_> {
    /// `variables` name paths inside the volume.
    fn add(&mut self, to: In, name: &str, mut source: Value, path: &str, variables: &[(&str, &str)]) {
        let is_writable =
            source["emptyDir"].is_object() || (source["hostPath"].is_object() && source["hostPath"]["type"] != "File");
        let main = self.containers.len() - 1;
        for (position, container) in self.containers.iter_mut().enumerate() {
            let is_wanted = match to {
                In::All => true,
                In::Heavy => position == main || container["name"] == EXTRACT,
                In::Fetcher => container["name"] == CLONE || container["name"] == CUSTOM,
                In::Main => position == main,
            };
            if is_wanted {
                let mut mount = json!({"name": name, "mountPath": path});
                mount.put("readOnly", (!is_writable).then_some(true));
                container.at("volumeMounts").list().push(mount);
                let paths = variables.iter().map(|(name, inside)| variable(name, &[path, inside].concat()));
                container.at("env").list().extend(paths);
            }
        }
        if self.volumes.iter().all(|volume| volume["name"] != name) {
            source.put("name", name);
            self.volumes.push(source);
        }
    }

    fn secret(&mut self, to: In, reference: &Value, suffix: &str, path: &str, variables: &[(&str, &str)]) {
        if let Some(name) = reference["name"].given() {
            let source = json!({"secret": {"secretName": name, "defaultMode": PRIVATE}});
            self.add(to, &volume_name(name, suffix), source, path, variables);
        }
    }
}

fn volume_name(base: &str, suffix: &str) -> String {
    names::within(base, suffix, 63).replace('.', "-")
}

/// Adds the mounts to the containers, of which the main one is last, and returns the volumes.
pub fn mount(settings: &Settings, build: &Build, strategy: Strategy, containers: &mut [Value]) -> Result<Vec<Value>> {
    let (mut mounts, options) = (Mounts { containers, volumes: vec![] }, model::options(&build.spec));
    let empty = || json!({"emptyDir": {}});
    mounts.add(In::Heavy, "container-storage-root", empty(), "/var/lib/containers", &[]);
    mounts.add(In::Heavy, "container-storage-run", empty(), "/var/run/containers", &[]);
    inputs(&mut mounts, &build.spec);
    configuration(&mut mounts, settings, build);
    if strategy == Strategy::Custom {
        for secret in options["secrets"].items() {
            mounts.secret(In::Main, &secret["secretSource"], "secret", secret["mountPath"].text(), &[]);
        }
        if options["exposeDockerSocket"] == true {
            mounts.add(
                In::Main,
                "docker-socket",
                json!({"hostPath": {"path": SOCKET}}),
                SOCKET,
                &[("DOCKER_SOCKET", "")],
            );
        }
        return Ok(mounts.volumes);
    }
    mounts.add(In::All, "buildworkdir", empty(), "/tmp/build", &[]);
    mounts.add(In::All, "build-blob-cache", empty(), "/var/cache/blobs", &[("BUILD_BLOBCACHE_DIR", "")]);
    let (cache, node_secrets) = ("/var/lib/containers/cache", "/var/lib/kubelet/config.json");
    mounts.add(In::Heavy, "buildcachedir", json!({"hostPath": {"path": cache}}), cache, &[]);
    if server::BUILDS.is_native()? {
        let source = json!({"hostPath": {"path": node_secrets, "type": "File"}});
        mounts.add(In::Heavy, "node-pullsecrets", source, node_secrets, &[]);
    }
    let built_in = mounts.containers.last().map(|main| main["volumeMounts"].clone()).unwrap_or_default();
    options["volumes"].items().iter().try_for_each(|volume| users(&mut mounts, volume, &built_in))?;
    Ok(mounts.volumes)
}

fn inputs(mounts: &mut Mounts, spec: &Value) {
    let (source, in_secrets) = (&spec["source"], |part: &str| format!("{SECRETS}/{part}"));
    mounts.secret(
        In::Heavy,
        &spec["output"]["pushSecret"],
        "push",
        &in_secrets("push"),
        &[("PUSH_DOCKERCFG_PATH", "")],
    );
    let pull = &model::options(spec)["pullSecret"];
    mounts.secret(In::Heavy, pull, "pull", &in_secrets("pull"), &[("PULL_DOCKERCFG_PATH", "")]);
    for (n, image) in source["images"].items().iter().enumerate() {
        let (path, variable) = (in_secrets(&format!("source-image/{n}")), format!("PULL_SOURCE_DOCKERCFG_PATH_{n}"));
        mounts.secret(In::Heavy, &image["pullSecret"], &format!("source-image{n}"), &path, &[(&variable, "")]);
    }
    mounts.secret(In::Fetcher, &source["sourceSecret"], "source", &in_secrets("source"), &[("SOURCE_SECRET_PATH", "")]);
    for secret in source["secrets"].items().iter().map(|input| &input["secret"]) {
        mounts.secret(In::Main, secret, "build", &in_secrets(&format!("build/{}", secret["name"].text())), &[]);
    }
    for name in source["configMaps"].items().iter().filter_map(|input| input["configMap"]["name"].given()) {
        // A Secret may have the same name.
        let is_taken = |volume: &Value| volume["name"] == volume_name(name, "build") && volume["secret"].is_object();
        let suffix = if mounts.volumes.iter().any(is_taken) { "build-map" } else { "build" };
        let source = json!({"configMap": {"name": name, "defaultMode": PRIVATE}});
        mounts.add(In::Main, &volume_name(name, suffix), source, &format!("{CONFIGS}/build/{name}"), &[]);
    }
}

fn configuration(mounts: &mut Mounts, settings: &Settings, build: &Build) {
    let [authorities, system, bundle] = files(settings);
    let map = |files: &Files, items: Vec<Value>| {
        let mut source = json!({"configMap": {"name": build.key_of(files.suffix).name()}});
        source["configMap"].put("items", items);
        source
    };
    let paths = [
        ("BUILD_REGISTRIES_CONF_PATH", "/registries.conf"),
        ("BUILD_REGISTRIES_DIR_PATH", "/registries.d"),
        ("BUILD_SIGNATURE_POLICY_PATH", "/policy.json"),
        ("BUILD_STORAGE_CONF_PATH", "/storage.conf"),
    ];
    mounts.add(In::All, "build-system-configs", map(&system, vec![]), &format!("{CONFIGS}/build-system"), &paths);
    let item = |key: &String| {
        let host = match key.rsplit_once("..") {
            _ if key == SERVICE_CA => settings.internal_registry_hostname.clone(),
            Some((host, port)) => format!("{host}:{port}"),
            None => key.clone(),
        };
        (!host.is_empty()).then(|| json!({"key": key, "path": format!("certs.d/{host}/ca.crt")}))
    };
    let items = authorities.data.keys().filter_map(item).collect();
    mounts.add(In::All, "build-ca-bundles", map(&authorities, items), &format!("{CONFIGS}/certs"), &[]);
    let items = vec![json!({"key": BUNDLE, "path": "tls-ca-bundle.pem"})];
    mounts.add(In::All, "build-proxy-ca-bundles", map(&bundle, items), &format!("{CONFIGS}/pki"), &[]);
}

fn users(mounts: &mut Mounts, volume: &Value, built_in: &Value) -> Result<()> {
    let source = &volume["source"];
    // Only these three types are copied: a `hostPath` beside them must not reach the pod.
    let types = [
        ("secret", &source["secret"]["secretName"]),
        ("configMap", &source["configMap"]["name"]),
        ("csi", &volume["name"]),
    ];
    let found = types.into_iter().find(|(field, _)| source[field].is_object());
    let (field, name) =
        found.with_context(|| format!("the volume {} is no Secret, ConfigMap or CSI volume", volume["name"]))?;
    for path in volume["mounts"].items().iter().map(|mount| mount["destinationPath"].text()) {
        ensure!(
            built_in.with("mountPath", path.trim_end_matches('/')).is_null(),
            "{path} is a mount of the build pod itself"
        );
    }
    let name = volume_name(name.text(), "user-build-volume");
    mounts.add(In::Main, &name, json!({field: source[field]}), &format!("/var/run/openshift.io/volumes/{name}"), &[]);
    Ok(())
}
