//! The rules for names, labels, annotations, finalizers and owner references.

use serde_json::Value;

use crate::cluster::{catalog::Resource, json::Json, refusal::Faults, store::owners};

const MAX_ANNOTATIONS: usize = 256 << 10;
const QUALIFIED: &str = "must be at most 63 alphanumeric characters, '-', '_' or '.', start and end with an \
    alphanumeric character, and may have a DNS subdomain and '/' in front";

pub fn check(resource: &Resource, old: Option<&Value>, new: &Value, faults: &mut Faults) {
    let metadata = &new["metadata"];
    match old {
        None if new.meta("name").is_empty() => {
            faults.add("Required", "metadata.name", "Required value: name or generateName is required".into());
        }
        None => check_name(resource.builtin(), new.meta("name"), faults),
        Some(old) => {
            for field in ["uid", "deletionTimestamp", "deletionGracePeriodSeconds"] {
                faults.immutable(&format!("metadata.{field}"), &old["metadata"][field], &metadata[field]);
            }
            let is_new = |name: &&Value| !old["metadata"]["finalizers"].lists(name.text());
            if let Some(name) = metadata["finalizers"].items().iter().find(is_new).filter(|_| old.is_terminating()) {
                let why = format!("no new finalizers can be added if the object is being deleted, found {name}");
                faults.forbid("metadata.finalizers", why);
            }
        }
    }
    check_labels("metadata.labels", &metadata["labels"], faults);
    for (key, _) in metadata["annotations"].entries().filter(|(key, _)| !is_qualified(&key.to_lowercase())) {
        faults.invalid("metadata.annotations", &**key, QUALIFIED);
    }
    if metadata["annotations"].entries().map(|(key, it)| key.len() + it.text().len()).sum::<usize>() > MAX_ANNOTATIONS {
        faults.add(
            "TooLong",
            "metadata.annotations",
            format!("Too long: may not be more than {MAX_ANNOTATIONS} bytes"),
        );
    }
    // The kinds of the core group take a finalizer without a domain only if it is one of Kubernetes' own.
    let is_strict = resource.kind().api_version == "v1" && resource.custom.is_none();
    for name in metadata["finalizers"].items().iter().map(Json::text) {
        if !is_qualified(name) {
            faults.invalid("metadata.finalizers", name, QUALIFIED);
        } else if is_strict && !name.contains('/') && !matches!(name, "kubernetes" | "orphan" | "foregroundDeletion") {
            faults.invalid(
                "metadata.finalizers",
                name,
                "name is neither a standard finalizer name nor is it fully qualified",
            );
        }
    }
    for owner in owners(new) {
        for field in ["apiVersion", "kind", "name", "uid"].into_iter().filter(|field| owner[field] == "") {
            faults.invalid(&format!("metadata.ownerReferences.{field}"), "", "must not be empty");
        }
    }
    if owners(new).iter().filter(|owner| owner["controller"] == true).count() > 1 {
        faults.invalid("metadata.ownerReferences", owners(new), "Only one reference can have Controller set to true");
    }
}

pub fn check_labels(field: &str, labels: &Value, faults: &mut Faults) {
    for (key, value) in labels.entries() {
        if !is_qualified(key) {
            faults.invalid(field, &**key, QUALIFIED);
        }
        if value != "" && !is_word(value.text()) {
            let why = "a valid label must be empty, or at most 63 alphanumeric characters, '-', '_' or '.', and \
                must start and end with an alphanumeric character";
            faults.invalid(field, value.clone(), why);
        }
    }
}

fn check_name(kind: &str, name: &str, faults: &mut Faults) {
    let (is_valid, rule) = match kind {
        "Role"
        | "ClusterRole"
        | "RoleBinding"
        | "ClusterRoleBinding"
        | "CertificateSigningRequest"
        | "Event"
        | "IPAddress"
        | "PodDisruptionBudget" => {
            (!matches!(name, "." | "..") && !name.contains(['/', '%']), "may not be '.' or '..', or contain '/' or '%'")
        }
        "Namespace" | "StatefulSet" => (is_label(name), "must be a lowercase RFC 1123 label of at most 63 characters"),
        "Service" => (
            is_label(name) && name.starts_with(|c: char| c.is_ascii_lowercase()),
            "must be a DNS-1035 label of at most 63 characters",
        ),
        _ => (is_subdomain(name), "must be a lowercase RFC 1123 subdomain of at most 253 characters"),
    };
    if !is_valid {
        faults.invalid("metadata.name", name, rule);
    }
}

fn is_made_of(text: &str, edge: fn(char) -> bool, inner: &str) -> bool {
    text.starts_with(edge) && text.ends_with(edge) && text.chars().all(|c| edge(c) || inner.contains(c))
}

fn is_lowercase_word(text: &str) -> bool {
    is_made_of(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-")
}

pub fn is_label(text: &str) -> bool {
    text.len() <= 63 && is_lowercase_word(text)
}

pub fn is_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_lowercase_word)
}

fn is_word(text: &str) -> bool {
    text.len() <= 63 && is_made_of(text, |c| c.is_ascii_alphanumeric(), "-_.")
}

fn is_qualified(text: &str) -> bool {
    text.split_once('/').map_or(is_word(text), |(prefix, name)| is_subdomain(prefix) && is_word(name))
}
