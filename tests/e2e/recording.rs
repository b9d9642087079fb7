//! `davit run --record` and `davit replay`.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_tests::{Cluster, Host, becomes, module, root, until};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    commands::run,
    probe::{ACCOUNTS, Probe, SECRETS, all},
};

fn record(host: &mut Host, folder: &Path, flags: &[&str]) {
    host.start_with(&[&["--record", folder.join("r").to_str().unwrap()], flags].concat());
}

#[track_caller]
fn assert_hidden(folder: &Path, secrets: &[&str]) {
    let text = fs::read_to_string(folder.join("r")).unwrap();
    for form in secrets.iter().flat_map(|secret| [secret.to_string(), BASE64_STANDARD.encode(secret)]) {
        assert!(!text.contains(&form), "{form} is in {text}");
    }
}

#[track_caller]
fn assert_same(folder: &Path, line: &str) -> String {
    let (succeeded, text) = run(folder, line);
    assert!(succeeded && text.contains(", 0 different\n"), "{line}: {text}");
    text
}

/// Writes a build of `mirror` that has `new` in its code wherever the real one has `old`.
fn altered_mirror(file: &Path, old: &str, new: &str) {
    let mut bytes = fs::read(module("mirror")).unwrap();
    let places: Vec<_> = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(old.as_bytes())).collect();
    places.into_iter().for_each(|at| bytes[at..at + old.len()].copy_from_slice(new.as_bytes()));
    fs::write(file, bytes).unwrap();
}

#[test]
fn a_recording_hides_what_is_copied_into_a_secret_and_tells_builds_apart() {
    let (cluster, folder) = (Cluster::shared(), TempDir::new().unwrap());
    let dir = folder.path();
    cluster.namespace("recorded");
    let metadata = |name| json!({"namespace": "recorded", "name": name, "labels": {"mirror": "true"}});
    let data = json!({"password": "correct horse", "pin": "q-7", "file": "first \"line\"\nsecond line\n"});
    cluster.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata("taken")}));
    cluster.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata("taken")}));
    let binary = json!({"blob": "/v3//gABAgME"});
    cluster.apply(
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata("a"), "data": data, "binaryData": binary}),
    );
    let mut host = Host::new(cluster);
    host.install("recorded", "mirror", "", &["recorded"]);
    record(&mut host, dir, &[]);
    becomes(|| cluster.get("/api/v1/namespaces/recorded/secrets/a")["data"]["pin"].take(), "cS03");
    until("the refusal", || host.log().contains("belongs to something else"));
    assert!(host.stop().success());

    assert_eq!(fs::metadata(dir.join("r")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_hidden(dir, &["correct horse", "q-7", "second line", "first \\\"line", "/v3//gABAgME"]);
    assert_same(dir, "replay r");
    drop(host);
    assert_same(dir, "replay r --key recorded/a");

    altered_mirror(&dir.join("other.wasm"), "belongs to something else", "belongs to somebody else.");
    let (succeeded, text) = run(dir, "replay r other.wasm");
    assert!(!succeeded && text.contains("key recorded/taken") && text.contains("somebody else"), "{text}");
    assert!(!text.contains("key recorded/a,"), "{text}");
    altered_mirror(&dir.join("other.wasm"), "stringData", "stringDatA");
    let (succeeded, text) = run(dir, "replay r other.wasm");
    assert!(!succeeded && text.contains("changed: apply Secret recorded/a") && text.contains("stringDatA"), "{text}");
}

#[test]
fn secrets_tokens_and_credentials_stay_out_and_each_kind_of_call_replays() {
    let (cluster, folder) = (Cluster::shared(), TempDir::new().unwrap());
    // Any HTTP server on loopback will do.
    let server = Host::new(cluster);
    server.proxy.inject(|_| Some(davit_tests::Fault::Reply(200, r#"{"access_token": "from-the-server"}"#.into())));
    let origin = server.proxy.url();
    let rights = [all("secrets"), json!(["", "serviceaccounts/token", "create"]), all("events")];
    let settings = json!({"rights": rights, "http": [origin], "dns": ["localhost"]});
    cluster.namespace("taped");
    let mut probe = Probe { host: Host::new(cluster), name: "taped" };
    let file = json!({"settings": settings, "secrets": {"file": {"file": "token"}}});
    probe.host.install("taped", "probe", &file.to_string(), &["taped"]);
    probe.host.put("token", "from-a-file\n");
    record(&mut probe.host, folder.path(), &[]);
    let applied = json!({"kubectl.kubernetes.io/last-applied-configuration": r#"{"stringData":{"old":"z-9"}}"#});
    probe.put(SECRETS, "a", json!({"metadata": {"annotations": applied}, "stringData": {"k": "from-a-secret"}}));
    probe.put(ACCOUNTS, "a", json!({}));

    let patch = json!([{"op": "add", "path": "/data/more", "value": BASE64_STANDARD.encode("from-a-patch")}]);
    let results = probe.run(json!([
        {"op": "secret", "text": "file"},
        {"op": "list", "kind": SECRETS, "namespace": "taped"},
        {"op": "json-patch", "kind": SECRETS, "key": "taped/a", "body": patch},
        {"op": "get", "kind": SECRETS, "key": "taped/a", "live": true},
        {"op": "get", "kind": SECRETS, "key": "taped/absent"},
        {"op": "token", "key": "taped/a"},
        {"op": "http", "text": format!("{origin}/a?page=2&api_key=from-a-query")},
        {"op": "resolve", "text": "localhost"},
        {"op": "discover", "text": "apps"},
        {"op": "event", "text": "seen"},
    ]));
    assert_eq!(results.as_array().unwrap()[1..7], json!([["a"], "a", "a", null, true, 200]).as_array().unwrap()[..]);
    probe.submit(json!([{"op": "panic", "text": "it had from-a-file"}]));
    probe.logs("it had [redacted]");
    assert!(probe.host.stop().success());

    let secrets =
        ["from-a-file", "from-a-secret", "from-a-patch", "from-a-query", "from-the-server", "z-9", "eyJhbGci"];
    assert_hidden(folder.path(), &secrets);
    assert_same(folder.path(), "replay r");
}

#[test]
fn a_recording_keeps_to_its_limit_and_goes_on_after_a_crash() {
    let (cluster, folder) = (Cluster::shared(), TempDir::new().unwrap());
    let dir = folder.path();
    cluster.namespace("rotated");
    let mut probe = Probe { host: Host::new(cluster), name: "rotated" };
    probe.host.install("rotated", "probe", "", &["rotated"]);
    record(&mut probe.host, dir, &["--record-limit", "1Mi"]);
    let padded = |length: usize| json!([{"op": "log", "body": "x ".repeat(length / 2)}]);
    (0..12).for_each(|_| _ = probe.run(padded(100_000)));
    probe.run(padded(600_000));
    probe.logs("larger than half of --record-limit");
    until("the gap to be noted", || fs::read_to_string(dir.join("r")).unwrap().contains(r#""type":"gap""#));
    probe.host.kill();
    let mut sizes: Vec<_> = fs::read_dir(dir).unwrap().map(|file| file.unwrap().metadata().unwrap().len()).collect();
    sizes.sort_unstable();
    assert!(sizes.len() == 2 && (400_000..=512 << 10).contains(&sizes[1]), "{sizes:?}");
    assert_same(dir, "replay r.1");

    let whole = fs::read_to_string(dir.join("r")).unwrap();
    fs::write(dir.join("r"), format!(r#"{whole}{{"type":"reconcile","plu"#)).unwrap();
    let text = assert_same(dir, "replay r");
    assert!(text.contains("is cut short") && text.contains("had to leave out") && text.contains("r.1"), "{text}");
    record(&mut probe.host, dir, &[]);
    probe.run(json!([]));
    assert!(probe.host.stop().success());
    let resumed = fs::read_to_string(dir.join("r")).unwrap();
    assert!(resumed.len() > whole.len() && resumed.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    assert!(!assert_same(dir, "replay r").contains("is cut short"));
}

/// `tests/recordings` holds what earlier releases wrote. Add to it, and never change what is there.
#[test]
fn a_recording_of_format_1_replays_however_it_was_saved() {
    let folder = TempDir::new().unwrap();
    fs::copy(module("mirror"), folder.path().join("mirror.wasm")).unwrap();
    let text = fs::read_to_string(root().join("tests/recordings/format-1.jsonl")).unwrap();
    let extended = text.replace(r#"{"call":"#, r#"{"new":1,"call":"#) + "{\"type\":\"new\"}\n";
    for text in [text.clone(), format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")), extended] {
        fs::write(folder.path().join("r"), text).unwrap();
        assert_eq!(run(folder.path(), "replay r mirror.wasm"), (true, "4 replayed: 4 the same, 0 different\n".into()));
    }
}

#[test]
fn each_mistake_gets_one_message_with_the_way_out() {
    let folder = TempDir::new().unwrap();
    let (dir, text) = (folder.path(), fs::read_to_string(root().join("tests/recordings/format-1.jsonl")).unwrap());
    fs::copy(module("mirror"), dir.join("other.wasm")).unwrap();
    let lines: Vec<_> = text.lines().collect();
    for (file, text) in [
        ("r", text.replace("sha256:", "sha256:0")),
        ("notes", "my notes\n".into()),
        ("later", text.replace(r#""version":1"#, r#""version":2"#)),
        ("damaged", [lines[0], "{", lines[1]].join("\n")),
        ("empty", format!("{}\n", lines[0])),
        ("two", text.clone() + &text.replace(r#":"mirror""#, r#":"second""#)),
    ] {
        fs::write(dir.join(file), text).unwrap();
    }
    altered_mirror(&dir.join("other.wasm"), "belongs to something else", "belongs to somebody else.");
    for (line, expected) in [
        ("replay absent", "cannot read absent"),
        ("replay notes", "notes is not a recording"),
        ("replay later", "has format 2"),
        ("replay damaged", "damaged:2: the line is damaged"),
        ("replay empty", "has no reconciles"),
        ("replay r", "name a build: davit replay r mirror.wasm"),
        ("replay r --plugin other", "it has mirror"),
        ("replay r --key other", "no reconcile of the key \"other\""),
        ("replay two other.wasm", "the plugins mirror, second; say with --plugin"),
        ("run . --listen 127.0.0.1:0 --record notes", "notes exists and is not a recording"),
        ("run . --listen 127.0.0.1:0 --record .", "is not a regular file"),
        ("dev . --listen 127.0.0.1:0 --record absent/r", "cannot record to absent/r"),
    ] {
        let (succeeded, text) = run(dir, line);
        assert!(!succeeded && text.contains(expected) && text.lines().count() == 1, "{line}: {text}");
    }
    assert_eq!(fs::read_to_string(dir.join("notes")).unwrap(), "my notes\n");
}
