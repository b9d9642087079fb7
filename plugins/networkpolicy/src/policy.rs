//! The six policies, and which namespaces get them.

use crate::{
    kinds::Namespace,
    settings::Settings,
    spec::{Rule, Selector, Spec},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Policy {
    DenyAll,
    ApiServer,
    Public,
    Private,
    Blocked,
    Dns,
}

impl Policy {
    pub const ALL: [Self; 6] = [Self::DenyAll, Self::ApiServer, Self::Public, Self::Private, Self::Blocked, Self::Dns];

    /// The policies that a namespace should have. Each set here holds the ones below it, so the first match is the
    /// union of all.
    pub fn due(settings: &Settings, namespace: &Namespace) -> &'static [Self] {
        let labels = &namespace.metadata.labels;
        let label = |key: &str| labels.get(key).map(String::as_str);
        match label("gardener.cloud/role") {
            _ if label("kubernetes.io/metadata.name") == Some("garden") => &Self::ALL,
            _ if settings.additional_namespace_selectors.iter().any(|selector| selector.matches(labels)) => &Self::ALL,
            Some("shoot" | "extension") => &Self::ALL,
            Some("istio-system" | "istio-ingress") => &[Self::DenyAll, Self::ApiServer, Self::Dns],
            _ if label("handler.exposureclass.gardener.cloud/name").is_some() => &[Self::DenyAll, Self::Dns],
            _ => &[],
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::DenyAll => "deny-all",
            Self::ApiServer => "allow-to-runtime-apiserver",
            Self::Public => "allow-to-public-networks",
            Self::Private => "allow-to-private-networks",
            Self::Blocked => "allow-to-blocked-cidrs",
            Self::Dns => "allow-to-dns",
        }
    }

    /// The label with which a pod opts in: `allow-to-dns` has `networking.gardener.cloud/to-dns`.
    fn pod_label(self) -> Option<String> {
        self.name().strip_prefix("allow-").map(|class| format!("networking.gardener.cloud/{class}"))
    }

    pub fn description(self) -> String {
        let traffic = match self {
            Self::DenyAll => "all ingress and egress",
            Self::ApiServer => "egress to this cluster's API server",
            Self::Public => "egress to public networks, blocked CIDRs aside,",
            Self::Private => "egress to private networks, cluster networks and blocked CIDRs aside,",
            Self::Blocked => "egress to the blocked CIDRs",
            Self::Dns => "egress to this cluster's DNS",
        };
        match self.pod_label() {
            Some(label) => format!("Allows {traffic} from pods labelled {label}=allowed."),
            None => format!("Denies {traffic} that no other policy allows."),
        }
    }

    /// Its whole `spec`, around these rules.
    pub fn spec(self, egress: Vec<Rule>) -> Spec {
        let (pod_selector, policy_types) = match self.pod_label() {
            Some(label) => (Selector::label(&label, "allowed"), vec!["Egress".into()]),
            None => (Selector::default(), vec!["Ingress".into(), "Egress".into()]),
        };
        Spec { pod_selector, policy_types, ingress: vec![], egress }
    }
}
