//! The validation of built-in kinds that controllers run into most.

use std::net::IpAddr;

use davit_contract::Selector;
use serde::Deserialize;
use serde_json::{Value, json};

use super::metadata::{check_labels, is_label, is_subdomain};
use crate::cluster::{
    json::{Json, at, same_but},
    refusal::Faults,
};

const MAX_DATA: usize = 1 << 20;

pub fn check(kind: &str, old: Option<&Value>, new: &Value, faults: &mut Faults) {
    let immutable: &[&str] = match kind {
        "ClusterRoleBinding" | "RoleBinding" => &["roleRef"],
        "CustomResourceDefinition" => &["spec.group", "spec.scope", "spec.names.plural", "spec.names.kind"],
        "DaemonSet" | "Deployment" | "Job" | "ReplicaSet" | "StatefulSet" => &["spec.selector"],
        "EndpointSlice" => &["addressType"],
        "Secret" => &["type"],
        _ => &[],
    };
    for (old, path) in old.iter().flat_map(|old| immutable.iter().map(move |path| (old, path))) {
        faults.immutable(path, at(old, path), at(new, path));
    }
    let spec = &new["spec"];
    match kind {
        "ConfigMap" | "Secret" => data(old, new, faults),
        "ClusterRoleBinding" | "RoleBinding" => binding(kind, new, faults),
        "ClusterRole" | "Role" => {
            for (path, rule) in indexed("rules", new) {
                let needed = if rule["nonResourceURLs"].is_null() {
                    &["verbs", "apiGroups", "resources"][..]
                } else {
                    &["verbs"]
                };
                needed.iter().for_each(|field| faults.require(&format!("{path}.{field}"), &rule[field]));
            }
        }
        "CustomResourceDefinition" => definition(new, faults),
        "DaemonSet" | "Deployment" | "ReplicaSet" | "StatefulSet" => workload(spec, &spec["selector"], faults),
        "ReplicationController" => workload(spec, &json!({"matchLabels": spec["selector"]}), faults),
        "Job" => {
            containers("spec.template.spec", new, faults);
            let path = "spec.template.spec.restartPolicy";
            faults.one_of(path, at(new, path), &["OnFailure", "Never"].map(Value::from));
        }
        "Endpoints" => endpoints(new, faults),
        "Ingress" => ingress(new, faults),
        "Pod" => pod(old, new, faults),
        "Service" => service(old, new, faults),
        _ => {}
    }
}

/// The items of the list at a path, each with its own path.
fn indexed<'a>(path: &'a str, object: &'a Value) -> impl Iterator<Item = (String, &'a Value)> {
    at(object, path).items().iter().enumerate().map(move |(index, item)| (format!("{path}[{index}]"), item))
}

fn data(old: Option<&Value>, new: &Value, faults: &mut Faults) {
    let mut size = 0;
    for field in ["data", "binaryData"] {
        for (key, value) in new[field].entries() {
            let is_plain = key.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
            if !is_plain || key.is_empty() || key.len() > 253 || key == "." || key.starts_with("..") {
                let why = "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";
                faults.invalid(&format!("{field}[{key}]"), &**key, why);
            }
            let is_text = new["kind"] == "ConfigMap" && field == "data";
            size += if is_text { value.text().len() } else { value.text().trim_end_matches('=').len() * 3 / 4 };
        }
    }
    if size > MAX_DATA {
        faults.add("TooLong", "data", format!("Too long: may not be more than {MAX_DATA} bytes"));
    }
    for field in ["immutable", "data", "binaryData"] {
        if old.is_some_and(|old| old["immutable"] == true && old[field] != new[field]) {
            faults.forbid(field, "field is immutable when `immutable` is set");
        }
    }
    let needed: &[&str] = match new["type"].text() {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockercfg" => &[".dockercfg"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        "kubernetes.io/ssh-auth" => &["ssh-privatekey"],
        "kubernetes.io/service-account-token" => {
            let key = "kubernetes.io/service-account.name";
            return faults.require(&format!("metadata.annotations[{key}]"), &new["metadata"]["annotations"][key]);
        }
        _ => &[],
    };
    for key in needed.iter().filter(|key| new["data"][key].is_null()) {
        faults.require(&format!("data[{key}]"), &Value::Null);
    }
}

fn binding(kind: &str, new: &Value, faults: &mut Faults) {
    let roles = ["ClusterRole", "Role"].map(Value::from);
    faults.one_of("roleRef.kind", &new["roleRef"]["kind"], &roles[..if kind == "RoleBinding" { 2 } else { 1 }]);
    faults.require("roleRef.name", &new["roleRef"]["name"]);
    for (path, subject) in indexed("subjects", new) {
        faults.require(&format!("{path}.name"), &subject["name"]);
        faults.one_of(&format!("{path}.kind"), &subject["kind"], &["ServiceAccount", "User", "Group"].map(Value::from));
        if kind == "ClusterRoleBinding" && subject["kind"] == "ServiceAccount" {
            faults.require(&format!("{path}.namespace"), &subject["namespace"]);
        }
    }
}

fn definition(new: &Value, faults: &mut Faults) {
    let (spec, group) = (&new["spec"], new["spec"]["group"].text());
    if new.meta("name") != format!("{}.{group}", spec["names"]["plural"].text()) {
        faults.invalid("metadata.name", new.meta("name"), r#"must be spec.names.plural+"."+spec.group"#);
    }
    if !group.contains('.') {
        faults.invalid("spec.group", group, "should be a domain with at least one dot");
    }
    faults.require("spec.names.kind", &spec["names"]["kind"]);
    faults.one_of("spec.scope", &spec["scope"], &["Cluster", "Namespaced"].map(Value::from));
    let stored = spec["versions"].items().iter().filter(|version| version["storage"] == true).count();
    if stored != 1 {
        faults.invalid("spec.versions", stored, "must have exactly one version marked as storage version");
    }
    for (path, version) in indexed("spec.versions", new) {
        faults.require(&format!("{path}.schema.openAPIV3Schema"), &version["schema"]["openAPIV3Schema"]);
    }
}

fn workload(spec: &Value, selector: &Value, faults: &mut Faults) {
    if let Some(replicas) = spec["replicas"].as_i64().filter(|replicas| *replicas < 0) {
        faults.invalid("spec.replicas", replicas, "must be greater than or equal to 0");
    }
    let labels = &spec["template"]["metadata"]["labels"];
    check_labels("spec.template.labels", labels, faults);
    match Selector::deserialize(selector).ok().filter(|selector| !selector.is_empty()) {
        None => faults.require("spec.selector", &Value::Null),
        Some(selector) if selector.matches_with(|key| labels[key].as_str().map(str::as_bytes)) => {}
        Some(_) => {
            faults.invalid(
                "spec.template.metadata.labels",
                labels.clone(),
                "`selector` does not match template `labels`",
            );
        }
    }
    containers("spec.template.spec", &json!({"spec": spec}), faults);
}

fn containers(spec: &str, object: &Value, faults: &mut Faults) {
    let list = format!("{spec}.containers");
    faults.require(&list, at(object, &list));
    for (path, container) in indexed(&list, object) {
        if !is_label(container["name"].text()) {
            faults.invalid(&format!("{path}.name"), container["name"].clone(), "must be a lowercase RFC 1123 label");
        }
        faults.require(&format!("{path}.image"), &container["image"]);
    }
}

fn pod(old: Option<&Value>, new: &Value, faults: &mut Faults) {
    const MUTABLE: [&str; 6] = [
        "containers",
        "initContainers",
        "activeDeadlineSeconds",
        "terminationGracePeriodSeconds",
        "tolerations",
        "schedulingGates",
    ];
    containers("spec", new, faults);
    let Some(old) = old else { return };
    let same_containers = MUTABLE[..2].iter().all(|list| {
        let (before, after) = (old["spec"][list].items(), new["spec"][list].items());
        before.len() == after.len() && before.iter().zip(after).all(|(a, b)| same_but(a, b, &["image"]))
    });
    if !same_containers || !same_but(&old["spec"], &new["spec"], &MUTABLE) {
        faults.forbid("spec", format!("pod updates may not change fields other than images and {:?}", &MUTABLE[2..]));
    }
}

fn port_number(path: &str, port: &Value, faults: &mut Faults) {
    if !port["port"].as_i64().is_some_and(|number| (1..=65535).contains(&number)) {
        faults.invalid(&format!("{path}.port"), port["port"].clone(), "must be between 1 and 65535, inclusive");
    }
}

fn service(old: Option<&Value>, new: &Value, faults: &mut Faults) {
    let spec = &new["spec"];
    faults.one_of(
        "spec.type",
        &spec["type"],
        &["ClusterIP", "ExternalName", "LoadBalancer", "NodePort"].map(Value::from),
    );
    if spec["type"] == "ExternalName" {
        faults.require("spec.externalName", &spec["externalName"]);
    } else if spec["clusterIP"] != "None" {
        faults.require("spec.ports", &spec["ports"]);
    }
    for (path, port) in indexed("spec.ports", new) {
        port_number(&path, port, faults);
        if spec["ports"].items().len() > 1 {
            faults.require(&format!("{path}.name"), &port["name"]);
        }
        if spec["ports"].items().iter().filter(|other| other["name"] == port["name"]).count() > 1 {
            faults.add("Duplicate", &format!("{path}.name"), format!("Duplicate value: {}", port["name"]));
        }
    }
    check_labels("spec.selector", &spec["selector"], faults);
    let before = old.map_or(&Value::Null, |old| &old["spec"]["clusterIP"]);
    if before.is_string() && spec["clusterIP"].is_string() && *before != spec["clusterIP"] {
        faults.invalid("spec.clusterIPs[0]", spec["clusterIPs"].clone(), "may not change once set");
    }
}

fn endpoints(new: &Value, faults: &mut Faults) {
    for (path, subset) in indexed("subsets", new) {
        if subset["addresses"].is_null() {
            faults.require(&format!("{path}.addresses"), &subset["notReadyAddresses"]);
        }
        for (inner, address) in indexed("addresses", subset).chain(indexed("notReadyAddresses", subset)) {
            if !address["ip"].text().parse::<IpAddr>().is_ok_and(|ip| !ip.is_loopback() && !ip.is_unspecified()) {
                let why = "must be a valid IP address, and not a loopback or unspecified one";
                faults.invalid(&format!("{path}.{inner}.ip"), address["ip"].clone(), why);
            }
        }
        indexed("ports", subset).for_each(|(inner, port)| port_number(&format!("{path}.{inner}"), port, faults));
    }
}

fn ingress(new: &Value, faults: &mut Faults) {
    if new["spec"]["rules"].is_null() && new["spec"]["defaultBackend"].is_null() {
        faults.invalid("spec", new["spec"].clone(), "either `defaultBackend` or `rules` must be specified");
    }
    for (path, rule) in indexed("spec.rules", new) {
        if let Some(host) = rule["host"].as_str().filter(|host| !is_subdomain(host.strip_prefix("*.").unwrap_or(host)))
        {
            faults.invalid(&format!("{path}.host"), host, "must be a lowercase RFC 1123 subdomain");
        }
        for (inner, route) in indexed("http.paths", rule) {
            faults.require(&format!("{path}.{inner}.pathType"), &route["pathType"]);
            if matches!(route["pathType"].text(), "Exact" | "Prefix") && !route["path"].text().starts_with('/') {
                faults.invalid(&format!("{path}.{inner}.path"), route["path"].text(), "must be an absolute path");
            }
        }
    }
}
