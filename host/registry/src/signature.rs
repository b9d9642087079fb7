//! Signatures that `cosign` makes with a key. No certificate or transparency log is consulted.

use base64::{Engine, prelude::BASE64_STANDARD};
use rustls::pki_types::{SubjectPublicKeyInfoDer, pem::PemObject};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use webpki::{RawPublicKeyEntity, ring as algorithms};

use crate::digest;

const STATEMENT: &str = "application/vnd.in-toto+json";
/// The statement of `cosign sign`. Others are attestations, which a vendor may well make about a bad module.
const SIGNED: &str = "https://sigstore.dev/cosign/sign/v1";

/// Public keys, any of which may vouch for a module.
pub struct Keys(Vec<SubjectPublicKeyInfoDer<'static>>);

/// A signature and what it signs, in base64. Nothing in it is believed until it verifies.
#[derive(Clone, Serialize, Deserialize)]
pub enum Signature {
    /// Of the module's own bytes.
    Blob(String),
    /// Of a note that names a manifest, as from cosign 2.
    Simple { payload: String, signature: String },
    /// Of an in-toto statement about a manifest, as from cosign 3.
    Envelope { payload: String, signature: String },
}

impl Signature {
    /// The signatures in one of cosign's bundles, or in a file of bare base64.
    pub fn read(text: &[u8]) -> Vec<Self> {
        let text = String::from_utf8_lossy(text);
        let text = text.trim_start_matches('\u{feff}');
        let Ok(bundle) = serde_json::from_str::<Value>(text) else {
            return vec![Self::Blob(text.split_whitespace().collect())];
        };
        let (envelope, string) = (&bundle["dsseEnvelope"], |value: &Value| value.as_str().map(String::from));
        let enveloped = envelope["signatures"].as_array().into_iter().flatten().filter_map(|signature| {
            Some(Self::Envelope { payload: string(&envelope["payload"])?, signature: string(&signature["sig"])? })
        });
        let of_blob = [&bundle["messageSignature"]["signature"], &bundle["base64Signature"]];
        of_blob.into_iter().filter_map(string).map(Self::Blob).chain(enveloped).take(16).collect()
    }

    /// The message and the signature, if this claims to be for the module or its manifest.
    fn open(&self, module: &[u8], manifest: Option<&str>) -> Option<(Vec<u8>, Vec<u8>)> {
        let decode = |text: &String| BASE64_STANDARD.decode(text).ok();
        let (payload, signature) = match self {
            Self::Blob(signature) => return Some((module.into(), decode(signature)?)),
            Self::Simple { payload, signature } | Self::Envelope { payload, signature } => {
                (decode(payload)?, decode(signature)?)
            }
        };
        let (claim, manifest) = (serde_json::from_slice::<Value>(&payload).ok()?, manifest?);
        if let Self::Simple { .. } = self {
            return (claim["critical"]["image"]["docker-manifest-digest"] == manifest).then_some((payload, signature));
        }
        let is_it = |subject: &Value| subject["digest"]["sha256"].as_str() == manifest.strip_prefix("sha256:");
        let head = format!("DSSEv1 {} {STATEMENT} {} ", STATEMENT.len(), payload.len());
        (claim["predicateType"] == SIGNED && claim["subject"].as_array()?.iter().any(is_it))
            .then(|| ([head.as_bytes(), &payload].concat(), signature))
    }
}

impl Keys {
    /// `None` unless the text has a PEM `PUBLIC KEY`, and all that it has are sound.
    pub fn parse(pem: &[u8]) -> Option<Self> {
        let pem = pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem);
        let keys: Vec<_> = SubjectPublicKeyInfoDer::pem_slice_iter(pem).collect::<Result<_, _>>().ok()?;
        (!keys.is_empty() && keys.iter().all(|key| RawPublicKeyEntity::try_from(key).is_ok())).then_some(Self(keys))
    }

    pub fn fingerprints(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|key| digest(key))
    }

    /// The fingerprints of the keys that have signed the module, or the manifest with this digest.
    pub fn signers(&self, signatures: &[Signature], module: &[u8], manifest: Option<&str>) -> Vec<String> {
        let known = [
            algorithms::ECDSA_P256_SHA256,
            algorithms::ECDSA_P384_SHA384,
            algorithms::ECDSA_P384_SHA256,
            algorithms::RSA_PKCS1_2048_8192_SHA256,
            algorithms::ED25519,
        ];
        let has_signed = |key: &&SubjectPublicKeyInfoDer| {
            let Ok(key) = RawPublicKeyEntity::try_from(*key) else { return false };
            let mut claims = signatures.iter().filter_map(|signature| signature.open(module, manifest));
            claims.any(|(message, signature)| {
                known.iter().any(|it| key.verify_signature(*it, &message, &signature).is_ok())
            })
        };
        self.0.iter().filter(has_signed).map(|key| digest(key)).collect()
    }
}
