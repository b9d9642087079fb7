//! The engine against a model: two replicas on the simulator, with random changes, reloads, faults and lag.
//!
//! `DAVIT_TEST_SEEDS` sets how many runs there are.

mod controller;
mod network;

use std::{path::Path, sync::Arc, time::Duration};

use controller::{Judge, Mirror, SOURCES, TARGETS, read, write};
use davit_contract::Operation;
use davit_engine::{Candidacy, Engine, Options, Update, config::Config};
use davit_sim::{Clock, MemoryCluster};
use fastrand::Rng;
use network::Network;
use serde_json::json;
use tokio::time::sleep;

const GRANT: &str = "grants: {rules: [{apiGroups: [''], resources: ['*'], verbs: ['*']}]}";
const NAMES: usize = 6;

struct Replica {
    engine: Engine,
    network: Arc<Network>,
}

impl Replica {
    async fn start(cluster: &Arc<MemoryCluster>, judge: &Arc<Judge>, random: &mut Rng) -> Self {
        let network = Network::new(cluster.clone(), random.fork());
        let candidacy = Some(Candidacy { identity: random.u64(..).to_string(), spread: false });
        let options = Options { namespace: "default".into(), candidacy, ..Options::default() };
        let replica = Self { engine: Engine::new(network.clone(), network.clone(), options), network };
        replica.reload(judge, random).await;
        replica
    }

    async fn reload(&self, judge: &Arc<Judge>, random: &mut Rng) {
        let config = Config::parse(Path::new("mirror.yaml"), GRANT).unwrap();
        let guest =
            Mirror { digest: random.u64(..).to_string(), judge: judge.clone(), random: Arc::new(random.fork().into()) };
        self.engine.load("mirror", Update { config: Ok(config), guest: Ok(Arc::new(guest)) }).await;
    }
}

async fn run(seed: u64) -> usize {
    let mut random = Rng::with_seed(seed);
    let cluster = Arc::new(MemoryCluster::new(Clock::new(Duration::from_secs(1 << 30)), seed));
    let judge = Arc::new(Judge::new(cluster.clone()));
    let mut replicas =
        vec![Replica::start(&cluster, &judge, &mut random).await, Replica::start(&cluster, &judge, &mut random).await];
    for _ in 0..300 {
        let (name, at) = (random.usize(..NAMES).to_string(), random.usize(..2));
        // Few values, so that an object often returns to what a stale cache holds.
        let data = json!({"data": {"value": random.u8(..3).to_string()}});
        match random.u8(..100) {
            0..45 => write(&cluster, SOURCES, &name, Operation::Apply(true), data).await,
            45..50 => write(&cluster, SOURCES, &name, Operation::Delete, json!({})).await,
            50..58 => {
                write(&cluster, TARGETS, &name, Operation::MergePatch, json!({"metadata": {"labels": data["data"]}}))
                    .await
            }
            58..62 => write(&cluster, TARGETS, &name, Operation::Delete, json!({})).await,
            62..74 => replicas[at].reload(&judge, &mut random).await,
            74..77 => {
                replicas[at].engine.remove("mirror");
                replicas[at].reload(&judge, &mut random).await;
            }
            77..80 => {
                replicas.swap_remove(at).engine.shut_down(Duration::from_secs(10)).await;
                replicas.push(Replica::start(&cluster, &judge, &mut random).await);
            }
            80..92 => replicas[at].network.change(&mut random),
            92..96 => replicas[at].network.heal(),
            _ => sleep(Duration::from_secs(random.u64(..30))).await,
        }
        sleep(Duration::from_millis(random.u64(..300))).await;
    }
    replicas.iter().for_each(|replica| replica.network.heal());
    *judge.is_calm.lock() = true;
    // Longer than the longest back-off.
    sleep(Duration::from_secs(400)).await;

    for name in (0..NAMES).map(|name| name.to_string()) {
        let (source, target) = (read(&cluster, SOURCES, &name).await, read(&cluster, TARGETS, &name).await);
        let is_copied = target["metadata"]["labels"]["value"] == source["data"]["value"];
        assert!(is_copied, "seed {seed}: a key was lost or a write wrongly skipped: {source} but {target}");
    }
    assert_eq!(*judge.faults.lock(), Vec::<String>::new(), "seed {seed}");
    assert_eq!(replicas.iter().filter(|replica| replica.engine.status().plugins[0].leader).count(), 1, "seed {seed}");
    let skipped = replicas.iter().map(|replica| replica.engine.status().plugins[0].skipped_writes as usize).sum();
    for replica in replicas {
        replica.engine.shut_down(Duration::from_secs(10)).await;
    }
    skipped
}

#[test]
fn no_key_is_lost_or_overlaps_own_writes_are_read_and_no_write_is_wrongly_skipped() {
    let seeds = std::env::var("DAVIT_TEST_SEEDS").map_or(100, |count| count.parse().unwrap());
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    assert!((0..seeds).map(|seed| runtime().block_on(run(seed))).sum::<usize>() > 0, "no write was ever skipped");
}
