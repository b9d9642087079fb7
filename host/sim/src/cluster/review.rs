//! SubjectAccessReviews, answered from the stored roles and bindings. None of a real server's own roles exist.

use davit_engine::grant::{Access, Rule};
use serde_json::{Value, json};

use super::{json::Json, server::Server, store::Key};

const RBAC: &str = "rbac.authorization.k8s.io";

impl Server {
    pub fn review(&self, mut review: Value) -> Value {
        let spec = &review["spec"];
        let [verb, group, plural, subresource, name, namespace] =
            ["verb", "group", "resource", "subresource", "name", "namespace"]
                .map(|f| spec["resourceAttributes"][f].text());
        let access = Access { verb, group, plural, subresource, name };
        let [wide, local] = [("clusterrolebindings", ""), ("rolebindings", namespace)]
            .map(|(plural, namespace)| Key::new(format!("{plural}.{RBAC}"), namespace, ""));
        let keys = self.store.keys_in(&wide).chain(self.store.keys_in(&local).filter(|_| !namespace.is_empty()));
        let mut bindings = keys.filter_map(|key| self.store.get(key));
        let allowed = spec["groups"].lists("system:masters")
            || bindings.any(|binding| is_subject(&binding, spec) && self.grants(&binding, &access));
        review["status"] = json!({"allowed": allowed});
        review
    }

    fn grants(&self, binding: &Value, access: &Access) -> bool {
        let name = binding["roleRef"]["name"].text();
        let key = match binding["roleRef"]["kind"].text() {
            "Role" => Key::new(format!("roles.{RBAC}"), binding.meta("namespace"), name),
            _ => Key::new(format!("clusterroles.{RBAC}"), "", name),
        };
        let covers = |rule: &Value| {
            let [api_groups, resources, verbs, resource_names] = ["apiGroups", "resources", "verbs", "resourceNames"]
                .map(|field| rule[field].items().iter().map(|word| word.text().into()).collect());
            Rule { api_groups, resources, verbs, resource_names, ..Rule::default() }.covers(access)
        };
        self.store.get(&key).is_some_and(|role| role["rules"].items().iter().any(covers))
    }
}

fn is_subject(binding: &Value, spec: &Value) -> bool {
    binding["subjects"].items().iter().any(|subject| {
        let name = subject["name"].text();
        let namespace = subject["namespace"].as_str().unwrap_or(binding.meta("namespace"));
        match subject["kind"].text() {
            "Group" => spec["groups"].lists(name),
            "ServiceAccount" => spec["user"] == format!("system:serviceaccount:{namespace}:{name}"),
            _ => spec["user"] == name,
        }
    })
}
