//! The plural and scope of each kind. Rights are asked for before any cluster is in sight, so discovery cannot tell.

use std::collections::{BTreeMap, HashMap};

use davit_sdk::{
    Kind, name,
    order::{self, Stage},
    prelude::*,
};
use serde_json::Value;

/// The built-in kinds that have no namespace.
const CLUSTER_WIDE: &str = "APIService CSIDriver CSINode CertificateSigningRequest ClusterRole ClusterRoleBinding \
    ClusterTrustBundle CustomResourceDefinition DeviceClass DeviceTaintRule FlowSchema IPAddress IngressClass \
    MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace Node \
    PersistentVolume PriorityClass PriorityLevelConfiguration ResourceSlice RuntimeClass ServiceCIDR StorageClass \
    StorageVersion ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration \
    VolumeAttachment VolumeAttributesClass";

pub struct Kinds<'a> {
    /// By `Kind.group`.
    defined: HashMap<String, Definition>,
    plurals: &'a BTreeMap<String, String>,
}

/// What a CRD defines.
pub struct Definition {
    pub group: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
    /// The stored version comes first.
    pub served: Vec<String>,
}

impl<'a> Kinds<'a> {
    pub fn new(objects: &[Value], plurals: &'a BTreeMap<String, String>) -> Result<Self> {
        for (key, plural) in plurals {
            ensure!(key.contains('.'), "the key {key:?} of `plurals` must be `Kind.group`");
            ensure!(name::is_label(plural), "{plural:?} in `plurals` must be a plural in lower case");
        }
        let defined = objects.iter().filter_map(Definition::of);
        Ok(Self { defined: defined.map(|one| (format!("{}.{}", one.kind, one.group), one)).collect(), plurals })
    }

    /// The kind, and whether it is namespaced. For a custom kind whose CRD is elsewhere, the object must show that.
    pub fn find(&self, api_version: &str, kind: &str, has_namespace: bool) -> Result<(Kind, bool)> {
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let sound = name::is_label(version) && (api_version == "v1" || name::is_subdomain(group));
        ensure!(sound, "{api_version:?} is not an apiVersion such as apps/v1");
        let sound = kind.starts_with(char::is_alphabetic) && name::is_label(&kind.to_ascii_lowercase());
        ensure!(sound, "{kind:?} is not a kind");

        let qualified = format!("{kind}.{group}");
        let (plural, namespaced) = match self.defined.get(&qualified) {
            Some(defined) => {
                ensure!(defined.served.iter().any(|served| served == version), "its CRD does not serve {version}");
                (defined.plural.clone(), defined.namespaced)
            }
            None if order::is_built_in(group) => {
                (regular_plural(kind), !CLUSTER_WIDE.split(' ').any(|known| known == kind))
            }
            None => (self.plurals.get(&qualified).cloned().unwrap_or_else(|| regular_plural(kind)), has_namespace),
        };
        Ok((Kind::new(api_version, kind, plural), namespaced))
    }
}

impl Definition {
    /// `None` unless the object is a CRD with a group, a kind and a plural.
    pub fn of(object: &Value) -> Option<Self> {
        let stage = Stage::of(Kind::group_of(object["apiVersion"].as_str()?), object["kind"].as_str()?);
        let spec = (stage == Stage::Definitions).then(|| &object["spec"])?;
        let mut versions: Vec<_> = spec["versions"].as_array()?.iter().filter(|one| one["served"] == true).collect();
        versions.sort_by_key(|version| version["storage"] != true);
        Some(Self {
            group: spec["group"].as_str().filter(|group| name::is_subdomain(group))?.into(),
            kind: spec["names"]["kind"].as_str()?.into(),
            plural: spec["names"]["plural"].as_str().filter(|plural| name::is_label(plural))?.into(),
            namespaced: spec["scope"] != "Cluster",
            served: versions.iter().filter_map(|version| Some(version["name"].as_str()?.into())).collect(),
        })
    }
}

fn regular_plural(kind: &str) -> String {
    let word = kind.to_ascii_lowercase();
    match word.strip_suffix('y') {
        Some(stem) if !stem.ends_with(['a', 'e', 'i', 'o', 'u']) => format!("{stem}ies"),
        _ if word == "endpoints" => word,
        _ if ["s", "x", "z", "ch", "sh"].iter().any(|end| word.ends_with(end)) => word + "es",
        _ => word + "s",
    }
}

/// For a kind that is not served: fails if the cluster has it under another plural, since no wait would mend that.
pub fn check_plural(kind: &Kind) -> Result<()> {
    let (name, group) = (&kind.name, kind.group());
    match davit_sdk::discover(group)?.into_iter().find(|served| served.kind.name == *name) {
        Some(served) if served.kind.plural != kind.plural => bail!(
            "its plural is not {}; add `plurals: {{{name}.{group}: {}}}` to the settings",
            kind.plural,
            served.kind.plural
        ),
        _ => Ok(()),
    }
}
