//! Replicas, and the Leases by which they take turns.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    thread,
    time::{Duration, Instant},
};

use davit_tests::{Cluster, Fault, Host, Seen, becomes, until};
use rustix::process::Signal;
use serde_json::json;

use crate::probe::{Probe, all};

const PARENTS: usize = 3;

fn lease(name: &str) -> String {
    format!("/apis/coordination.k8s.io/v1/namespaces/davit-system/leases/davit-{name}")
}

/// Ends the changes when the test does, even by a panic.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, SeqCst);
    }
}

/// Each change asks for one more child with a generated name. A lost key leaves one too few, and a replica that acts
/// on a stale cache or beside another makes one too many.
#[test]
fn with_the_leader_killed_stopped_and_cut_off_no_key_is_lost_and_none_written_twice() {
    let (cluster, name) = (Cluster::shared(), "elected");
    let settings = json!({"controllers": ["parent"], "rights": [all("serviceaccounts")]});
    let probe = Probe::installed(cluster, name, json!({"settings": settings}));
    let (mut a, mut b) = (probe.host.replica(), probe.host.replica());
    let (stop, asked) = (AtomicBool::new(false), AtomicUsize::new(0));
    let stands_by = |host: &Host| {
        host.wait_for(name, "Standby");
        until("warm caches", || {
            host.status()["watches"].as_array().unwrap().iter().filter(|it| it["problem"].is_null()).count() == 3
        });
    };
    let takes_over = |host: &Host, after: &str| {
        let (since, writes) = (Instant::now(), host.proxy.seen(Seen::is_write).len());
        until("a write by the next leader", || host.proxy.seen(Seen::is_write).len() > writes);
        println!("the first write after {after} came in {:.1?}", since.elapsed());
    };
    thread::scope(|scope| {
        let _stop = Stop(&stop);
        scope.spawn(|| {
            while !stop.load(SeqCst) {
                let number = asked.fetch_add(1, SeqCst);
                let data = json!({"find": "index", "children": (number / PARENTS + 1).to_string()});
                probe.give("parent", &format!("p{}", number % PARENTS), data);
                thread::sleep(Duration::from_millis(100));
            }
        });
        a.start();
        takes_over(&a, "a start");
        b.start();
        stands_by(&b);
        assert_eq!(b.plugin(name)["holder"], a.status()["identity"]);

        a.kill();
        takes_over(&b, "SIGKILL");
        a.start();
        stands_by(&a);

        // The standby's cache has seen none of the leader's last writes.
        a.proxy.hold_watches("serviceaccounts");
        takes_over(&b, "nothing");
        b.signal(Signal::TERM);
        takes_over(&a, "SIGTERM");
        a.proxy.release();
        assert!(b.stop().success() && b.log().contains("gave up its Lease"));
        b.start();
        stands_by(&b);

        // Only its Leases are cut off: nothing but its own clock keeps it from writing on.
        a.proxy.inject_all(|seen| seen.is_bookkeeping().then_some(Fault::Hang));
        a.proxy.hold_watches("leases");
        b.proxy.forget();
        takes_over(&b, "a cut");
        let taken = b.proxy.all_seen(|seen| seen.is_bookkeeping() && seen.is_write())[0].at;
        assert!(a.proxy.seen(|seen| seen.is_write() && seen.at >= taken).is_empty());
        a.proxy.inject_all(|_| None);
        a.proxy.release();
        becomes(|| a.plugin(name)["holder"].take(), b.status()["identity"].take());
        assert!(b.stop().success());
        takes_over(&a, "its return");
    });

    let is_child = |verb: &'static str| {
        move |entry: &&serde_json::Value| {
            entry["verb"] == verb
                && entry["impersonatedUser"]["username"] == "system:serviceaccount:davit-system:davit-elected"
        }
    };
    becomes(|| cluster.list(&probe.path("serviceaccounts", "")).len() - 1, asked.load(SeqCst));
    let stored = |entry: &&serde_json::Value| entry["responseStatus"]["code"] == 201;
    assert!(cluster.audit().iter().filter(is_child("create")).filter(stored).count() <= asked.load(SeqCst));
    assert_eq!(cluster.audit().iter().filter(is_child("delete")).count(), 0);
}

#[test]
fn a_leader_that_was_frozen_past_its_lease_writes_nothing_when_it_thaws() {
    let probe = Probe::start("frozen", json!({"controllers": ["echo"], "rights": [["", "configmaps", "patch"]]}));
    let (first, mut second) = (&probe.host, probe.host.replica());
    second.start();
    second.wait_for("frozen", "Standby");
    first.signal(Signal::STOP);
    probe.give("echo", "a", json!({"in": "1"}));
    becomes(|| first.cluster.get(&probe.path("configmaps", "a"))["data"]["out"].take(), "1");
    first.signal(Signal::CONT);
    becomes(|| first.plugin("frozen")["holder"].take(), second.status()["identity"].take());
    assert_eq!((first.plugin("frozen")["state"].take(), first.proxy.seen(Seen::is_write).len()), (json!("Standby"), 0));
}

#[test]
fn a_host_that_restarts_after_a_crash_resumes_its_leases_and_one_that_pauses_gives_them_up() {
    let mut probe = Probe::start("resumed", json!({}));
    let spec = || Cluster::shared().get(&lease("resumed"))["spec"].take();
    let holder = spec()["holderIdentity"].take();
    probe.host.kill();
    let probe = probe.started(&[]);
    assert_eq!((spec()["holderIdentity"].take(), spec()["leaseTransitions"].take()), (holder.clone(), json!(0)));

    probe.host.cluster.delete(&lease("resumed"));
    becomes(|| spec()["holderIdentity"].take(), holder);
    assert!(!probe.host.log().contains("lost its Lease"));

    let file = std::fs::read_to_string(probe.host.file("resumed.yaml")).unwrap();
    probe.host.put("resumed.yaml", format!("paused: true\n{file}"));
    probe.host.wait_for("resumed", "Paused");
    becomes(|| spec()["holderIdentity"].take(), json!(null));
}

#[test]
fn with_spread_replicas_share_the_plugins_and_watch_only_for_their_own() {
    let (cluster, names) = (Cluster::shared(), ["spread-a", "spread-b", "spread-c", "spread-d"]);
    let mut first = Host::new(cluster);
    for name in names {
        cluster.namespace(name);
        first.install(name, "probe", "", &[name]);
    }
    let mut second = first.replica();
    let share = |host: &Host| {
        let status = host.status();
        let running = status["plugins"].as_array().unwrap().iter().filter(|plugin| plugin["state"] == "Running");
        let running: Vec<_> = running.map(|plugin| plugin["name"].clone()).collect();
        let watched: Vec<_> = status["watches"].as_array().unwrap().iter().map(|it| it["namespace"].clone()).collect();
        (running == watched).then_some(running.len())
    };
    first.start_with(&["--spread"]);
    becomes(|| share(&first), Some(4));
    second.start_with(&["--spread"]);
    becomes(|| [share(&first), share(&second)], [Some(2); 2]);
    assert!(first.stop().success());
    becomes(|| share(&second), Some(4));
    assert!(second.stop().success());
}

#[test]
fn without_the_right_to_leases_nothing_runs_unless_election_is_turned_off() {
    let mut probe = Probe::installed(Cluster::shared(), "unelected", json!({}));
    let forbidden = json!({"kind": "Status", "code": 403, "message": "leases is forbidden"}).to_string();
    probe.host.proxy.inject_all(move |seen| seen.path.contains("leases").then(|| Fault::Reply(403, forbidden.clone())));
    probe.host.start();
    until("the way out", || probe.host.wait_for("unelected", "Waiting").contains("davit rbac"));
    probe.host.kill();
    assert_eq!(probe.started(&["--leader-elect=false"]).run(json!([])), json!([]));
}
