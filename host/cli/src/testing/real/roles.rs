//! Gives a scenario's plugin its roles, so that RBAC and its escalation checks apply.

use anyhow::Result;
use davit_control_plane::Admin;
use davit_engine::{account_name, config::Config, grant::Rule};
use davit_sim::world::NAMESPACE;
use serde_json::json;

use crate::roles;

/// The roles are cluster-wide, since a scenario's namespaces come and go. The engine still holds the plugin to its grant.
pub async fn authorize(admin: &Admin, plugin: &str, config: &Config) -> Result<()> {
    // The authorizer reads roles from a cache. When it allows this, it has seen the rest.
    let marker = format!("{:x}", fastrand::u64(..));
    let mut config = config.clone();
    config.grants.rules.iter_mut().for_each(|rule| rule.namespaces = None);
    let [api_groups, resources, verbs] = ["davit.dev", &marker, "get"].map(|word| vec![word.into()]);
    config.grants.rules.push(Rule { api_groups, resources, verbs, resource_names: vec![], namespaces: None, line: 0 });
    let is_plugins = |object: &serde_json::Value| object["metadata"]["name"] == format!("davit:{NAMESPACE}:{plugin}");
    for object in roles::for_plugin(NAMESPACE, plugin, &config).into_iter().filter(is_plugins) {
        admin.apply(&object).await?;
    }
    let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": {
        "user": format!("system:serviceaccount:{NAMESPACE}:{}", account_name(plugin)),
        "resourceAttributes": {"group": "davit.dev", "resource": marker, "verb": "get"},
    }});
    let is_allowed = async || admin.apply(&review).await.is_ok_and(|review| review["status"]["allowed"] == true);
    super::until("the plugin's roles to take effect", is_allowed).await
}
