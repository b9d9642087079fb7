//! Accounts, and the annotations that tie a Secret to one.

use davit_sdk::{Meta, name, resource};
use serde::{Deserialize, Serialize};

use crate::kinds::annotation;

/// The type of a pull Secret.
pub const DOCKERCFG: &str = "kubernetes.io/dockercfg";
/// Its one key.
pub const CONFIG: &str = ".dockercfg";

/// On an account: the name of its Secret.
pub const REF: &str = "openshift.io/internal-registry-pull-secret-ref";
/// On a Secret: the name of its account.
pub const OWNER: &str = "openshift.io/internal-registry-auth-token.service-account";
/// On a Secret: `bound`, or `legacy` if its token never expires.
pub const BINDING: &str = "openshift.io/internal-registry-auth-token.binding";
/// What old-style Secrets have in place of [`OWNER`].
pub const ACCOUNT_NAME: &str = "kubernetes.io/service-account.name";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceAccount {
    pub metadata: Meta,
    pub secrets: Vec<Named>,
    pub image_pull_secrets: Vec<Named>,
}
resource!(ServiceAccount, "v1", "ServiceAccount", "serviceaccounts", Namespaced);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Named {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
}

/// The name of the account that a Secret says it is for.
pub fn account_of(secret: &Meta) -> Option<&str> {
    let owner =
        secret.owner_references.iter().find(|owner| owner.api_version == "v1" && owner.kind == "ServiceAccount");
    let name = annotation(secret, OWNER).or(annotation(secret, ACCOUNT_NAME)).or(owner.map(|owner| &*owner.name));
    name.filter(|name| name::is_object_name(name))
}
