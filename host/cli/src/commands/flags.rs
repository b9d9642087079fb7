//! Flags that several commands have.

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use davit_cluster::Target;
use davit_engine::printable;
use serde::de::DeserializeOwned;

use crate::{folder::read_limited, host::DEFAULT_NAMESPACE, modules, server};

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Home {
    /// The namespace of the ServiceAccounts and Leases
    #[arg(long, value_name = "NS", env = "DAVIT_NAMESPACE", default_value = DEFAULT_NAMESPACE, value_parser = super::namespace)]
    pub host_namespace: String,
}

#[derive(clap::Args)]
pub struct Cluster {
    /// The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the pod's ServiceAccount
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long)]
    context: Option<String>,
    #[command(flatten)]
    pub home: Home,
}

impl Cluster {
    pub fn target(&self) -> Target {
        Target { kubeconfig: self.kubeconfig.clone(), context: self.context.clone() }
    }
}

#[derive(clap::Args)]
pub struct Signed {
    /// Accept only modules that one of the cosign keys in this file has signed
    #[arg(long, value_name = "FILE", env = "DAVIT_PUBLIC_KEY")]
    public_key: Option<PathBuf>,
}

impl Signed {
    pub fn checked(&self) -> Result<Option<PathBuf>> {
        self.public_key.iter().try_for_each(|file| modules::read_keys(file).map(drop))?;
        Ok(self.public_key.clone())
    }
}

/// A running host.
#[derive(clap::Args)]
pub struct Endpoint {
    /// Where the host listens. Off loopback, that is https://HOST:PORT
    #[arg(long, value_name = "ADDR", env = "DAVIT_ADDRESS", default_value = server::DEFAULT_ADDRESS)]
    address: String,
    /// A bearer token, for an https address
    #[arg(long, env = "DAVIT_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The authority of the host's certificate, in place of the system's
    #[arg(long, value_name = "FILE")]
    certificate_authority: Option<PathBuf>,
}

impl Endpoint {
    pub async fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Result<T> {
        let (address, scheme) =
            (self.address.trim_end_matches('/'), if self.address.contains("://") { "" } else { "http://" });
        let url = url::Url::parse_with_params(&format!("{scheme}{address}{path}"), query);
        let url = url.with_context(|| format!("{address} is not an address"))?;
        #[allow(deprecated, reason = "ring is the provider that kube builds in")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut client =
            reqwest::Client::builder().no_proxy().timeout(PATIENCE).redirect(reqwest::redirect::Policy::none());
        if let Some(file) = &self.certificate_authority {
            client = client.tls_certs_only(reqwest::Certificate::from_pem_bundle(&read_limited(file, 1 << 20)?)?);
        } else if url.scheme() != "https" {
            client = client.tls_certs_only([]);
        }
        // A token is never sent in the clear.
        let token = self.token.as_deref().filter(|_| url.scheme() == "https");
        let request = token.iter().fold(client.build()?.get(url), |request, token| request.bearer_auth(token.trim()));
        let response = request.send().await.map_err(|error| {
            let cause = anyhow::Error::from(error).root_cause().to_string();
            anyhow!("no Davit host answers at {address} ({cause}); start one, or pass its --address")
        })?;
        let (status, body) = (response.status(), response.bytes().await?);
        ensure!(
            status.is_success(),
            "the host at {address} answered {status}: {}",
            printable(String::from_utf8_lossy(&body).trim())
        );
        serde_json::from_slice(&body)
            .ok()
            .with_context(|| format!("what listens at {address} is no Davit host of this version"))
    }
}
