//! Which namespaces a quota selects.
//!
//! Both sides are indexed by *terms*, each one label or annotation. A cluster with a quota for every user then costs
//! no more than its namespaces and quotas added up.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use davit_sdk::{LabelSelector, prelude::*, resource};
use serde::Deserialize;
use serde_json::Value;

use super::Quota;

/// Quotas by one term that all their namespaces have.
pub const QUOTAS: &str = "quota-term";
/// Namespaces by all their terms.
pub const NAMESPACES: &str = "namespace-term";
/// The term that every namespace has.
const ANY: &str = "*";
/// Stands for the terms of a namespace that has more than an index takes.
const TOO_MANY: &str = "many";
const MAX_TERMS: usize = 1000;

#[derive(Deserialize)]
pub struct Namespace {
    metadata: Meta,
}
resource!(Namespace, "v1", "Namespace", "namespaces", Cluster);

pub struct Selection {
    labels: LabelSelector,
    annotations: BTreeMap<String, String>,
    term: String,
}

impl Selection {
    pub fn read(selector: &Value) -> Result<Self> {
        let labels = Option::deserialize(&selector["labels"])?.unwrap_or_default();
        let pairs = |pairs| Option::<BTreeMap<String, String>>::deserialize(pairs).map(Option::unwrap_or_default);
        let (annotations, exact) = (pairs(&selector["annotations"])?, pairs(&selector["labels"]["matchLabels"])?);
        let term = annotations.iter().chain(&exact).next().map_or(ANY.into(), term);
        Ok(Self { labels, annotations, term })
    }

    pub fn term(&self) -> String {
        self.term.clone()
    }

    pub fn namespaces(&self) -> Result<BTreeSet<String>> {
        let filed = |term| Partial::<Namespace>::api().indexed(NAMESPACES, term).items();
        let mut names = BTreeSet::new();
        for namespace in filed(&self.term).chain(filed(TOO_MANY)) {
            let namespace = namespace?.metadata;
            if self.selects(&namespace) {
                names.insert(namespace.name);
            }
        }
        Ok(names)
    }

    fn selects(&self, namespace: &Meta) -> bool {
        self.labels.matches(&namespace.labels)
            && self.annotations.iter().all(|(key, value)| namespace.annotations.get(key) == Some(value))
    }
}

pub fn quotas_of(namespace: &Meta) -> Result<Vec<Key>> {
    /// Leaves the status undecoded.
    #[derive(Deserialize)]
    struct Selecting {
        metadata: Meta,
        #[serde(default)]
        spec: Value,
    }
    resource!(Selecting, Quota::kind().api_version, Quota::kind().name, Quota::kind().plural, Cluster);

    let mut keys = vec![];
    for quota in terms(namespace).flat_map(|term| Selecting::api().indexed(QUOTAS, &term).items()) {
        let quota = quota?;
        if Selection::read(&quota.spec["selector"]).is_ok_and(|selection| selection.selects(namespace)) {
            keys.push(quota.key());
        }
    }
    Ok(keys)
}

pub fn filed_under(namespace: &Meta) -> Vec<String> {
    let terms: Vec<_> = terms(namespace).collect();
    if terms.len() > MAX_TERMS { vec![TOO_MANY.into()] } else { terms }
}

fn terms(namespace: &Meta) -> impl Iterator<Item = String> {
    namespace.labels.iter().chain(&namespace.annotations).map(term).chain([ANY.into()])
}

/// A hash, since an annotation may be long. Whatever a term finds is checked against the whole selector.
fn term(pair: (&String, &String)) -> String {
    format!("{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(pair))
}
