//! Keeps a set of ServiceAccounts present in every live namespace.

use std::collections::BTreeSet;

use davit_sdk::{name, prelude::*, resource};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::missing;
use crate::{
    frame::{Part, skipped},
    settings::Settings,
};

pub const NAME: &str = "openshift.io/serviceaccount";

/// Each name takes a watch.
const MOST_NAMES: usize = 64;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct ServiceAccountSettings {
    /// The ServiceAccounts that every namespace gets, normally `builder` and `deployer`.
    managed_names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct ServiceAccount {
    metadata: Meta,
}
resource!(ServiceAccount, "v1", "ServiceAccount", "serviceaccounts", Namespaced);

pub fn declare(settings: &Settings) -> Result<Part> {
    let listed = &settings.service_account.managed_names;
    if listed.is_empty() {
        return Ok(skipped(NAME, "serviceAccount.managedNames is empty"));
    }
    for (position, name) in listed.iter().enumerate() {
        ensure!(name::is_object_name(name), "serviceAccount.managedNames[{position}]: {name:?} cannot name an account");
    }
    let names: BTreeSet<_> = listed.iter().filter(|name| *name != "default").cloned().collect();
    ensure!(
        !names.is_empty(),
        "serviceAccount.managedNames: has only `default`, which Kubernetes makes itself; add a name or leave the key out"
    );
    ensure!(names.len() <= MOST_NAMES, "serviceAccount.managedNames: may have at most {MOST_NAMES} names");
    let make = |namespace: &str, name: &str| ServiceAccount { metadata: Meta::new(namespace, name) };
    Ok(missing::keep_present(NAME, 3, names.into_iter().collect(), make))
}
