//! Keeps three standard RoleBindings present in every namespace.

use davit_sdk::{prelude::*, resource};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::missing;
use crate::{frame::Part, settings::Settings};

pub const NAME: &str = "openshift.io/default-rolebindings";

const RBAC: &str = "rbac.authorization.k8s.io";

/// Each is bound by a RoleBinding of its name with an `s`.
const ROLES: [&str; 3] = ["system:image-puller", "system:image-builder", "system:deployer"];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RoleBinding {
    metadata: Meta,
    role_ref: Value,
    #[serde(default)]
    subjects: Vec<Value>,
}
resource!(RoleBinding, "rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", Namespaced);

pub fn declare(_: &Settings) -> Result<Part> {
    // The server judges `bind` in the binding's namespace, and whether or not the role exists.
    let bind = Right::on(RBAC, "clusterroles", true, &["bind"]).named(&ROLES);
    Ok(missing::keep_present(NAME, 5, ROLES.map(|role| format!("{role}s")).into(), binding).right(bind))
}

fn binding(namespace: &str, name: &str) -> RoleBinding {
    let account = |name| json!({"kind": "ServiceAccount", "name": name, "namespace": namespace});
    let (subject, purpose) = match name {
        "system:image-builders" => (account("builder"), "builds push images to it"),
        "system:deployers" => (account("deployer"), "DeploymentConfigs roll out pods"),
        _ => {
            let group = format!("system:serviceaccounts:{namespace}");
            (json!({"apiGroup": RBAC, "kind": "Group", "name": group}), "pods pull its images")
        }
    };
    let description = format!(
        "Lets this namespace's {purpose}. A controller maintains this binding, and creates it again if it is deleted. \
         To turn it off, empty its subjects."
    );
    RoleBinding {
        metadata: Meta {
            annotations: [("openshift.io/description".into(), description)].into(),
            ..Meta::new(namespace, name)
        },
        role_ref: json!({"apiGroup": RBAC, "kind": "ClusterRole", "name": name.strip_suffix('s')}),
        subjects: vec![subject],
    }
}
