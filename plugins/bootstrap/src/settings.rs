//! What the admin sets.

use std::{collections::BTreeMap, fmt};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    /// Whether to install the objects or remove them.
    pub action: Goal,
    /// The objects, in any order. Give exactly one of `objects`, `manifests` and `bundle`.
    pub objects: Option<Vec<Value>>,
    /// The objects as YAML text, with any number of documents.
    pub manifests: Option<String>,
    /// A set of objects that comes with the plugin.
    pub bundle: Option<Bundled>,
    /// For `tbd-platform`: the size of its components; `small` if left out.
    pub deployment_size: Option<Size>,
    /// For `tbd-platform`: whether it runs outside a cloud; true if left out.
    pub local: Option<bool>,
    /// Where objects go that need a namespace and name none; `default` if left out.
    pub namespace: Option<String>,
    /// Irregular plurals by `Kind.group`, for custom kinds whose CRD is not among the objects.
    #[serde(default)]
    pub plurals: BTreeMap<String, String>,
    /// Take back fields that someone else has changed, in place of reporting a conflict.
    #[serde(default)]
    pub force: bool,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    Apply,
    Destroy,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Bundled {
    TbdPlatform,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Size {
    Small,
    Medium,
    Large,
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Apply => "apply",
            Self::Destroy => "destroy",
        })
    }
}
