//! Secrets, HTTP and DNS. Only what the admin grants can be reached.

use std::{net::IpAddr, time::Duration};

use davit_contract::HttpRequest;
pub use davit_contract::HttpResponse as Response;

use crate::{Error, host::outside};

/// A value from `secrets` in the plugin's YAML, or `None` if it has none of that name.
pub fn secret(name: &str) -> Result<Option<Vec<u8>>, Error> {
    Ok(davit_contract::Error::optional(outside::secret(name))?)
}

/// The addresses of a name asked for with [`Plugin::dns`](crate::Plugin::dns).
pub fn resolve(host: &str) -> Result<Vec<IpAddr>, Error> {
    Ok(outside::resolve(host)?.iter().filter_map(|address| address.parse().ok()).collect())
}

/// An HTTP request to an origin asked for with [`Plugin::http`](crate::Plugin::http).
#[must_use]
pub struct Request(HttpRequest);

impl Request {
    /// A request with no headers or body.
    pub fn new(method: &str, url: &str) -> Self {
        Self(HttpRequest { method: method.into(), url: url.into(), headers: vec![], body: vec![], timeout: None })
    }

    /// Adds a header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.0.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.0.body = body.into();
        self
    }

    /// Gives up after this long, in place of 30 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout = Some(crate::runtime::milliseconds(timeout));
        self
    }

    /// Sends it. Any status is `Ok`, and redirects are not followed.
    pub fn send(&self) -> Result<Response, Error> {
        Ok(outside::http(&self.0)?)
    }
}
