//! Probes, metrics and logs.

use std::{fs, fs::File, net::TcpStream};

use davit_tests::{Cluster, becomes, block_on, davit, output, root, tool, until};
use serde_json::{Value, json};

use super::{outcome, token};
use crate::probe::{Probe, SECRETS, all};

fn get(client: &reqwest::Client, url: &str, token: &str) -> (u16, String) {
    let request = if token.is_empty() { client.get(url) } else { client.get(url).bearer_auth(token) };
    block_on(async {
        let response = request.send().await.unwrap();
        (response.status().as_u16(), response.text().await.unwrap())
    })
}

#[test]
fn promtool_accepts_the_metrics_and_the_rules_and_dashboard_use_only_those() {
    let settings = json!({"rights": [all("secrets")], "watches": [{"kind": SECRETS}]});
    let probe =
        Probe::installed(Cluster::shared(), "measured", json!({"settings": settings})).started(&["--log-format=json"]);
    let write = json!({"op": "apply", "kind": SECRETS, "body": {"metadata": {"namespace": "measured", "name": "a"}}});
    let script = probe.submit(json!([write, write, {"op": "get", "kind": SECRETS, "key": "default/a"}]));
    becomes(|| probe.controller("script")["reconciles"].take(), 1);
    let client = probe.host.cluster.admin().anonymous();
    let page = |path: &str| get(client, &format!("http://{}{path}", probe.host.address()), "");
    assert_eq!([page("/healthz"), page("/readyz")], [(200, "ok".into()), (200, "ok".into())]);

    let (_, metrics) = page("/metrics");
    for line in [
        r#"controller_runtime_reconcile_total{plugin="measured",controller="script",result="success"} 1"#,
        r#"controller_runtime_reconcile_time_seconds_count{plugin="measured",controller="script"} 1"#,
        r#"leader_election_master_status{name="davit-measured",plugin="measured"} 1"#,
        r#"davit_writes_total{plugin="measured"} 1"#,
        r#"davit_skipped_writes_total{plugin="measured"} 1"#,
        r#"davit_denials_total{plugin="measured"} 1"#,
    ] {
        assert!(metrics.lines().any(|it| it == line), "{line} is not in {metrics}");
    }
    assert!(!metrics.contains("davit_guest_cpu_seconds_total{plugin=\"measured\"} 0\n"));
    fs::write(probe.host.beside("metrics"), &metrics).unwrap();
    output(tool("promtool").args(["check", "metrics"]).stdin(File::open(probe.host.beside("metrics")).unwrap()));

    let [alerts, dashboard] =
        ["alerts.yaml", "dashboard.json"].map(|file| root().join("deploy/chart/files").join(file));
    let panels = serde_json::from_slice::<Value>(&fs::read(&dashboard).unwrap()).unwrap()["panels"].take();
    let as_rule = |panel: &Value| json!({"record": format!("p{}", panel["id"]), "expr": panel["targets"][0]["expr"]});
    let rules = json!({"groups": [{"name": "panels", "rules": panels.as_array().unwrap().iter().map(as_rule).collect::<Vec<_>>()}]});
    fs::write(probe.host.beside("panels"), rules.to_string().replace("$__rate_interval", "5m")).unwrap();
    output(tool("promtool").args(["check", "rules"]).arg(&alerts).arg(probe.host.beside("panels")));
    let texts = [alerts, dashboard].map(|file| fs::read_to_string(file).unwrap()).concat();
    let words = texts.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    for name in words.filter(|word| word.contains('_') && !word.starts_with('_')) {
        let is_function = ["min_over_time", "histogram_quantile", "label_values"].contains(&name);
        assert!(is_function || metrics.contains(&format!("\n{name}")), "there is no metric {name}");
    }

    let lines: Vec<Value> = probe.host.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let said = lines.iter().find(|line| line["message"].as_str().unwrap().contains(" gave ")).unwrap();
    assert_eq!([&said["plugin"], &said["key"], &said["level"]], ["measured", &probe.key(&script), "INFO"]);
}

#[test]
fn off_loopback_all_but_the_probes_need_tls_and_a_token_with_the_right() {
    let (cluster, name) = (Cluster::shared(), "exposed");
    let probe = Probe::installed(cluster, name, json!({}));
    let [chain, key] = ["tls.crt", "tls.key"].map(|file| probe.host.beside(file).to_str().unwrap().to_owned());
    let renew = || {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap();
        fs::write(&chain, made.cert.pem()).and(fs::write(&key, made.signing_key.serialize_pem())).unwrap();
        let authority = reqwest::Certificate::from_der(made.cert.der()).unwrap();
        reqwest::Client::builder().no_proxy().tls_certs_only([authority]).build().unwrap()
    };
    let client = renew();
    let probe = probe.started(&["--listen=0.0.0.0:0", "--tls-cert-file", &chain, "--tls-private-key-file", &key]);
    let log = probe.host.log();
    let address = format!("127.0.0.1:{}", log.split_once("address=0.0.0.0:").unwrap().1.lines().next().unwrap());
    cluster.apply_yaml(
        "{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: exposed, name: scraper}}\n---\n\
         {apiVersion: v1, kind: ServiceAccount, metadata: {namespace: exposed, name: stranger}}\n---\n\
         {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: exposed},\
          rules: [{nonResourceURLs: [/metrics, /status], verbs: [get]}]}\n---\n\
         {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: exposed},\
          roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: exposed},\
          subjects: [{kind: ServiceAccount, namespace: exposed, name: scraper}]}",
    );
    let [scraper, stranger] = ["scraper", "stranger"].map(|account| token(cluster, name, account));
    until("the role", || get(&client, &format!("https://{address}/metrics"), &scraper).0 == 200);
    // Connections that say nothing must not keep the probes out.
    let _idle: Vec<_> = (0..300).map(|_| TcpStream::connect(&address).unwrap()).collect();
    let client = renew();
    for (scheme, path, token, code) in [
        ("http", "/healthz", "", 200),
        ("https", "/readyz", "", 200),
        ("http", "/metrics", &*scraper, 403),
        ("http", "/status", "", 403),
        ("https", "/metrics", "", 401),
        ("https", "/metrics", "forged", 401),
        ("https", "/metrics", &stranger, 403),
        ("https", "/explain", &scraper, 403),
        ("https", "/metrics", &scraper, 200),
    ] {
        assert_eq!(get(&client, &format!("{scheme}://{address}{path}"), token).0, code, "{scheme} {path}");
    }
    let reviews = probe.host.proxy.seen(|seen| seen.path.ends_with("tokenreviews")).len();
    get(&client, &format!("https://{address}/metrics"), &scraper);
    assert_eq!(probe.host.proxy.seen(|seen| seen.path.ends_with("tokenreviews")).len(), reviews);

    let status = ["status", "--address", &format!("https://{address}"), "--certificate-authority", &chain];
    assert!(outcome(davit().args(status)).1.contains("a valid bearer token is needed"));
    assert!(output(davit().args(status).env("DAVIT_TOKEN", &scraper)).contains("Running"));
}
