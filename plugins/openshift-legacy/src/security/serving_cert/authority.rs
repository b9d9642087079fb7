//! The CA, read from the plugin's `secrets`.

use davit_sdk::{Timestamp, now, outside, prelude::*};
use pem::{EncodeConfig, LineEnding, Pem};
use rsa::{PrivateKey, PublicKey, pkcs1::DecodeRsaPrivateKey, pkcs8::DecodePrivateKey};
use x509_cert::{
    Certificate,
    der::{Decode, asn1::OctetString, referenced::OwnedToRef},
    ext::pkix::{BasicConstraints, SubjectKeyIdentifier},
    name::Name,
};

use crate::security::settings::Signer;

pub const CERTIFICATE_TAG: &str = "CERTIFICATE";

pub struct Authority {
    certificate: Certificate,
    /// What follows the leaf in `tls.crt`. It has certificates alone, even if their file holds the key too.
    chain: Vec<Pem>,
}

impl Authority {
    pub fn load(signer: &Signer) -> Result<Self> {
        let mut authority = Self::from_secret(&signer.cert_file).context("serviceServingCert.signer.certFile")?;
        if let Some(name) = &signer.intermediate_cert_file {
            authority.chain.extend(certificates(name).context("serviceServingCert.signer.intermediateCertFile")?);
        }
        Ok(authority)
    }

    fn from_secret(name: &str) -> Result<Self> {
        let chain = certificates(name)?;
        let certificate = Certificate::from_der(chain[0].contents())?;
        let constraints = certificate.tbs_certificate().get_extension::<BasicConstraints>()?;
        ensure!(constraints.is_some_and(|(_, constraints)| constraints.ca), "the first certificate is not a CA's");
        let expiry = not_after(&certificate);
        ensure!(expiry > now(), "the CA expired at {expiry}");
        Ok(Self { certificate, chain })
    }

    /// Read only when there is something to sign.
    pub fn key(&self, signer: &Signer) -> Result<PrivateKey> {
        self.key_from_secret(&signer.key_file).context("serviceServingCert.signer.keyFile")
    }

    fn key_from_secret(&self, name: &str) -> Result<PrivateKey> {
        let key = blocks(name)?.iter().find_map(|block| match block.tag() {
            "RSA PRIVATE KEY" => PrivateKey::from_pkcs1_der(block.contents()).ok(),
            "PRIVATE KEY" => PrivateKey::from_pkcs8_der(block.contents()).ok(),
            _ => None,
        });
        let key = key.with_context(|| format!("the secret {name:?} has no unencrypted RSA key in PEM"))?;
        let public = PublicKey::try_from(self.certificate.tbs_certificate().subject_public_key_info().owned_to_ref());
        ensure!(
            public.is_ok_and(|public| public == key.to_public_key()),
            "the key is not that of the CA's certificate"
        );
        Ok(key)
    }

    pub fn name(&self) -> &Name {
        self.certificate.tbs_certificate().subject()
    }

    /// Its whole name, if that has no common name.
    pub fn common_name(&self) -> String {
        self.name().common_name().ok().flatten().map_or_else(|| self.name().to_string(), String::from)
    }

    pub fn key_id(&self) -> Option<OctetString> {
        let (_, id) = self.certificate.tbs_certificate().get_extension::<SubjectKeyIdentifier>().ok()??;
        Some(id.0)
    }

    /// The text of `tls.crt`.
    pub fn chain_for(&self, leaf: Vec<u8>) -> String {
        encode(&[&[Pem::new(CERTIFICATE_TAG, leaf)], &self.chain[..]].concat())
    }
}

pub fn not_after(certificate: &Certificate) -> Timestamp {
    let since_epoch = certificate.tbs_certificate().validity().not_after.to_unix_duration();
    // A certificate that never expires names a time just past the last `Timestamp`.
    Timestamp::UNIX_EPOCH.checked_add(since_epoch).unwrap_or(Timestamp::MAX)
}

pub fn encode(blocks: &[Pem]) -> String {
    blocks.iter().map(|block| pem::encode_config(block, EncodeConfig::new().set_line_ending(LineEnding::LF))).collect()
}

/// At least one.
fn certificates(name: &str) -> Result<Vec<Pem>> {
    let mut blocks = blocks(name)?;
    blocks.retain(|block| block.tag() == CERTIFICATE_TAG);
    ensure!(!blocks.is_empty(), "the secret {name:?} has no certificate in PEM");
    for block in &blocks {
        Certificate::from_der(block.contents())
            .with_context(|| format!("the secret {name:?} has a bad certificate"))?;
    }
    Ok(blocks)
}

fn blocks(name: &str) -> Result<Vec<Pem>> {
    let text = outside::secret(name)?.with_context(|| format!("the plugin's `secrets` has no entry {name:?}"))?;
    // The parser's own error may quote the text.
    pem::parse_many(text).ok().with_context(|| format!("the secret {name:?} is not PEM"))
}
