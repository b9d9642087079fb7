//! The keys, tokens and kubeconfigs of one control plane.

use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, PKCS_ECDSA_P256_SHA256};
use serde_json::json;

use crate::Error;

/// The user that a host on this control plane runs as. It has no rights until `davit rbac` is applied.
const HOST_USER: &str = "system:serviceaccount:davit-system:davit";

pub(crate) struct Credentials {
    pub authority: String,
    pub admin_token: String,
    pub host_token: String,
}

impl Credentials {
    /// Makes them, and writes what the API server reads into `dir`.
    pub fn create(dir: &Path) -> Result<Self, Error> {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "davit dev");
        let authority = CertifiedIssuer::self_signed(params, new_key()?)?;
        let key = new_key()?;
        let serving = CertificateParams::new(["127.0.0.1".into(), "localhost".into()])?.signed_by(&key, &authority)?;
        fs::write(dir.join("serving.crt"), serving.pem())?;
        fs::write(dir.join("serving.key"), key.serialize_pem())?;

        let accounts = new_key()?;
        fs::write(dir.join("accounts.key"), accounts.serialize_pem())?;
        fs::write(dir.join("accounts.pub"), accounts.public_key_pem())?;

        let (admin_token, host_token) = (token()?, token()?);
        let tokens = format!(
            "{admin_token},admin,admin,system:masters\n\
             {host_token},{HOST_USER},host,\"system:serviceaccounts,system:serviceaccounts:davit-system\"\n"
        );
        fs::write(dir.join("tokens.csv"), tokens)?;
        Ok(Self { authority: authority.pem(), admin_token, host_token })
    }

    pub fn kubeconfig(&self, url: &str, token: &str) -> String {
        let cluster = json!({"server": url, "certificate-authority-data": BASE64_STANDARD.encode(&self.authority)});
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "davit-dev",
            "clusters": [{"name": "davit-dev", "cluster": cluster}],
            "users": [{"name": "davit-dev", "user": {"token": token}}],
            "contexts": [{"name": "davit-dev", "context": {"cluster": "davit-dev", "user": "davit-dev"}}],
        });
        format!("{config:#}\n")
    }
}

/// The default curve, P-384, makes each handshake and token check several times dearer.
fn new_key() -> Result<KeyPair, rcgen::Error> {
    KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)
}

fn token() -> Result<String, Error> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
