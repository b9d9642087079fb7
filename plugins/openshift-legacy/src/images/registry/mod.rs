//! A client for one repository of an OCI registry. It fetches manifests, configurations and tags, and never a layer.

mod auth;
mod logins;
pub mod transport;

use std::{collections::BTreeSet, fmt, time::Duration};

use davit_sdk::{outside::Response, prelude::*};
use serde_json::Value;

pub use self::logins::{Login, Logins};
use self::transport::header;
use super::reference::{Reference, is_digest, is_registry, is_tag, sha256};
use crate::{frame::Part, json::Json, settings::Settings};

const MANIFESTS: &str = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, \
    application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json";
/// The largest manifest or configuration, as in the distribution specification.
const MAX_DOCUMENT: usize = 4 << 20;
const MAX_TAGS: usize = 100_000;
const MAX_PAGES: usize = 2000;

/// Why an image could not be fetched. `reason` is that of an `ImportSuccess` condition.
#[derive(Clone, Debug)]
pub struct Failure {
    pub reason: &'static str,
    pub message: String,
    /// The registry did not answer at all.
    pub is_outage: bool,
}

impl Failure {
    pub fn new(reason: &'static str, message: impl fmt::Display) -> Self {
        Self { reason, message: message.to_string(), is_outage: false }
    }

    pub fn internal(message: impl fmt::Display) -> Self {
        Self::new("InternalError", message)
    }
}

pub type Fetched<T> = Result<T, Failure>;

/// A document, with the digest of its exact bytes.
pub struct Manifest {
    pub digest: String,
    pub media_type: String,
    pub json: Value,
}

/// The origins that imports need.
pub fn wants(settings: &Settings) -> Result<Part> {
    let mut origins = BTreeSet::from_iter(settings.registry_origins.clone().unwrap_or(vec!["https://*".into()]));
    for origin in &origins {
        ensure!(
            transport::origin(origin).as_ref() == Some(origin),
            "registryOrigins: {origin:?} is not an origin such as https://quay.io"
        );
    }
    for registry in &settings.insecure_registries {
        ensure!(is_registry(registry), "insecureRegistries: {registry:?} is not a host and port");
        origins.extend(["https", "http"].map(|scheme| format!("{scheme}://{registry}")));
    }
    // One call may ask a slow registry for many tags.
    Ok(origins.iter().fold(Part::new().timeout(Duration::from_secs(15 * 60)), |part, origin| part.http(origin)))
}

pub struct Repository {
    /// With its scheme.
    origin: String,
    pub path: String,
    is_insecure: bool,
    login: Option<Login>,
    authorization: Option<String>,
}

impl Repository {
    pub fn open(settings: &Settings, image: &Reference, login: Option<Login>, is_insecure: bool) -> Fetched<Self> {
        if settings.blocked_registries.iter().any(|blocked| image.is_under(blocked)) {
            return Err(Failure::new("Forbidden", "its registry is blocked"));
        }
        let is_insecure = is_insecure || settings.insecure_registries.iter().any(|listed| image.is_under(listed));
        Ok(Self {
            origin: format!("https://{}", image.host()),
            path: image.path(),
            is_insecure,
            login,
            authorization: None,
        })
    }

    /// `version` is a tag or a digest.
    pub fn manifest(&mut self, version: &str) -> Fetched<Manifest> {
        let manifest = self.document("manifests", version, MANIFESTS)?;
        if manifest.json["schemaVersion"] != 2 {
            return Err(Failure::internal("its manifest is not of schema version 2"));
        }
        Ok(manifest)
    }

    pub fn configuration(&mut self, digest: &str) -> Fetched<Value> {
        Ok(self.document("blobs", digest, "*/*")?.json)
    }

    fn document(&mut self, store: &str, version: &str, accept: &str) -> Fetched<Manifest> {
        if !is_digest(version) && !is_tag(version) {
            return Err(Failure::internal(format!("{version:?} is not a SHA-256 digest")));
        }
        let response = self.get(&format!("/v2/{}/{store}/{version}", self.path), accept)?;
        let digest = format!("sha256:{}", sha256(&response.body));
        if is_digest(version) && digest != version {
            return Err(Failure::internal(format!("the registry sent {digest} in place of {version}")));
        }
        let json = parse(&response)?;
        let media_type = json["mediaType"].given().or(header(&response, "content-type")).unwrap_or_default().into();
        Ok(Manifest { digest, media_type, json })
    }

    pub fn tags(&mut self) -> Fetched<Vec<String>> {
        let (mut tags, mut path) = (vec![], format!("/v2/{}/tags/list", self.path));
        for _ in 0..MAX_PAGES {
            let response = self.get(&path, "application/json")?;
            tags.extend(
                parse(&response)?["tags"].items().iter().map(Json::text).filter(|tag| is_tag(tag)).map(String::from),
            );
            let link = header(&response, "link").and_then(|link| link.split_once('<')?.1.split_once('>'));
            match link.map(|(url, _)| url.strip_prefix(&self.origin).unwrap_or(url)) {
                None => return Ok(tags),
                Some(next) if next.starts_with('/') && tags.len() < MAX_TAGS => path = next.into(),
                Some(_) => break,
            }
        }
        Err(Failure::internal(format!("its list of tags leads elsewhere, or has more than {MAX_TAGS}")))
    }

    /// A reply that is a success.
    pub fn get(&mut self, path: &str, accept: &str) -> Fetched<Response> {
        let mut response = self.send(path, accept)?;
        // With the login, and then without.
        for login in self.login.clone().into_iter().map(Some).chain([None]) {
            let challenge = header(&response, "www-authenticate").filter(|_| response.status == 401);
            let Some(challenge) = challenge else { break };
            if let Some(answer) = auth::answer(challenge, &self.path, login.as_ref(), self.is_insecure)? {
                self.authorization = Some(answer);
                response = self.send(path, accept)?;
            }
        }
        transport::success(response)
    }

    fn send(&mut self, path: &str, accept: &str) -> Fetched<Response> {
        let send = |origin: &str| {
            transport::get(&[origin, path].concat(), accept, self.authorization.as_deref(), self.is_insecure)
        };
        match (send(&self.origin), self.origin.strip_prefix("https://").map(|host| format!("http://{host}"))) {
            (Err(failure), Some(plain)) if self.is_insecure => {
                let response =
                    send(&plain).map_err(|second| if second.reason == "Forbidden" { failure } else { second })?;
                self.origin = plain;
                Ok(response)
            }
            (sent, _) => sent,
        }
    }
}

pub fn parse(response: &Response) -> Fetched<Value> {
    if response.body.len() > MAX_DOCUMENT {
        return Err(Failure::internal("the registry's reply is larger than 4 MiB"));
    }
    serde_json::from_slice(&response.body).map_err(|_| Failure::internal("the registry's reply is not JSON"))
}
