//! The ServiceAccounts, roles and bindings that a plugin's file calls for.

use std::collections::BTreeMap;

use davit_engine::{
    account_name,
    config::{Config, SecretSource},
    grant::Rule,
};
use serde_json::{Value, json};

const RBAC: &str = "rbac.authorization.k8s.io";
const HOST_ACCOUNT: &str = "davit";

pub fn for_host(namespace: &str) -> Vec<Value> {
    let labels = json!({"app.kubernetes.io/managed-by": "davit"});
    vec![
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": HOST_ACCOUNT, "namespace": namespace, "labels": labels}}),
    ]
}

/// The plugin gets its grant. The host gets to act as it, to watch for it, and to read its `secrets`.
/// Each plugin has roles of its own, so that those of several folders can be applied side by side.
pub fn for_plugin(namespace: &str, name: &str, config: &Config) -> Vec<Value> {
    let account = account_name(name);
    let one = |resource: &str, verb: &str, name: &str, namespace: &str| Rule {
        api_groups: vec![String::new()],
        resources: vec![resource.into()],
        verbs: vec![verb.into()],
        resource_names: vec![name.into()],
        namespaces: Some(vec![namespace.into()]),
        line: 0,
    };
    let watches = config.grants.rules.iter().filter_map(|rule| {
        let granted = |verb: &&str| rule.verbs.iter().any(|granted| granted == verb || granted == "*");
        let verbs: Vec<_> = ["list", "watch"].into_iter().filter(granted).map(String::from).collect();
        (!verbs.is_empty()).then(|| Rule { verbs, ..rule.clone() })
    });
    let secrets = config.secrets.values().filter_map(|source| match source {
        SecretSource::Secret { namespace: home, name, .. } => {
            Some(one("secrets", "get", name, home.as_deref().unwrap_or(namespace)))
        }
        SecretSource::File(_) | SecretSource::Env(_) => None,
    });
    let host_rules: Vec<_> =
        watches.chain(secrets).chain([one("serviceaccounts", "impersonate", &account, namespace)]).collect();

    let labels = json!({"app.kubernetes.io/managed-by": "davit", "davit.dev/plugin": name});
    let metadata = json!({"name": account, "namespace": namespace, "labels": labels});
    let mut objects = vec![
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata, "automountServiceAccountToken": false}),
    ];
    for (suffix, account, rules) in [("", &*account, &config.grants.rules), (":host", HOST_ACCOUNT, &host_rules)] {
        let subject = json!({"kind": "ServiceAccount", "name": account, "namespace": namespace});
        objects.extend(bound(
            &json!({"name": format!("davit:{namespace}:{name}{suffix}"), "labels": labels}),
            &subject,
            rules,
        ));
    }
    objects
}

/// A role and a binding for the cluster, and for each namespace that the rules name.
fn bound(metadata: &Value, subject: &Value, rules: &[Rule]) -> Vec<Value> {
    // The ClusterRole is there even when empty, so that applying a narrower grant takes the wide one away.
    let mut places = BTreeMap::from([(None, vec![])]);
    for rule in rules {
        for place in rule.namespaces.as_ref().map_or(vec![None], |namespaces| namespaces.iter().map(Some).collect()) {
            places.entry(place).or_default().push(Rule { namespaces: None, ..rule.clone() });
        }
    }
    let pair = |(place, rules): (Option<&String>, Vec<Rule>)| {
        let (kind, mut metadata) = (if place.is_some() { "Role" } else { "ClusterRole" }, metadata.clone());
        place.iter().for_each(|namespace| metadata["namespace"] = json!(namespace));
        let (version, role) = (format!("{RBAC}/v1"), json!({"apiGroup": RBAC, "kind": kind, "name": metadata["name"]}));
        [
            json!({"apiVersion": version, "kind": kind, "metadata": metadata, "rules": rules}),
            json!({"apiVersion": version, "kind": format!("{kind}Binding"), "metadata": metadata, "roleRef": role, "subjects": [subject]}),
        ]
    };
    places.into_iter().flat_map(pair).collect()
}
