//! Making a Service's certificate, and reading one.

use std::{collections::BTreeSet, convert::Infallible};

use davit_sdk::{Timestamp, jiff::SignedDuration, prelude::*};
use pem::Pem;
use rsa::{
    PrivateKey,
    pkcs1::EncodeRsaPrivateKey,
    pkcs1v15::{Signature, SigningKey},
    rand_core::{TryCryptoRng, TryRng, utils::next_word_via_fill},
    sha2::Sha256,
};
use x509_cert::{
    Certificate, SubjectPublicKeyInfo, TbsCertificate,
    builder::{self, Builder, CertificateBuilder, profile::BuilderProfile},
    der::{
        DateTime, Decode, Encode,
        asn1::{Ia5String, ObjectIdentifier, PrintableString},
        oid::db::rfc5280::ID_KP_SERVER_AUTH,
        referenced::OwnedToRef,
    },
    ext::{
        Extension,
        pkix::{
            AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, KeyUsages, SubjectAltName,
            SubjectKeyIdentifier, name::GeneralName,
        },
    },
    name::Name,
    serial_number::SerialNumber,
    spki::SubjectPublicKeyInfoRef,
    time::{Time, Validity},
};

use super::{
    authority::{self, Authority, CERTIFICATE_TAG},
    plan::Request,
};

pub const LIFETIME_DAYS: i64 = 730;

/// The extension that holds the Service's UID.
const SERVICE_UID: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.4.1.2312.17.100.2.1");

/// A new certificate and its key, in PEM.
pub struct Issued {
    pub chain: String,
    pub key: String,
    pub not_after: Timestamp,
}

pub fn issue(authority: &Authority, signing_key: PrivateKey, request: &Request, now: Timestamp) -> Result<Issued> {
    let key = PrivateKey::new(&mut HostRandom, 2048)?;
    let public = SubjectPublicKeyInfo::from_key(&key.to_public_key())?;
    let key_id = SubjectKeyIdentifier::try_from(public.owned_to_ref())?;
    let names = request.dns_names();
    let subject = format!("CN={}", names.first().context("a certificate needs a name")?).parse()?;
    let names = names.iter().map(|name| Ia5String::new(name).map(GeneralName::DnsName)).collect::<Result<_, _>>()?;
    let validity = Validity::new(
        time(now - SignedDuration::from_secs(1))?,
        time(now + SignedDuration::from_hours(24 * LIFETIME_DAYS))?,
    );

    let parties = Parties { issuer: authority.name().clone(), subject };
    let mut builder = CertificateBuilder::new(parties, SerialNumber::generate(&mut HostRandom), validity, public)?;
    builder.add_extension((true, &KeyUsage(KeyUsages::DigitalSignature | KeyUsages::KeyEncipherment)))?;
    builder.add_extension((false, &ExtendedKeyUsage(vec![ID_KP_SERVER_AUTH])))?;
    builder.add_extension((true, &BasicConstraints { ca: false, path_len_constraint: None }))?;
    builder.add_extension((false, &key_id))?;
    if let key_identifier @ Some(_) = authority.key_id() {
        builder.add_extension((false, &AuthorityKeyIdentifier { key_identifier, ..Default::default() }))?;
    }
    builder.add_extension((false, &SubjectAltName(names)))?;
    builder.add_extension((SERVICE_UID, false, &PrintableString::new(&request.service.metadata.uid)?))?;
    // Randomness blinds the CA's key while it signs.
    let signer = SigningKey::<Sha256>::new(signing_key);
    let certificate = builder.build_with_rng::<_, Signature, _>(&signer, &mut HostRandom)?;

    Ok(Issued {
        chain: authority.chain_for(certificate.to_der()?),
        key: authority::encode(&[Pem::new("RSA PRIVATE KEY", key.to_pkcs1_der()?.as_bytes())]),
        not_after: authority::not_after(&certificate),
    })
}

fn time(at: Timestamp) -> Result<Time> {
    Ok(DateTime::from_unix_duration(at.as_duration().try_into()?)?.into())
}

/// A profile that adds no extensions of its own.
struct Parties {
    issuer: Name,
    subject: Name,
}

impl BuilderProfile for Parties {
    fn get_issuer(&self, _: &Name) -> Name {
        self.issuer.clone()
    }

    fn get_subject(&self) -> Name {
        self.subject.clone()
    }

    fn build_extensions(
        &self,
        _: SubjectPublicKeyInfoRef<'_>,
        _: SubjectPublicKeyInfoRef<'_>,
        _: &TbsCertificate,
    ) -> builder::Result<Vec<Extension>> {
        Ok(vec![])
    }
}

struct HostRandom;

impl TryRng for HostRandom {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        next_word_via_fill(self)
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        next_word_via_fill(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        bytes.copy_from_slice(&davit_sdk::random(bytes.len() as u32));
        Ok(())
    }
}

impl TryCryptoRng for HostRandom {}

/// A certificate found in a Secret. Its signature is not checked.
pub struct Leaf(Certificate);

impl Leaf {
    pub fn first_in(text: &[u8]) -> Option<Self> {
        let block = pem::parse(text).ok().filter(|block| block.tag() == CERTIFICATE_TAG)?;
        Certificate::from_der(block.contents()).ok().map(Self)
    }

    pub fn is_from(&self, authority: &Authority) -> bool {
        let fields = self.0.tbs_certificate();
        let named = fields.get_extension::<AuthorityKeyIdentifier>().ok().flatten();
        match authority.key_id() {
            Some(id) => named.and_then(|(_, named)| named.key_identifier) == Some(id),
            None => fields.issuer() == authority.name(),
        }
    }

    pub fn dns_names(&self) -> BTreeSet<String> {
        let names = self.0.tbs_certificate().get_extension::<SubjectAltName>().ok().flatten();
        let dns = |name| if let GeneralName::DnsName(name) = name { Some(name.to_string()) } else { None };
        names.into_iter().flat_map(|(_, names)| names.0).filter_map(dns).collect()
    }

    pub fn not_after(&self) -> Timestamp {
        authority::not_after(&self.0)
    }
}
