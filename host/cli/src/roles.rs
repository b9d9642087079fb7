//! The ServiceAccounts, roles and bindings that a plugin's file calls for.

use std::collections::BTreeMap;

use davit_engine::{
    account_name,
    config::{Config, SecretSource},
    grant::Rule,
};
use serde_json::{Value, json};

use crate::publish;

const RBAC: &str = "rbac.authorization.k8s.io";
pub const HOST_ACCOUNT: &str = "davit";

pub fn for_host(namespace: &str) -> Vec<Value> {
    let labels = json!({"app.kubernetes.io/managed-by": "davit"});
    let mut objects = vec![
        json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}}),
        json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": HOST_ACCOUNT, "namespace": namespace, "labels": labels}}),
    ];
    let subject = json!({"kind": "ServiceAccount", "name": HOST_ACCOUNT, "namespace": namespace});
    objects.extend(bound(
        &json!({"name": format!("davit:{namespace}"), "labels": labels}),
        &subject,
        &host_rules(namespace),
    ));
    objects
}

/// What the host needs with any plugins: to hold Leases, and to check who asks for its metrics.
pub fn host_rules(namespace: &str) -> Vec<Rule> {
    vec![
        rule(
            "coordination.k8s.io",
            "leases",
            &["get", "list", "watch", "create", "patch", "delete"],
            None,
            Some(namespace),
        ),
        rule("authentication.k8s.io", "tokenreviews", &["create"], None, None),
        rule("authorization.k8s.io", "subjectaccessreviews", &["create"], None, None),
    ]
}

/// What the host needs for one plugin: to act as it, to watch for it, to read its Secrets and to report on it.
pub fn host_rules_for(namespace: &str, name: &str, config: &Config) -> Vec<Rule> {
    let secret = |name: &str, namespace: &str| rule("", "secrets", &["get"], Some(name), Some(namespace));
    let watches = config.grants.rules.iter().filter_map(|rule| {
        let granted = |verb: &&str| rule.verbs.iter().any(|granted| granted == verb || granted == "*");
        let verbs: Vec<_> = ["list", "watch"].into_iter().filter(granted).map(String::from).collect();
        (!verbs.is_empty()).then(|| Rule { verbs, ..rule.clone() })
    });
    let secrets = config.secrets.values().filter_map(|source| match source {
        SecretSource::Secret { namespace: home, name, .. } => Some(secret(name, home.as_deref().unwrap_or(namespace))),
        SecretSource::File(_) | SecretSource::Env(_) => None,
    });
    let secrets = secrets.chain(config.pull_secret.iter().map(|name| secret(name, namespace)));
    let (status, object) = (publish::kind(), publish::object_name(namespace, name));
    let own = [
        rule("", "serviceaccounts", &["impersonate"], Some(&account_name(name)), Some(namespace)),
        rule(status.group(), &status.plural, &["create", "patch"], Some(&object), None),
    ];
    watches.chain(secrets).chain(own).collect()
}

fn rule(group: &str, resource: &str, verbs: &[&str], name: Option<&str>, namespace: Option<&str>) -> Rule {
    Rule {
        api_groups: vec![group.into()],
        resources: vec![resource.into()],
        verbs: verbs.iter().map(|verb| (*verb).into()).collect(),
        resource_names: name.into_iter().map(String::from).collect(),
        namespaces: namespace.map(|namespace| vec![namespace.into()]),
        line: 0,
    }
}

/// Each plugin has roles of its own, and so has the host for it, so that those of several folders can stand side by side.
pub fn for_plugin(namespace: &str, name: &str, config: &Config) -> Vec<Value> {
    let (account, host_rules) = (account_name(name), host_rules_for(namespace, name, config));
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
