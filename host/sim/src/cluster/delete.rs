//! Deletion: preconditions, propagation policies, grace periods and finalizers.

use davit_contract::{Error, Kind};
use serde_json::{Value, json};

use super::{
    catalog::Resource,
    definitions,
    json::Json,
    kinds,
    refusal::{self, Faults, conflict},
    server::Server,
    store::Key,
};

pub(super) const ORPHAN: &str = "orphan";
pub(super) const FOREGROUND: &str = "foregroundDeletion";

impl Server {
    pub fn delete(&mut self, resource: &Resource, key: &Key, options: &Value) -> Result<Value, Error> {
        let (kind, name) = (resource.kind(), key.name());
        if !options["dryRun"].items().is_empty() {
            return Err(self.not_modelled("a dry run of a delete".into()));
        }
        let policy = policy(options)?;
        if resource.builtin() == "Namespace" && matches!(name, "default" | "kube-system" | "kube-public") {
            return Err(refusal::forbidden(kind, name, "this namespace may not be deleted"));
        }
        let old = self.read(resource, key)?;
        for (field, label) in [("uid", "UID"), ("resourceVersion", "ResourceVersion")] {
            let live = old.meta(field);
            if let Some(wanted) = options["preconditions"][field].as_str().filter(|wanted| *wanted != live) {
                let why =
                    format!("Precondition failed: {label} in precondition: {wanted}, {label} in object meta: {live}");
                return Err(conflict(kind, name, why));
            }
        }
        let mut new = old.clone();
        let grace =
            match (grace_period(resource, &old, options), old["metadata"]["deletionGracePeriodSeconds"].as_u64()) {
                (_, Some(0)) => 0,
                (asked, Some(left)) if options["gracePeriodSeconds"].is_null() || u64::from(asked) >= left => {
                    return Ok(old);
                }
                (asked, _) => asked,
            };
        set_policy(resource, &mut new["metadata"], policy);
        match resource.builtin() {
            "Namespace" if old.is_terminating() && kinds::is_held(resource, &old) => return Ok(old),
            "Namespace" => new["status"].put("phase", "Terminating"),
            "CustomResourceDefinition" if !old.is_terminating() => definitions::terminate(&mut new, &self.timestamp(0)),
            _ => {}
        }
        let is_held = kinds::is_held(resource, &new) || grace > 0;
        if is_held || resource.builtin() == "Pod" {
            let is_special = matches!(resource.builtin(), "Namespace" | "CustomResourceDefinition");
            if !old.is_terminating() && !is_special {
                kinds::raise_generation(&mut new);
            }
            let deadline = self.timestamp(grace);
            if !old.is_terminating() || *deadline < *old.meta("deletionTimestamp") {
                new["metadata"].put("deletionTimestamp", deadline);
            }
            new["metadata"].put("deletionGracePeriodSeconds", (!is_special).then_some(grace));
            if new != old {
                new = resource.present(&self.commit(key, Some(new)));
            }
            if is_held {
                return Ok(new);
            }
        }
        self.commit(key, None);
        if kinds::is_returned_by_delete(resource) {
            new["metadata"].put("resourceVersion", self.store.version.to_string());
            return Ok(new);
        }
        let mut details = refusal::details(kind, &kind.plural, name);
        details.put("uid", old.meta("uid"));
        Ok(json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Success", "details": details}))
    }
}

fn policy(options: &Value) -> Result<Option<&str>, Error> {
    let (policy, mut faults) = (&options["propagationPolicy"], Faults::default());
    if !policy.is_null() {
        faults.one_of("propagationPolicy", policy, &["Foreground", "Background", "Orphan"].map(Value::from));
    }
    faults.finish(&Kind::new("meta.k8s.io/v1", "DeleteOptions", ""), "")?;
    let older_form = options["orphanDependents"].as_bool().map(|orphan| if orphan { "Orphan" } else { "Background" });
    Ok(policy.as_str().or(older_form))
}

/// Gives an object the finalizer by which the garbage collector carries out a policy.
fn set_policy(resource: &Resource, metadata: &mut Value, policy: Option<&str>) {
    let has_one = [ORPHAN, FOREGROUND].iter().any(|finalizer| metadata["finalizers"].lists(finalizer));
    let wanted = match (policy, resource.builtin()) {
        (_, "Event") => return,
        (Some("Orphan"), _) => ORPHAN,
        (Some("Foreground"), _) => FOREGROUND,
        (Some(_), _) => "",
        (None, "Job" | "ReplicationController") if !has_one => ORPHAN,
        (None, _) => return,
    };
    metadata.keep("finalizers", |name| name == wanted || name != ORPHAN && name != FOREGROUND);
    if !wanted.is_empty() {
        metadata.enlist("finalizers", wanted);
    }
}

/// Only a Pod that runs on a node is given time. There is no kubelet, so it stays until it is deleted with none.
fn grace_period(resource: &Resource, object: &Value, options: &Value) -> u32 {
    let has_ended = matches!(object["status"]["phase"].text(), "Succeeded" | "Failed");
    if resource.builtin() != "Pod" || object["spec"]["nodeName"].is_null() || has_ended {
        return 0;
    }
    let seconds = options["gracePeriodSeconds"].as_i64().or(object["spec"]["terminationGracePeriodSeconds"].as_i64());
    u32::try_from(seconds.unwrap_or_default()).unwrap_or(1)
}
