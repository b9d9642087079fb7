//! HTTP origins.

use std::{fmt, path::PathBuf, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, de};
use url::Url;

use crate::config::serde_as_text;

/// A scheme, host and port. The host may be `*`, or start with `*.`, which stands for one label or more.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Origin(Url);

/// An origin that a plugin may reach.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct HttpGrant {
    pub origin: Origin,
    /// A PEM file of the authorities to trust there, in place of the system's.
    pub ca: Option<PathBuf>,
}

impl Origin {
    /// The origin of a request's URL.
    pub fn of(url: &str) -> Option<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        Url::parse(&url.origin().ascii_serialization()).ok().map(Self)
    }

    pub fn is_wildcard(&self) -> bool {
        self.host().starts_with('*')
    }

    pub fn covers(&self, other: &Self) -> bool {
        let same_host = match self.host().strip_prefix('*') {
            Some(suffix) => other.host().len() > suffix.len() && other.host().ends_with(suffix),
            None => self.host() == other.host(),
        };
        same_host && self.0.scheme() == other.0.scheme() && self.0.port() == other.0.port()
    }

    fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_bare = |origin: &Self| Url::parse(text).is_ok_and(|url| url == origin.0);
        let is_sound = |origin: &Self| origin.host() == "*" || !origin.host().trim_start_matches("*.").contains('*');
        let origin = Self::of(text).filter(|origin| is_bare(origin) && is_sound(origin));
        origin.ok_or_else(|| {
            format!("{text:?} is not an origin, such as https://api.example.com or https://*.example.com")
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

serde_as_text!(Origin);

impl<'de> Deserialize<'de> for HttpGrant {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Long {
            origin: Origin,
            ca: Option<PathBuf>,
        }

        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = HttpGrant;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("an origin, or `origin` and `ca`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<HttpGrant, E> {
                Ok(HttpGrant { origin: text.parse().map_err(E::custom)?, ca: None })
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<HttpGrant, A::Error> {
                let Long { origin, ca } = Long::deserialize(de::value::MapAccessDeserializer::new(map))?;
                Ok(HttpGrant { origin, ca })
            }
        }

        from.deserialize_any(Either)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_origin_covers_itself_and_not_what_only_resembles_it() {
        for (granted, url, covered) in [
            ("https://api.a.test", "https://API.a.test:443/x?y", true),
            ("https://api.a.test", "http://api.a.test/", false),
            ("https://api.a.test", "https://api.a.test:8443/", false),
            ("https://api.a.test", "https://api.a.test.b.test/", false),
            ("https://api.a.test", "https://api.a.test@b.test/", false),
            ("https://*.a.test", "https://x.y.a.test/", true),
            ("https://*.a.test", "https://a.test/", false),
            ("https://*.a.test", "https://xa.test/", false),
            ("https://*", "https://b.test/", true),
        ] {
            assert_eq!(
                granted.parse::<Origin>().unwrap().covers(&Origin::of(url).unwrap()),
                covered,
                "{granted} {url}"
            );
        }
        for text in ["a.test", "ftp://a.test", "https://u@a.test", "https://*a.test", "https://a.*.test"] {
            assert!(text.parse::<Origin>().is_err(), "{text}");
        }
    }
}
