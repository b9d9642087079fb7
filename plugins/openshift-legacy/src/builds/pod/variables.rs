//! The environment of a build pod's containers.

use davit_sdk::{Dynamic, Kind, prelude::*};
use serde_json::{Value, json};

use crate::{
    builds::{Strategy, model},
    images::Reference,
    json::Json,
    loose::{Build, encode},
};

/// The strategy's variables that the builder image may see. Others could change what it runs, with privilege.
const PASSED_ON: [&str; 10] = [
    "BUILD_LOGLEVEL",
    "GIT_SSL_NO_VERIFY",
    "GIT_LFS_SKIP_SMUDGE",
    "LANG",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// The kubelet expands `$(NAME)` in a value, so each dollar is doubled.
pub fn variable(name: &str, value: &str) -> Value {
    json!({"name": name, "value": value.replace('$', "$$")})
}

pub fn of(build: &Build, strategy: Strategy) -> Result<Vec<Value>> {
    let (source, options, is_custom) =
        (&build.spec["source"], model::options(&build.spec), strategy == Strategy::Custom);
    let (git, mut env) = (&source["git"], vec![]);
    let mut set = |name: &str, value: &str| {
        env.retain(|other: &Value| other["name"] != name);
        env.extend((!value.is_empty()).then(|| variable(name, value)));
    };
    set("BUILD", &encode(build)?);
    set("LANG", "C.utf8");
    if git.is_object() || !is_custom {
        set("SOURCE_REPOSITORY", git["uri"].text());
        set("SOURCE_URI", git["uri"].text());
        set("SOURCE_REF", git["ref"].text());
        set("SOURCE_CONTEXT_DIR", source["contextDir"].text());
    }
    set(
        "BUILD_MOUNT_ETC_PKI_CATRUST",
        &build.spec["mountTrustedCA"].as_bool().map(|on| on.to_string()).unwrap_or_default(),
    );
    for entry in options["env"].items() {
        let name = entry["name"].text();
        if PASSED_ON.contains(&name) || (is_custom && name != "BUILD") {
            set(name, entry["value"].text());
        }
    }
    if strategy == Strategy::Source && !may_be_root(build) {
        set("ALLOWED_UIDS", "1-");
        set("DROP_CAPS", "KILL,MKNOD,SETGID,SETUID");
    }
    if is_custom {
        set("OPENSHIFT_CUSTOM_BUILD_BASE_IMAGE", options["from"]["name"].text());
        if let Some(output) = build.spec["output"]["to"]["name"].given() {
            let registry = Reference::parse(output)?.registry;
            set("OUTPUT_REGISTRY", registry);
            set("OUTPUT_IMAGE", output[registry.len()..].trim_start_matches('/'));
        }
    }
    Ok(env)
}

/// Only OpenShift can be asked, and any failure is a no.
fn may_be_root(build: &Build) -> bool {
    let container = json!({"name": "build", "image": "build", "securityContext": {"runAsUser": 0}});
    let pod = json!({"serviceAccountName": build.spec["serviceAccount"], "containers": [container]});
    let review = json!({"metadata": {"namespace": build.metadata.namespace}, "spec": {"template": {"spec": pod}}});
    let kind =
        Kind::new("security.openshift.io/v1", "PodSecurityPolicySubjectReview", "podsecuritypolicysubjectreviews");
    Api::dynamic(kind).create(&Dynamic(review)).is_ok_and(|review| review["status"]["allowedBy"].is_object())
}
