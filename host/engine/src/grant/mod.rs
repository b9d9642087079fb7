//! What the admin allows a plugin, and what it still lacks.

mod origin;
mod peril;
mod rule;
mod wants;

use std::collections::BTreeSet;

use davit_contract::{Cause, Error};
pub use origin::{HttpGrant, Origin};
pub use rule::{Access, Rule};
use serde::{Deserialize, Serialize};
pub(crate) use wants::watch_right;
pub use wants::{Missing, Wants};

use crate::config::{Config, or_default};

/// The `grants` of a plugin's file. Nothing else is allowed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grant {
    #[serde(deserialize_with = "or_default")]
    pub rules: Vec<Rule>,
    #[serde(deserialize_with = "or_default")]
    pub http: Vec<HttpGrant>,
    #[serde(deserialize_with = "or_default")]
    pub dns: Vec<String>,
}

/// Where something is allowed.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    Everywhere,
    Only(BTreeSet<String>),
}

impl Grant {
    pub fn allows(&self, access: &Access, namespace: &str) -> bool {
        self.rules.iter().any(|rule| rule.reaches(namespace) && rule.covers(access))
    }

    pub fn reach(&self, access: &Access) -> Reach {
        let mut namespaces = BTreeSet::new();
        for rule in self.rules.iter().filter(|rule| rule.covers(access)) {
            let Some(some) = &rule.namespaces else { return Reach::Everywhere };
            namespaces.extend(some.iter().cloned());
        }
        Reach::Only(namespaces)
    }

    pub fn allows_dns(&self, host: &str) -> bool {
        self.dns.iter().any(|granted| granted.eq_ignore_ascii_case(host))
    }

    /// The grant that lets a request go to `origin`. An exact one goes before a wildcard.
    pub fn http_to(&self, origin: &Origin) -> Option<&HttpGrant> {
        self.http.iter().filter(|grant| grant.origin.covers(origin)).min_by_key(|grant| grant.origin.is_wildcard())
    }
}

impl Reach {
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Everywhere, reach) | (reach, Self::Everywhere) => reach,
            (Self::Only(a), Self::Only(b)) => Self::Only(&a & &b),
        }
    }

    pub fn is_nowhere(&self) -> bool {
        matches!(self, Self::Only(namespaces) if namespaces.is_empty())
    }

    /// The namespaces, where an empty one is all.
    pub fn into_namespaces(self) -> Vec<String> {
        match self {
            Self::Everywhere => vec![String::new()],
            Self::Only(namespaces) => namespaces.into_iter().collect(),
        }
    }
}

/// The one check that every call passes.
pub(crate) fn check(plugin: &str, config: &Config, access: &Access, namespace: &str) -> Result<(), Error> {
    if config.grants.allows(access, namespace) {
        return Ok(());
    }
    let place = if namespace.is_empty() { String::new() } else { format!(" in namespace {namespace:?}") };
    let (file, command) = (config.file.display(), config.grant_command());
    let nearest = config.grants.rules.iter().find(|rule| rule.covers(access));
    let way_out = match (nearest, config.grants.reach(access)) {
        (Some(rule), Reach::Only(granted)) => {
            let flag =
                if namespace.is_empty() { "--all-namespaces".into() } else { format!("--namespace {namespace}") };
            let granted = Vec::from_iter(granted).join(", ");
            format!("its grant ({file}:{}) covers only: {granted}; to widen it: {command} {flag}", rule.line)
        }
        _ => format!("its grant ({file}) has no such rule; if the plugin declares this right: {command}"),
    };
    Err(Cause::Denied.error(format!("{plugin} may not {access}{place}; {way_out}")))
}
