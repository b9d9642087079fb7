//! The `networkpolicy` plugin. There is one `garden` and one Endpoints `default/kubernetes` in a cluster, so the worked
//! examples run in order, each from where the last left off. Their numbers are those of the plugin's unit tests.

use davit_tests::{Cluster, Host, Seen, becomes, eventually, until};
use serde_json::{Value, json};

const PLUGIN: &str = "networkpolicy";
const SHOOT: &str = "shoot--blue--web";
const ROLE: &str = "gardener.cloud/role";

const DENY: &str = "deny-all";
const API_SERVER: &str = "allow-to-runtime-apiserver";
const PUBLIC: &str = "allow-to-public-networks";
const PRIVATE: &str = "allow-to-private-networks";
const BLOCKED: &str = "allow-to-blocked-cidrs";
const DNS: &str = "allow-to-dns";
const ALL: [&str; 6] = [DENY, API_SERVER, PUBLIC, PRIVATE, BLOCKED, DNS];

const TWO_SERVERS: &str = "172.20.0.4/32; 172.20.0.5/32; TCP 6443";
const PUBLIC_V4: &str = "0.0.0.0/0 - 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10";
const PUBLIC_V6: &str = "::/0 - fe80::/10 fc00::/7";
const TEN: &str = "10.0.0.0/8 - 10.40.0.0/16 10.41.0.0/20";
const NODES: &str = "172.16.0.0/12 - 172.20.0.0/22";
const PRIVATE_V6: &str = "fe80::/10; fc00::/7";

#[test]
fn worked_examples() {
    let cluster = Cluster::fresh();
    let mut host = Host::new(&cluster);
    set_endpoints(&host, "addresses", &["172.20.0.4", "172.20.0.5"]);
    install(&host, json!({}), &[]);
    host.start();

    example_1_garden_gets_all_six_in_six_writes(&host);
    examples_2_3_public_and_private_networks(&host);
    example_4_labels_choose_the_policies(&host);
    example_5_only_annotated_policies_are_deleted(&host);
    example_12_a_new_api_server_reaches_those_who_need_it(&host);
    example_13_no_ready_address_opens_nothing(&host);
    example_7_a_missing_cluster_holds_back_one_policy(&host);
    example_6_the_networks_of_a_shoot_are_barred(&host);
    example_14_changes_by_others_are_undone(&host);
    example_14_a_terminating_namespace_is_left_alone(&host);
    example_8_an_ipv6_cluster(&host);
    example_9_a_dual_stack_cluster(&host);
    example_10_a_whole_private_range_is_blocked(&host);
    example_15_bad_settings_are_refused_by_name(&host);
    example_11_the_resolver_adds_a_rule(&host);
    a_restart_writes_nothing(&mut host);
    namespaces_outside_the_grant_are_passed_over(&mut host);
}

fn example_1_garden_gets_all_six_in_six_writes(host: &Host) {
    quiet(host);
    host.cluster.namespace("garden");
    expect_policies(host, "garden", &ALL);
    assert_eq!(rules(host, "garden", API_SERVER), [TWO_SERVERS]);
    assert_eq!(rules(host, "garden", BLOCKED), ["198.51.100.7/32"]);
    assert_eq!(rules(host, "garden", DNS), [dns_rule("10.41.0.10/32")]);

    assert_eq!(policy(host, "garden", DENY)["spec"], deny_all());
    for (name, label) in
        ALL[1..].iter().zip(["runtime-apiserver", "public-networks", "private-networks", "blocked-cidrs", "dns"])
    {
        let (policy, label) = (policy(host, "garden", name), format!("networking.gardener.cloud/to-{label}"));
        assert_eq!(policy["spec"]["podSelector"], json!({"matchLabels": {&label: "allowed"}}));
        assert_eq!(policy["spec"]["policyTypes"], json!(["Egress"]));
        assert!(policy["metadata"]["annotations"]["gardener.cloud/description"].as_str().unwrap().contains(&label));
    }
    for (position, app) in ["kube-dns", "node-local-dns"].into_iter().enumerate() {
        let peer = json!({
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}},
            "podSelector": {"matchExpressions": [{"key": "k8s-app", "operator": "In", "values": [app]}]},
        });
        assert_eq!(policy(host, "garden", DNS)["spec"]["egress"][0]["to"][position], peer);
    }

    another_pass(host, "garden");
    assert_eq!(writes(host), ALL.map(|name| path("garden", name)));
}

fn examples_2_3_public_and_private_networks(host: &Host) {
    assert_eq!(rules(host, "garden", PUBLIC), [format!("{PUBLIC_V4} 198.51.100.7/32; {PUBLIC_V6}")]);
    assert_eq!(rules(host, "garden", PRIVATE), [&format!("{TEN}; {NODES}; 192.168.0.0/16; 100.64.0.0/10"), PRIVATE_V6]);
}

fn example_4_labels_choose_the_policies(host: &Host) {
    label(host, "mesh", json!({ROLE: "istio-ingress"}));
    label(host, "edge", json!({"handler.exposureclass.gardener.cloud/name": "internet"}));
    expect_policies(host, "mesh", &[DENY, API_SERVER, DNS]);
    expect_policies(host, "edge", &[DENY, DNS]);
}

fn example_5_only_annotated_policies_are_deleted(host: &Host) {
    host.cluster.namespace("shop");
    let own = host.cluster.apply(json!({
        "apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy",
        "metadata": {"namespace": "shop", "name": DENY}, "spec": {"podSelector": {}, "policyTypes": ["Ingress"]},
    }));
    label(host, "tools", json!({ROLE: "extension"}));
    expect_policies(host, "tools", &ALL);

    quiet(host);
    label(host, "tools", json!({ROLE: "istio-system"}));
    expect_policies(host, "tools", &[DENY, API_SERVER, DNS]);
    label(host, "tools", json!({}));
    expect_policies(host, "tools", &[]);
    another_pass(host, "shop");
    assert_eq!(writes(host), [PUBLIC, PRIVATE, BLOCKED, DENY, API_SERVER, DNS].map(|name| path("tools", name)));
    assert_eq!(policy(host, "shop", DENY), own);
}

fn example_12_a_new_api_server_reaches_those_who_need_it(host: &Host) {
    quiet(host);
    set_endpoints(host, "addresses", &["172.20.0.4", "172.20.0.5", "172.20.0.6"]);
    for namespace in ["garden", "mesh"] {
        becomes(|| rules(host, namespace, API_SERVER), ["172.20.0.4/32; 172.20.0.5/32; 172.20.0.6/32; TCP 6443"]);
    }
    host.settle(PLUGIN);
    let mut written = writes(host);
    written.sort();
    assert_eq!(written, [path("garden", API_SERVER), path("mesh", API_SERVER)]);
}

fn example_13_no_ready_address_opens_nothing(host: &Host) {
    set_endpoints(host, "notReadyAddresses", &["172.20.0.4", "172.20.0.5"]);
    for namespace in ["garden", "mesh"] {
        becomes(|| rules(host, namespace, API_SERVER), [""; 0]);
    }
    // The server drops an empty list, which must not then look like a difference.
    quiet(host);
    another_pass(host, "garden");
    assert_eq!(writes(host), [""; 0]);
    assert_eq!(policy(host, "garden", API_SERVER)["spec"]["policyTypes"], json!(["Egress"]));

    set_endpoints(host, "addresses", &["172.20.0.4", "172.20.0.5"]);
    becomes(|| rules(host, "garden", API_SERVER), [TWO_SERVERS]);
}

fn example_7_a_missing_cluster_holds_back_one_policy(host: &Host) {
    label(host, SHOOT, json!({ROLE: "shoot"}));
    becomes(
        || controller(host, "policies")["lastError"].to_string().contains("Cluster shoot--blue--web does not"),
        true,
    );
    expect_policies(host, SHOOT, &[DENY, API_SERVER, PUBLIC, BLOCKED, DNS]);
    set_shoot(host, json!({}));
    expect_policies(host, SHOOT, &ALL);
}

fn example_6_the_networks_of_a_shoot_are_barred(host: &Host) {
    set_shoot(host, json!({"nodes": ["10.180.0.0/16", "10.181.0.0/16"]}));
    let v4 = format!("{TEN} 10.180.0.0/16 10.181.0.0/16; {NODES}; 192.168.0.0/16; 100.64.0.0/10 - 100.96.0.0/11");
    becomes(|| rules(host, SHOOT, PRIVATE), [&v4, PRIVATE_V6]);
}

fn example_14_changes_by_others_are_undone(host: &Host) {
    let metadata =
        json!({"labels": {"team": "red"}, "annotations": {"note": "mine", "gardener.cloud/description": null}});
    let spec = json!({"podSelector": {"matchLabels": {"a": "b"}}, "ingress": [{"ports": [{"port": "http"}]}]});
    host.cluster.patch(&path("garden", DENY), json!({"metadata": metadata, "spec": spec}));
    becomes(|| policy(host, "garden", DENY)["spec"].take(), deny_all());
    let metadata = policy(host, "garden", DENY)["metadata"].take();
    assert_eq!((&metadata["labels"]["team"], &metadata["annotations"]["note"]), (&json!("red"), &json!("mine")));
    assert!(metadata["annotations"]["gardener.cloud/description"].is_string());

    let spec = policy(host, "garden", DNS)["spec"].take();
    let mut widened = spec.clone();
    widened["egress"][0]["ports"][0]["endPort"] = json!(9999);
    host.cluster.patch(&path("garden", DNS), json!({"spec": widened}));
    becomes(|| policy(host, "garden", DNS)["spec"].take(), spec);

    host.cluster.delete(&path("garden", DENY));
    becomes(|| policy(host, "garden", DENY)["spec"].take(), deny_all());
}

fn example_14_a_terminating_namespace_is_left_alone(host: &Host) {
    quiet(host);
    let errors = count(host, "errors");
    host.cluster.delete("/api/v1/namespaces/edge");
    becomes(|| host.cluster.get("/api/v1/namespaces/edge"), Value::Null);
    host.settle(PLUGIN);
    assert_eq!((writes(host), count(host, "errors")), (vec![], errors));
}

fn example_8_an_ipv6_cluster(host: &Host) {
    let networks =
        json!({"ipFamilies": ["IPv6"], "pods": ["2001:db8:a::/48"], "services": ["fd00:77::/112"], "nodes": []});
    install(host, networks, &[]);
    becomes(|| rules(host, "garden", DNS), [dns_rule("fd00:77::a/128")]);
    let public = format!("{PUBLIC_V4} 198.51.100.7/32; {PUBLIC_V6} 2001:db8:a::/48 fd00:77::/112");
    assert_eq!(rules(host, "garden", PUBLIC), [public]);
    let v4 = "10.0.0.0/8; 172.16.0.0/12; 192.168.0.0/16; 100.64.0.0/10";
    assert_eq!(rules(host, "garden", PRIVATE), [v4, &format!("{PRIVATE_V6} - fd00:77::/112")]);
}

fn example_9_a_dual_stack_cluster(host: &Host) {
    install(host, json!({"ipFamilies": ["IPv4", "IPv6"], "services": ["10.41.0.0/20", "fd00:77::/112"]}), &[]);
    becomes(|| rules(host, "garden", DNS), [dns_rule("10.41.0.10/32; fd00:77::a/128")]);
    let expected = [format!("{TEN}; {NODES}; 192.168.0.0/16; 100.64.0.0/10"), format!("{PRIVATE_V6} - fd00:77::/112")];
    assert_eq!(rules(host, "garden", PRIVATE), expected);
}

fn example_10_a_whole_private_range_is_blocked(host: &Host) {
    let blocked = ["192.168.0.0/16", "192.168.9.0/24"];
    install(host, json!({"blockCIDRs": blocked}), &[]);
    becomes(|| rules(host, "garden", BLOCKED), blocked);
    assert_eq!(rules(host, "garden", PUBLIC), [format!("{PUBLIC_V4} 192.168.9.0/24; {PUBLIC_V6}")]);
    assert_eq!(rules(host, "garden", PRIVATE), [&format!("{TEN}; {NODES}; 100.64.0.0/10"), PRIVATE_V6]);
}

fn example_15_bad_settings_are_refused_by_name(host: &Host) {
    for (changes, expected) in [
        (json!({"services": ["10.41.0.0/29"]}), "services[0]: 10.41.0.0/29 is too small"),
        (json!({"blockCIDRs": ["10.0.0.0/8", "10.0.0.1"]}), "blockCIDRs[1]: "),
        (json!({"additionalNamespaceSelectors": [{"matchLabels": {"a b": "c"}}]}), "additionalNamespaceSelectors[0]: "),
        (json!({"concurrency": 0}), "concurrency: "),
    ] {
        host.put("networkpolicy.yaml", yaml(changes) + &grants(host));
        until(expected, || host.plugin(PLUGIN)["refused"].to_string().contains(expected));
        assert_eq!(host.plugin(PLUGIN)["state"], "Running");
    }
}

/// Failed lookups are left to the unit tests: a name that does not resolve would be asked for beyond loopback.
fn example_11_the_resolver_adds_a_rule(host: &Host) {
    install(host, json!({"apiServerHost": "localhost"}), &[]);
    for namespace in ["garden", "mesh", SHOOT] {
        let rules =
            eventually("a second rule", || Some(rules(host, namespace, API_SERVER)).filter(|rules| rules.len() == 2));
        assert_eq!(rules[0], TWO_SERVERS);
        assert!(["127.0.0.1/32; TCP 443", "127.0.0.1/32; ::1/128; TCP 443"].contains(&&*rules[1]), "{rules:?}");
    }
}

/// The resolver's answer is lost too, which must not take its rule away for a moment.
fn a_restart_writes_nothing(host: &mut Host) {
    host.settle(PLUGIN);
    restart(host);
    until("a lookup", || controller(host, "resolver")["reconciles"].as_u64() > Some(0));
    host.settle(PLUGIN);
    assert_eq!((writes(host), count(host, "errors")), (vec![], 0));
}

fn namespaces_outside_the_grant_are_passed_over(host: &mut Host) {
    let isolated = json!({"additionalNamespaceSelectors": [{"matchLabels": {"isolated": "true"}}]});
    host.cluster.namespace("team-a");
    install(host, isolated.clone(), &["team-a"]);
    restart(host);
    label(host, "team-b", json!({"isolated": "true"}));
    label(host, "team-a", json!({"isolated": "true"}));
    expect_policies(host, "team-a", &ALL);
    host.settle(PLUGIN);
    assert_eq!((writes(host), count(host, "errors")), (ALL.map(|name| path("team-a", name)).into(), 0));

    install(host, isolated, &["team-a", "team-b"]);
    expect_policies(host, "team-b", &ALL);
}

/// The plugin's YAML: the usual settings, with these changes.
fn yaml(changes: Value) -> String {
    let mut settings = json!({
        "ipFamilies": ["IPv4"], "pods": ["10.40.0.0/16"], "services": ["10.41.0.0/20"], "nodes": ["172.20.0.0/22"],
        "blockCIDRs": ["198.51.100.7/32"], "watchClusters": true,
    });
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    format!("settings: {settings}\n")
}

/// What `davit grant` added to the one line of [`yaml`].
fn grants(host: &Host) -> String {
    std::fs::read_to_string(host.file("networkpolicy.yaml")).unwrap().split_once('\n').unwrap().1.into()
}

fn install(host: &Host, changes: Value, namespaces: &[&str]) {
    host.install(PLUGIN, PLUGIN, &yaml(changes), namespaces);
}

/// Restarts the host, and waits until it has been through every namespace.
fn restart(host: &mut Host) {
    assert!(host.stop().success());
    host.proxy.forget();
    host.start();
    let namespaces = host.cluster.list("/api/v1/namespaces").len() as u64;
    until("a pass for each namespace", || count(host, "reconciles") >= namespaces);
}

/// Makes the namespace, with these labels in place of those that it was last given.
fn label(host: &Host, namespace: &str, labels: Value) {
    host.cluster
        .apply(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}}));
}

/// Has the plugin go over a namespace again, by a change that means nothing to it.
fn another_pass(host: &Host, namespace: &str) {
    host.settle(PLUGIN);
    let before = count(host, "reconciles");
    host.cluster.patch(
        &format!("/api/v1/namespaces/{namespace}"),
        json!({"metadata": {"labels": {"pass": before.to_string()}}}),
    );
    until("another pass", || count(host, "reconciles") > before);
    host.settle(PLUGIN);
}

fn set_endpoints(host: &Host, state: &str, addresses: &[&str]) {
    let addresses: Value = addresses.iter().map(|ip| json!({"ip": ip})).collect();
    host.cluster.apply(json!({
        "apiVersion": "v1", "kind": "Endpoints", "metadata": {"namespace": "default", "name": "kubernetes"},
        "subsets": [{state: addresses, "ports": [{"name": "https", "port": 6443}]}],
    }));
}

fn set_shoot(host: &Host, networks_in_status: Value) {
    let shoot = json!({
        "apiVersion": "core.gardener.cloud/v1beta1", "kind": "Shoot",
        "spec": {"networking": {"nodes": "10.180.0.0/16", "pods": "100.96.0.0/11"}},
        "status": {"networking": networks_in_status},
    });
    host.cluster.apply(json!({
        "apiVersion": "extensions.gardener.cloud/v1alpha1", "kind": "Cluster", "metadata": {"name": SHOOT},
        "spec": {"cloudProfile": {}, "seed": {}, "shoot": shoot},
    }));
}

fn path(namespace: &str, name: &str) -> String {
    format!("/apis/networking.k8s.io/v1/namespaces/{namespace}/networkpolicies/{name}")
}

fn policy(host: &Host, namespace: &str, name: &str) -> Value {
    host.cluster.get(&path(namespace, name))
}

/// Waits until the namespace has just these policies, which are in the order of [`ALL`].
#[track_caller]
fn expect_policies(host: &Host, namespace: &str, expected: &[&str]) {
    let names = || {
        let stored = host.cluster.list(path(namespace, "").trim_end_matches('/'));
        Vec::from_iter(ALL.into_iter().filter(|name| stored.iter().any(|policy| policy["metadata"]["name"] == *name)))
    };
    becomes(names, expected);
}

/// Each egress rule as `RANGE - EXCEPTION EXCEPTION; RANGE; PROTOCOL PORT`, with `pods` for a peer that selects them.
fn rules(host: &Host, namespace: &str, name: &str) -> Vec<String> {
    fn each(list: &Value, show: impl Fn(&Value) -> String) -> Vec<String> {
        list.as_array().into_iter().flatten().map(show).collect()
    }
    let peer = |peer: &Value| {
        let range = peer["ipBlock"]["cidr"].as_str().unwrap_or("pods");
        let except = each(&peer["ipBlock"]["except"], |range| range.as_str().unwrap().into());
        if except.is_empty() { range.into() } else { format!("{range} - {}", except.join(" ")) }
    };
    let port = |port: &Value| format!("{} {}", port["protocol"].as_str().unwrap(), port["port"]);
    let rule = |rule: &Value| [each(&rule["to"], peer), each(&rule["ports"], port)].concat().join("; ");
    each(&policy(host, namespace, name)["spec"]["egress"], rule)
}

fn deny_all() -> Value {
    json!({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]})
}

fn dns_rule(services: &str) -> String {
    format!("pods; pods; 169.254.20.10/32; fd30:1319:f1e:230b::1/128; {services}; UDP 53; TCP 53; UDP 8053; TCP 8053")
}

fn controller(host: &Host, name: &str) -> Value {
    let plugin = host.plugin(PLUGIN);
    plugin["controllers"].as_array().into_iter().flatten().find(|one| one["name"] == name).cloned().unwrap_or_default()
}

fn count(host: &Host, counter: &str) -> u64 {
    controller(host, "policies")[counter].as_u64().unwrap_or_default()
}

/// Waits for the plugin to be idle, and forgets its requests.
fn quiet(host: &Host) {
    host.settle(PLUGIN);
    host.proxy.forget();
}

/// The paths written to, the host's Leases aside.
fn writes(host: &Host) -> Vec<String> {
    host.proxy.seen(Seen::is_write).into_iter().map(|seen| seen.path).filter(|path| !path.contains("/leases")).collect()
}
