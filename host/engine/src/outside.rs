//! The seam to everything but the cluster.

use std::{net::IpAddr, path::Path};

use async_trait::async_trait;
use davit_contract::{Error, HttpRequest, HttpResponse};

use crate::grant::HttpGrant;

/// The network, the host's files and environment, the clock and randomness. The engine has checked the grant.
#[async_trait]
pub trait Outside: Send + Sync + 'static {
    /// Sends a request that `grant` allows, and follows no redirect.
    async fn http(&self, request: HttpRequest, grant: &HttpGrant) -> Result<HttpResponse, Error>;

    async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Error>;

    async fn read_file(&self, path: &Path) -> Result<Vec<u8>, Error>;

    fn variable(&self, name: &str) -> Option<Vec<u8>>;

    /// The time since 1970.
    fn now(&self) -> std::time::Duration;

    fn random(&self, bytes: &mut [u8]) -> Result<(), Error>;
}
