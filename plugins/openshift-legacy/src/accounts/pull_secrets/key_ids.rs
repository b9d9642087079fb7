//! Which keys the API server signs tokens with, so that those of a retired key are replaced before they expire.

use std::collections::BTreeSet;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use davit_sdk::{enqueue, memo, prelude::*, set_status};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    NAME, PullSecretSettings, addresses,
    kinds::ServiceAccount,
    token::{self, Token},
};
use crate::kinds::Secret;

/// The periodic key. Those of accounts have a slash.
pub const KEY: &str = "signing-keys";

const PUBLISHED_IN: &str = "openshift-kube-apiserver/bound-service-account-signing-key";
const MEMO: &str = "pull-secrets/key-ids";
const STARTED: &str = "pull-secrets/started";

#[derive(Default, Serialize, Deserialize)]
struct Known {
    /// While this is empty, any key passes.
    found: BTreeSet<String>,
    /// Keys of tokens issued since `found` changed. Without them, a stale `found` would reject each new token.
    issued: BTreeSet<String>,
}

pub fn is_known(id: &str) -> bool {
    let Known { found, issued } = memo::get(MEMO).unwrap_or_default();
    found.is_empty() || found.contains(id) || issued.contains(id)
}

pub fn note_issued(id: &str) -> Result<()> {
    let note = |known: Option<Known>| {
        let mut known = known.unwrap_or_default();
        known.issued.insert(id.into());
        known
    };
    memo::update(MEMO, note).map(drop)
}

/// Looks the keys up, and queues every account if they have changed.
pub fn follow(settings: &PullSecretSettings) -> Result<Action> {
    let has_registry = !addresses::current(settings)?.is_empty();
    set_status(if has_registry { "" } else { "no registry is known, so no tokens are issued" });
    let has_run = memo::get::<bool>(STARTED).is_some();
    memo::set(STARTED, &true)?;
    let found = match published()? {
        // The probe waits for the second round, so that a restart sends nothing but reads.
        none if none.is_empty() && has_registry && has_run => probe()?,
        published => published,
    };
    if !found.is_empty() && memo::get::<Known>(MEMO).is_none_or(|known| known.found != found) {
        memo::set(MEMO, &Known { found, issued: BTreeSet::new() })?;
        let accounts = Partial::<ServiceAccount>::api().items().map(|account| account.map(|account| account.key()));
        enqueue(NAME, accounts.collect::<Result<Vec<_>, _>>()?)?;
    }
    Ok(Done)
}

/// The keys that OpenShift publishes. Other clusters have none.
fn published() -> Result<BTreeSet<String>> {
    let secret = match Secret::api().live().get(PUBLISHED_IN) {
        Err(error) if error.cause() == Cause::Denied => None,
        read => read?,
    };
    let text = secret.and_then(|secret| secret.value("service-account.pub")).unwrap_or_default();
    let blocks = pem::parse_many(text).with_context(|| format!("Secret {PUBLISHED_IN}: service-account.pub"))?;
    let keys = blocks.iter().filter(|block| block.tag().ends_with("PUBLIC KEY"));
    Ok(keys.map(|key| BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(key.contents()))).collect())
}

/// The key of a throw-away token that nothing accepts.
fn probe() -> Result<BTreeSet<String>> {
    match token::request("default/default".into(), json!({"audiences": ["not-api"], "expirationSeconds": 600})) {
        Err(error) if matches!(error.cause(), Cause::Denied | Cause::NotFound) => {
            set_status(&format!("a change of signing key will go unnoticed: {error}"));
            Ok(BTreeSet::new())
        }
        text => Ok(Token::parse(&text?).map(|token| token.key_id).into_iter().collect()),
    }
}
