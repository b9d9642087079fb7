//! Pull specs: `[registry/]path[:tag][@digest]`.

use davit_sdk::prelude::*;
use sha2::{Digest, Sha256};

const HUB: &str = "docker.io";

/// Parts that are absent are empty. Each has been checked, so that it can stand in a URL.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reference<'a> {
    /// The registry and path, as written.
    pub repository: &'a str,
    pub registry: &'a str,
    path: &'a str,
    pub tag: &'a str,
    pub digest: &'a str,
}

impl<'a> Reference<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let (rest, digest) = text.split_once('@').map_or((text, None), |(rest, digest)| (rest, Some(digest)));
        let tagged = rest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'));
        let (repository, tag) = tagged.map_or((rest, None), |(repository, tag)| (repository, Some(tag)));
        let hosted =
            repository.split_once('/').filter(|(first, _)| first.contains(['.', ':']) || *first == "localhost");
        let (registry, path) = hosted.unwrap_or(("", repository));
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let is_segment = |segment: &str| {
            segment.starts_with(is_plain)
                && segment.ends_with(is_plain)
                && segment.chars().all(|c| is_plain(c) || "._-".contains(c))
        };
        let is_sound = repository.len() <= 255
            && (registry.is_empty() || is_registry(registry))
            && path.split('/').all(is_segment)
            && tag.is_none_or(is_tag)
            && digest.is_none_or(is_digest);
        ensure!(is_sound, "{text:?} is not the name of an image");
        Ok(Self { repository, registry, path, tag: tag.unwrap_or_default(), digest: digest.unwrap_or_default() })
    }

    /// Where it is served.
    pub fn host(&self) -> String {
        Some(canonical(self.registry)).filter(|host| host != HUB).unwrap_or("registry-1.docker.io".into())
    }

    pub fn path(&self) -> String {
        let is_official = canonical(self.registry) == HUB && !self.path.contains('/');
        [if is_official { "library/" } else { "" }, self.path].concat()
    }

    /// What to ask the registry for.
    pub fn version(&self) -> &'a str {
        [self.digest, self.tag].into_iter().find(|part| !part.is_empty()).unwrap_or("latest")
    }

    /// Whether `prefix` is its registry, or its registry and whole segments of its path.
    pub fn is_under(&self, prefix: &str) -> bool {
        let (registry, path) = prefix.split_once('/').unwrap_or((prefix, ""));
        let rest = self.path().strip_prefix(path.trim_end_matches('/')).map(String::from);
        let is_inside = rest.is_some_and(|rest| path.is_empty() || rest.is_empty() || rest.starts_with('/'));
        !registry.is_empty() && canonical(registry) == canonical(self.registry) && is_inside
    }
}

/// One spelling for each registry.
fn canonical(registry: &str) -> String {
    let lower = registry.to_ascii_lowercase();
    match lower.trim_end_matches(":443").trim_end_matches('.') {
        "" | "index.docker.io" | "registry-1.docker.io" => HUB.into(),
        other => other.into(),
    }
}

pub fn is_registry(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || ".-:[]".contains(c))
        && text.parse::<http::uri::Authority>().is_ok()
}

pub fn is_tag(text: &str) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.len() <= 128 && text.starts_with(is_word) && text.chars().all(|c| is_word(c) || c == '.' || c == '-')
}

pub fn is_digest(text: &str) -> bool {
    text.strip_prefix("sha256:")
        .is_some_and(|hex| hex.len() == 64 && hex.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f')))
}

pub fn sha256(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gets_its_defaults_only_for_the_network() {
        let pinned = format!("localhost/a:1@sha256:{}", "a".repeat(64));
        for (text, host, path, version) in [
            ("node", "registry-1.docker.io", "library/node", "latest"),
            ("acme/shop:1.0", "registry-1.docker.io", "acme/shop", "1.0"),
            ("Reg.test:5000/shop", "reg.test:5000", "shop", "latest"),
            ("my.docker.io/shop", "my.docker.io", "shop", "latest"),
            (&pinned, "localhost", "a", &pinned[14..]),
        ] {
            let reference = Reference::parse(text).unwrap();
            assert_eq!((&*reference.host(), &*reference.path(), reference.version()), (host, path, version));
        }
        for text in ["", "A", "a:", "a@b", "a.test/../b", "a.test/b?c", "u@a.test/b", "a.test#/b", "a:b/", "a:%2f"] {
            assert!(Reference::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_prefix_ends_at_a_slash() {
        let reference = Reference::parse("reg.test/acme/shop").unwrap();
        for (prefix, expected) in
            [("reg.test", true), ("REG.test:443/acme/", true), ("reg.test/ac", false), ("reg.tes", false)]
        {
            assert_eq!(reference.is_under(prefix), expected, "{prefix}");
        }
    }
}
