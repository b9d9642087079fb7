//! Where GitHub is, and which URLs belong to it.

use http::Uri;
use serde::Deserialize;

use crate::{
    link,
    subject::{Deployment, Repository},
};

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Site {
    /// The only origin that the plugin asks to reach.
    pub origin: String,
    /// What every request's URL starts with.
    pub api: String,
    git_host: String,
}

impl Default for Site {
    fn default() -> Self {
        let origin = String::from("https://api.github.com");
        Self { api: origin.clone(), origin, git_host: "github.com".into() }
    }
}

impl TryFrom<String> for Site {
    type Error = &'static str;

    fn try_from(url: String) -> Result<Self, Self::Error> {
        // The URL is not quoted, since it may hold a password.
        let wrong = "is not a URL such as https://git.example.com, without a user, query or fragment";
        let is_plain = link::is_web_url(&url) && !url.contains(['@', '?', '#', '*']);
        let uri: Uri = url.parse().ok().filter(|_| is_plain).ok_or(wrong)?;
        let (scheme, host) = uri.scheme_str().zip(uri.host()).ok_or(wrong)?;
        let host = host.to_ascii_lowercase();
        let origin = match (scheme, uri.port_u16()) {
            ("https", Some(443)) | ("http", Some(80)) | (_, None) => format!("{scheme}://{host}"),
            (_, Some(port)) => format!("{scheme}://{host}:{port}"),
        };
        let path = uri.path().trim_end_matches('/');
        let suffix = if path.ends_with("/api/v3") || host.starts_with("api.") { "" } else { "/api/v3" };
        let git_host = host.strip_prefix("api.").unwrap_or(&host).into();
        Ok(Self { api: format!("{origin}{path}{suffix}"), origin, git_host })
    }
}

impl Site {
    /// The repository that a source's `repoURL` names, if it is on this site.
    pub fn repository(&self, url: &str) -> Option<Repository> {
        let (authority, path) = match url.split_once("://") {
            Some(("https", rest)) => rest.split_once('/')?,
            Some(("ssh", rest)) => rest.strip_prefix("git@")?.split_once('/')?,
            Some(_) => return None,
            None => url.strip_prefix("git@")?.split_once(':')?,
        };
        let host = authority.rsplit('@').next()?;
        let host = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(host, _)| host);
        let path = path.strip_suffix('/').unwrap_or(path);
        Repository::parse(path.strip_suffix(".git").unwrap_or(path))
            .filter(|_| host.eq_ignore_ascii_case(&self.git_host))
    }

    /// The Deployment that an API URL names, if it is on this site.
    pub fn deployment(&self, url: &str) -> Option<Deployment> {
        let (repository, id) = url.strip_prefix(&self.api)?.strip_prefix("/repos/")?.rsplit_once("/deployments/")?;
        Deployment::parse(repository, id)
    }

    /// Where a redirect or a link to the next page leads, unless that is out of the API: the token would go there too.
    pub fn follow(&self, location: &str) -> Option<String> {
        let url = if location.starts_with('/') { format!("{}{location}", self.origin) } else { location.into() };
        let path = url.strip_prefix(&self.api)?.strip_prefix('/')?.split(['?', '#']).next()?;
        let climbs = path.to_ascii_lowercase().replace("%2e", ".").split(['/', '\\']).any(|segment| segment == "..");
        (!climbs && link::is_web_url(&url)).then_some(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(url: &str) -> Site {
        url.to_owned().try_into().unwrap()
    }

    #[test]
    fn an_enterprise_url_gives_the_api_and_the_git_host() {
        for (url, api, git_host) in [
            ("https://git.a.test", "https://git.a.test/api/v3", "git.a.test"),
            ("https://Git.A.test:443//", "https://git.a.test/api/v3", "git.a.test"),
            ("https://git.a.test:8443/api/v3/", "https://git.a.test:8443/api/v3", "git.a.test"),
            ("https://api.a.test/", "https://api.a.test", "a.test"),
        ] {
            assert_eq!((&*site(url).api, &*site(url).git_host), (api, git_host));
        }
        for url in ["", "git.a.test", "ftp://a.test", "https://u:p@a.test", "https://a.test?x", "https://*.a.test"] {
            assert!(Site::try_from(url.to_owned()).is_err(), "{url}");
        }
    }

    #[test]
    fn a_repository_is_recognised_in_each_form_and_only_on_the_git_host() {
        let found = |url| Site::default().repository(url).map(|repository| repository.to_string());
        for url in [
            "https://github.com/acme/infra",
            "https://user:word@GitHub.com/Acme/Infra.git/",
            "git@github.com:acme/infra.git",
            "ssh://git@github.com/acme/infra",
            "ssh://git@github.com:22/acme/infra.git",
        ] {
            assert_eq!(found(url).as_deref(), Some("acme/infra"), "{url}");
        }
        for url in [
            "https://github.com/acme",
            "https://github.com/acme/infra/tree",
            "https://github.com/acme/..",
            "https://github.com/acme/in?fra",
            "https://github.com.other.test/acme/infra",
            "https://github.com@other.test/acme/infra",
            "oci://github.com/acme/infra",
            "git@other.test:acme/infra",
        ] {
            assert_eq!(found(url), None, "{url}");
        }
    }

    #[test]
    fn a_deployment_is_on_the_api_and_has_a_decimal_id() {
        let site = site("https://git.a.test");
        let found = |rest: &str| site.deployment(&format!("https://git.a.test{rest}")).map(String::from);
        assert_eq!(found("/api/v3/repos/a/deployments/deployments/7").as_deref(), Some("a/deployments#7"));
        for id in ["", "+7", "-7", "7/", "7?x", "9223372036854775808"] {
            assert_eq!(found(&format!("/api/v3/repos/a/b/deployments/{id}")), None, "{id}");
        }
        for start in ["/repos/a/b", "/api/v3/repos/../b", "/api/v3/repos/a/b/c", ".other.test/api/v3/repos/a/b"] {
            assert_eq!(found(&format!("{start}/deployments/7")), None, "{start}");
        }
    }

    #[test]
    fn only_what_stays_within_the_api_is_followed() {
        let site = site("https://git.a.test");
        for location in ["https://git.a.test/api/v3/x?page=2", "/api/v3/x?page=2"] {
            assert_eq!(site.follow(location).as_deref(), Some("https://git.a.test/api/v3/x?page=2"));
        }
        for location in ["https://other.test/api/v3/x", "/login", "/api/v30/x", "/api/v3/../x", "/api/v3/.%2E/x"] {
            assert_eq!(site.follow(location), None, "{location}");
        }
    }
}
