//! Secrets, HTTP and DNS, within the grant.

use std::{collections::HashMap, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_contract::{Cause, Error, HttpRequest, HttpResponse, Kind};
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};

use super::Call;
use crate::{
    cache::hash,
    cluster::{Request, Verb},
    config::SecretSource,
    grant::{HttpGrant, Origin},
    scan::find,
};

/// Bytes of the values that a plugin's log is checked for. Past it, those still in use are learnt again.
const MAX_REMEMBERED: usize = 2 << 20;
/// How long a value from a Secret is used without asking the API server again. A watch would need wider rights.
const SECRET_LIFE: Duration = Duration::from_secs(10);
const LONGEST_SECRET: usize = 1 << 20;
const LONGEST_TOKEN_REPLY: usize = 64 << 10;

/// Values from Secrets by namespace, name and key, with the time they were read.
#[derive(Default)]
pub(crate) struct RecentSecrets(Mutex<HashMap<[String; 3], Dated>>);

type Dated = (Instant, Vec<u8>);

impl Call {
    /// A file is read anew each time, so that a rotated value takes effect at once.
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
                let namespace = namespace.as_ref().unwrap_or(&shared.namespace);
                self.key_of_secret(namespace, name, key).await.map_err(unreadable)?
            }
        };
        self.keep_secret(&value);
        Ok(value)
    }

    async fn key_of_secret(&self, namespace: &str, name: &str, key: &str) -> Result<Vec<u8>, String> {
        // Held during the request, so that calls which come together share one.
        let mut recent = self.account().recent_secrets.0.lock().await;
        recent.retain(|_, (read, _)| read.elapsed() < SECRET_LIFE);
        let place = [namespace, name, key].map(String::from);
        if let Some((_, value)) = recent.get(&place) {
            return Ok(value.clone());
        }
        let (kind, asked) = (Kind::new("v1", "Secret", "secrets"), Instant::now());
        let request = Request { name, ..Request::new(Verb::Get, &kind, namespace) };
        let reply = self.send(&request).await.map_err(|error| error.message)?;
        let secret: Value = serde_json::from_slice(&reply.unwrap_or_default()).unwrap_or_default();
        let value = secret["data"][key].as_str().and_then(|value| BASE64_STANDARD.decode(value).ok());
        let value = value.ok_or_else(|| format!("the Secret {name} has no key {key:?}"))?;
        recent.insert(place, (asked, value.clone()));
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
        let only_reads = matches!(&*request.method, "GET" | "HEAD");
        if !only_reads && account.shared.dry_run.is_some() {
            self.print(
                hash(&request),
                format!("http {} {}", request.method, without_credentials(&request.url)),
                vec![],
            );
            return Err(Cause::Denied.error("a dry run sends only GET and HEAD requests"));
        }
        account.pace().await;
        let _permit = if only_reads { None } else { self.permit_write().await };
        let grant = HttpGrant { origin: grant.origin.clone(), ca: grant.ca.as_ref().map(|ca| config.path(ca)) };
        let response = account.shared.outside.http(request, &grant).await?;
        // A token exchange gives a credential that has not been in any header yet.
        let issued = ["token", "access_token", "refresh_token"].iter().filter_map(|field| {
            let reply = Some(&response.body).filter(|body| body.len() <= LONGEST_TOKEN_REPLY)?;
            serde_json::from_slice::<String>(find(reply, &[*field])?).ok()
        });
        issued.for_each(|token| self.keep_secret(token.as_bytes()));
        Ok(response)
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
        let value = &value[..value.len().min(LONGEST_SECRET)];
        self.seen.lock().keep(|secrets| secrets.add(value));
        let mut secrets = self.account().secrets.write();
        if secrets.size() > MAX_REMEMBERED {
            *secrets = Default::default();
        }
        secrets.add(&value[..value.len().min(16 << 10)]);
    }
}

/// A URL without its user, password and query.
pub(super) fn without_credentials(url: &str) -> String {
    url::Url::parse(url).map(|url| url.origin().ascii_serialization() + url.path()).unwrap_or_default()
}
