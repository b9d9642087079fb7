//! What a pod uses of a quota.

use std::collections::BTreeMap;

use davit_sdk::{Metadata, Quantity, Timestamp, jiff::SignedDuration, resource};
use serde::{Deserialize, de::IgnoredAny};

use super::meter::Metered;
use crate::quota::spec::Scope;

/// The changes that can alter a pod's usage.
pub const PATHS: &[&str] = &[
    "/metadata/deletionTimestamp",
    "/metadata/deletionGracePeriodSeconds",
    "/spec",
    "/status/phase",
    "/status/containerStatuses",
    "/status/initContainerStatuses",
];

#[derive(Deserialize)]
pub struct Pod {
    metadata: PodMeta,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}
resource!(Pod, "v1", "Pod", "pods", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodMeta {
    name: String,
    namespace: String,
    uid: String,
    deletion_timestamp: Option<Timestamp>,
    deletion_grace_period_seconds: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    containers: Vec<Container>,
    init_containers: Vec<Container>,
    resources: Resources,
    overhead: Quantities,
    active_deadline_seconds: Option<i64>,
    priority_class_name: String,
    affinity: Affinities,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    phase: String,
    container_statuses: Vec<Container>,
    init_container_statuses: Vec<Container>,
}

/// A container, or its status.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Container {
    name: String,
    resources: Resources,
    restart_policy: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    requests: Quantities,
    limits: Quantities,
}

type Quantities = BTreeMap<String, Quantity>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Affinities {
    pod_affinity: Affinity,
    pod_anti_affinity: Affinity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Affinity {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    required: Vec<Term>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    preferred: Vec<WeightedTerm>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WeightedTerm {
    pod_affinity_term: Term,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Term {
    namespaces: Vec<IgnoredAny>,
    namespace_selector: Option<IgnoredAny>,
}

#[derive(Clone, Copy)]
pub enum Measure<'a> {
    Request(&'a str),
    Limit(&'a str),
}

/// What a key measures in a pod, if anything.
pub fn measure(key: &str) -> Option<Measure<'_>> {
    let is_standard = |name: &str| matches!(name, "cpu" | "memory" | "ephemeral-storage");
    let is_native = |name: &str| is_standard(name) || name.starts_with("hugepages-");
    let is_extended = |name: &str| name.contains('/') && !name.contains("kubernetes.io/");
    match key.split_once('.') {
        Some(("limits", name)) => is_standard(name).then_some(Measure::Limit(name)),
        Some(("requests", name)) => (is_native(name) || is_extended(name)).then_some(Measure::Request(name)),
        _ => is_native(key).then_some(Measure::Request(key)),
    }
}

impl Metered for Pod {
    fn meets(&self, scope: &Scope) -> bool {
        match scope.name.as_str() {
            "Terminating" => self.spec.active_deadline_seconds.is_some(),
            "NotTerminating" => self.spec.active_deadline_seconds.is_none(),
            "BestEffort" => self.is_best_effort(),
            "NotBestEffort" => !self.is_best_effort(),
            "PriorityClass" => scope.admits(&[&self.spec.priority_class_name]),
            "CrossNamespacePodAffinity" => self.looks_across_namespaces(),
            _ => false,
        }
    }

    fn uses(&self, key: &str, now: Timestamp) -> Quantity {
        if matches!(&*self.status.phase, "Succeeded" | "Failed") || self.expires().is_some_and(|time| time <= now) {
            return Quantity::default();
        }
        measure(key).map_or(1.into(), |measure| self.amount(measure))
    }

    /// The first second that is past its grace period.
    fn expires(&self) -> Option<Timestamp> {
        let grace = SignedDuration::from_secs(self.metadata.deletion_grace_period_seconds?.saturating_add(1));
        self.metadata.deletion_timestamp?.checked_add(grace).ok()
    }
}

impl Pod {
    fn amount(&self, measure: Measure) -> Quantity {
        let amount = self.spec.resources.get(measure).unwrap_or_else(|| self.peak_of_containers(measure));
        match measure {
            Measure::Limit(_) if amount.is_zero() => amount,
            Measure::Request(name) | Measure::Limit(name) => {
                amount + self.spec.overhead.get(name).copied().unwrap_or_default()
            }
        }
    }

    fn peak_of_containers(&self, measure: Measure) -> Quantity {
        // Until a resize is done, the container may hold either amount.
        let held = |container: &Container, statuses: &[Container]| {
            let status = statuses.iter().find(|status| status.name == container.name);
            let actual = status.and_then(|status| status.resources.get(measure));
            actual.max(container.resources.get(measure)).unwrap_or_default()
        };
        let (mut sidecars, mut peak) = (Quantity::default(), Quantity::default());
        for container in &self.spec.init_containers {
            let amount = held(container, &self.status.init_container_statuses);
            match container.restart_policy.as_str() {
                "Always" => sidecars += amount,
                _ => peak = peak.max(amount + sidecars),
            }
        }
        let main = self.spec.containers.iter().map(|container| held(container, &self.status.container_statuses));
        peak.max(main.sum::<Quantity>() + sidecars)
    }

    fn is_best_effort(&self) -> bool {
        let containers = self.spec.containers.iter().chain(&self.spec.init_containers);
        let resources = containers.map(|container| &container.resources).chain([&self.spec.resources]);
        let mut amounts = resources.flat_map(|resources| resources.requests.iter().chain(&resources.limits));
        amounts.all(|(name, amount)| amount.is_zero() || !matches!(name.as_str(), "cpu" | "memory"))
    }

    fn looks_across_namespaces(&self) -> bool {
        [&self.spec.affinity.pod_affinity, &self.spec.affinity.pod_anti_affinity].iter().any(|affinity| {
            let mut terms = affinity.required.iter().chain(affinity.preferred.iter().map(|w| &w.pod_affinity_term));
            terms.any(|term| !term.namespaces.is_empty() || term.namespace_selector.is_some())
        })
    }
}

impl Resources {
    fn get(&self, measure: Measure) -> Option<Quantity> {
        match measure {
            Measure::Request(name) => self.requests.get(name).copied(),
            Measure::Limit(name) => self.limits.get(name).copied(),
        }
    }
}

impl Metadata for PodMeta {
    fn name(&self) -> &str {
        &self.name
    }

    fn namespace(&self) -> &str {
        &self.namespace
    }

    fn uid(&self) -> &str {
        &self.uid
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_pod_uses_its_peak() {
        let cpu = |amount: &str| json!({"name": "c", "resources": {"requests": {"cpu": amount}}});
        let sidecar = json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": "50m"}}});
        let limited = json!({"resources": {"limits": {"cpu": "1"}}});
        let cases: [(Value, Value, &str, &str); 9] = [
            (
                json!({"containers": [cpu("100m"), cpu("200m")], "initContainers": [cpu("250m")]}),
                json!({}),
                "300m",
                "0",
            ),
            (json!({"containers": [cpu("100m")], "initContainers": [sidecar]}), json!({}), "150m", "0"),
            (json!({"containers": [cpu("100m")], "initContainers": [sidecar, cpu("1")]}), json!({}), "1050m", "0"),
            (json!({"containers": [cpu("100m")], "initContainers": [cpu("1"), sidecar]}), json!({}), "1", "0"),
            (json!({"containers": [cpu("100m")], "overhead": {"cpu": "10m"}}), json!({}), "110m", "0"),
            (json!({"containers": [limited], "overhead": {"cpu": "10m"}}), json!({}), "10m", "1010m"),
            (json!({"containers": [cpu("1"), limited], "resources": {"requests": {"cpu": "2"}}}), json!({}), "2", "1"),
            (json!({"containers": [cpu("100m")]}), json!({"containerStatuses": [cpu("400m")]}), "400m", "0"),
            (json!({"containers": [cpu("100m")]}), json!({"phase": "Failed"}), "0", "0"),
        ];
        for (spec, status, request, limit) in cases {
            let pod: Pod = serde_json::from_value(json!({"metadata": {}, "spec": spec, "status": status})).unwrap();
            let used = ["requests.cpu", "limits.cpu"].map(|key| pod.uses(key, Timestamp::UNIX_EPOCH).to_string());
            assert_eq!(used, [request, limit], "{spec} {status}");
        }
    }

    #[test]
    fn a_deleted_pod_counts_until_its_grace_period_is_over() {
        let metadata = json!({"deletionTimestamp": "1970-01-01T00:01:00Z", "deletionGracePeriodSeconds": 30});
        let pod: Pod = serde_json::from_value(json!({"metadata": metadata})).unwrap();
        let at = |second| pod.uses("pods", Timestamp::from_second(second).unwrap()).to_string();
        assert_eq!([at(90), at(91)], ["1", "0"]);
    }
}
