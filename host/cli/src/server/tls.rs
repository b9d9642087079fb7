//! The endpoint's certificate.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use rustls::{
    ServerConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tokio_rustls::TlsAcceptor;

use crate::folder::read_limited;

const MAX_FILE: u64 = 1 << 20;

#[derive(Clone, Default, clap::Args)]
#[group(id = "tls")]
pub struct Options {
    /// The certificate chain for addresses off loopback, in PEM [default: a self-signed one]
    #[arg(long, value_name = "FILE", requires = "tls_private_key_file")]
    tls_cert_file: Option<PathBuf>,
    /// Its key. A change to either holds from the next connection
    #[arg(long, value_name = "FILE", requires = "tls_cert_file")]
    tls_private_key_file: Option<PathBuf>,
}

type Pems = [Vec<u8>; 2];

pub(super) struct Tls {
    files: Option<(PathBuf, PathBuf)>,
    current: Mutex<(Pems, TlsAcceptor)>,
}

impl Tls {
    pub fn new(options: &Options) -> Result<Self> {
        let files = options.tls_cert_file.clone().zip(options.tls_private_key_file.clone());
        let pems = match &files {
            Some((chain, key)) => read(chain, key)?,
            None => {
                let made = rcgen::generate_simple_self_signed(["localhost".into()])?;
                [made.cert.pem().into(), made.signing_key.serialize_pem().into()]
            }
        };
        let acceptor = build(&pems).context("cannot use --tls-cert-file and --tls-private-key-file")?;
        Ok(Self { files, current: Mutex::new((pems, acceptor)) })
    }

    /// Files that are half-way through a renewal leave the last good pair in use.
    pub fn acceptor(&self) -> TlsAcceptor {
        let mut current = self.current.lock();
        if let Some(pems) = self.files.as_ref().and_then(|(chain, key)| read(chain, key).ok())
            && pems != current.0
            && let Ok(acceptor) = build(&pems)
        {
            *current = (pems, acceptor);
        }
        current.1.clone()
    }
}

fn read(chain: &Path, key: &Path) -> Result<Pems> {
    Ok([read_limited(chain, MAX_FILE)?, read_limited(key, MAX_FILE)?])
}

fn build(pems: &Pems) -> Result<TlsAcceptor> {
    let [chain, key] = pems.each_ref().map(|pem| pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem));
    let chain = CertificateDer::pem_slice_iter(chain).collect::<Result<_, _>>().context("the chain is not PEM")?;
    let key = PrivateKeyDer::from_pem_slice(key).context("the key file has no private key in PEM")?;
    #[allow(deprecated, reason = "ring is the provider that kube builds in")]
    let config = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    Ok(Arc::new(config.with_safe_default_protocol_versions()?.with_no_client_auth().with_single_cert(chain, key)?)
        .into())
}
