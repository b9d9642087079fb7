//! Field selectors. The host understands those on name and namespace, and leaves the rest to the server.

use std::fmt;

use crate::scan::find;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fields(Vec<Term>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Term {
    field: String,
    equal: bool,
    /// Still escaped.
    value: String,
}

impl Fields {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut escaping = false;
        let terms = text.split(|c| {
            !std::mem::replace(&mut escaping, false) && {
                escaping = c == '\\';
                c == ','
            }
        });
        let terms = terms.filter(|term| !term.is_empty()).map(|term| {
            let (field, value) =
                term.split_once('=').ok_or_else(|| format!("bad field selector: {term:?} has no `=`"))?;
            Ok(match field.strip_suffix('!') {
                Some(field) => Term { field: field.into(), equal: false, value: value.into() },
                None => {
                    Term { field: field.into(), equal: true, value: value.strip_prefix('=').unwrap_or(value).into() }
                }
            })
        });
        let mut terms = terms.collect::<Result<Vec<_>, String>>()?;
        // Printed, it would read as `==` and another value.
        if terms.iter().any(|term| term.value.starts_with('=')) {
            return Err("bad field selector: a value starts with `=`".into());
        }
        // A last backslash would escape the comma that printing may put after it.
        if escaping {
            return Err("bad field selector: it ends in a backslash".into());
        }
        terms.sort();
        terms.dedup();
        Ok(Self(terms))
    }

    /// The one name that it selects, which RBAC's `resourceNames` apply to.
    pub fn name(&self) -> Option<&str> {
        let term = self.0.iter().find(|term| term.field == "metadata.name" && term.equal && term.is_understood());
        term.map(|term| &*term.value)
    }

    /// Whether a key alone decides it.
    pub fn is_understood(&self) -> bool {
        self.0.iter().all(Term::is_understood)
    }

    /// Whether a key passes the terms that are understood.
    pub fn admits(&self, key: &str) -> bool {
        let (namespace, name) = crate::split_key(key);
        let mut understood = self.0.iter().filter(|term| term.is_understood());
        understood
            .all(|term| (term.value == if term.field == "metadata.name" { name } else { namespace }) == term.equal)
    }

    /// Whether an object passes the other terms, if it has plain text in each field that they name.
    pub fn judge(&self, object: &[u8]) -> Option<bool> {
        self.0.iter().filter(|term| !term.is_understood()).try_fold(true, |passes, term| {
            let found = find(object, &term.field.split('.').collect::<Vec<_>>())?;
            let found = found.strip_prefix(b"\"")?.strip_suffix(b"\"")?;
            let is_plain = !found.is_empty() && !found.contains(&b'\\') && !term.value.contains('\\');
            is_plain.then_some(passes && (found == term.value.as_bytes()) == term.equal)
        })
    }

    /// Whether everything that `other` selects is plainly selected by this one too.
    pub fn includes(&self, other: &Self) -> bool {
        self.0.iter().all(|term| other.0.contains(term))
    }

    /// Whether the host can pick what `query` selects from a cache that this one fills.
    pub fn can_filter(&self, query: &Self) -> bool {
        query.0.iter().all(|term| term.is_understood() || self.0.contains(term))
    }
}

impl Term {
    fn is_understood(&self) -> bool {
        matches!(&*self.field, "metadata.name" | "metadata.namespace") && !self.value.contains(['\\', '='])
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let print = |term: &Term| [&*term.field, if term.equal { "=" } else { "!=" }, &term.value].concat();
        f.write_str(&self.0.iter().map(print).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_only_where_the_server_would_see_one() {
        for (text, name) in [
            ("metadata.name=a", Some("a")),
            ("type=x,metadata.name==a", Some("a")),
            ("metadata.name!=a", None),
            (r"type=x\,metadata.name=a", None),
            (r"type=x\\,metadata.name=a", Some("a")),
        ] {
            assert_eq!(Fields::parse(text).unwrap().name(), name, "{text}");
        }
        assert!(Fields::parse(r"metadata.name=a,a=b\").is_err() && Fields::parse("a===b").is_err());
    }

    #[test]
    fn an_object_is_judged_only_by_text_that_it_has() {
        let object = br#"{"type": "a", "spec": {"node": "n", "replicas": 1}}"#;
        for (text, verdict) in [
            ("metadata.name=x,type=a,spec.node!=m", Some(true)),
            ("type=b", Some(false)),
            ("spec.replicas=1", None),
            ("type=b,status.phase=", None),
        ] {
            assert_eq!(Fields::parse(text).unwrap().judge(object), verdict, "{text}");
        }
    }
}
