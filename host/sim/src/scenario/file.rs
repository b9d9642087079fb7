//! A scenario as it is written.

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

use davit_engine::config::{ConfiguredLimits, or_default};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use super::pattern::Pattern;
use crate::{
    many::Many,
    world::{Name, Replies},
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Document {
    pub name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub include: Vec<Spanned<PathBuf>>,
    #[serde(deserialize_with = "or_default")]
    pub settings: Map<String, Value>,
    #[serde(deserialize_with = "or_default")]
    pub limits: ConfiguredLimits,
    #[serde(deserialize_with = "or_default")]
    pub namespaces: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub secrets: Secrets,
    pub now: Option<Moment>,
    #[serde(deserialize_with = "or_default")]
    pub crds: Vec<Spanned<PathBuf>>,
    #[serde(deserialize_with = "or_default")]
    pub given: Vec<Spanned<Object>>,
    #[serde(deserialize_with = "or_default")]
    pub replies: Replies,
    #[serde(deserialize_with = "or_default")]
    pub steps: Vec<Spanned<Step>>,
    #[serde(deserialize_with = "or_default")]
    pub varies: BTreeMap<String, Vec<String>>,
    pub offline: Option<String>,
    #[serde(rename = "definitions")]
    _definitions: IgnoredAny,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Step {
    Apply(Many<Object>),
    Patch(BTreeMap<Name, Map<String, Value>>),
    Delete(Many<Name>),
    Advance(Lapse),
    Settings(Map<String, Value>),
    Secrets(Secrets),
    Replies(Replies),
    Restart,
    Stop,
    Start,
    Together(Vec<Step>),
    Expect(#[serde(deserialize_with = "or_default")] Expectation),
}

pub(crate) type Expectation = BTreeMap<Aspect, Pattern>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Aspect {
    State,
    Reason,
    Controllers,
    Wants,
    Errors,
    Writes,
    Events,
    Http,
    Logs,
    Requeues,
    Objects,
    Lists,
    Items,
    Collections,
}

pub(super) type Secrets = BTreeMap<String, Option<Secret>>;

#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a secret is text, or {file: PATH}")]
pub(super) enum Secret {
    Text(String),
    File { file: PathBuf },
}

/// An object, or the part of one that is merged into it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Object(pub Value);

impl TryFrom<Value> for Object {
    type Error = &'static str;

    fn try_from(object: Value) -> Result<Self, Self::Error> {
        let whole =
            object["apiVersion"].is_string() && object["kind"].is_string() && !Name::of(&object).name.is_empty();
        if whole { Ok(Self(object)) } else { Err("an object needs `apiVersion`, `kind` and `metadata.name`, as text") }
    }
}

/// A time since 1970.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Moment(pub Duration);

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let time =
            humantime::parse_rfc3339(&text).ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        time.map(Self).ok_or_else(|| format!("{text:?} is not a time in UTC, such as 2026-01-01T00:00:00Z"))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Lapse(pub Duration);

impl TryFrom<String> for Lapse {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let lapse = humantime::parse_duration(&text).ok().filter(|lapse| lapse.as_secs() < 100 * 366 * 24 * 3600);
        lapse.map(Self).ok_or_else(|| format!("{text:?} is not a duration of up to 100 years, such as 30s or 2h"))
    }
}
