//! Secrets, HTTP and DNS, within the grant.

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_contract::{Cause, Error, HttpRequest, HttpResponse, Kind};
use serde_json::Value;

use super::Call;
use crate::{
    cluster::{Request, Verb},
    config::SecretSource,
    grant::{HttpGrant, Origin},
};

/// The most values that a plugin's log is checked for. Past it, those still in use are learnt again.
const MAX_REMEMBERED: usize = 4096;

impl Call {
    /// Read anew each time, so that a rotated value takes effect at once.
    pub(super) async fn secret(&self, name: &str) -> Result<Vec<u8>, Error> {
        let (shared, config) = (&self.account().shared, self.account().config());
        let source = config.secrets.get(name);
        let source =
            source.ok_or_else(|| Cause::NotFound.error(format!("{} has no secret {name:?}", config.file.display())))?;
        // Not `NotFound`: that would read as a secret that the admin chose to leave out.
        let unreadable = |why: String| {
            Cause::Unavailable.error(format!("cannot read the secret {name:?} of {}: {why}", config.file.display()))
        };
        let value = match source {
            SecretSource::File(path) => {
                shared.outside.read_file(&config.path(path)).await.map_err(|error| unreadable(error.message))?
            }
            SecretSource::Env(variable) => {
                shared.outside.variable(variable).ok_or_else(|| unreadable(format!("{variable} is not set")))?
            }
            SecretSource::Secret { namespace, name, key } => {
                let kind = Kind::new("v1", "Secret", "secrets");
                let request =
                    Request { name, ..Request::new(Verb::Get, &kind, namespace.as_ref().unwrap_or(&shared.namespace)) };
                let reply = self.send(&request).await.map_err(|error| unreadable(error.message))?;
                let secret: Value = serde_json::from_slice(&reply.unwrap_or_default()).unwrap_or_default();
                let value = secret["data"][key].as_str().and_then(|value| BASE64_STANDARD.decode(value).ok());
                value.ok_or_else(|| unreadable(format!("the Secret {name} has no key {key:?}")))?
            }
        };
        self.keep_secret(&value);
        Ok(value)
    }

    pub(super) async fn http(&self, request: HttpRequest) -> Result<HttpResponse, Error> {
        let (account, config) = (self.account(), self.account().config());
        let credentials = request
            .headers
            .iter()
            .filter(|(name, _)| ["authorization", "cookie"].iter().any(|known| name.eq_ignore_ascii_case(known)));
        credentials.for_each(|(_, value)| {
            self.keep_secret(value.split_once(' ').map_or(&**value, |(_, token)| token).as_bytes())
        });
        let origin =
            Origin::of(&request.url).ok_or_else(|| Cause::Invalid.error("the URL is not an http or https one"))?;
        let Some(grant) = config.grants.http_to(&origin) else {
            return Err(self.ungranted("send HTTP to", &origin.to_string(), "http"));
        };
        account.pace().await;
        let grant = HttpGrant { origin: grant.origin.clone(), ca: grant.ca.as_ref().map(|ca| config.path(ca)) };
        account.shared.outside.http(request, &grant).await
    }

    pub(super) async fn resolve(&self, host: &str) -> Result<Vec<String>, Error> {
        let account = self.account();
        if !account.config().grants.allows_dns(host) {
            return Err(self.ungranted("resolve", host, "dns"));
        }
        account.pace().await;
        Ok(account.shared.outside.resolve(host).await?.iter().map(ToString::to_string).collect())
    }

    fn ungranted(&self, verb: &str, what: &str, key: &str) -> Error {
        let (plugin, config) = (&self.account().name, self.account().config());
        Cause::Denied.error(format!(
            "{plugin} may not {verb} {what}; to allow it, add it to `grants.{key}` in {}",
            config.file.display()
        ))
    }

    fn keep_secret(&self, value: &[u8]) {
        self.seen.lock().secrets.add(value);
        let mut secrets = self.account().secrets.write();
        if secrets.len() > MAX_REMEMBERED {
            *secrets = Default::default();
        }
        secrets.add(&value[..value.len().min(16 << 10)]);
    }
}
