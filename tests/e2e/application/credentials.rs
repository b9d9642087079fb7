//! Tokens and GitHub Apps: rotation, refusal, and secrecy.

use std::fs;

use davit_tests::{Cluster, root, until};
use serde_json::{Value, json};

use super::{Site, TOKEN};

fn key(file: &str) -> String {
    fs::read_to_string(root().join("plugins/application/scenarios").join(file)).unwrap()
}

/// No bearer that GitHub has seen, and no line of the key, is in the log, the status, an event or a record.
#[track_caller]
fn assert_nothing_leaked(site: &Site) {
    let objects = Value::from([site.events(), site.records()].concat());
    let shown = format!("{} {} {objects}", site.host.log(), site.host.status());
    let bearers: Vec<_> = site.github.state().requests.iter().map(|request| request.bearer.clone()).collect();
    let pem = key("_key.pem") + &key("_key-pkcs8.pem");
    for secret in bearers.iter().map(String::as_str).chain(pem.lines().filter(|line| line.len() == 64)) {
        assert!(!shown.contains(secret), "{secret} is in {shown}");
    }
}

#[test]
fn an_app_signs_in_once_and_again_when_its_token_is_revoked_or_its_key_replaced() {
    let mut site = Site::new(Cluster::shared(), "argo-app");
    site.github.install_app(12, 55, &key("_key.pem"));
    site.host.put("key.pem", key("_key.pem"));
    site.install(json!({"appId": 12, "installationId": 55}), json!({"privateKey": {"file": "key.pem"}}));
    site.host.variables = vec![("DAVIT_LOG", "debug".into())];
    site.host.start();
    let exchanges = || site.github.state().requests.iter().filter(|request| request.path.starts_with("/app/")).count();

    site.begin_sync("shop", true);
    site.expect(&["Sync started"], &["queued"]);
    assert_eq!(exchanges(), 1);

    site.github.state().tokens.clear();
    site.end_sync("shop", "Succeeded", "Progressing");
    site.expect(&["Sync started", "Sync succeeded"], &["queued", "in_progress"]);
    assert_eq!((exchanges(), site.github.refusals()), (2, vec![401]));

    site.host.put("key.pem", format!("\u{feff}{}", key("_key-pkcs8.pem").replace('\n', "\r\n")));
    site.end_sync("shop", "Succeeded", "Healthy");
    site.expect(&["Sync started", "Sync succeeded", "Healthy"], &["queued", "in_progress", "success"]);
    assert_eq!((exchanges(), site.github.refusals()), (3, vec![401]));
    assert!(site.events().iter().all(|event| event["type"] == "Normal"));
    assert_nothing_leaked(&site);
}

#[test]
fn a_token_is_rotated_in_a_file_or_a_secret_without_a_restart() {
    let sources = [
        ("argo-file", json!({"file": "token"})),
        ("argo-secret", json!({"secret": {"namespace": "argo-secret", "name": "github", "key": "token"}})),
    ];
    for (name, source) in sources {
        let mut site = Site::new(Cluster::shared(), name);
        let store = |site: &Site, token: &str| {
            site.host.put("token", token);
            let metadata = json!({"namespace": name, "name": "github"});
            let secret =
                json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"token": token}});
            site.host.cluster.apply(secret);
        };
        store(&site, TOKEN);
        site.install(json!({}), json!({"token": source}));
        site.host.variables = vec![("DAVIT_LOG", "debug".into())];
        site.host.start();
        site.begin_sync("shop", false);
        site.expect(&["Sync started"], &[]);

        site.github.state().tokens = ["second-personal-token".into()].into();
        site.end_sync("shop", "Succeeded", "Progressing");
        let is_refusal = |event: &Value| event["message"].as_str().unwrap().contains("401: Bad credentials");
        until("a warning", || site.events().iter().any(is_refusal));
        store(&site, "second-personal-token");
        site.expect(&["Sync started", "Sync succeeded"], &[]);
        assert_nothing_leaked(&site);
    }
}

#[test]
fn an_unreadable_key_makes_the_plugin_invalid_until_it_is_mended() {
    let mut site = Site::new(Cluster::shared(), "argo-invalid");
    site.github.install_app(12, 55, &key("_key.pem"));
    site.install(json!({"appId": 12, "installationId": 55}), json!({"privateKey": {"file": "key.pem"}}));
    site.begin_sync("shop", false);
    site.host.start();
    let reason = site.host.wait_for(site.name, "Invalid");
    assert!(reason.starts_with("secrets.privateKey: ") && reason.contains("key.pem"), "{reason}");

    site.host.kill();
    let whole = key("_key.pem");
    let damaged: Vec<_> = whole.lines().enumerate().filter(|(number, _)| *number != 5).map(|(_, line)| line).collect();
    site.host.put("key.pem", damaged.join("\n"));
    site.host.start();
    let reason = site.host.wait_for(site.name, "Invalid");
    assert_eq!(reason, "secrets.privateKey: is not an RSA key in PKCS#1 or PKCS#8");
    assert_eq!((site.records().len(), site.github.state().requests.len()), (0, 0));

    site.host.put("key.pem", whole);
    site.host.wait_for(site.name, "Running");
    site.expect(&["Sync started"], &[]);
    assert_nothing_leaked(&site);
}
