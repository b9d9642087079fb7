//! A plugin's HTTP requests.

use std::{collections::HashMap, net::SocketAddr, time::Duration};

use davit_contract::{Cause, Error, HttpRequest, HttpResponse};
use parking_lot::Mutex;
use reqwest::{
    Certificate, Client, Method,
    dns::{Addrs, Name, Resolve, Resolving},
    redirect,
};
use url::{Host, Url};

use crate::{
    address,
    proxy::{Proxies, Proxy},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_BODY: usize = 16 << 20;
const MAX_CLIENTS: usize = 64;
/// These are the host's to set: they could send a request to another site behind the same address, or split it in two.
const RESERVED_HEADERS: [&str; 7] =
    ["host", "connection", "content-length", "transfer-encoding", "upgrade", "te", "proxy-authorization"];

/// What sets one client apart from another. Connections are shared only within one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Trust {
    /// PEM, in place of the system's authorities.
    authorities: Option<Vec<u8>>,
    /// The grant is a wildcard.
    public_only: bool,
    proxy: Option<Proxy>,
}

#[derive(Default)]
pub(crate) struct Clients {
    clients: Mutex<HashMap<Trust, Client>>,
    proxies: Proxies,
}

#[derive(Debug, thiserror::Error)]
#[error("a wildcard grant does not reach private or local addresses; grant the exact origin")]
struct NotPublic;

impl Clients {
    pub async fn send(
        &self,
        request: HttpRequest,
        authorities: Option<Vec<u8>>,
        public_only: bool,
    ) -> Result<HttpResponse, Error> {
        let invalid = |what: &str| Cause::Invalid.error(format!("the request has a malformed {what}"));
        let url = Url::parse(&request.url).map_err(|_| invalid("URL"))?;
        let method = Method::from_bytes(request.method.as_bytes()).ok().filter(|method| method != Method::CONNECT);
        // An address in the URL never meets the resolver.
        let literal = match url.host() {
            Some(Host::Ipv4(address)) => Some(address.into()),
            Some(Host::Ipv6(address)) => Some(address.into()),
            _ => None,
        };
        if public_only && literal.is_some_and(|literal| !address::is_public(literal)) {
            return Err(Cause::Denied.error(NotPublic.to_string()));
        }
        let origin = url.origin().ascii_serialization();
        let proxy = self.proxies.to(&url).map_err(|why| Cause::Unavailable.error(why))?;
        if public_only && proxy.is_some() {
            // The proxy would resolve the name itself, perhaps to an address other than one judged here.
            return Err(Cause::Denied.error(format!(
                "{origin}: a wildcard grant does not reach through a proxy; grant the exact origin, or list the host in NO_PROXY"
            )));
        }
        let route = if proxy.is_some() { " through the proxy" } else { "" };
        let failed = |error: reqwest::Error| {
            // The URL may hold a credential.
            let error = error.without_url();
            let cause = root_cause(&error);
            match cause.is::<NotPublic>() {
                true => Cause::Denied,
                false if error.is_builder() => Cause::Invalid,
                false => Cause::Unavailable,
            }
            .error(format!("{origin}{route}: {cause}"))
        };

        let client = self.client(Trust { authorities, public_only, proxy });
        let client = client.map_err(|error| Cause::Unavailable.error(format!("{origin}: {error}")))?;
        let mut builder = client.request(method.ok_or_else(|| invalid("method"))?, url);
        for (name, value) in &request.headers {
            if RESERVED_HEADERS.iter().any(|reserved| name.eq_ignore_ascii_case(reserved)) {
                return Err(Cause::Invalid.error(format!("the header {name} is set by the host")));
            }
            builder = builder.header(name, value);
        }
        let timeout =
            request.timeout.map_or(DEFAULT_TIMEOUT, |timeout| Duration::from_millis(timeout.min(u32::MAX.into())));
        let mut response = builder.body(request.body).timeout(timeout).send().await.map_err(failed)?;

        let headers = response.headers().iter();
        let headers =
            headers.map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect();
        let mut body = vec![];
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > MAX_BODY {
                return Err(Cause::Unavailable.error(format!("{origin}: the reply is larger than 16 MiB")));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(HttpResponse { status: response.status().as_u16(), headers, body })
    }

    fn client(&self, trust: Trust) -> Result<Client, String> {
        let mut clients = self.clients.lock();
        if let Some(client) = clients.get(&trust) {
            return Ok(client.clone());
        }
        #[allow(deprecated, reason = "ring is the provider that kube builds in")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder =
            Client::builder().no_proxy().redirect(redirect::Policy::none()).retry(reqwest::retry::never());
        builder = builder.user_agent(concat!("davit/", env!("CARGO_PKG_VERSION"))).pool_max_idle_per_host(16);
        if let Some(pem) = &trust.authorities {
            let found = Certificate::from_pem_bundle(pem.strip_prefix("\u{feff}".as_bytes()).unwrap_or(pem));
            let found = found.ok().filter(|found| !found.is_empty());
            builder = builder.tls_certs_only(found.ok_or("the grant's `ca` file holds no certificate in PEM")?);
        }
        if let Some(proxy) = &trust.proxy {
            builder = builder.proxy(proxy.for_client().map_err(|error| root_cause(&error).to_string())?);
        }
        if trust.public_only {
            builder = builder.dns_resolver(PublicOnly);
        }
        if clients.len() == MAX_CLIENTS {
            clients.clear();
        }
        let client = builder.build().map_err(|error| root_cause(&error).to_string())?;
        Ok(clients.entry(trust).or_insert(client).clone())
    }
}

fn root_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a (dyn std::error::Error + 'static) {
    error.source().map_or(error, root_cause)
}

/// Judges the very addresses that are then dialled, so that a name cannot resolve anew in between.
struct PublicOnly;

impl Resolve for PublicOnly {
    fn resolve(&self, name: Name) -> Resolving {
        Box::pin(async move {
            let mut addresses = address::resolve(name.as_str()).await?;
            addresses.retain(|address| address::is_public(*address));
            if addresses.is_empty() {
                return Err(NotPublic.into());
            }
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}
