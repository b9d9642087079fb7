//! RBAC's PolicyRule, with namespaces.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_saphyr::Spanned;

use crate::discovery::is_segment;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    pub api_groups: Vec<String>,
    pub resources: Vec<String>,
    pub verbs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub resource_names: Vec<String>,
    /// `None` is the whole cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespaces: Option<Vec<String>>,
    /// Its line in the file.
    #[serde(skip)]
    pub line: u64,
}

/// Something that a plugin does, apart from where.
#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    pub verb: &'a str,
    pub group: &'a str,
    pub plural: &'a str,
    pub subresource: &'a str,
    /// Empty for a create, and for a list that is not of one name.
    pub name: &'a str,
}

impl Rule {
    pub fn covers(&self, access: &Access) -> bool {
        let has = |list: &[String], wanted: &str| list.iter().any(|item| item == wanted || item == "*");
        let is_resource = |resource: &String| match resource.split_once('/') {
            Some((plural, subresource)) => {
                (plural == access.plural || plural == "*") && subresource == access.subresource
            }
            None => resource == "*" || (resource == access.plural && access.subresource.is_empty()),
        };
        has(&self.verbs, access.verb)
            && has(&self.api_groups, access.group)
            && self.resources.iter().any(is_resource)
            && (self.resource_names.is_empty() || self.resource_names.iter().any(|name| name == access.name))
    }

    pub fn reaches(&self, namespace: &str) -> bool {
        self.namespaces.as_ref().is_none_or(|namespaces| namespaces.iter().any(|granted| granted == namespace))
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        let lists = [("apiGroups", &self.api_groups), ("resources", &self.resources), ("verbs", &self.verbs)];
        if let Some((key, _)) = lists.iter().find(|(_, list)| list.is_empty()) {
            return Err(format!("`{key}` is empty"));
        }
        if self.resources.iter().any(|resource| resource.split('/').any(str::is_empty)) {
            return Err("`resources` has an empty name".into());
        }
        if self.resource_names.iter().any(String::is_empty) {
            return Err("`resourceNames` has an empty name".into());
        }
        match &self.namespaces {
            Some(namespaces) if namespaces.is_empty() => Err("`namespaces` is empty; leave it out to grant all".into()),
            _ => match self.namespaces.iter().flatten().find(|name| !is_segment(name)) {
                Some(name) => Err(format!("{name:?} is not a namespace's name; leave `namespaces` out to grant all")),
                None => Ok(()),
            },
        }
    }
}

/// Moving a rule to another line changes nothing.
impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        (&self.api_groups, &self.resources, &self.verbs) == (&other.api_groups, &other.resources, &other.verbs)
            && (&self.resource_names, &self.namespaces) == (&other.resource_names, &other.namespaces)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Written {
    api_groups: Vec<String>,
    resources: Vec<String>,
    verbs: Vec<String>,
    #[serde(default)]
    resource_names: Vec<String>,
    /// A key with no value must not read as no key, which grants every namespace.
    #[serde(default, deserialize_with = "crate::config::present")]
    namespaces: Option<Vec<String>>,
}

impl<'de> Deserialize<'de> for Rule {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let Spanned { value, referenced, .. } = Spanned::<Written>::deserialize(from)?;
        let Written { api_groups, resources, verbs, resource_names, namespaces } = value;
        let rule = Self { api_groups, resources, verbs, resource_names, namespaces, line: referenced.line() };
        rule.validate().map(|()| rule).map_err(de::Error::custom)
    }
}

impl fmt::Display for Access<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.plural)?;
        for (before, part) in [(".", self.group), ("/", self.subresource), (" named ", self.name)] {
            if !part.is_empty() {
                write!(f, "{before}{part}")?;
            }
        }
        Ok(())
    }
}

/// `get, list secrets named a in shop`.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verbs, groups, names) =
            (self.verbs.join(", "), self.api_groups.join(", "), self.resource_names.join(", "));
        let resources = self.resources.join(", ");
        let (plural, subresource) = resources.split_once('/').unwrap_or((&resources, ""));
        Access { verb: &verbs, group: &groups, plural, subresource, name: &names }.fmt(f)?;
        self.namespaces.as_ref().map_or(Ok(()), |namespaces| write!(f, " in {}", namespaces.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rules_match_as_rbac_does() {
        for (resources, names, plural, subresource, name, allowed) in [
            ("pods", "", "pods", "", "a", true),
            ("pods", "", "pods", "status", "a", false),
            ("pods/status", "", "pods", "", "a", false),
            ("pods/status", "", "pods", "status", "a", true),
            ("pods/*", "", "pods", "status", "a", false),
            ("*/scale", "", "jobs", "scale", "a", true),
            ("*", "", "jobs", "scale", "a", true),
            ("pods", "a", "pods", "", "a", true),
            ("pods", "a", "pods", "", "b", false),
            ("pods", "a", "pods", "", "", false),
            ("pods", "*", "pods", "", "a", false),
        ] {
            let list = |text: &str| text.split_terminator(',').map(String::from).collect();
            let rule = Rule {
                api_groups: list("*"),
                resources: list(resources),
                verbs: list("get"),
                resource_names: list(names),
                ..Rule::default()
            };
            let access = Access { verb: "get", group: "", plural, subresource, name };
            assert_eq!(rule.covers(&access), allowed, "{rule} / {access}");
            assert!(!rule.covers(&Access { verb: "list", ..access }));
        }
    }
}
