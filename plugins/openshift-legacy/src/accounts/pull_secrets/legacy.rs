//! Old-style pull Secrets, which copy the never-expiring token of a token Secret. Only upgraded clusters have them.

use davit_sdk::{finalizer, prelude::*};

use super::kinds::{ACCOUNT_NAME, BINDING, OWNER};
use crate::{
    kinds::{Secret, annotation},
    settings::Settings,
};

/// The finalizer of the pull Secrets, and the label of the token Secrets.
pub const LEGACY_TOKEN: &str = "openshift.io/legacy-token";

const TOKEN_SECRET: &str = "openshift.io/token-secret.name";
const BY_ACCOUNT: &str = "token-secrets";

pub fn token_secrets() -> Watch<Settings, Partial<Secret>> {
    Watch::of::<Partial<Secret>>()
        .fields("type=kubernetes.io/service-account-token")
        .index(BY_ACCOUNT, "/metadata/annotations/kubernetes.io~1service-account.name")
}

pub fn is_old_style(Secret { metadata, .. }: &Secret) -> bool {
    annotation(metadata, OWNER).is_none() && annotation(metadata, TOKEN_SECRET).is_some()
}

pub fn is_of(secret: &Secret, account: &str) -> bool {
    is_old_style(secret) && annotation(&secret.metadata, ACCOUNT_NAME) == Some(account)
}

/// Marks an account's old-style Secrets, and the token Secrets that were made for them.
pub fn mark(account: &Key, secrets: &[Secret]) -> Result<()> {
    for secret in secrets.iter().filter(|secret| is_old_style(secret) && secret.metadata.deletion_timestamp.is_none()) {
        Secret::api()
            .edit(secret.key(), |secret| _ = secret.metadata.annotations.insert(BINDING.into(), "legacy".into()))?;
        finalizer::add::<Secret>(secret.key(), LEGACY_TOKEN)?;
    }
    for token in made_tokens(account)? {
        let label = |token: &mut Partial<Secret>| _ = token.metadata.labels.insert(LEGACY_TOKEN.into(), "true".into());
        Partial::<Secret>::api().edit(token.key(), label)?;
    }
    Ok(())
}

/// Lets go of old-style Secrets that are being deleted, once their tokens are revoked.
pub fn release(secrets: &[Secret]) -> Result<()> {
    for secret @ Secret { metadata, .. } in secrets {
        if metadata.deletion_timestamp.is_none() || !metadata.finalizers.iter().any(|held| held == LEGACY_TOKEN) {
            continue;
        }
        let account = annotation(metadata, ACCOUNT_NAME).unwrap_or_default();
        // The annotation alone must not be enough to have a Secret deleted.
        for token in made_tokens(&Key::new(&metadata.namespace, account))? {
            if annotation(metadata, TOKEN_SECRET) == Some(&token.metadata.name) {
                Partial::<Secret>::api().delete(&token)?;
            }
        }
        finalizer::remove::<Secret>(secret.key(), LEGACY_TOKEN)?;
    }
    Ok(())
}

/// The account's token Secrets that OpenShift made for pull Secrets.
fn made_tokens(account: &Key) -> Result<Vec<Partial<Secret>>> {
    let mut tokens = Partial::<Secret>::api().within(account.namespace()).indexed(BY_ACCOUNT, account.name()).list()?;
    let maker = Some("openshift.io/create-dockercfg-secrets");
    tokens.retain(|token| annotation(&token.metadata, "kubernetes.io/created-by") == maker);
    Ok(tokens)
}
