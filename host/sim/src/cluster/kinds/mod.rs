//! Where kinds differ: what the server sets, keeps and checks for each.

mod checks;
pub(super) mod defaults;
mod metadata;
pub(super) mod service;

use davit_contract::Error;
use serde_json::{Value, json};

use self::service::Allocator;
use super::{
    catalog::Resource,
    json::{Json, same_but},
    refusal::Faults,
    schema::{self, decode},
};

fn is_among(resource: &Resource, names: &str) -> bool {
    names.split(' ').any(|name| name == resource.builtin())
}

pub(super) fn has_generation(resource: &Resource) -> bool {
    const KINDS: &str = "CronJob CustomResourceDefinition DaemonSet Deployment DeviceClass EndpointSlice FlowSchema \
        Ingress IngressClass Job MutatingWebhookConfiguration NetworkPolicy Pod PodDisruptionBudget PodTemplate \
        PriorityClass PriorityLevelConfiguration ReplicaSet ReplicationController ResourceSlice StatefulSet \
        ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration";
    resource.custom.is_some() || is_among(resource, KINDS)
}

/// Whether an update without a resourceVersion is refused.
pub(super) fn needs_version(resource: &Resource) -> bool {
    const KINDS: &str = "APIService CSIDriver CSINode CustomResourceDefinition Lease MutatingWebhookConfiguration \
        PodDisruptionBudget RuntimeClass ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding \
        ValidatingWebhookConfiguration VolumeAttachment";
    resource.custom.is_some() || is_among(resource, KINDS)
}

pub(super) fn is_created_by_update(resource: &Resource) -> bool {
    is_among(resource, "ClusterRole ClusterRoleBinding Endpoints Event Lease LimitRange Role RoleBinding Service")
}

/// Whether a delete answers with the object, and not with a `Status`.
pub(super) fn is_returned_by_delete(resource: &Resource) -> bool {
    const KINDS: &str = "CSIDriver CSINode PersistentVolume PersistentVolumeClaim Pod PodTemplate ResourceQuota \
        Service ServiceAccount StorageClass VolumeAttachment";
    is_among(resource, KINDS)
}

/// Whether finalizers keep an object from going.
pub(super) fn is_held(resource: &Resource, object: &Value) -> bool {
    let holds = |part: &str| !object[part]["finalizers"].items().is_empty();
    holds("metadata") || resource.builtin() == "Namespace" && holds("spec")
}

/// Whether a write to this subresource leaves `part.field` as it was.
pub(super) fn is_out_of_reach(resource: &Resource, subresource: &str, part: &str, field: &str) -> bool {
    match (subresource, part) {
        ("status", "status") => false,
        ("status", "metadata") => resource.custom.is_some() || (resource.builtin(), field) == ("Deployment", "labels"),
        ("status", _) => true,
        (_, "status") => resource.has("status"),
        _ => false,
    }
}

pub(super) fn prepare_create(resource: &Resource, new: &mut Value, allocator: &mut Allocator) {
    if resource.has("status") && resource.builtin() != "Node" {
        let mut status = Value::Null;
        if let Some(field) = resource.schema.fields.get("status").filter(|_| resource.custom.is_none()) {
            // An empty status always decodes.
            _ = decode::decode(&field.schema, &mut status);
        }
        new.put("status", status);
    }
    if has_generation(resource) {
        new["metadata"].put("generation", 1);
    }
    match resource.builtin() {
        "Namespace" => {
            new["spec"].enlist("finalizers", "kubernetes");
            defaults::fill("Namespace", new);
        }
        "Pod" => new["status"] = json!({"phase": "Pending", "qosClass": quality_of_service(&new["spec"])}),
        "Job" if new["spec"]["manualSelector"] != true => select_job(new),
        "Service" => allocator.assign(None, &mut new["spec"]),
        "CustomResourceDefinition" => note_stored_version(new),
        _ => {}
    }
}

pub(super) fn prepare_update(
    resource: &Resource,
    subresource: &str,
    old: &Value,
    new: &mut Value,
    pool: &mut Allocator,
) {
    let keys = |a: &Value, b: &Value| a.entries().chain(b.entries()).map(|(key, _)| key.clone()).collect::<Vec<_>>();
    for part in keys(old, new).iter().filter(|part| !matches!(part.as_str(), "apiVersion" | "kind" | "metadata")) {
        if is_out_of_reach(resource, subresource, part, "") {
            new.put(part, old[part].clone());
        }
    }
    for field in keys(&old["metadata"], &new["metadata"]).iter().filter(|field| *field != "managedFields") {
        if is_out_of_reach(resource, subresource, "metadata", field) {
            new["metadata"].put(field, old["metadata"][field].clone());
        }
    }
    match (resource.builtin(), subresource) {
        ("Namespace", "") => new.put("spec", old["spec"].clone()),
        ("Pod", "status") => {
            new["metadata"].put("ownerReferences", old["metadata"]["ownerReferences"].clone());
            new["status"].fill("qosClass", old["status"]["qosClass"].clone());
        }
        ("Service", "") => pool.assign(Some(&old["spec"]), &mut new["spec"]),
        ("CustomResourceDefinition", "") => note_stored_version(new),
        _ => {}
    }
}

pub(super) fn is_new_generation(resource: &Resource, subresource: &str, old: &Value, new: &Value) -> bool {
    let differs = |field: &str| old["metadata"][field] != new["metadata"][field];
    let counts_metadata = match resource.builtin() {
        "Deployment" => differs("annotations"),
        "EndpointSlice" => differs("labels"),
        _ => false,
    };
    subresource != "status" && has_generation(resource) && (counts_metadata || !same_but(old, new, &["metadata"]))
}

pub(super) fn raise_generation(object: &mut Value) {
    if let Some(generation) = object["metadata"]["generation"].as_i64() {
        object["metadata"].put("generation", generation.saturating_add(1));
    }
}

/// The server compares a NetworkPolicy's spec before it drops empty lists, so one that has any is always a change.
pub(super) fn always_differs(resource: &Resource, undecoded: &Value) -> bool {
    fn has_empty_list(value: &Value) -> bool {
        value.as_array().is_some_and(|items| items.is_empty() || items.iter().any(has_empty_list))
            || value.entries().any(|(key, value)| key != "policyTypes" && has_empty_list(value))
    }
    resource.builtin() == "NetworkPolicy" && has_empty_list(&undecoded["spec"])
}

pub(super) fn validate(resource: &Resource, old: Option<&Value>, new: &Value) -> Result<(), Error> {
    let mut faults = Faults::default();
    metadata::check(resource, old, new, &mut faults);
    match resource.builtin() {
        "" => schema::validate::check(&resource.schema, new, old, "", &mut faults),
        kind => checks::check(kind, old, new, &mut faults),
    }
    faults.finish(resource.kind(), new.meta("name"))
}

fn quality_of_service(spec: &Value) -> &'static str {
    let containers = spec["containers"].items().iter().chain(spec["initContainers"].items());
    let amounts = containers.flat_map(|it| {
        ["cpu", "memory"].map(|name| (&it["resources"]["requests"][name], &it["resources"]["limits"][name]))
    });
    if amounts.clone().all(|(request, limit)| request.is_null() && limit.is_null()) {
        "BestEffort"
    } else if amounts.clone().all(|(request, limit)| !limit.is_null() && request == limit) {
        "Guaranteed"
    } else {
        "Burstable"
    }
}

/// Gives a Job a selector that is its alone.
fn select_job(job: &mut Value) {
    let (name, uid) = (job.meta("name").to_owned(), job.meta("uid").to_owned());
    for prefix in ["", "batch.kubernetes.io/"] {
        let labels = &mut job["spec"]["template"]["metadata"]["labels"];
        labels.fill(&format!("{prefix}job-name"), &*name);
        labels.fill(&format!("{prefix}controller-uid"), &*uid);
    }
    job["spec"]["selector"]["matchLabels"].fill("batch.kubernetes.io/controller-uid", uid);
    defaults::fill("Job", job);
}

fn note_stored_version(crd: &mut Value) {
    let storage = crd["spec"]["versions"].items().iter().find(|version| version["storage"] == true);
    if let Some(name) = storage.map(|version| version["name"].text().to_owned()) {
        crd["status"].enlist("storedVersions", &name);
    }
}
