//! Churn, reloads and faults for a long time. The host must end converged, and no larger than it was.
//!
//! Usage: `davit-soak [MINUTES]`

use std::{
    env, fs,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

use davit_tests::{Cluster, Fault, Host, becomes, block_on, rebuilt, until};
use serde_json::{Value, json};

const RELOADS_A_MINUTE: u32 = 50;
const OBJECTS: usize = 300;
const BUILDS: u8 = 4;
const MAPS: &str = "/api/v1/namespaces/soak/configmaps";
/// What is watched, and by how much its last quarter may exceed its second.
const GAUGES: [(&str, f64); 4] = [("memory, KiB", 1.15), ("threads", 1.5), ("descriptors", 1.5), ("cache files", 1.0)];

fn main() {
    let minutes: u32 = env::args().nth(1).map_or(20, |text| text.parse().expect("the argument is a number of minutes"));
    let (cluster, reloads) = (Cluster::fresh(), minutes * RELOADS_A_MINUTE);
    cluster.namespace("soak");
    let mut host = Host::new(&cluster);
    host.variables.push(("DAVIT_CACHE", host.beside("cache").to_str().unwrap().into()));
    let settings = json!({"settings": {"controllers": ["echo"], "rights": [["", "configmaps", "patch"]]}});
    host.install("echo", "probe", &settings.to_string(), &["soak"]);
    host.install("mirror", "mirror", "", &["soak"]);
    host.start();

    let (start, stop, mut samples) = (Instant::now(), AtomicBool::new(false), vec![]);
    let changes = thread::scope(|scope| {
        let churn = scope.spawn(|| churn(&cluster, &stop));
        let reloading = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let (mut random, builds) = (fastrand::Rng::with_seed(20), Vec::from_iter((0..BUILDS).map(rebuilt)));
            for reload in 0..reloads {
                thread::sleep(
                    (start + Duration::from_secs(60) * reload / RELOADS_A_MINUTE).duration_since(Instant::now()),
                );
                let build = &builds[reload as usize % builds.len()];
                host.put("echo.wasm", build);
                becomes(|| host.plugin("echo")["digest"].take(), davit_registry::digest(build));
                disturb(&host, reload, &mut random);
                samples.push(sample(&host));
                if (reload + 1) % RELOADS_A_MINUTE == 0 {
                    eprintln!("{} reloads: {:?}", reload + 1, samples[reload as usize]);
                }
            }
        }));
        stop.store(true, Relaxed);
        reloading.map(|()| churn.join().unwrap()).unwrap()
    });
    host.proxy.inject_all(|_| None);
    host.proxy.release();
    until("convergence", || is_converged(&cluster));
    let log = host.log();
    assert!(!log.contains("OVERLAP") && !log.contains("panicked"), "a key overlapped itself, or something panicked");

    println!("Converged after {reloads} reloads and {changes} changes in {} s.", start.elapsed().as_secs());
    let mut is_flat = true;
    for (at, (name, allowance)) in GAUGES.iter().enumerate() {
        let [early, late] = [1, 3].map(|quarter| {
            let mut values: Vec<_> =
                samples.chunks(samples.len().div_ceil(4)).nth(quarter).unwrap().iter().map(|it| it[at]).collect();
            values.sort_unstable();
            values[values.len() / 2]
        });
        println!("{name}: {early} in the second quarter, {late} in the last");
        is_flat &= late as f64 <= early as f64 * allowance;
    }
    assert!(is_flat && host.stop().success(), "the host has grown, or did not end cleanly");
}

/// Creates, changes and deletes sources until told to stop, and returns how many changes it made.
fn churn(cluster: &Cluster, stop: &AtomicBool) -> usize {
    let (mut random, mut changes) = (fastrand::Rng::with_seed(21), 0);
    while !stop.load(Relaxed) {
        // Names move on, so that whatever is kept by name would pile up.
        let number = changes / 20 + random.usize(..OBJECTS);
        let metadata =
            json!({"namespace": "soak", "name": format!("c{number}"), "labels": {"probe": "echo", "mirror": "true"}});
        let source =
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"in": changes.to_string()}});
        // The server is away at times.
        changes += usize::from(block_on(cluster.admin().apply(&source)).is_ok());
        if changes % 20 == 1 && changes > 20 {
            let old = format!("{MAPS}/c{}", changes / 20 - 1);
            _ = block_on(cluster.admin().send(http::Method::DELETE, &old, "application/json", None));
        }
        thread::sleep(Duration::from_millis(50));
    }
    changes
}

/// Chooses what goes wrong until the next reload.
fn disturb(host: &Host, reload: u32, random: &mut fastrand::Rng) {
    let (proxy, choice, mut dice) = (&host.proxy, random.u8(..20), random.fork());
    proxy.forget();
    proxy.release();
    proxy.inject_all(move |seen| match choice {
        _ if dice.u8(..4) > 0 => None,
        0 => Some(Fault::Throttle(1)),
        1 => Some(Fault::Reply(503, "unavailable".into())),
        2 => seen.is_write().then_some(Fault::LoseReply),
        3 => seen.is_watch().then(|| Fault::Reply(410, json!({"kind": "Status", "code": 410}).to_string())),
        _ => None,
    });
    match choice {
        3 | 4 => proxy.cut(),
        5 => proxy.hold_watches("/api/"),
        _ => {}
    }
    if reload % 200 == 100 {
        block_on(host.cluster.plane.restart_server()).unwrap();
    }
}

fn sample(host: &Host) -> [u64; 4] {
    let count = |folder| fs::read_dir(folder).unwrap().count() as u64;
    [host.usage("VmRSS"), host.usage("Threads"), count(host.proc("fd")), count(host.beside("cache/modules"))]
}

fn is_converged(cluster: &Cluster) -> bool {
    use base64::Engine;
    let secrets = cluster.list("/api/v1/namespaces/soak/secrets");
    let is_copied = |source: &Value| {
        let copy = base64::prelude::BASE64_STANDARD.encode(source["data"]["in"].as_str().unwrap());
        secrets.iter().any(|it| it["metadata"]["name"] == source["metadata"]["name"] && it["data"]["out"] == copy)
    };
    cluster.list(MAPS).iter().all(|source| source["data"]["out"] == source["data"]["in"] && is_copied(source))
}
