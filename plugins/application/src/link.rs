//! The URLs that a notification points to.

use davit_sdk::prelude::*;
use http::Uri;

use crate::{
    kinds::{Application, ConfigMap},
    settings::Settings,
};

pub const CONFIG_MAP: &str = "argocd-cm";
const LONGEST_URL: usize = 2000;

/// The Application's page in Argo CD, if Argo CD's address is known.
pub fn to_argocd(settings: &Settings, application: &Application) -> Result<Option<String>> {
    let Meta { namespace, name, .. } = &application.metadata;
    let beside = configured_in(namespace)?;
    let is_at_home = beside.is_some() || *namespace == settings.argocd_namespace;
    let url = match settings.argocd_url.clone().or(beside).filter(|url| is_web_url(url)) {
        Some(url) => Some(url),
        None => configured_in(&settings.argocd_namespace)?.filter(|url| is_web_url(url)),
    };
    let page = if is_at_home { name.clone() } else { format!("{namespace}/{name}") };
    Ok(url.map(|url| format!("{}/applications/{page}", url.trim_end_matches('/'))))
}

/// `url` of the namespace's `argocd-cm`, if it has one that the plugin may read.
fn configured_in(namespace: &str) -> Result<Option<String>> {
    match ConfigMap::api().watched().get(Key::new(namespace, CONFIG_MAP)) {
        Err(error) if error.cause() == Cause::Denied => Ok(None),
        found => Ok(found?.map(|found| found.data.url.trim().into())),
    }
}

/// Where the Application itself is served. Argo CD allows `title|url`.
pub fn to_environment(application: &Application) -> Option<String> {
    let first = application.status.summary.external_urls.first()?;
    let url = first.split_once('|').map_or(&**first, |(_, url)| url).trim();
    is_web_url(url).then(|| url.into())
}

/// Whether it is an absolute http or https URL.
pub fn is_web_url(url: &str) -> bool {
    let is_absolute = |uri: Uri| {
        matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some_and(|host| !host.is_empty())
    };
    // `Uri` does not look at a fragment.
    let is_clean = !url.contains(|c: char| c.is_whitespace() || c.is_control() || matches!(c, '<' | '>'));
    url.len() <= LONGEST_URL && is_clean && url.parse().is_ok_and(is_absolute)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_is_an_absolute_url_without_its_title() {
        for (given, expected) in [
            ("https://shop.test/a#b", Some("https://shop.test/a#b")),
            ("The shop|http://shop.test", Some("http://shop.test")),
            ("shop.test", None),
            ("/shop", None),
            ("Shop|", None),
            ("ftp://shop.test", None),
            ("https://shop.test/#a b", None),
        ] {
            let mut application = Application::default();
            application.status.summary.external_urls = vec![given.into(), "https://second.test".into()];
            assert_eq!(to_environment(&application).as_deref(), expected, "{given}");
        }
    }
}
