//! A plugin's YAML file.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    str::FromStr,
    time::Duration,
};

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::{Map, Value};

use crate::{grant::Grant, yaml};

/// What the admin says about one plugin. Paths are relative to the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// The module's file or `oci://` reference, if it is not `NAME.wasm`.
    pub module: Option<PathBuf>,
    /// A Secret in the host's namespace with credentials for the module's registry.
    #[serde(rename = "pullSecret", skip_serializing_if = "Option::is_none")]
    pub pull_secret: Option<String>,
    /// A file of keys, one of which must have signed the module.
    #[serde(rename = "publicKey", deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub public_key: Option<PathBuf>,
    #[serde(deserialize_with = "or_default")]
    pub settings: Map<String, Value>,
    #[serde(deserialize_with = "or_default")]
    pub secrets: BTreeMap<String, SecretSource>,
    #[serde(deserialize_with = "or_default")]
    pub grants: Grant,
    #[serde(deserialize_with = "or_default")]
    pub limits: ConfiguredLimits,
    pub paused: bool,
    /// Where it was read from.
    #[serde(skip)]
    pub file: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub enum SecretSource {
    File(PathBuf),
    Env(String),
    /// A key of a Secret, by default in the host's namespace. The host reads it with its own identity.
    Secret {
        namespace: Option<String>,
        name: String,
        key: String,
    },
}

/// The limits that the file sets.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfiguredLimits {
    pub memory: Option<Size>,
    pub cpu: Option<Span>,
    pub timeout: Option<Span>,
    pub concurrency: Option<std::num::NonZeroU8>,
}

/// The limits in force.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    /// Bytes for one instance.
    pub memory: u64,
    /// Processor time for one call.
    pub cpu: Duration,
    /// Wall time for one call.
    pub timeout: Duration,
    /// Reconciles at once.
    pub concurrency: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 64 << 20, cpu: Duration::from_secs(2), timeout: Duration::from_secs(120), concurrency: 16 }
    }
}

impl Config {
    /// Parses the text of `file`. An empty text grants nothing.
    pub fn parse(file: &Path, text: &str) -> Result<Self, yaml::Error> {
        Ok(Self { file: file.into(), ..yaml::document(file, text)?.unwrap_or_default() })
    }

    /// A path in the file, as the host must open it.
    pub fn path(&self, path: &Path) -> PathBuf {
        self.file.parent().unwrap_or(Path::new("")).join(path)
    }

    /// The plugin's module: a path, or an `oci://` reference.
    pub fn module_path(&self) -> PathBuf {
        match &self.module {
            Some(module) if oci_reference(module).is_some() => module.clone(),
            Some(module) => self.path(module),
            None => self.file.with_extension("wasm"),
        }
    }

    /// The command that grants what the plugin wants.
    pub fn grant_command(&self) -> String {
        format!("davit grant {}", if self.module.is_some() { self.file.clone() } else { self.module_path() }.display())
    }

    /// The command that gives the cluster the roles that the grant needs.
    pub fn rbac_command(&self) -> String {
        let folder = self.file.parent().filter(|folder| !folder.as_os_str().is_empty());
        format!("davit rbac {} | kubectl apply -f -", folder.unwrap_or(Path::new(".")).display())
    }

    pub fn limits(&self) -> Limits {
        let (set, default) = (&self.limits, Limits::default());
        Limits {
            memory: set.memory.map_or(default.memory, |size| size.0),
            cpu: set.cpu.map_or(default.cpu, |span| span.0),
            timeout: set.timeout.map_or(default.timeout, |span| span.0),
            concurrency: set.concurrency.map_or(default.concurrency, |count| count.get().into()),
        }
    }

    pub fn settings_json(&self) -> Vec<u8> {
        Value::from(self.settings.clone()).to_string().into()
    }
}

/// What follows `oci://`, if a module is in a registry.
pub fn oci_reference(module: &Path) -> Option<&str> {
    module.to_str()?.strip_prefix("oci://")
}

/// Reads a key with no value as empty, where no key at all would allow more.
pub(crate) fn present<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    from: D,
) -> Result<Option<T>, D::Error> {
    or_default(from).map(Some)
}

/// Reads a key whose entries are all commented out as empty.
pub fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}

/// An amount of memory, such as `64Mi`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size(pub u64);

/// A duration, such as `30s`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub Duration);

const UNITS: [(&str, u64); 7] =
    [("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10), ("G", 1_000_000_000), ("M", 1_000_000), ("k", 1000), ("", 1)];

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bytes =
            UNITS.iter().find_map(|(unit, size)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * *size as f64));
        let bytes = bytes.filter(|bytes| (1_000_000.0..=(1_u64 << 32) as f64).contains(bytes));
        bytes
            .map(|bytes| Self(bytes as u64))
            .ok_or_else(|| format!("{text:?} is not a size from 1Mi to 4Gi, such as 64Mi"))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, size) = UNITS.into_iter().find(|(_, size)| self.0.is_multiple_of(*size)).unwrap_or(("", 1));
        write!(f, "{}{unit}", self.0 / size)
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let span = humantime::parse_duration(text).ok().filter(|span| !span.is_zero() && span.as_secs() <= 24 * 3600);
        span.map(Self).ok_or_else(|| format!("{text:?} is not a duration of up to 24h, such as 30s or 2m"))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

/// Parses within the deserializer, so that an error has the value's line.
pub(crate) struct Parsing<T>(pub std::marker::PhantomData<T>);

impl<T: FromStr<Err = String>> de::Visitor<'_> for Parsing<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

macro_rules! serde_as_text {
    ($($type:ty),+) => {$(
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                from.deserialize_any($crate::config::Parsing(std::marker::PhantomData))
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }
    )+};
}
pub(crate) use serde_as_text;

serde_as_text!(Size, Span);

#[cfg(test)]
mod tests {
    use super::*;

    const FULL: &str = "settings: {a: [1, no]}\nsecrets:\n  t: {env: T}\n  k: {secret: {name: n, key: k}}\n\
        grants:\n  rules:\n    - {apiGroups: [''], resources: [pods], verbs: [get], namespaces: [a]}\n  \
        http: ['https://a.test', {origin: 'https://*.b.test:8443', ca: ca.pem}]\n  dns:\n\
        limits: {memory: 0.5Gi, cpu: 500ms}\n";

    fn parse(text: &str) -> Result<Config, String> {
        Config::parse(Path::new("p.yaml"), text).map_err(|error| error.to_string())
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = parse(FULL).unwrap();
        assert_eq!((clean.limits().memory, &clean.settings["a"][1]), (512 << 20, &Value::from("no")));
        let as_json = serde_json::to_string(&clean).unwrap();
        for text in
            [format!("\u{feff}{FULL}"), FULL.replace('\n', "\r\n"), format!("---\n# a\n---\n{FULL}---\n"), as_json]
        {
            assert_eq!(parse(&text).unwrap(), clean, "{text}");
        }
        assert_eq!(parse("# nothing yet\n").unwrap().grants, Grant::default());
    }

    #[test]
    fn a_fault_is_named_with_its_file_and_line() {
        for (text, expected) in [
            ("paused: false\ngrant: {}", "p.yaml:2: unknown field `grant`"),
            ("\nlimits: {memory: lots}", "p.yaml:2: \"lots\" is not a size"),
            ("\nlimits: {cpu: 2}", "p.yaml:2: \"2\" is not a duration"),
            (
                "grants:\n  rules:\n    - {apiGroups: [''], resources: [pods], verbs: [get], namespace: a}",
                "p.yaml:3: unknown field `namespace`",
            ),
            (
                "grants:\n  rules:\n    - {apiGroups: [''], resources: [pods], verbs: [get], namespaces: []}",
                "p.yaml:3: `namespaces` is empty",
            ),
            (
                "grants:\n  rules:\n    - {apiGroups: [''], resources: [pods], verbs: [get], namespaces: }",
                "p.yaml:3: `namespaces` is empty",
            ),
            ("grants:\n  http: ['https://a.test/path']", "p.yaml:2: \"https://a.test/path\" is not an origin"),
            ("module:\u{a0}a.wasm", "p.yaml:1: expected mapping start; the line has a no-break space"),
            ("paused: true\n---\npaused: false", "p.yaml: has 2 documents"),
            ("paused: true\npaused: false", "p.yaml:2: duplicate"),
        ] {
            let error = parse(text).unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
