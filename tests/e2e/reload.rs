//! Files that change under a running host.

use std::{
    fs,
    os::unix::fs::symlink,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
};

use davit_tests::{Seen, becomes, module, rebuilt, until};
use serde_json::json;

use crate::probe::Probe;

#[test]
fn reloads_during_a_burst_lose_no_key_overlap_none_and_relist_nothing() {
    let settings = json!({"controllers": ["echo"], "rights": [["", "configmaps", "patch"]]});
    let probe = Probe::start("bursting", settings);
    let (host, builds, stop) = (&probe.host, [rebuilt(0), fs::read(module("probe")).unwrap()], AtomicBool::new(false));
    until("both watches", || host.proxy.seen(Seen::is_watch).len() == 2);
    host.proxy.forget();
    let change = |round: usize| {
        (0..20).for_each(|number| probe.give("echo", &format!("c{number}"), json!({"in": round.to_string()})))
    };
    let rounds = thread::scope(|scope| {
        let changes = scope.spawn(|| (0..10_000).take_while(|_| !stop.load(Relaxed)).map(change).count());
        for build in builds.iter().cycle().take(12) {
            let before = host.plugin("bursting")["digest"].take();
            host.put("bursting.wasm", build);
            until("the swap", || host.plugin("bursting")["digest"] != before);
        }
        stop.store(true, Relaxed);
        changes.join().unwrap()
    });
    let last = (rounds - 1).to_string();
    let outs =
        || host.cluster.list(&probe.path("configmaps", "")).iter().filter(|map| map["data"]["out"] == last).count();
    becomes(outs, 20);
    assert!(!host.log().contains("OVERLAP"));
    assert_eq!(host.proxy.seen(|seen| seen.is_list() || seen.is_watch()).len(), 0);
}

#[test]
fn a_bad_file_leaves_the_last_good_version_running_across_a_restart_too() {
    let mut probe = Probe::start("spoiled", json!({}));
    let (good_module, good_file) =
        (fs::read(module("probe")).unwrap(), fs::read_to_string(probe.host.file("spoiled.yaml")).unwrap());
    let other_version = {
        let mut bytes = good_module.clone();
        let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"@0.1.0")).collect();
        places.into_iter().for_each(|at| bytes[at + 3] = b'9');
        bytes
    };
    for (file, content, why) in [
        ("spoiled.wasm", good_module[..good_module.len() / 2].to_vec(), "only partly copied"),
        ("spoiled.wasm", vec![], "is not a WebAssembly component"),
        ("spoiled.wasm", b"\0asm\x01\0\0\0".to_vec(), "build it with `davit build`"),
        ("spoiled.wasm", b"\0asm\x0d\0\x01\0".to_vec(), "no Davit plugin"),
        ("spoiled.wasm", other_version, "was built for davit:controller@0.9.0"),
        ("spoiled.yaml", b"paused: false\ngrants: ]".to_vec(), "spoiled.yaml:2"),
        ("spoiled.yaml", format!("grant: 1\n{good_file}").into(), "spoiled.yaml:1: unknown field `grant`"),
        ("spoiled.yaml", good_file.replace("settings: {}", "settings: {edition: new}").into(), "edition: invalid type"),
    ] {
        fs::write(probe.host.file(file), content).unwrap();
        for restart in [false, true] {
            if restart {
                probe.host.kill();
                probe.host.start();
            }
            until(why, || {
                probe.host.plugin("spoiled")["refused"].as_str().is_some_and(|refused| refused.contains(why))
            });
            assert_eq!(probe.run(json!([])), json!([]));
        }
        probe.host.put("spoiled.wasm", &good_module);
        probe.host.put("spoiled.yaml", &good_file);
        until("the good files", || probe.host.plugin("spoiled")["refused"].is_null());
    }
}

#[test]
fn a_configmap_symlink_swap_is_seen() {
    let probe = Probe::start("mounted", json!({}));
    let (host, granted) = (&probe.host, fs::read_to_string(probe.host.file("mounted.yaml")).unwrap());
    // As the kubelet does it: files link through `..data`, which is renamed over.
    let link = |target: &str, name: &str| {
        symlink(target, host.file("..new")).unwrap();
        fs::rename(host.file("..new"), host.file(name)).unwrap();
    };
    for (folder, extra) in [("..one", "paused: true\n"), ("..two", "")] {
        fs::create_dir(host.file(folder)).unwrap();
        fs::write(host.file(folder).join("mounted.yaml"), format!("{extra}{granted}")).unwrap();
    }
    link("..one", "..data");
    link("..data/mounted.yaml", "mounted.yaml");
    host.wait_for("mounted", "Paused");
    link("..two", "..data");
    host.wait_for("mounted", "Running");
}

#[test]
fn removing_a_plugin_deletes_nothing_and_its_module_may_serve_others() {
    let probe = Probe::start("leaving", json!({"controllers": ["guarded"], "rights": [["", "configmaps", "patch"]]}));
    let host = &probe.host;
    probe.give("guarded", "a", json!({"hold": "true"}));
    let finalizers = || host.cluster.get(&probe.path("configmaps", "a"))["metadata"]["finalizers"].take();
    until("the finalizer", || finalizers().is_array());
    host.put("alias.yaml", "module: leaving.wasm");
    assert!(host.wait_for("alias", "AwaitingGrant").ends_with("alias.yaml"));
    host.proxy.forget();

    fs::remove_file(host.file("leaving.wasm")).unwrap();
    becomes(|| host.plugin("leaving"), json!(null));
    assert!(host.wait_for("alias", "Invalid").contains("cannot read"));
    assert_eq!((host.proxy.seen(Seen::is_write).len(), finalizers().is_array()), (0, true));
}
