//! Pushing to and pulling from one repository.

use std::{net::IpAddr, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::TryStreamExt;
use oci_client::{
    Client, Reference, RegistryOperation,
    client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol},
    errors::{OciDistributionError as Failure, OciErrorCode as Code},
    manifest::{IMAGE_MANIFEST_MEDIA_TYPE, OCI_IMAGE_MEDIA_TYPE},
    secrets::RegistryAuth,
};
use rustls::pki_types::{CertificateDer, pem::PemObject};

use crate::{Credentials, Error, Signature, artifact, digest};

const SILENCE: Duration = Duration::from_secs(30);
const MAX_SIGNATURE: usize = 1 << 20;
/// Of the things that refer to a module, so many are looked at.
const MAX_REFERRERS: usize = 64;

/// How registries are reached.
#[derive(Default)]
pub struct Settings {
    /// PEM, in addition to the system's authorities.
    pub authorities: Option<Vec<u8>>,
    /// Hosts, with their ports, that have no TLS. With no `authorities`, those on loopback are taken to have none.
    pub plain_http: Vec<String>,
}

pub struct Registry {
    client: Client,
    auth: RegistryAuth,
    reference: Reference,
}

impl Registry {
    /// Nothing is sent yet.
    pub async fn new(reference: &str, credentials: Credentials, settings: &Settings) -> Result<Self, Error> {
        let parsed: Reference = reference.parse().map_err(|error| Error::Reference(format!("{error}")))?;
        let host = parsed.resolve_registry().to_owned();
        let is_plain = settings.plain_http.contains(&host) || (settings.authorities.is_none() && is_loopback(&host));
        let pem = settings.authorities.as_deref().unwrap_or_default();
        let authorities =
            CertificateDer::pem_slice_iter(pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem)).flatten();
        #[allow(deprecated, reason = "ring is the provider that kube builds in")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::try_from(ClientConfig {
            protocol: if is_plain { ClientProtocol::Http } else { ClientProtocol::Https },
            extra_root_certificates: authorities
                .map(|it| Certificate { encoding: CertificateEncoding::Der, data: it.to_vec() })
                .collect(),
            use_monolithic_push: true,
            read_timeout: Some(SILENCE),
            connect_timeout: Some(SILENCE / 3),
            user_agent: concat!("davit/", env!("CARGO_PKG_VERSION")),
            ..ClientConfig::default()
        });
        let auth = tokio::task::spawn_blocking(move || credentials.at(&host)).await;
        Ok(Self {
            client: client?,
            auth: auth.map_err(|error| Error::Credentials(error.to_string()))??,
            reference: parsed,
        })
    }

    /// The reference with a manifest's digest, and its tag if it has one.
    pub fn pinned(&self, manifest: &[u8]) -> String {
        let (it, tag) = (&self.reference, self.reference.tag().map(|tag| format!(":{tag}")).unwrap_or_default());
        format!("{}/{}{tag}@{}", it.registry(), it.repository(), digest(manifest))
    }

    /// Returns the manifest.
    pub async fn push(&self, module: Vec<u8>) -> Result<Vec<u8>, Error> {
        if self.reference.digest().is_some() {
            return Err(Error::Reference("a push takes a tag, not a digest".into()));
        }
        let name = format!("{}.wasm", self.reference.repository().rsplit('/').next().unwrap_or_default());
        let (config, manifest) = artifact::pack(&module, &name).map_err(|_| Error::NotWasm)?;
        self.client.auth(&self.reference, &self.auth, RegistryOperation::Push).await?;
        for blob in [config, module] {
            let digest = digest(&blob);
            self.client.push_blob(&self.reference, blob, &digest).await?;
        }
        let media_type = OCI_IMAGE_MEDIA_TYPE.parse().expect("a media type is a header value");
        self.client.push_manifest_raw(&self.reference, manifest.clone(), media_type).await?;
        Ok(manifest)
    }

    pub async fn manifest(&self) -> Result<Vec<u8>, Error> {
        self.manifest_of(&self.reference).await
    }

    /// The blob with this digest, if it has at most `limit` bytes.
    pub async fn blob(&self, wanted: &str, limit: usize) -> Result<Vec<u8>, Error> {
        // It goes into a URL.
        if !wanted.strip_prefix("sha256:").is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit())) {
            return Err(Error::Tampered);
        }
        let (mut stream, mut bytes) = (self.client.pull_blob_stream(&self.reference, wanted).await?, vec![]);
        let broken = |error: std::io::Error| match error.to_string().to_lowercase().contains("digest") {
            true => Error::Tampered,
            false => Error::Transfer(error.to_string()),
        };
        while let Some(chunk) = stream.try_next().await.map_err(broken)? {
            if (bytes.len() + chunk.len()).max(stream.content_length.unwrap_or(0) as usize) > limit {
                return Err(Error::TooLarge(limit));
            }
            bytes.extend_from_slice(&chunk);
        }
        if digest(&bytes) == wanted { Ok(bytes) } else { Err(Error::Tampered) }
    }

    /// What claims to sign the manifest with this digest: cosign 3 leaves a bundle that refers to it, and cosign 2 a tag.
    pub async fn signatures(&self, manifest: &str) -> Result<Vec<Signature>, Error> {
        let (registry, repository) = (self.reference.registry(), self.reference.repository());
        let by_digest = |digest: &str| Reference::with_digest(registry.into(), repository.into(), digest.into());
        let mut places =
            vec![Reference::with_tag(registry.into(), repository.into(), manifest.replace(':', "-") + ".sig")];
        self.client.store_auth_if_needed(self.reference.resolve_registry(), &self.auth).await;
        // A registry that knows nothing of referrers may answer in any way, and the tag is still worth trying.
        let referrers = self.client.pull_referrers(&by_digest(manifest), None).await;
        places.extend(
            referrers.iter().flat_map(|index| &index.manifests).take(MAX_REFERRERS).map(|it| by_digest(&it.digest)),
        );

        let mut found = vec![];
        for place in places {
            let layers = match self.manifest_of(&place).await {
                Err(Error::Absent) => continue,
                other => artifact::layers(&other?),
            };
            for layer in layers.into_iter().take(MAX_REFERRERS) {
                if let Some(signature) =
                    layer.annotations.unwrap_or_default().remove("dev.cosignproject.cosign/signature")
                {
                    let payload = BASE64_STANDARD.encode(self.blob(&layer.digest, MAX_SIGNATURE).await?);
                    found.push(Signature::Simple { payload, signature });
                } else if layer.media_type.starts_with("application/vnd.dev.sigstore.bundle")
                    && layer.size <= MAX_SIGNATURE as i64
                {
                    found.extend(Signature::read(&self.blob(&layer.digest, MAX_SIGNATURE).await?));
                }
                if found.len() >= MAX_REFERRERS {
                    return Ok(found);
                }
            }
        }
        Ok(found)
    }

    async fn manifest_of(&self, reference: &Reference) -> Result<Vec<u8>, Error> {
        let accepted = [OCI_IMAGE_MEDIA_TYPE, IMAGE_MANIFEST_MEDIA_TYPE];
        let (manifest, _) = self.client.pull_manifest_raw(reference, &self.auth, &accepted).await?;
        if reference.digest().is_none_or(|wanted| wanted == digest(&manifest)) {
            Ok(manifest.into())
        } else {
            Err(Error::Tampered)
        }
    }
}

fn is_loopback(host: &str) -> bool {
    let name = host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host, |(name, _)| name);
    name == "localhost" || name.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let has = |codes: &[Code]| matches!(&failure, Failure::RegistryError { envelope, .. } if envelope.errors.iter().any(|it| codes.contains(&it.code)));
        match &failure {
            Failure::DigestError(_) => Self::Tampered,
            Failure::AuthenticationFailure(_)
            | Failure::UnauthorizedError { .. }
            | Failure::ServerError { code: 401 | 403, .. } => Self::Refused(failure.to_string()),
            _ if has(&[Code::Unauthorized, Code::Denied]) => Self::Refused(failure.to_string()),
            Failure::ImageManifestNotFoundError(_) | Failure::ServerError { code: 404, .. } => Self::Absent,
            _ if has(&[Code::ManifestUnknown, Code::NameUnknown, Code::BlobUnknown, Code::NotFound]) => Self::Absent,
            _ => {
                let causes = std::iter::successors(Some(&failure as &dyn std::error::Error), |error| error.source());
                Self::Transfer(causes.last().map(ToString::to_string).unwrap_or_default())
            }
        }
    }
}
