//! Proxies from the environment.

use http::{HeaderValue, Uri};
use hyper_util::client::proxy::matcher::Matcher;
use url::{Host, Url};

/// What `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` say, in either case; or what is wrong with them.
pub(crate) struct Proxies(Result<Matcher, String>);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Proxy {
    uri: Uri,
    authorization: Option<HeaderValue>,
}

impl Default for Proxies {
    fn default() -> Self {
        Self::from_variables(|name| std::env::var(name).ok())
    }
}

impl Proxies {
    fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let read = |name: &str| {
            let lower = name.to_lowercase();
            let mut values = [name, &lower].into_iter().filter_map(&variable);
            values.find(|value| !value.trim().is_empty()).unwrap_or_default().trim().to_owned()
        };
        // To ignore a wrong one would be to go around the proxy. Its value may hold a password, so it is not quoted.
        let checked = |name| match Matcher::builder().all(read(name)).build_strict() {
            Ok(_) => Ok(read(name)),
            Err(_) => Err(format!("{name} is not a URL such as http://proxy.example.com:3128")),
        };
        let matcher = || {
            let builder = Matcher::builder().all(checked("ALL_PROXY")?).no(read("NO_PROXY"));
            Ok(builder.http(checked("HTTP_PROXY")?).https(checked("HTTPS_PROXY")?).build_lossy())
        };
        Self(matcher())
    }

    /// The proxy for a URL. Loopback has none, since there it would mean the proxy's own machine.
    pub fn to(&self, url: &Url) -> Result<Option<Proxy>, String> {
        let is_loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            name => name == Some(Host::Domain("localhost")),
        };
        if is_loopback {
            return Ok(None);
        }
        let origin = url.origin().ascii_serialization().parse().map_err(|_| "the URL's host is malformed")?;
        let Some(found) = self.0.as_ref()?.intercept(&origin) else { return Ok(None) };
        if !matches!(found.uri().scheme_str(), Some("http" | "https")) {
            return Err("the environment names a SOCKS proxy; plugins can use only an HTTP or HTTPS one".into());
        }
        Ok(Some(Proxy { uri: found.uri().clone(), authorization: found.basic_auth().cloned() }))
    }
}

impl Proxy {
    pub fn for_client(&self) -> reqwest::Result<reqwest::Proxy> {
        let proxy = reqwest::Proxy::all(self.uri.to_string())?;
        Ok(self.authorization.iter().cloned().fold(proxy, reqwest::Proxy::custom_http_auth))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_chooses_the_proxy_and_a_wrong_one_is_not_passed_over() {
        let usual =
            "HTTPS_PROXY=secure.test:1 HTTP_PROXY= http_proxy=http://plain.test:2 no_proxy=.inner.test,10.0.0.0/8";
        for (variables, url, expected) in [
            ("", "https://a.test", "direct"),
            (usual, "https://a.test/x", "http://secure.test:1/"),
            (usual, "http://a.test", "http://plain.test:2/"),
            (usual, "https://git.inner.test", "direct"),
            (usual, "https://10.1.2.3", "direct"),
            (usual, "https://localhost:1", "direct"),
            (usual, "http://127.0.0.1:1", "direct"),
            (usual, "http://[::1]:1", "direct"),
            ("all_proxy=https://u:word@all.test", "https://a.test", "https://all.test/"),
            ("HTTPS_PROXY=ftp://u:word@b.test", "https://a.test", "HTTPS_PROXY is not a URL"),
            ("ALL_PROXY=socks5://b.test", "https://a.test", "the environment names a SOCKS proxy"),
        ] {
            let variable = |name: &str| {
                variables.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()))
            };
            let found = match Proxies::from_variables(variable).to(&url.parse().unwrap()) {
                Ok(proxy) => proxy.map_or("direct".into(), |proxy| proxy.uri.to_string()),
                Err(why) => why,
            };
            assert!(found.starts_with(expected) && !found.contains("word"), "{variables} {url}: {found}");
        }
    }
}
