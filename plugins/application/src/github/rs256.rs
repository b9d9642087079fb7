//! RS256 signatures.

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_sdk::prelude::*;
use rsa::{
    Pkcs1v15Sign,
    pkcs1::DecodeRsaPrivateKey,
    pkcs8::DecodePrivateKey,
    sha2::{Digest, Sha256},
};

pub struct PrivateKey(rsa::PrivateKey);

impl PrivateKey {
    /// Reads PKCS#1 or PKCS#8, however its lines are wrapped and whatever stands around it.
    pub fn from_pem(pem: &str) -> Result<Self> {
        ensure!(!pem.contains("ENCRYPTED"), "is encrypted; give the key without a passphrase");
        let der = pem.split_once("PRIVATE KEY-----").and_then(|(_, rest)| rest.split_once("-----END"));
        let der = der.and_then(|(text, _)| BASE64_STANDARD.decode(text.split_whitespace().collect::<String>()).ok());
        let der = der.context("is not a private key in PEM, such as the .pem file that GitHub gives")?;
        let key = rsa::PrivateKey::from_pkcs1_der(&der).ok().or_else(|| rsa::PrivateKey::from_pkcs8_der(&der).ok());
        key.map(Self).context("is not an RSA key in PKCS#1 or PKCS#8")
    }

    pub fn sign(&self, message: &[u8]) -> Result<Vec<u8>> {
        Ok(self.0.sign(Pkcs1v15Sign::new::<Sha256>(), &Sha256::digest(message))?)
    }
}
