//! The pod that carries out a Build.

mod variables;
mod volumes;

use davit_sdk::prelude::*;
use serde_json::{Value, json};

pub use self::volumes::{Files, files};
use super::{
    Strategy,
    model::{self, BUILD},
};
use crate::{
    json::Json,
    loose::{Build, Pod},
    names,
    settings::Settings,
};

const WEEK: i64 = 7 * 24 * 3600;
const CLONE: &str = "git-clone";
const EXTRACT: &str = "extract-image-content";
const CUSTOM: &str = "custom-build";
/// What lets the runtime build without privilege.
const UNPRIVILEGED: [(&str, &str); 3] = [
    ("io.openshift.builder", ""),
    ("io.kubernetes.cri-o.Devices", "/dev/fuse:rwm"),
    ("io.kubernetes.cri-o.userns-mode", "auto:size=65536"),
];

/// `build` has its images resolved, and its defaults and overrides applied.
pub fn compose(settings: &Settings, build: &Build, strategy: Strategy) -> Result<Pod> {
    let (spec, key) = (&build.spec, build.key_of("build"));
    let asked = model::options(spec)["env"].with("name", "BUILD_PRIVILEGED")["value"].text();
    let is_privileged = !asked.eq_ignore_ascii_case("false") && asked != "0";
    let mut containers = containers(settings, build, strategy, is_privileged)?;
    let volumes = volumes::mount(settings, build, strategy, &mut containers)?;

    let mut metadata = Meta::new(key.namespace(), key.name()).owned_by(build);
    metadata.labels.insert(BUILD.into(), names::label(&build.metadata.name).into());
    metadata.annotations = settings.build_defaults.annotations.clone();
    metadata.annotations.extend(UNPRIVILEGED.iter().filter(|_| !is_privileged).map(|&(k, v)| (k.into(), v.into())));
    metadata.annotations.extend(settings.build_overrides.annotations.clone());
    metadata.annotations.insert(BUILD.into(), build.metadata.name.clone());
    let mut pod = json!({
        "restartPolicy": "Never",
        "serviceAccountName": spec["serviceAccount"],
        "nodeSelector": spec["nodeSelector"],
        "activeDeadlineSeconds": spec["completionDeadlineSeconds"].as_i64().unwrap_or(WEEK),
        "containers": [containers.pop()],
        "volumes": volumes,
    });
    pod.at("nodeSelector").put("kubernetes.io/os", "linux");
    pod.put("initContainers", containers);
    pod.put("tolerations", json!(settings.build_overrides.tolerations));
    Ok(Pod { metadata, spec: pod, status: Value::Null })
}

/// The main one is last.
fn containers(settings: &Settings, build: &Build, strategy: Strategy, is_privileged: bool) -> Result<Vec<Value>> {
    let (source, options) = (&build.spec["source"], model::options(&build.spec));
    let minimal = json!({
        "runAsUser": 0, "runAsGroup": 0, "privileged": false, "runAsNonRoot": false,
        "seccompProfile": {"type": "RuntimeDefault"}, "capabilities": {"drop": ["ALL"], "add": ["CHOWN", "DAC_OVERRIDE"]},
    });
    let mut builder = match is_privileged {
        true => json!({"privileged": true, "runAsUser": 0, "runAsGroup": 0}),
        false => {
            json!({"privileged": false, "capabilities": {"add": ["CAP_SETFCAP"], "drop": ["CAP_KILL", "CAP_MKNOD"]}})
        }
    };
    builder["seccompProfile"] = json!({"type": "Unconfined"});
    let steps = [
        (CLONE, &minimal, strategy != Strategy::Custom && (source["git"].is_object() || build.is_binary())),
        (EXTRACT, &builder, strategy != Strategy::Custom && !source["images"].items().is_empty()),
        ("manage-dockerfile", &minimal, strategy != Strategy::Custom),
        ("docker-build", &builder, strategy == Strategy::Docker),
        ("sti-build", &builder, strategy == Strategy::Source),
        (CUSTOM, &builder, strategy == Strategy::Custom),
    ];
    let (image, env) = (settings.image_template_format.image("docker-builder")?, variables::of(build, strategy)?);
    let level = options["env"].with("name", "BUILD_LOGLEVEL")["value"].text().parse::<u8>().unwrap_or(0);
    let container = |(name, security, _): (&str, &Value, bool)| {
        let mut container = json!({
            "name": name, "image": image, "args": [format!("openshift-{name}"), format!("--v={level}")], "env": env,
            "securityContext": security, "imagePullPolicy": "IfNotPresent", "terminationMessagePolicy": "FallbackToLogsOnError",
        });
        container.put("resources", build.spec["resources"].clone());
        if name == CUSTOM {
            container.put("image", options["from"]["name"].given().context("a Custom build needs `from`")?);
            container.put("args", Value::Null);
            container.put("imagePullPolicy", if options["forcePull"] == true { "Always" } else { "IfNotPresent" });
        }
        if build.is_binary() && matches!(name, CLONE | CUSTOM) {
            (container["stdin"], container["stdinOnce"]) = (true.into(), true.into());
        }
        Ok(container)
    };
    steps.into_iter().filter(|(.., is_present)| *is_present).map(container).collect()
}
