//! A GitHub App's exchange of a JWT for a token. The signature is checked by another library than the plugin's.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::*;
use bytes::Bytes;
use http::Response;
use ring::signature::{RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use rustls::pki_types::{PrivatePkcs1KeyDer, pem::PemObject};
use serde_json::{Value, json};

use super::{State, problem, reply, timestamp};

pub struct App {
    id: u64,
    installation: u64,
    key: UnparsedPublicKey<Vec<u8>>,
}

impl App {
    pub fn new(id: u64, installation: u64, pem: &str) -> Self {
        let der = PrivatePkcs1KeyDer::from_pem_slice(pem.as_bytes()).unwrap();
        let public = RsaKeyPair::from_der(der.secret_pkcs1_der()).unwrap().public().as_ref().to_vec();
        Self { id, installation, key: UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public) }
    }

    /// `Some` if this App signed it, and it is in date and lasts at most 10 minutes more.
    fn verify(&self, jwt: &str) -> Option<()> {
        let decode = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).ok();
        let (signed, signature) = jwt.rsplit_once('.')?;
        self.key.verify(signed.as_bytes(), &decode(signature)?).ok()?;
        let (header, claims) = signed.split_once('.')?;
        let [header, claims] = [header, claims].map(|part| serde_json::from_slice::<Value>(&decode(part)?).ok());
        let (header, claims, now) = (header?, claims?, UNIX_EPOCH.elapsed().ok()?.as_secs());
        let is_ours = claims["iss"] == self.id || claims["iss"].as_str() == Some(&self.id.to_string());
        let is_in_date = claims["iat"].as_u64()? <= now && (now + 1..=now + 600).contains(&claims["exp"].as_u64()?);
        (header["alg"] == "RS256" && is_ours && is_in_date).then_some(())
    }
}

impl State {
    pub(super) fn issue_token(&mut self, path: &str, jwt: &str) -> Response<Bytes> {
        let Some(app) = self.app.as_ref().filter(|app| app.verify(jwt).is_some()) else {
            return problem(401, "A JSON web token could not be decoded");
        };
        if path != format!("/app/installations/{}/access_tokens", app.installation) {
            return problem(404, "Not Found");
        }
        let token = format!("issued-token-{}", self.requests.len());
        self.tokens.insert(token.clone());
        reply(201, &json!({"token": token, "expires_at": timestamp(SystemTime::now() + Duration::from_secs(3600))}))
    }
}
