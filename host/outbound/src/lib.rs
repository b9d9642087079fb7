//! The engine's [`Outside`] on a real machine: HTTP, DNS, files, the environment, the clock and randomness.

mod address;
mod http;
mod proxy;

use std::{
    net::IpAddr,
    os::unix::ffi::OsStringExt,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use async_trait::async_trait;
use davit_contract::{Cause, Error, HttpRequest, HttpResponse};
use davit_engine::{Outside, grant::HttpGrant};
use tokio::io::AsyncReadExt;

/// As for a Kubernetes Secret.
const MAX_FILE: u64 = 1 << 20;

#[derive(Default)]
pub struct Machine {
    clients: http::Clients,
}

#[async_trait]
impl Outside for Machine {
    async fn http(&self, request: HttpRequest, grant: &HttpGrant) -> Result<HttpResponse, Error> {
        let authorities = match &grant.ca {
            Some(file) => Some(self.read_file(file).await?),
            None => None,
        };
        self.clients.send(request, authorities, grant.origin.is_wildcard()).await
    }

    async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Error> {
        address::resolve(host)
            .await
            .map_err(|error| Cause::Unavailable.error(format!("cannot resolve {host}: {error}")))
    }

    async fn read_file(&self, path: &Path) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![];
        let read = async { tokio::fs::File::open(path).await?.take(MAX_FILE + 1).read_to_end(&mut bytes).await };
        match read.await {
            Ok(length) if length as u64 > MAX_FILE => {
                Err(Cause::OverLimit.error(format!("{} is larger than 1 MiB", path.display())))
            }
            Ok(_) => Ok(bytes),
            Err(error) => Err(Cause::Unavailable.error(format!("{}: {error}", path.display()))),
        }
    }

    fn variable(&self, name: &str) -> Option<Vec<u8>> {
        std::env::var_os(name).map(OsStringExt::into_vec)
    }

    fn now(&self) -> Duration {
        UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    fn random(&self, bytes: &mut [u8]) -> Result<(), Error> {
        getrandom::fill(bytes)
            .map_err(|error| Cause::Unavailable.error(format!("the system gave no random bytes: {error}")))
    }
}
