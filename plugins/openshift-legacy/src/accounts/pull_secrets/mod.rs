//! Gives every ServiceAccount an image pull Secret that holds a short-lived token for the registry.
//!
//! The key is the account, so linking a Secret, filling it and clearing away others never race.

mod addresses;
mod key_ids;
mod kinds;
mod legacy;
mod link;
mod refresh;
mod token;

use std::time::Duration;

use davit_sdk::{name, prelude::*};
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::kinds::ServiceAccount;
use self::kinds::{DOCKERCFG, account_of};
use crate::{
    frame::Part,
    kinds::{Secret, Service},
    settings::Settings,
};

pub const NAME: &str = "openshift.io/serviceaccount-pull-secrets";

/// The index of dockercfg Secrets by the name of their account.
const BY_ACCOUNT: &str = "pull-secrets";

#[derive(Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct PullSecretSettings {
    /// Registry addresses, besides those of the integrated registry's Services.
    #[serde(rename = "registryURLs")]
    registry_urls: Vec<String>,
    /// Whom the tokens are for. With none they are for the API server, so a Secret's readers can act as its account.
    audiences: Vec<String>,
    /// Namespaces whose accounts get no Secret. The default is `kube-system` and `davit-system`.
    excluded_namespaces: Vec<String>,
}

impl Default for PullSecretSettings {
    fn default() -> Self {
        let excluded_namespaces = vec!["kube-system".into(), "davit-system".into()];
        Self { registry_urls: vec![], audiences: vec![], excluded_namespaces }
    }
}

impl PullSecretSettings {
    fn check(&self) -> Result<()> {
        let is_word: fn(&str) -> bool = |text| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic());
        for (key, values, is_sound, what) in [
            ("registryURLs", &self.registry_urls, is_word, "an address such as registry.example.com:5000"),
            ("audiences", &self.audiences, is_word, "an audience"),
            ("excludedNamespaces", &self.excluded_namespaces, name::is_label, "the name of a namespace"),
        ] {
            for (position, value) in values.iter().enumerate() {
                ensure!(is_sound(value), "dockerPullSecret.{key}[{position}]: {value:?} is not {what}");
            }
        }
        Ok(())
    }
}

pub fn declare(settings: &Settings) -> Result<Part> {
    settings.docker_pull_secret.check()?;
    let secrets = Watch::of::<Secret>()
        .fields(&format!("type={DOCKERCFG}"))
        .index_with(BY_ACCOUNT, |_, secret| account_of(&secret.metadata).map(String::from).into_iter().collect())
        .map(|_, secret| Ok(account_key(&secret.metadata)));
    let mut controller = Controller::new(NAME, reconcile)
        .watch(Watch::of::<ServiceAccount>())
        .watch(secrets)
        .watch(legacy::token_secrets().map(|_, secret| Ok(account_key(&secret.metadata))))
        .every(Duration::from_secs(60), key_ids::KEY)
        .workers(5);
    for (namespace, name) in addresses::SERVICES {
        // Not `within`: that would need a Role in a namespace that most clusters lack.
        let service = Watch::of::<Service>().everywhere();
        let service = service.fields(&format!("metadata.namespace={namespace},metadata.name={name}"));
        controller = controller.watch(service.on_paths(&["/spec/clusterIP", "/spec/ports"]).to_all());
    }
    Ok(Part::new()
        .controller(controller)
        .right(Right::to::<ServiceAccount>(&["patch"]))
        .right(Right::to::<ServiceAccount>(&["create"]).subresource("token"))
        .right(Right::to::<Secret>(&["create", "patch", "delete"]))
        .right(Right::events())
        .field_manager(link::MANAGER)
        .field_manager(refresh::MANAGER)
        .finalizer(legacy::LEGACY_TOKEN))
}

fn account_key(secret: &Meta) -> Vec<Key> {
    account_of(secret).map(|account| Key::new(&secret.namespace, account)).into_iter().collect()
}

fn reconcile(settings: &Settings, key: &Key) -> Result<Action> {
    let settings = &settings.docker_pull_secret;
    if key.as_str() == key_ids::KEY {
        return key_ids::follow(settings);
    }
    let secrets = Secret::api().within(key.namespace()).indexed(BY_ACCOUNT, key.name()).list()?;
    legacy::release(&secrets)?;
    if settings.excluded_namespaces.iter().any(|excluded| excluded == key.namespace()) {
        return Ok(Done);
    }
    let account = ServiceAccount::api().get(key)?;
    let Some(account) = account.filter(|account| account.metadata.deletion_timestamp.is_none()) else {
        return Ok(Done);
    };
    legacy::mark(key, &secrets)?;
    match link::link(&account, &secrets)? {
        Some(secret) => refresh::keep_fresh(settings, &account, &secret),
        None => Ok(Done),
    }
}
