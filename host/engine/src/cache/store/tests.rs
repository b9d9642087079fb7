use std::collections::{BTreeMap, VecDeque};

use serde_json::json;

use super::*;
use crate::cache::{hash, view::GRACE};

fn store(labels: &str) -> Store {
    let (kind, labels) = (Kind::new("v1", "K", "ks"), labels.parse().unwrap());
    let store =
        Store::new(Spec { kind, namespace: String::new(), labels, fields: Fields::default(), metadata_only: false });
    store.replace(Objects::new(), 1, Instant::now(), Health::Live);
    store
}

#[derive(Clone, Copy)]
struct Object {
    uid: u64,
    version: u64,
    selected: bool,
}

fn json(name: &str, object: Object) -> String {
    let metadata = json!({
        "namespace": "n", "name": name, "uid": object.uid.to_string(), "resourceVersion": object.version.to_string(),
        "labels": {"selected": object.selected.to_string()},
    });
    json!({"metadata": metadata}).to_string()
}

/// Whatever the lag, a read is unsure, or shows a state no older than the last acknowledged write.
#[tokio::test(start_paused = true)]
async fn reads_reflect_acknowledged_writes_while_the_watch_lags() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let selective = random.bool();
        let store = store(if selective { "selected=true" } else { "" });
        let kind = store.spec.kind.clone();
        let mut server = BTreeMap::<&str, Object>::new();
        let mut events = VecDeque::<(&str, u64, Option<Object>)>::new();
        // For each name, the versions that a reader may see; 0 is absent.
        let mut allowed = BTreeMap::from(["a", "b"].map(|name| (name, vec![0])));
        let shown = |object: Option<Object>| object.filter(|object| object.selected || !selective);

        for version in 2..80 {
            let name = random.choice(["a", "b"]).unwrap();
            let old = server.get(name).copied();
            let uid = old.map_or(version, |old| old.uid);
            let new =
                (old.is_none() || random.u8(..3) > 0).then(|| Object { uid, version, selected: random.u8(..4) > 0 });
            _ = match new {
                Some(object) => server.insert(name, object),
                None => server.remove(name),
            };
            if shown(old).or(shown(new)).is_some() {
                events.push_back((name, version, shown(new)));
            }
            // Events may come before the reply, or long after it.
            for _ in 0..random.usize(..=events.len()) * random.usize(..2) {
                let (name, version, object) = events.pop_front().unwrap();
                let entry = object
                    .map(|object| store.entry_for(&Scanned::parse(json(name, object).as_bytes()).unwrap(), &kind));
                store.apply(&format!("n/{name}"), version, entry);
            }
            let versions = allowed.get_mut(name).unwrap();
            if random.bool() {
                versions.clear();
                match new {
                    Some(object) => {
                        store.observe(&Scanned::parse(json(name, object).as_bytes()).unwrap(), &kind, false, None)
                    }
                    None => store.bury(&format!("n/{name}"), hash(uid.to_string().as_bytes())),
                }
            }
            versions.push(shown(new).map_or(0, |object| object.version));

            for (name, versions) in &allowed {
                let key = format!("n/{name}");
                let Ok(entry) = store.get(&key) else { continue };
                let seen = entry.map_or(0, |entry| entry.version);
                assert!(versions.contains(&seen), "seed {seed}: {key} at {seen}, not one of {versions:?}");
                let listed = store.select("n/", None, 9, |entry| *entry.key == key);
                assert_eq!(listed.iter().map(|entry| entry.version).sum::<u64>(), seen, "seed {seed}");
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_unknown_outcome_is_settled_only_by_a_list_that_starts_well_after_it() {
    let store = store("");
    store.doubt("n/");
    let unsure = |store: &Store| [store.get("n/a").is_err(), store.check("").is_err(), store.get("other/a").is_err()];
    store.replace(Objects::new(), 2, Instant::now(), Health::Live);
    assert_eq!((unsure(&store), store.relist_due()), ([true, true, false], Some(Instant::now() + GRACE)));
    tokio::time::advance(GRACE).await;
    store.replace(Objects::new(), 3, Instant::now(), Health::Live);
    assert_eq!((unsure(&store), store.relist_due()), ([false; 3], None));
}
