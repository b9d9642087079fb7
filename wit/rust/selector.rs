//! Label selectors, in kubectl's syntax and in the API's structured form.

use std::{collections::BTreeMap, fmt, str::FromStr};

use serde::Deserialize;

/// A label selector. The default selects everything.
///
/// It parses from `app=web,tier in (a,b),!canary`, and deserializes from `matchLabels` and `matchExpressions`.
/// Equal selectors print alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "Structured")]
pub struct Selector(Vec<Requirement>);

/// Why a selector is malformed.
#[derive(Debug, thiserror::Error)]
#[error("bad label selector: {0}")]
pub struct Malformed(String);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Structured {
    match_labels: Option<BTreeMap<String, String>>,
    match_expressions: Option<Vec<Requirement>>,
}

impl Selector {
    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether it selects an object with these labels.
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        self.matches_with(|key| labels.get(key).map(String::as_bytes))
    }

    /// Whether it selects an object whose labels `label` looks up.
    pub fn matches_with<'a>(&self, label: impl Fn(&str) -> Option<&'a [u8]>) -> bool {
        self.0.iter().all(|Requirement { key, operator, values }| {
            let found = label(key);
            let listed = || found.is_some_and(|found| values.iter().any(|value| value.as_bytes() == found));
            match operator {
                Operator::In => listed(),
                Operator::NotIn => !listed(),
                Operator::Exists => found.is_some(),
                Operator::DoesNotExist => found.is_none(),
            }
        })
    }

    /// Whether everything that `other` selects is plainly selected by this one too.
    pub fn includes(&self, other: &Self) -> bool {
        let implies = |narrow: &Requirement, wide: &Requirement| match (narrow.operator, wide.operator) {
            (Operator::In, Operator::Exists) => true,
            (Operator::In, Operator::In) => narrow.values.iter().all(|value| wide.values.contains(value)),
            _ => narrow == wide,
        };
        self.0.iter().all(|wide| other.0.iter().any(|narrow| narrow.key == wide.key && implies(narrow, wide)))
    }

    /// What both select.
    pub fn and(&self, other: &Self) -> Self {
        Self::sorted([&self.0[..], &other.0[..]].concat())
    }

    fn sorted(mut requirements: Vec<Requirement>) -> Self {
        for requirement in &mut requirements {
            requirement.values.sort();
            requirement.values.dedup();
        }
        requirements.sort();
        requirements.dedup();
        Self(requirements)
    }

    fn checked(requirements: Vec<Requirement>) -> Result<Self, Malformed> {
        for Requirement { key, operator, values } in &requirements {
            if !is_key(key) {
                return Err(Malformed(format!("{key:?} is not a label key")));
            }
            if let Some(value) = values.iter().find(|value| !value.is_empty() && !is_word(value)) {
                return Err(Malformed(format!("{value:?} is not a label value")));
            }
            let takes_values = matches!(operator, Operator::In | Operator::NotIn);
            if takes_values == values.is_empty() {
                let needs = if takes_values { "needs values" } else { "takes no values" };
                return Err(Malformed(format!("{operator:?} on {key:?} {needs}")));
            }
        }
        Ok(Self::sorted(requirements))
    }
}

fn is_word(text: &str) -> bool {
    let plain = |c: char| c.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(plain)
        && text.ends_with(plain)
        && text.chars().all(|c| plain(c) || "-_.".contains(c))
}

fn is_key(text: &str) -> bool {
    let is_domain_label = |part: &str| is_word(part) && !part.contains(|c: char| c == '_' || c.is_ascii_uppercase());
    match text.split_once('/') {
        Some((prefix, name)) => prefix.len() <= 253 && prefix.split('.').all(is_domain_label) && is_word(name),
        None => is_word(text),
    }
}

impl TryFrom<Structured> for Selector {
    type Error = Malformed;

    fn try_from(structured: Structured) -> Result<Self, Malformed> {
        let labels = structured.match_labels.into_iter().flatten();
        let labels = labels.map(|(key, value)| Requirement { key, operator: Operator::In, values: vec![value] });
        Self::checked(labels.chain(structured.match_expressions.into_iter().flatten()).collect())
    }
}

impl FromStr for Selector {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let terms = text.split(|c| {
            in_set = c == '(' || (in_set && c != ')');
            c == ',' && !in_set
        });
        Self::checked(terms.map(|term| parse_term(term.trim())).collect::<Result<_, _>>()?)
    }
}

fn parse_term(term: &str) -> Result<Requirement, Malformed> {
    let (key, operator, values) = if let Some((head, set)) = term.strip_suffix(')').and_then(|t| t.split_once('(')) {
        match head.split_whitespace().collect::<Vec<_>>()[..] {
            [key, "in"] => (key, Operator::In, set.split(',').collect()),
            [key, "notin"] => (key, Operator::NotIn, set.split(',').collect()),
            _ => return Err(Malformed(format!("{term:?} needs `in` or `notin`"))),
        }
    } else if let Some((key, value)) = term.split_once("!=") {
        (key, Operator::NotIn, vec![value])
    } else if let Some((key, value)) = term.split_once("==").or(term.split_once('=')) {
        (key, Operator::In, vec![value])
    } else if let Some(key) = term.strip_prefix('!') {
        (key, Operator::DoesNotExist, vec![])
    } else {
        (term, Operator::Exists, vec![])
    };
    Ok(Requirement { key: key.trim().into(), operator, values: values.iter().map(|v| v.trim().into()).collect() })
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, Requirement { key, operator, values }) in self.0.iter().enumerate() {
            f.write_str(if position == 0 { "" } else { "," })?;
            match (operator, &values[..]) {
                (Operator::In, [value]) => write!(f, "{key}={value}"),
                (Operator::NotIn, [value]) => write!(f, "{key}!={value}"),
                (Operator::In, _) => write!(f, "{key} in ({})", values.join(",")),
                (Operator::NotIn, _) => write!(f, "{key} notin ({})", values.join(",")),
                (Operator::Exists, _) => write!(f, "{key}"),
                (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            }?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_match_as_kubectl_does_and_survive_printing() {
        let labels = BTreeMap::from([("app".into(), "web".into()), ("a.io/empty".into(), String::new())]);
        for (text, expected) in [
            ("", true),
            ("app=web", true),
            ("app == web", true),
            ("app!=web", false),
            ("tier!=db", true),
            ("app in (db, web),!tier", true),
            ("app notin (db,web)", false),
            ("tier notin (db,web)", true),
            ("a.io/empty=", true),
            ("tier=", false),
            ("app,tier", false),
        ] {
            let selector: Selector = text.parse().unwrap();
            assert_eq!(selector.matches(&labels), expected, "{text}");
            assert_eq!(selector.to_string().parse::<Selector>().unwrap(), selector, "{text}");
        }
    }

    #[test]
    fn malformed_selectors_are_refused() {
        for text in ["a=b,", "=b", "a b", "a within (b)", "a in (b", "a=b&c", "A.io/b", "a=-b", "a/b/c"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
    }
}
