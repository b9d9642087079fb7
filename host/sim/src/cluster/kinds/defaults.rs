//! The defaults of built-in types.

use std::{collections::BTreeMap, sync::LazyLock};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::cluster::json::Json;

/// Defaults that depend on nothing, by type.
static CONSTANT: LazyLock<BTreeMap<String, Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("defaults.json")).expect("the defaults are JSON"));

/// Fills in a decoded value of the named type, whose parts have their defaults already.
pub fn fill(name: &str, value: &mut Value) {
    for (key, default) in CONSTANT.get(name).into_iter().flat_map(Json::entries) {
        value.fill(key, default.clone());
    }
    match name {
        "Container" | "EphemeralContainer" => value.fill("imagePullPolicy", pull_policy(value["image"].text())),
        "CustomResourceDefinitionNames" => {
            let kind = value["kind"].text().to_owned();
            value.fill("singular", kind.to_lowercase());
            value.fill("listKind", kind + "List");
        }
        "DaemonSetUpdateStrategy" => rolling(value, json!({"maxSurge": 0, "maxUnavailable": 1})),
        "DeploymentStrategy" => rolling(value, json!({"maxSurge": "25%", "maxUnavailable": "25%"})),
        "StatefulSetUpdateStrategy" if value["type"].is_null() || value["rollingUpdate"].is_object() => {
            rolling(value, json!({"partition": 0}));
        }
        "Job" => job(value),
        "Namespace" if !value.meta("name").is_empty() => {
            value["metadata"]["labels"]["kubernetes.io/metadata.name"] = value.meta("name").into();
        }
        "NetworkPolicySpec" => {
            let has_egress = value["egress"].is_array();
            value.fill("policyTypes", &["Ingress", "Egress"][..1 + usize::from(has_egress)]);
        }
        "NodeStatus" => value.fill("allocatable", value["capacity"].clone()),
        "Pod" => pod(&mut value["spec"]),
        "PodSpec" => {
            value.fill("serviceAccountName", value["serviceAccount"].clone());
            value.put("serviceAccount", value["serviceAccountName"].clone());
        }
        "PodStatus" => mirror(value, "podIP", "podIPs", |ip| json!({"ip": ip}), |item| &item["ip"]),
        "NodeSpec" => mirror(value, "podCIDR", "podCIDRs", Value::clone, |item| item),
        "ReplicationController" => {
            let labels = value["spec"]["template"]["metadata"]["labels"].clone();
            value["spec"].fill("selector", labels.clone());
            value["metadata"].fill("labels", labels);
        }
        "RoleRef" if value["apiGroup"] == "" => value.put("apiGroup", RBAC),
        "Subject" if value["kind"] == "User" || value["kind"] == "Group" => value.fill("apiGroup", RBAC),
        "Secret" => {
            for (key, text) in value.remove("stringData").entries() {
                value["data"][key] = BASE64_STANDARD.encode(text.text()).into();
            }
        }
        "ServicePort" => value.fill("targetPort", value["port"].clone()),
        "ServiceSpec" => service(value),
        "Volume" if value.entries().count() == 1 => value.fill("emptyDir", json!({})),
        _ => {}
    }
}

const RBAC: &str = "rbac.authorization.k8s.io";

fn pull_policy(image: &str) -> &'static str {
    let last = image.rsplit('/').next().unwrap_or_default();
    let tag = last.split('@').next().and_then(|name| name.split_once(':')).map(|(_, tag)| tag);
    let is_latest = tag == Some("latest") || tag.is_none() && !last.contains('@');
    if is_latest && !image.trim().is_empty() { "Always" } else { "IfNotPresent" }
}

fn rolling(strategy: &mut Value, defaults: Value) {
    strategy.fill("type", "RollingUpdate");
    if strategy["type"] == "RollingUpdate" {
        defaults.entries().for_each(|(key, default)| strategy["rollingUpdate"].fill(key, default.clone()));
    }
}

/// Keeps a field and the first item of its plural in step. The field wins.
fn mirror(value: &mut Value, one: &str, many: &str, wrap: fn(&Value) -> Value, unwrap: fn(&Value) -> &Value) {
    let first = unwrap(&value[many][0]).clone();
    if value[one].is_null() {
        value.put(one, first);
    } else if value[one] != first {
        value[many] = json!([wrap(&value[one])]);
    }
}

fn job(job: &mut Value) {
    let spec = &mut job["spec"];
    if spec["parallelism"].is_null() {
        spec.fill("completions", 1);
    }
    let replacement = if spec["podFailurePolicy"].is_null() { "TerminatingOrFailed" } else { "Failed" };
    let defaults = json!({
        "parallelism": 1, "backoffLimit": 6, "completionMode": "NonIndexed", "suspend": false, "manualSelector": false,
        "podReplacementPolicy": replacement,
    });
    defaults.entries().for_each(|(key, default)| spec.fill(key, default.clone()));
    let labels = spec["template"]["metadata"]["labels"].clone();
    job["metadata"].fill("labels", labels);
}

/// What a Pod gets, and a template does not.
fn pod(spec: &mut Value) {
    spec.fill("enableServiceLinks", true);
    for list in ["containers", "initContainers"] {
        for resources in spec.items_mut(list).iter_mut().map(|container| &mut container["resources"]) {
            for (name, limit) in resources["limits"].clone().entries() {
                resources["requests"].fill(name, limit.clone());
            }
        }
    }
}

fn service(spec: &mut Value) {
    if spec["sessionAffinity"] == "ClientIP" {
        spec["sessionAffinityConfig"]["clientIP"].fill("timeoutSeconds", 10800);
    } else {
        spec.remove("sessionAffinityConfig");
    }
    let kind = spec["type"].text().to_owned();
    if kind != "ExternalName" {
        spec.fill("internalTrafficPolicy", "Cluster");
    }
    if kind == "NodePort" || kind == "LoadBalancer" || kind == "ClusterIP" && spec.get("externalIPs").is_some() {
        spec.fill("externalTrafficPolicy", "Cluster");
    }
    if kind == "LoadBalancer" {
        spec.fill("allocateLoadBalancerNodePorts", true);
    }
}
