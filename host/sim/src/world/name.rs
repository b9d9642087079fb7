//! How a test names an object.

use std::{fmt, str::FromStr};

use serde::Deserialize;
use serde_json::Value;

/// `Kind namespace/name` or `Kind name`, where the kind may be `Kind.group`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Name {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Name {
    /// Without a name, an object goes by its `generateName`.
    pub fn of(object: &Value) -> Self {
        let metadata = &object["metadata"];
        let name = Some(text(&metadata["name"])).filter(|name| !name.is_empty());
        let name = name.unwrap_or(text(&metadata["generateName"])).into();
        Self { kind: text(&object["kind"]).into(), namespace: text(&metadata["namespace"]).into(), name }
    }

    /// `namespace/name`, or `name`.
    pub fn key(&self) -> String {
        if self.namespace.is_empty() { self.name.clone() } else { format!("{}/{}", self.namespace, self.name) }
    }
}

impl FromStr for Name {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts =
            text.split_once(' ').map(|(kind, key)| (kind, key.trim().split_once('/').unwrap_or(("", key.trim()))));
        match parts {
            Some((kind, (namespace, name))) if !kind.is_empty() && !name.is_empty() => {
                Ok(Self { kind: kind.into(), namespace: namespace.into(), name: name.into() })
            }
            _ => Err(format!("{text:?} does not name an object; write `Kind namespace/name` or `Kind name`")),
        }
    }
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(format!("{} {}", self.kind, self.key()).trim_end())
    }
}

/// Empty for what is not a string.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
