//! The simulator and a real API server get the same random requests, and must give the same answers.
//!
//! `DAVIT_TEST_SEEDS` sets how many sequences are played.

mod pair;
mod requests;

use std::env;

use davit_contract::{Kind, Operation};
use davit_tests::becomes;
use fastrand::Rng;
use pair::Pair;
use requests::Call;
use serde_json::{Value, json};

fn seeds() -> std::ops::Range<u64> {
    0..env::var("DAVIT_TEST_SEEDS").map_or(24, |count| count.parse().unwrap())
}

#[test]
fn random_requests_get_the_same_answers() {
    let mut successes = 0;
    for seed in seeds() {
        let (mut pair, mut random) = (Pair::new(&format!("differential-{seed}")), Rng::with_seed(seed));
        let kind = requests::KINDS[seed as usize % requests::KINDS.len()];
        for _ in 0..150 {
            let call = requests::any(&mut random, kind);
            successes += usize::from(pair.compare(&call));
            if call.subresource == "scale" {
                pair.compare(&Call::get(&call.kind, &call.name, ""));
            }
        }
    }
    assert!(successes > 50 * seeds().count(), "only {successes} requests were accepted");
}

#[test]
fn garbage_collection_ends_the_same() {
    let kind = Kind::new("v1", "ConfigMap", "configmaps");
    let pairs = seeds().map(|seed| {
        let (mut pair, mut random) = (Pair::new(&format!("collection-{seed}")), Rng::with_seed(seed));
        // A real collector works in any order. That shows in what a finalizer holds, unless it is in a tree that blocks.
        let has_finalizers = seed % 2 == 0;
        for number in 0..8 {
            let mut owners: Vec<_> = (0..number).filter(|_| random.u8(..10) < 3).collect();
            owners.truncate(if has_finalizers { 1 } else { 8 });
            let owners = owners.into_iter().map(|owner| {
                let (name, blocks) = (format!("n{owner}"), has_finalizers || random.bool());
                let uid = format!("UID {name}");
                json!({"apiVersion": "v1", "kind": "ConfigMap", "name": name, "uid": uid, "blockOwnerDeletion": blocks})
            });
            let mut metadata = json!({"name": format!("n{number}"), "ownerReferences": owners.collect::<Value>()});
            metadata["finalizers"] = json!((has_finalizers && random.u8(..5) == 0).then_some(["example.com/hold"]));
            assert!(pair.compare(&Call::write(&kind, "", "", Operation::Create, json!({"metadata": metadata}))));
        }
        (pair, random)
    });
    let mut pairs: Vec<_> = pairs.collect();
    // The collector must have seen an object before it can orphan it. It has seen all that precede one that it deletes.
    let (last, _) = pairs.last_mut().unwrap();
    let absent = json!([{"apiVersion": "v1", "kind": "ConfigMap", "name": "absent", "uid": "absent"}]);
    _ = last.send(&Call::write(
        &kind,
        "",
        "",
        Operation::Create,
        json!({"metadata": {"name": "marker", "ownerReferences": absent}}),
    ));
    becomes(|| last.send(&Call::get(&kind, "marker", "")).map(|reply| reply.is_ok()), [false, false]);

    for (pair, random) in &mut pairs {
        let options = json!({"propagationPolicy": random.choice(["Background", "Foreground", "Orphan"])});
        _ = pair.send(&Call::write(&kind, &format!("n{}", random.u8(..3)), "", Operation::Delete, options));
        let remains = |list: Value| -> Vec<_> {
            let metadata = list["items"].as_array().unwrap().iter().map(|item| &item["metadata"]);
            metadata
                .map(|m| json!([m["name"], m["ownerReferences"], m["finalizers"], m["deletionTimestamp"]]))
                .collect()
        };
        let mut both = || pair.send(&Call::list(&kind, "", "")).map(|list| remains(list.unwrap()));
        let [_, simulated] = both();
        becomes(|| both()[0].clone(), simulated);
    }
}
