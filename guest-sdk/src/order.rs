//! The order in which to install objects. Remove them in the reverse.

/// A step of an installation. Sort by it with a stable sort, which keeps the order within a stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// CustomResourceDefinitions.
    Definitions,
    /// Namespaces.
    Namespaces,
    /// ServiceAccounts, roles and bindings.
    Access,
    /// ConfigMaps, Secrets, and every built-in kind that no other stage has.
    Configuration,
    /// Pods, and the kinds that make them.
    Workloads,
    /// Services.
    Services,
    /// Kinds that are no part of Kubernetes itself.
    Custom,
}

impl Stage {
    /// The stage of a kind. The core group is `""`.
    pub fn of(group: &str, kind: &str) -> Self {
        match (group, kind) {
            ("apiextensions.k8s.io", "CustomResourceDefinition") => Self::Definitions,
            ("", "Namespace") => Self::Namespaces,
            ("", "ServiceAccount") | ("rbac.authorization.k8s.io", _) => Self::Access,
            ("", "Pod" | "ReplicationController")
            | ("apps", "Deployment" | "StatefulSet" | "DaemonSet" | "ReplicaSet")
            | ("batch", "Job" | "CronJob") => Self::Workloads,
            ("", "Service") => Self::Services,
            _ if is_built_in(group) => Self::Configuration,
            _ => Self::Custom,
        }
    }
}

/// Whether Kubernetes itself stores the kinds of this API group. Other groups under `k8s.io` come from CRDs.
pub fn is_built_in(group: &str) -> bool {
    const UNDER_K8S_IO: [&str; 15] = [
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "certificates",
        "coordination",
        "discovery",
        "events",
        "flowcontrol.apiserver",
        "internal.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
    ];
    matches!(group, "" | "apps" | "autoscaling" | "batch" | "policy")
        || group.strip_suffix(".k8s.io").is_some_and(|name| UNDER_K8S_IO.contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_group_counts_as_much_as_the_kind() {
        for (group, kind, stage) in [
            ("", "Service", Stage::Services),
            ("serving.knative.dev", "Service", Stage::Custom),
            ("batch", "Job", Stage::Workloads),
            ("batch.volcano.sh", "Job", Stage::Custom),
            ("networking.k8s.io", "Ingress", Stage::Configuration),
            ("gateway.networking.k8s.io", "Gateway", Stage::Custom),
            ("apps", "ControllerRevision", Stage::Configuration),
        ] {
            assert_eq!(Stage::of(group, kind), stage, "{kind}.{group}");
        }
    }
}
