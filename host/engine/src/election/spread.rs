//! Sharing plugins out. Each replica keeps a Lease that lists what it can run, and all work out the same shares.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use tokio::time::{Instant, sleep, timeout_at};
use tracing::warn;

use super::{Election, RENEW, RETRY, board::Record, lease::PLUGINS};

/// What each replica can run.
type Members = BTreeMap<String, BTreeSet<String>>;

/// The name of a replica's own Lease. No plugin's name has a dot.
pub(super) fn lease_name(identity: &str) -> String {
    format!("davit.replica.{:016x}", score(identity, ""))
}

/// Keeps this replica among the members.
pub(super) async fn announce(election: Arc<Election>) {
    let (name, mut changes) = (lease_name(&election.identity), election.board.changes.subscribe());
    let (mut announced, mut due, mut problem) = (None, Instant::now(), None);
    loop {
        let runnable = election.runnable();
        if announced.as_ref() != Some(&runnable) || due <= Instant::now() {
            let (record, list) = (election.board.get(&name), serde_json::to_string(&runnable).unwrap_or_default());
            match election.write(&name, record.as_ref().and_then(Record::stored), true, Some((PLUGINS, list))).await {
                Ok(Some(_)) => (announced, due, problem) = (Some(runnable), Instant::now() + RENEW, None),
                Ok(None) => continue,
                Err(error) => {
                    if problem.replace(error.message.clone()).is_none() {
                        warn!("cannot join the other replicas, so no plugin starts here: {}", error.message);
                    }
                    sleep(RETRY).await;
                    continue;
                }
            }
            for dead in replicas(&election).filter(|record| record.holder().is_none()) {
                _ = election.leases().delete(&dead.lease).await;
            }
        }
        _ = timeout_at(due, changes.changed()).await;
    }
}

/// Keeps this replica's share up to date.
pub(super) async fn follow(election: Arc<Election>) {
    let (mut changes, mut known) = (election.board.changes.subscribe(), Members::new());
    loop {
        let (mut members, mut expiry) = (Members::new(), Instant::now() + RENEW);
        for record in replicas(&election).filter(|_| election.has_list()) {
            let Some(holder) = record.holder() else { continue };
            let plugins = serde_json::from_str(&record.lease.metadata.annotations[PLUGINS]).unwrap_or_default();
            members.insert(holder.into(), plugins);
            expiry = expiry.min(record.expiry());
        }
        if let Some(shares) = election.shares.as_ref().filter(|_| members != known) {
            let own = share_out(&members).into_iter().filter(|(_, member)| *member == election.identity);
            *shares.lock() = own.map(|(plugin, _)| plugin.into()).collect();
            election.board.changes.send_replace(());
            known = members;
        }
        _ = timeout_at(expiry, changes.changed()).await;
    }
}

fn replicas(election: &Election) -> impl Iterator<Item = Record> + use<> {
    election.board.all().into_iter().filter(|record| record.lease.metadata.annotations.contains_key(PLUGINS))
}

/// Rendezvous hashing with a cap on each share: few plugins move when a replica comes or goes.
fn share_out(members: &Members) -> BTreeMap<&str, &str> {
    let plugins: BTreeSet<_> = members.values().flatten().collect();
    let (most, mut loads) = (plugins.len().div_ceil(members.len().max(1)), BTreeMap::<&str, usize>::new());
    let place = plugins.into_iter().filter_map(|plugin| {
        let able = members.iter().filter(|(_, runnable)| runnable.contains(plugin)).map(|(member, _)| &**member);
        let member =
            able.max_by_key(|member| (loads.get(member).is_none_or(|load| *load < most), score(member, plugin)))?;
        *loads.entry(member).or_default() += 1;
        Some((&**plugin, member))
    });
    place.collect()
}

/// FNV-1a, then mixed. Replicas of different versions must agree on it, which the standard hasher does not promise.
fn score(member: &str, plugin: &str) -> u64 {
    let bytes = member.bytes().chain([0]).chain(plugin.bytes());
    let sum = bytes.fold(0xcbf2_9ce4_8422_2325_u64, |sum, byte| (sum ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
    (sum ^ (sum >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_plugin_goes_to_a_replica_that_can_run_it_and_shares_are_even() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..300 {
            let (count, alike) = (random.usize(1..40), random.bool());
            let member = |_| {
                let runnable =
                    (0..count).filter(|_| alike || random.bool()).map(|plugin| format!("p{plugin}")).collect();
                (random.u64(..).to_string(), runnable)
            };
            let members: Members = (0..=count % 5).map(member).collect();
            let shares = share_out(&members);
            assert!(members.values().flatten().all(|plugin| members[shares[&**plugin]].contains(plugin)));
            let largest = members.keys().map(|member| shares.values().filter(|it| *it == member).count()).max();
            assert!(!alike || largest == Some(count.div_ceil(members.len())));
        }
    }
}
