//! Folders that are full, damaged, cluttered or gone.

use std::fs;

use davit_tests::{Cluster, becomes, until};
use serde_json::json;

use crate::probe::Probe;

fn with_cache(name: &'static str, cache: &str) -> Probe<'static> {
    let mut probe = Probe::installed(Cluster::shared(), name, json!({}));
    let cache = probe.host.beside(cache).to_str().unwrap().into();
    probe.host.variables.push(("DAVIT_CACHE", cache));
    probe
}

#[test]
fn a_cache_folder_that_is_full_or_cannot_be_written_costs_only_compiling() {
    // Nobody, root included, can make a folder inside a file.
    let (unwritable, mut full) = (with_cache("cacheless", "kubeconfig/cache"), with_cache("crammed", "cache"));
    full.host.prelude = "trap '' XFSZ; ulimit -f 1000";
    for probe in [unwritable, full] {
        let probe = probe.started(&[]);
        probe.logs("cannot cache a compiled module");
        assert_eq!(probe.run(json!([])), json!([]));
        assert_eq!(fs::read_dir(probe.host.beside("cache/modules")).into_iter().flatten().count(), 0);
    }
}

#[test]
fn a_corrupt_compiled_file_is_compiled_again() {
    let mut probe = with_cache("corrupted", "cache").started(&[]);
    let files = fs::read_dir(probe.host.beside("cache/modules")).unwrap().map(|entry| entry.unwrap().path());
    let compiled = files.into_iter().find(|file| file.extension().unwrap() == "compiled").unwrap();
    let good = fs::read(&compiled).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 3] ^= 1;
    for damaged in [flipped, vec![]] {
        probe.host.stop();
        fs::write(&compiled, damaged).unwrap();
        probe = probe.started(&[]);
        assert!(probe.run(json!([])) == json!([]) && fs::read(&compiled).unwrap() == good);
    }
}

#[test]
fn an_editors_files_and_a_folder_that_vanishes_disturb_nothing() {
    let probe = Probe::start("cluttered", json!({}));
    let (host, file) = (&probe.host, fs::read_to_string(probe.host.file("cluttered.yaml")).unwrap());
    for name in
        [".cluttered.yaml.swp", "cluttered.yaml~", "#cluttered.yaml#", ".#cluttered.yaml", "4913", "cluttered.wasm.tmp"]
    {
        host.put(name, "{");
    }
    // As vim saves: the old file is moved aside, and a new one written.
    fs::rename(host.file("cluttered.yaml"), host.file("cluttered.yaml~")).unwrap();
    fs::write(host.file("cluttered.yaml"), format!("# saved\n{file}")).unwrap();
    assert_eq!(probe.run(json!([])), json!([]));

    fs::rename(host.file(""), host.beside("away")).unwrap();
    probe.logs("plugins run on as they are");
    assert_eq!(probe.run(json!([])), json!([]));
    fs::write(host.beside("away/cluttered.yaml"), format!("paused: true\n{file}")).unwrap();
    fs::rename(host.beside("away"), host.file("")).unwrap();
    host.wait_for("cluttered", "Paused");
    host.put("cluttered.yaml", &file);
    until("the folder to be followed again", || host.plugin("cluttered")["state"] == "Running");
    becomes(|| host.status()["plugins"].as_array().unwrap().len(), 1);
}
