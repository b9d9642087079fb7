//! Secrets, HTTP and DNS.

use std::fs;

use davit_tests::{Cluster, becomes};
use serde_json::json;

use crate::probe::{Probe, SECRETS, causes};

#[test]
fn only_granted_origins_and_names_are_reached() {
    // Any HTTP server on loopback will do, and a proxy counts its requests.
    let server = davit_tests::Host::new(Cluster::shared());
    server.proxy.inject(|_| Some(davit_tests::Fault::Reply(302, String::new())));
    let (origin, port) = (server.proxy.url(), server.proxy.url().rsplit(':').next().unwrap().to_owned());
    let probe = Probe::start("reaching", json!({"http": [origin], "dns": ["localhost"]}));
    let get = |url: String| json!({"op": "http", "text": url});
    let results = probe.run(json!([
        get(format!("{origin}/a")),
        get(format!("http://localhost:{port}/b")),
        get(format!("https://127.0.0.1:{port}/c")),
        {"op": "resolve", "text": "localhost"},
        {"op": "resolve", "text": "a.localhost"},
    ]));
    assert_eq!(causes(results), json!([302, "Denied", "Denied", true, "Denied"]));

    let probe = Probe::start("reaching-wide", json!({"http": [format!("http://*:{port}")]}));
    let results = probe.run(json!([get(format!("{origin}/d")), get(format!("http://localhost:{port}/e"))]));
    assert!(
        results
            .as_array()
            .unwrap()
            .iter()
            .all(|result| result["message"].as_str().unwrap().contains("private or local")),
        "{results}"
    );
    assert_eq!(server.proxy.seen(|_| true).len(), 1);
}

#[test]
fn secrets_come_from_files_the_environment_and_secrets_and_stay_out_of_the_log() {
    let secrets = json!({
        "file": {"file": "token"},
        "env": {"env": "DAVIT_CACHE"},
        "object": {"secret": {"namespace": "confiding", "name": "a", "key": "k"}},
    });
    let probe = Probe::start_on(Cluster::shared(), "confiding", json!({"secrets": secrets}));
    let read = |name: &str| causes(probe.run(json!([{"op": "secret", "text": name}])))[0].take();
    assert_eq!(
        [read("file"), read("object"), read("unlisted")],
        [json!("Unavailable"), json!("Unavailable"), json!(null)]
    );
    for value in ["first-value", "rotated-value"] {
        fs::write(probe.host.file("token"), value).unwrap();
        probe.put(SECRETS, "a", json!({"stringData": {"k": value}}));
        let expected = json!(format!("{} bytes: [redacted]", value.len()));
        assert_eq!(read("file"), expected);
        becomes(|| read("object"), expected);
    }
    probe.host.proxy.forget();
    probe.run(vec![json!({"op": "secret", "text": "object"}); 50].into());
    // One, or two if the value grew old meanwhile.
    assert!(probe.host.proxy.seen(|seen| seen.path.ends_with("/secrets/a")).len() <= 2);
    assert!(read("env").as_str().unwrap().ends_with(" bytes: [redacted]"));
}
