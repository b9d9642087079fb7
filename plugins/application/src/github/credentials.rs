//! A token, or a GitHub App that gets one. An error here names the setting or secret, and never quotes its value.

use std::{num::NonZeroU64, time::Duration};

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use davit_sdk::{
    Timestamp, memo, now,
    outside::{self, Response},
    prelude::*,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Failure, reply, rs256::PrivateKey};
use crate::settings::Settings;

/// How far the clocks of the host and of GitHub may differ.
const SKEW: Duration = Duration::from_secs(60);
/// GitHub allows 10 minutes.
const JWT_LIFE: Duration = Duration::from_secs(540);

pub struct Credentials {
    secret: String,
    /// With an App, the secret is its private key.
    app: Option<(String, NonZeroU64)>,
    /// Tells them from those before a rotation.
    fingerprint: String,
}

#[derive(Serialize, Deserialize)]
struct Issued {
    token: String,
    expires_at: Timestamp,
}

impl Credentials {
    pub fn read(settings: &Settings) -> Result<Self> {
        let (secret, app) = match secret("token")? {
            Some(token) => {
                let is_one_word = token.bytes().all(|byte| byte.is_ascii_graphic());
                ensure!(is_one_word, "secrets.token: has spaces, line breaks or other characters that no token has");
                (token, None)
            }
            None => match (&settings.app_id, settings.installation_id, secret("privateKey")?) {
                (Some(id), Some(installation), Some(key)) => (key, Some((id.to_string(), installation))),
                (None, None, None) => bail!(
                    "no credentials: set `secrets.token`, or for a GitHub App `settings.appId`, \
                     `settings.installationId` and `secrets.privateKey`"
                ),
                (None, ..) => bail!("settings.appId: a GitHub App needs it"),
                (_, None, _) => bail!("settings.installationId: a GitHub App needs it"),
                (.., None) => bail!("secrets.privateKey: a GitHub App needs it, and it is missing or empty"),
            },
        };
        let digest = Sha256::digest(format!("{}\n{app:?}\n{secret}", settings.site.api));
        Ok(Self { secret, app, fingerprint: BASE64_URL_SAFE_NO_PAD.encode(&digest[..9]) })
    }

    /// Finds what can be found without asking GitHub.
    pub fn check(&self) -> Result<()> {
        // Reading a key takes milliseconds, and this runs twice a minute.
        let entry = self.memo_key("checked");
        if self.app.is_some() && memo::get::<bool>(&entry).is_none() {
            self.key()?;
            memo::set(&entry, &true)?;
        }
        Ok(())
    }

    /// The bearer token. `exchange` POSTs to a path with a JWT.
    pub fn token(&self, exchange: impl Fn(&str, &str) -> Result<Response, Failure>) -> Result<String, Failure> {
        let Some((id, installation)) = &self.app else { return Ok(self.secret.clone()) };
        let memo_key = self.memo_key("token");
        if let Some(issued) = memo::get::<Issued>(&memo_key).filter(|issued| now() + SKEW < issued.expires_at) {
            return Ok(issued.token);
        }
        let jwt = self.jwt(id).map_err(Failure::passing)?;
        let response = exchange(&format!("/app/installations/{installation}/access_tokens"), &jwt);
        let issued: Issued =
            response.and_then(|response| reply::decode(&response)).map_err(|failure| match failure {
                Failure::Wait(_) => failure,
                // A 404 here must not pass for a pull request or Deployment that is gone.
                _ => Failure::Passing(format!("installation {installation} gave no token: {failure}")),
            })?;
        memo::set(&memo_key, &issued).map_err(Failure::passing)?;
        Ok(issued.token)
    }

    /// Drops an App's token that GitHub has refused. `false` if there is no way to get another.
    pub fn forget_token(&self) -> bool {
        self.app.is_some() && memo::remove(&self.memo_key("token")).is_ok()
    }

    pub fn memo_key(&self, name: &str) -> String {
        format!("{name}:{}", self.fingerprint)
    }

    fn jwt(&self, id: &str) -> Result<String> {
        let claims = json!({"iss": id, "iat": (now() - SKEW).as_second(), "exp": (now() + JWT_LIFE).as_second()});
        let parts = [json!({"alg": "RS256", "typ": "JWT"}), claims];
        let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let signature = self.key()?.sign(signed.as_bytes()).context("secrets.privateKey")?;
        Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }

    fn key(&self) -> Result<PrivateKey> {
        PrivateKey::from_pem(&self.secret).context("secrets.privateKey")
    }
}

/// A secret as text, without what editors put around it. An empty one is none.
fn secret(name: &str) -> Result<Option<String>> {
    let bytes = outside::secret(name).with_context(|| format!("secrets.{name}"))?.unwrap_or_default();
    let text = str::from_utf8(&bytes).ok().with_context(|| format!("secrets.{name}: is not text"))?;
    Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned()).filter(|text| !text.is_empty()))
}
