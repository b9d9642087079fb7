//! One pass over one quota: select, count, and write the status.

use std::collections::{BTreeMap, BTreeSet};

use davit_sdk::{Quantity, event, prelude::*};
use serde::{Deserialize, Serialize};

use super::{Quota, meter::Meter};
use crate::{
    quota::amounts::{Amounts, Usage},
    settings::Settings,
};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    #[serde(default)]
    total: Usage,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespaces: Option<Vec<Entry>>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    namespace: String,
    #[serde(default)]
    status: Usage,
}

pub fn reconcile(settings: &Settings, mut quota: Quota) -> Result<Action> {
    let (spec, selection) = match quota.spec().and_then(|spec| Ok((spec, quota.selection()?))) {
        Ok(both) => both,
        Err(error) => {
            event::warning(&quota, "InvalidSpec", format!("{error:#}"));
            return Ok(Failed(format!("{error:#}")));
        }
    };
    let mut meter = Meter::new(&spec, &settings.cluster_resource_quota);
    let old = quota.status.as_ref().and_then(|status| status.namespaces.clone()).unwrap_or_default();
    let (mut entries, mut failures) = (place(old, selection.namespaces()?, &spec.hard), vec![]);
    for Entry { namespace, status } in &mut entries {
        match meter.measure(namespace) {
            Ok(used) => *status = Usage { hard: spec.hard.clone(), used },
            Err(error) => failures.push(format!("cannot count in namespace {namespace}: {error:#}")),
        }
    }

    let total = Usage { hard: spec.hard.clone(), used: sum(&entries, &spec.hard) };
    let status = Some(Status { total, namespaces: Some(entries).filter(|entries| !entries.is_empty()) });
    if status != quota.status {
        quota.status = status;
        Quota::api().status().update(&quota)?;
    }
    match &failures[..] {
        [] => Ok(meter.expires_in().map_or(Done, Again)),
        [only] => bail!("{only}"),
        [first, rest @ ..] => bail!("{first}; nor in {} more", rest.len()),
    }
}

/// The entries of the selected namespaces. Old ones keep their place, and new ones go last.
fn place(mut entries: Vec<Entry>, mut selected: BTreeSet<String>, hard: &Amounts) -> Vec<Entry> {
    entries.retain(|entry| selected.remove(&entry.namespace));
    let uncounted = |namespace| Entry { namespace, status: Usage { hard: hard.clone(), used: Amounts::new() } };
    entries.extend(selected.into_iter().map(uncounted));
    entries
}

fn sum(entries: &[Entry], hard: &Amounts) -> Amounts {
    let mut sums = BTreeMap::<&String, Quantity>::new();
    for (key, amount) in entries.iter().flat_map(|entry| &entry.status.used).filter(|(key, _)| hard.contains_key(*key))
    {
        *sums.entry(key).or_default() += amount.quantity().unwrap_or_default();
    }
    sums.into_iter().map(|(key, sum)| (key.clone(), sum.into())).collect()
}
