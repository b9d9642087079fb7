//! The registry credentials in pull Secrets.

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_sdk::prelude::*;
use serde_json::Value;

use crate::{
    images::Reference,
    json::Json,
    kinds::{Secret, annotation},
};

const TYPES: [(&str, &str, &str); 2] =
    [("kubernetes.io/dockerconfigjson", ".dockerconfigjson", "/auths"), ("kubernetes.io/dockercfg", ".dockercfg", "")];
const EXCLUDE: &str = "openshift.io/image.excludeSecret";

/// Base64 of `user:password`.
#[derive(Clone)]
pub struct Login(String);

impl Login {
    pub fn header(&self) -> String {
        format!("Basic {}", self.0)
    }
}

/// By registry or repository.
#[derive(Default)]
pub struct Logins(Vec<(String, Login)>);

impl Logins {
    /// `None` if it is no pull Secret.
    pub fn of(secret: &Secret) -> Option<Self> {
        let (_, key, pointer) = TYPES.iter().find(|(type_, ..)| *type_ == secret.type_)?;
        let config: Value = serde_json::from_slice(&secret.value(key).unwrap_or_default()).unwrap_or_default();
        let entry = |(address, entry): (&String, &Value)| {
            let address = address.split_once("://").map_or(&**address, |(_, rest)| rest).trim_end_matches('/');
            let pair = || Some(format!("{}:{}", entry["username"].given()?, entry["password"].text()).into_bytes());
            let pair =
                BASE64_STANDARD.decode(entry["auth"].text()).ok().filter(|pair| !pair.is_empty()).or_else(pair)?;
            // Old clients add the API's version, as in https://index.docker.io/v1/.
            Some((address.trim_end_matches("/v1").trim_end_matches("/v2").into(), Login(BASE64_STANDARD.encode(pair))))
        };
        Some(Self(config.pointer(pointer).into_iter().flat_map(Json::entries).filter_map(entry).collect()))
    }

    /// Those that a namespace offers for imports.
    pub fn in_namespace(namespace: &str) -> Result<Self> {
        let mut all = Self::default();
        for (type_, ..) in TYPES {
            for secret in Secret::api().within(namespace).fields(&format!("type={type_}")).items() {
                let secret = Some(secret?).filter(|secret| annotation(&secret.metadata, EXCLUDE) != Some("true"));
                all.0.extend(secret.as_ref().and_then(Self::of).unwrap_or_default().0);
            }
        }
        Ok(all)
    }

    /// The one for the longest prefix.
    pub fn find(&self, image: &Reference) -> Option<Login> {
        let fitting = self.0.iter().rev().filter(|(prefix, _)| image.is_under(prefix));
        fitting.max_by_key(|(prefix, _)| prefix.len()).map(|(_, login)| login.clone())
    }

    pub fn covers(&self, image: &str) -> bool {
        Reference::parse(image).is_ok_and(|image| self.find(&image).is_some())
    }
}
