//! Keeps a live token in a pull Secret.

use std::collections::{BTreeMap, BTreeSet};

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_sdk::{Timestamp, now, prelude::*};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    PullSecretSettings, addresses, key_ids,
    kinds::{BINDING, CONFIG, ServiceAccount},
    token::{self, Token},
};
use crate::kinds::{Secret, annotation, as_read};

pub const MANAGER: &str = "openshift.io/image-registry-pull-secrets_image-pull-secret-controller";

/// What stands before the token in `auth`: a user name that the registry ignores.
const USER: &str = "<token>:";

/// An entry of `.dockercfg`, whose keys are addresses.
#[derive(Serialize, Deserialize)]
struct Login {
    auth: String,
}

impl Login {
    fn new(token: &str) -> Self {
        Self { auth: BASE64_STANDARD.encode([USER, token].concat()) }
    }

    fn token(&self) -> Option<Token> {
        Token::parse(str::from_utf8(&BASE64_STANDARD.decode(&self.auth).ok()?).ok()?.strip_prefix(USER)?)
    }
}

pub fn keep_fresh(settings: &PullSecretSettings, account: &ServiceAccount, secret: &Secret) -> Result<Action> {
    let addresses = addresses::current(settings)?;
    if addresses.is_empty() {
        return Ok(Done);
    }
    let metadata = Meta { annotations: [(BINDING.into(), "bound".into())].into(), ..as_read(&secret.metadata) };
    let mut wanted = Secret { metadata, ..Secret::default() };
    let refresh_at = match good_until(settings, account, secret, &addresses).filter(|time| *time > now()) {
        Some(time) if annotation(&secret.metadata, BINDING) == Some("bound") => return Ok(wake_at(time)),
        Some(time) => {
            // Left out of the apply, the token would be removed.
            wanted.set_value(CONFIG, secret.value(CONFIG).unwrap_or_default());
            time
        }
        None => {
            let (token, time) = issue(settings, account, secret)?;
            let logins: BTreeMap<_, _> = addresses.iter().map(|address| (address, Login::new(&token))).collect();
            wanted.set_value(CONFIG, serde_json::to_vec(&logins)?);
            time
        }
    };
    Secret::api().manager(MANAGER).force().apply(&wanted)?;
    Ok(wake_at(refresh_at))
}

fn wake_at(time: Timestamp) -> Action {
    Again(time.duration_since(now()).try_into().unwrap_or_default())
}

/// The earliest refresh time, if the Secret has a usable token for each address and nothing else.
fn good_until(
    settings: &PullSecretSettings,
    account: &ServiceAccount,
    secret: &Secret,
    addresses: &BTreeSet<String>,
) -> Option<Timestamp> {
    let logins: BTreeMap<String, Login> = serde_json::from_slice(&secret.value(CONFIG)?).ok()?;
    let is_usable = |token: &Token| key_ids::is_known(&token.key_id) && fits(token, settings, account, secret);
    // `None` is the least, so one bad token decides.
    let earliest = logins.values().map(|login| login.token().filter(is_usable).map(|token| token.refresh_at)).min()?;
    earliest.filter(|_| logins.keys().eq(addresses))
}

fn fits(token: &Token, settings: &PullSecretSettings, account: &ServiceAccount, secret: &Secret) -> bool {
    !token.is_bound_elsewhere(&account.metadata, &secret.metadata)
        && (settings.audiences.is_empty() || token.audiences() == settings.audiences)
}

/// A new token and its refresh time. One that would be replaced at once is an error, which brings back-off.
fn issue(settings: &PullSecretSettings, account: &ServiceAccount, secret: &Secret) -> Result<(String, Timestamp)> {
    let bound = json!({"apiVersion": "v1", "kind": "Secret", "name": secret.metadata.name, "uid": secret.metadata.uid});
    let text = token::request(account.key(), json!({"audiences": settings.audiences, "boundObjectRef": bound}))?;
    let token = Token::parse(&text).context("the API server's token is not a JWT with `nbf` and `exp`")?;
    ensure!(token.refresh_at > now(), "a new token was due for renewal at {}; check the clocks", token.refresh_at);
    ensure!(fits(&token, settings, account, secret), "a new token is for another account, Secret or audience");
    key_ids::note_issued(&token.key_id)?;
    Ok((text, token.refresh_at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn auth_is_the_token_behind_a_literal_user_name() {
        assert_eq!(Login::new("aaa.bbb.ccc").auth, "PHRva2VuPjphYWEuYmJiLmNjYw==");
    }
}
