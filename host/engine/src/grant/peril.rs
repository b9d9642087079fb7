//! Rights with which a plugin could make itself cluster-admin.

use super::{Access, Rule};

/// Where a right must hold to be a way up.
#[derive(Clone, Copy)]
enum Place {
    /// The kind has no namespaces.
    Cluster,
    /// In a namespace with a powerful ServiceAccount.
    Powerful,
}

const RBAC: &str = "rbac.authorization.k8s.io";
const WRITE: &str = "create update patch";

/// Groups, resources and verbs, each parted by spaces, and what they allow.
const WAYS_UP: &[(&str, &str, &str, Place, &str)] = &[
    (RBAC, "clusterroles", "escalate bind", Place::Cluster, "give itself any role"),
    (RBAC, "roles", "escalate bind", Place::Powerful, "give itself any role there"),
    ("", "users groups", "impersonate", Place::Cluster, "act as any user"),
    ("", "serviceaccounts", "impersonate", Place::Powerful, "act as any ServiceAccount"),
    ("", "serviceaccounts/token", "create", Place::Powerful, "get any ServiceAccount's token"),
    ("", "secrets", "get list watch create update patch", Place::Powerful, "read or mint ServiceAccount tokens"),
    (
        "",
        "pods replicationcontrollers pods/ephemeralcontainers",
        WRITE,
        Place::Powerful,
        "run pods as any ServiceAccount",
    ),
    (
        "apps",
        "deployments daemonsets replicasets statefulsets",
        WRITE,
        Place::Powerful,
        "run pods as any ServiceAccount",
    ),
    ("batch", "jobs cronjobs", WRITE, Place::Powerful, "run pods as any ServiceAccount"),
    ("", "pods/exec pods/attach", "create get", Place::Powerful, "run commands in any pod"),
    ("", "nodes/proxy", "create get", Place::Cluster, "run commands in any pod"),
    ("", "persistentvolumes", WRITE, Place::Cluster, "expose a node's files"),
    (
        "certificates.k8s.io",
        "certificatesigningrequests/approval",
        "update patch",
        Place::Cluster,
        "issue client certificates",
    ),
    (
        "admissionregistration.k8s.io",
        "mutatingwebhookconfigurations validatingwebhookconfigurations mutatingadmissionpolicies",
        WRITE,
        Place::Cluster,
        "see or change what anyone writes",
    ),
    ("apiregistration.k8s.io", "apiservices", WRITE, Place::Cluster, "take over an API group"),
];

impl Rule {
    /// How this rule amounts to cluster-admin, if it does. The host's ServiceAccount, in `host_namespace`, can act as
    /// every plugin.
    pub fn peril(&self, host_namespace: &str) -> Option<&'static str> {
        let found = WAYS_UP.iter().find(|(group, resources, verbs, place, _)| {
            let covers = |resource: &str| {
                let (plural, subresource) = resource.split_once('/').unwrap_or((resource, ""));
                // A few named roles, webhooks or nodes may be the very ones that matter; a few named Secrets seldom are.
                let named = self.resource_names.first().filter(|_| matches!(place, Place::Cluster));
                let name = named.map_or("", String::as_str);
                verbs.split(' ').any(|verb| self.covers(&Access { verb, group, plural, subresource, name }))
            };
            let reaches = match place {
                Place::Cluster => self.namespaces.is_none(),
                Place::Powerful => self.reaches("kube-system") || self.reaches(host_namespace),
            };
            reaches && resources.split(' ').any(covers)
        });
        found.map(|(.., what)| *what)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ways_up_are_told_from_ordinary_rights() {
        for (group, resource, verb, namespace, name, is_perilous) in [
            ("*", "*", "*", "", "", true),
            ("*", "*", "*", "shop", "", false),
            ("", "secrets", "list", "", "", true),
            ("", "secrets", "get", "kube-system", "", true),
            ("", "secrets", "get", "kube-system", "a", false),
            ("", "secrets", "delete", "", "", false),
            ("", "configmaps", "*", "", "", false),
            ("apps", "deployments", "patch", "davit-system", "", true),
            ("apps", "deployments/status", "patch", "", "", false),
            (RBAC, "clusterroles", "bind", "", "cluster-admin", true),
            (RBAC, "clusterrolebindings", "create", "", "", false),
        ] {
            let list = |text: &str| Vec::from_iter((!text.is_empty()).then(|| text.to_owned()));
            let rule = Rule {
                api_groups: vec![group.into()],
                resources: list(resource),
                verbs: list(verb),
                resource_names: list(name),
                namespaces: Some(list(namespace)).filter(|some| !some.is_empty()),
                line: 0,
            };
            assert_eq!(rule.peril("davit-system").is_some(), is_perilous, "{rule}");
        }
    }
}
