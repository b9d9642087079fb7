//! The API server's discovery documents.

use davit_contract::{Kind, Served};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ResourceList {
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    /// A plural, or `plural/subresource`.
    name: String,
    kind: String,
    namespaced: bool,
    verbs: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct GroupList {
    pub groups: Vec<Group>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Group {
    pub name: String,
    versions: Vec<Version>,
    preferred_version: Option<Version>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    group_version: String,
}

impl ResourceList {
    pub fn into_kinds(self, api_version: &str) -> Vec<Served> {
        let subresources = |plural: &str| {
            let parts = self.resources.iter().filter_map(|resource| resource.name.split_once('/'));
            parts.filter(|(of, _)| *of == plural).map(|(_, name)| name.into()).collect()
        };
        let kinds = self.resources.iter().filter(|resource| !resource.name.contains('/')).map(|resource| Served {
            kind: Kind::new(api_version, &resource.kind, &resource.name),
            namespaced: resource.namespaced,
            verbs: resource.verbs.clone().unwrap_or_default(),
            subresources: subresources(&resource.name),
        });
        kinds.collect()
    }
}

impl Group {
    pub fn into_versions(mut self) -> Vec<String> {
        self.versions.sort_by_key(|version| Some(version) != self.preferred_version.as_ref());
        self.versions.into_iter().map(|version| version.group_version).collect()
    }
}
