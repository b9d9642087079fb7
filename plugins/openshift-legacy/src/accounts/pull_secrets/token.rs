//! Asking for a token, and reading one. No signature is checked: the claims only say when to ask again.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use davit_sdk::{Error, Timestamp, prelude::*};
use serde::Deserialize;
use serde_json::{Value, json};

use super::kinds::ServiceAccount;

/// Sends a TokenRequest with this `spec`.
pub fn request(account: Key, spec: Value) -> Result<String, Error> {
    #[derive(Deserialize)]
    struct Reply {
        status: Status,
    }
    #[derive(Deserialize)]
    struct Status {
        token: String,
    }
    let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": spec});
    Ok(ServiceAccount::api().subresource("token").post::<Reply>(account, &request)?.status.token)
}

pub struct Token {
    pub key_id: String,
    /// When 60% of its life has passed.
    pub refresh_at: Timestamp,
    claims: Value,
}

impl Token {
    /// `None` unless it is a JWT with a lifetime.
    pub fn parse(text: &str) -> Option<Self> {
        let [header, claims, _signature] = text.split('.').collect::<Vec<_>>().try_into().ok()?;
        let decode = |part: &str| serde_json::from_slice::<Value>(&BASE64_URL_SAFE_NO_PAD.decode(part).ok()?).ok();
        let (header, claims) = (decode(header)?, decode(claims)?);
        let (start, end) = (claims["nbf"].as_i64()?, claims["exp"].as_i64()?);
        let refresh_at = start.checked_add(end.checked_sub(start)?.checked_mul(3)? / 5)?;
        let key_id = header["kid"].as_str().unwrap_or_default().into();
        Some(Self { key_id, refresh_at: Timestamp::from_second(refresh_at).ok()?, claims })
    }

    /// Whether it died with a namesake of this account or Secret, as one restored from a backup has.
    pub fn is_bound_elsewhere(&self, account: &Meta, secret: &Meta) -> bool {
        let bound = |kind: &str| self.claims["kubernetes.io"][kind]["uid"].as_str();
        bound("serviceaccount").is_some_and(|uid| uid != account.uid)
            || bound("secret").is_some_and(|uid| uid != secret.uid)
    }

    pub fn audiences(&self) -> Vec<&str> {
        let claim = &self.claims["aud"];
        claim.as_array().into_iter().flatten().chain([claim]).filter_map(Value::as_str).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_jwt_with_a_sound_lifetime_has_a_refresh_time() {
        let jwt = |claims: Value| format!("e30.{}.c", BASE64_URL_SAFE_NO_PAD.encode(claims.to_string()));
        for (text, expected) in [
            (jwt(json!({"nbf": 9 * 3600, "exp": 10 * 3600})), Some(9 * 3600 + 36 * 60)),
            (jwt(json!({"nbf": i64::MIN, "exp": i64::MAX})), None),
            (jwt(json!({"nbf": 0, "exp": 1_u64 << 50})), None),
            (jwt(json!({"nbf": 0})), None),
            (jwt(json!([])), None),
            ("aaa.bbb.ccc".into(), None),
            (String::new(), None),
        ] {
            assert_eq!(Token::parse(&text).map(|token| token.refresh_at.as_second()), expected, "{text}");
        }
    }
}
