//! Names an account's Secret, lists it on the account, creates it, and removes any other.

use davit_sdk::{OwnerReference, event, name, prelude::*};

use super::{
    kinds::{CONFIG, DOCKERCFG, Named, OWNER, REF, ServiceAccount},
    legacy,
};
use crate::kinds::{Secret, annotation, as_read, is_namespace_terminating};

pub const MANAGER: &str = "openshift.io/image-registry-pull-secrets_service-account-controller";

/// `claiming` are the Secrets that say they are this account's. Returns the one to keep a token in, if any.
pub fn link(account: &ServiceAccount, claiming: &[Secret]) -> Result<Option<Secret>> {
    let (name, stored) = choose(account, claiming)?;
    // The account first, so that a random name survives a crash.
    list_on(account, &name)?;
    for stray in claiming.iter().filter(|secret| is_managed(secret) && secret.metadata.name != name) {
        remove(account, stray)?;
    }
    match stored {
        None => create(account, &name),
        Some(secret) if legacy::is_old_style(&secret) || secret.metadata.deletion_timestamp.is_some() => Ok(None),
        Some(secret) if is_managed(&secret) && secret.metadata.is_owned_by(account) => Ok(Some(secret)),
        Some(secret) => {
            let claim = Secret { metadata: owned(as_read(&secret.metadata), account), ..Secret::default() };
            Ok(Some(Secret::api().manager(MANAGER).force().apply(&claim)?))
        }
    }
}

fn is_managed(secret: &Secret) -> bool {
    annotation(&secret.metadata, OWNER).is_some()
}

/// The Secret's name, and the Secret if it exists.
fn choose(account: &ServiceAccount, claiming: &[Secret]) -> Result<(String, Option<Secret>)> {
    if let Some(name) = annotation(&account.metadata, REF) {
        let fault = if name::is_object_name(name) {
            match Secret::api().get(Key::new(&account.metadata.namespace, name))? {
                // Taking it over would destroy what it holds, or put this account's token in another's hands.
                Some(secret) if !is_for(account, &secret) => "is not this account's pull Secret",
                stored => return Ok((name.into(), stored)),
            }
        } else {
            "cannot name a Secret"
        };
        event::warning(account, "InvalidPullSecretRef", format!("{REF}: {name:?} {fault}, so another name is used"));
    }
    let is_listed = |secret: &Secret| account.image_pull_secrets.iter().any(|entry| entry.name == secret.metadata.name);
    let usable = claiming.iter().filter(|secret| is_for(account, secret));
    let usable = usable.filter(|secret| !legacy::is_old_style(secret) || is_listed(secret));
    Ok(match usable.min_by_key(|secret| (legacy::is_old_style(secret), !is_listed(secret))) {
        Some(secret) => (secret.metadata.name.clone(), Some(secret.clone())),
        None => (format!("{}-dockercfg-{}", stem(&account.metadata.name), name::random_suffix()), None),
    })
}

fn is_for(account: &ServiceAccount, secret: &Secret) -> bool {
    secret.type_ == DOCKERCFG
        && match annotation(&secret.metadata, OWNER) {
            Some(owner) => owner == account.metadata.name,
            None => secret.metadata.is_owned_by(account) || legacy::is_of(secret, &account.metadata.name),
        }
}

/// As much of an account's name as keeps the Secret's within 63 characters.
fn stem(account: &str) -> String {
    if account.len() <= 47 {
        return account.into();
    }
    // No label of a name may start with a dash.
    format!("{}-{}", account[..38].trim_end_matches('.'), crate::names::hash(account))
}

fn list_on(account: &ServiceAccount, name: &str) -> Result<()> {
    let entry = Named { name: name.into() };
    let mut image_pull_secrets = account.image_pull_secrets.clone();
    if !image_pull_secrets.contains(&entry) {
        image_pull_secrets.push(entry.clone());
    } else if account.secrets.contains(&entry) && annotation(&account.metadata, REF) == Some(name) {
        return Ok(());
    }
    let metadata = Meta { annotations: [(REF.into(), name.into())].into(), ..as_read(&account.metadata) };
    // An apply merges `secrets` by name, but replaces `imagePullSecrets`.
    let linked = ServiceAccount { metadata, secrets: vec![entry], image_pull_secrets };
    ServiceAccount::api().manager(MANAGER).force().apply(&linked)?;
    Ok(())
}

fn remove(account: &ServiceAccount, stray: &Secret) -> Result<()> {
    ServiceAccount::api().manager(MANAGER).edit(account.key(), |account| {
        account.secrets.retain(|entry| entry.name != stray.metadata.name);
        account.image_pull_secrets.retain(|entry| entry.name != stray.metadata.name);
    })?;
    if stray.metadata.deletion_timestamp.is_none() {
        Secret::api().delete(stray)?;
    }
    Ok(())
}

fn create(account: &ServiceAccount, name: &str) -> Result<Option<Secret>> {
    let metadata = owned(Meta::new(&account.metadata.namespace, name), account);
    let mut secret = Secret { metadata, type_: DOCKERCFG.into(), ..Secret::default() };
    secret.set_value(CONFIG, "{}");
    // Not an apply, which would take over a namesake that has just appeared.
    match Secret::api().manager(MANAGER).create(&secret) {
        Err(error) if is_namespace_terminating(&error) => Ok(None),
        created => Ok(Some(created?)),
    }
}

fn owned(metadata: Meta, account: &ServiceAccount) -> Meta {
    let annotations = [(OWNER.into(), account.metadata.name.clone())].into();
    Meta { annotations, owner_references: vec![OwnerReference::to(account)], ..metadata }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_of_any_account_gives_a_valid_one_of_at_most_63_characters() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let labels: Vec<_> = (0..random.usize(1..12)).map(|_| "a".repeat(random.usize(1..20))).collect();
            let secret = format!("{}-dockercfg-bcdfg", stem(&labels.join(".")));
            assert!(secret.len() <= 63 && name::is_object_name(&secret), "{secret}");
        }
    }
}
