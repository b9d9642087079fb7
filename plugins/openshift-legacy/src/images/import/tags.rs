//! What the tags in an ImageStream's `spec` ask for.

use std::cmp::Reverse;

use serde_json::Value;

use super::CHECKED;
use crate::{images::Reference, json::Json, kinds::annotation, loose::ImageStream};

pub fn is_importable(tag: &Value) -> bool {
    tag["from"]["kind"] == "DockerImage" && tag["reference"] != true
}

impl ImageStream {
    /// The first of each name.
    pub(super) fn tags(&self) -> impl Iterator<Item = &Value> {
        let mut seen = std::collections::HashSet::new();
        self.spec["tags"].items().iter().filter(move |tag| tag["name"].given().is_some_and(|name| seen.insert(name)))
    }

    /// Whether a scheduled turn imports the tag.
    pub(super) fn is_scheduled(&self, tag: &Value) -> bool {
        let may_move = |image: Reference| {
            image.digest.is_empty() || self.newest(tag["name"].text()).is_none_or(|item| item["image"] != image.digest)
        };
        is_importable(tag)
            && tag["importPolicy"]["scheduled"] == true
            && Reference::parse(tag["from"]["name"].text()).is_ok_and(may_move)
    }

    /// The repository whose tags are yet to be imported.
    pub(super) fn due_repository(&self) -> Option<&str> {
        self.spec["dockerImageRepository"].given().filter(|_| annotation(&self.metadata, CHECKED).is_none())
    }

    pub(super) fn is_insecure(&self) -> bool {
        annotation(&self.metadata, "openshift.io/image.insecureRepository") == Some("true")
    }
}

/// `latest`, then `X.Y` and full versions from the highest, then the rest.
pub fn prioritise(tags: &mut [String]) {
    tags.sort_by_cached_key(|tag| {
        let bare = tag.strip_prefix('v').unwrap_or(tag);
        let minor = semver::Version::parse(&format!("{bare}.0")).ok().filter(|version| version.pre.is_empty());
        let (rank, version) = match (minor, semver::Version::parse(bare).ok()) {
            _ if tag == "latest" => (0, None),
            (minor @ Some(_), _) => (1, minor),
            (_, full @ Some(_)) => (2, full),
            _ => (3, None),
        };
        (rank, Reverse(version), tag.clone())
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_go_by_number_and_the_rest_by_name() {
        let mut tags = ["zeta", "1.2.0", "v1.10", "latest", "1.2", "2.0.1-rc.1", "2.0.1", "7"].map(String::from);
        prioritise(&mut tags);
        assert_eq!(tags, ["latest", "v1.10", "1.2", "2.0.1", "2.0.1-rc.1", "1.2.0", "7", "zeta"]);
    }
}
