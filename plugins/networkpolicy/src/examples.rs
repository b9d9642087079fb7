//! Worked examples, on the deciding functions. The end-to-end tests run them under the same numbers.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    cidr::Cidr,
    kinds::{Endpoints, Namespace, NetworkPolicy},
    plan::{self, Step, Wanted},
    policy::Policy,
    resolver::{self, Answer},
    rules,
    settings::Settings,
    spec::Rule,
};

const PUBLIC_V4: &str = "0.0.0.0/0 - 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10";
const PUBLIC_V6: &str = "::/0 - fe80::/10 fc00::/7";
const TEN: &str = "10.0.0.0/8 - 10.40.0.0/16 10.41.0.0/20";
const NODES: &str = "172.16.0.0/12 - 172.20.0.0/22";
const PRIVATE_V6: &str = "fe80::/10; fc00::/7";

fn decode<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn settings(changes: Value) -> Settings {
    let mut settings = json!({
        "ipFamilies": ["IPv4"], "pods": ["10.40.0.0/16"], "services": ["10.41.0.0/20"], "nodes": ["172.20.0.0/22"],
        "blockCIDRs": ["198.51.100.7/32"], "watchClusters": true,
    });
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    decode(settings)
}

fn usual() -> Settings {
    settings(json!({}))
}

fn ipv6_only() -> Settings {
    settings(json!({"ipFamilies": ["IPv6"], "pods": ["2001:db8:a::/48"], "services": ["fd00:77::/112"], "nodes": []}))
}

fn dual_stack() -> Settings {
    settings(json!({"ipFamilies": ["IPv4", "IPv6"], "services": ["10.41.0.0/20", "fd00:77::/112"]}))
}

fn blocking(ranges: &[&str]) -> Settings {
    settings(json!({"blockCIDRs": ranges}))
}

fn endpoints(subsets: Value) -> Endpoints {
    decode(json!({"metadata": {"namespace": "default", "name": "kubernetes"}, "subsets": subsets}))
}

fn subset(state: &str, addresses: &[&str]) -> Value {
    let addresses: Value = addresses.iter().map(|ip| json!({"ip": ip})).collect();
    json!({state: addresses, "ports": [{"name": "https", "protocol": "TCP", "port": 6443}]})
}

fn shoot_networks(shoot: Value) -> Result<Vec<Cidr>, String> {
    let cluster = decode(json!({"metadata": {"name": "shoot--blue--web"}, "spec": {"shoot": shoot}}));
    rules::shoot_networks(&cluster).map_err(|error| error.to_string())
}

/// Each rule as `RANGE - EXCEPTION EXCEPTION; RANGE; PROTOCOL PORT`, with `pods` for a peer that selects them.
fn shown(rules: &[Rule]) -> Vec<String> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
    let peer = |peer: Value| {
        let range = peer["ipBlock"]["cidr"].as_str().unwrap_or("pods");
        let except: Vec<String> = items(&peer["ipBlock"]["except"]).into_iter().map(decode).collect();
        if except.is_empty() { range.into() } else { format!("{range} - {}", except.join(" ")) }
    };
    let port = |port: Value| format!("{} {}", port["protocol"].as_str().unwrap(), port["port"]);
    let rule = |rule: Value| {
        let parts = items(&rule["to"]).into_iter().map(peer).chain(items(&rule["ports"]).into_iter().map(port));
        parts.collect::<Vec<_>>().join("; ")
    };
    items(&json!(rules)).into_iter().map(rule).collect()
}

#[test]
fn examples_1_4_5_12_labels_choose_the_policies() {
    let (role, exposure) = ("gardener.cloud/role", "handler.exposureclass.gardener.cloud/name");
    let all = &[1, 2, 3, 4, 5, 6][..];
    let team = json!([{"matchLabels": {"a": "b"}}, {"matchExpressions": [{"key": "team", "operator": "Exists"}]}]);
    for (case, selectors, labels, expected) in [
        ("example 1", json!([]), json!({"kubernetes.io/metadata.name": "garden"}), all),
        ("example 4, mesh", json!([]), json!({role: "istio-ingress"}), &[1, 2, 6]),
        ("example 4, edge", json!([]), json!({exposure: ""}), &[1, 6]),
        ("example 5, first", json!([]), json!({role: "extension"}), all),
        ("example 5, then", json!([]), json!({role: "istio-system"}), &[1, 2, 6]),
        ("examples 5 and 12, shop", json!([]), json!({}), &[]),
        ("example 6", json!([]), json!({role: "shoot"}), all),
        ("another role", json!([]), json!({role: "project"}), &[]),
        ("a union", json!([]), json!({role: "istio-ingress", exposure: "x"}), &[1, 2, 6]),
        ("a selector", team.clone(), json!({role: "istio-system", "team": "red"}), all),
        ("no selector matches", team, json!({"a": "c"}), &[]),
        ("the empty selector", json!([{}]), json!({}), all),
    ] {
        let settings = settings(json!({"additionalNamespaceSelectors": selectors}));
        let expected: Vec<_> = expected.iter().map(|number| Policy::ALL[number - 1]).collect();
        assert_eq!(Policy::due(&settings, &decode(json!({"metadata": {"labels": labels}}))), expected, "{case}");
    }
}

#[test]
fn examples_1_12_13_the_api_server_is_open_at_its_ready_addresses() {
    let [four, five, six] = ["172.20.0.4", "172.20.0.5", "172.20.0.6"];
    let ready = |addresses: &[&str]| subset("addresses", addresses);
    for (case, subsets, expected) in [
        ("example 1", json!([ready(&[four, five])]), &["172.20.0.4/32; 172.20.0.5/32; TCP 6443"][..]),
        ("example 12", json!([ready(&[four, five, six])]), &["172.20.0.4/32; 172.20.0.5/32; 172.20.0.6/32; TCP 6443"]),
        ("example 13", json!([subset("notReadyAddresses", &[four, five])]), &[]),
        ("repeats", json!([ready(&[five, four, five])]), &["172.20.0.5/32; 172.20.0.4/32; TCP 6443"]),
        (
            "subsets",
            json!([ready(&[four]), ready(&["fd00::4"])]),
            &["172.20.0.4/32; TCP 6443", "fd00::4/128; TCP 6443"],
        ),
        ("no ports", json!([{"addresses": [{"ip": four}]}]), &[]),
    ] {
        assert_eq!(shown(&rules::api_server(&usual(), &endpoints(subsets), &[]).unwrap()), expected, "{case}");
    }
    let error = rules::api_server(&usual(), &endpoints(json!([ready(&["nowhere"])])), &[]).unwrap_err();
    assert_eq!(error.to_string(), r#"Endpoints default/kubernetes lists "nowhere""#);
}

#[test]
fn examples_2_8_10_public_networks_are_all_the_rest() {
    let usual_v4 = format!("{PUBLIC_V4} 198.51.100.7/32");
    for (case, settings, expected) in [
        ("example 2", usual(), vec![format!("{usual_v4}; {PUBLIC_V6}")]),
        ("example 8", ipv6_only(), vec![format!("{usual_v4}; {PUBLIC_V6} 2001:db8:a::/48 fd00:77::/112")]),
        (
            "example 10",
            blocking(&["192.168.0.0/16", "192.168.9.0/24"]),
            vec![format!("{PUBLIC_V4} 192.168.9.0/24; {PUBLIC_V6}")],
        ),
        ("all is blocked", blocking(&["0.0.0.0/0", "::/0"]), vec![]),
    ] {
        assert_eq!(shown(&rules::public(&settings)), expected, "{case}");
    }
}

#[test]
fn examples_3_8_9_10_private_networks_lack_the_barred_ones() {
    let usual_v4 = &*format!("{TEN}; {NODES}; 192.168.0.0/16; 100.64.0.0/10");
    let carved_v6 = &*format!("{PRIVATE_V6} - fd00:77::/112");
    for (case, settings, expected) in [
        ("example 3", usual(), &[usual_v4, PRIVATE_V6][..]),
        ("example 8", ipv6_only(), &["10.0.0.0/8; 172.16.0.0/12; 192.168.0.0/16; 100.64.0.0/10", carved_v6]),
        ("example 9", dual_stack(), &[usual_v4, carved_v6]),
        (
            "example 10",
            blocking(&["192.168.0.0/16", "192.168.9.0/24"]),
            &[&format!("{TEN}; {NODES}; 100.64.0.0/10"), PRIVATE_V6],
        ),
        ("a family is blocked", blocking(&["0.0.0.0/0"]), &[PRIVATE_V6]),
    ] {
        assert_eq!(shown(&rules::private(&settings, &[])), expected, "{case}");
    }
}

#[test]
fn examples_1_10_each_blocked_range_has_a_rule() {
    for ranges in [&["198.51.100.7/32"][..], &["192.168.0.0/16", "192.168.9.0/24"], &[]] {
        assert_eq!(shown(&rules::blocked(&blocking(ranges))), ranges);
    }
}

#[test]
fn examples_1_8_9_dns_is_open_in_each_service_network() {
    for (case, settings, services) in [
        ("example 1", usual(), "10.41.0.10/32"),
        ("example 8", ipv6_only(), "fd00:77::a/128"),
        ("example 9", dual_stack(), "10.41.0.10/32; fd00:77::a/128"),
    ] {
        let peers = format!("pods; pods; 169.254.20.10/32; fd30:1319:f1e:230b::1/128; {services}");
        assert_eq!(shown(&rules::dns(&settings)), [format!("{peers}; UDP 53; TCP 53; UDP 8053; TCP 8053")], "{case}");
    }
}

#[test]
fn example_6_the_networks_of_a_shoot_are_barred_in_their_own_family() {
    let mut shoot = json!({
        "spec": {"networking": {"nodes": "10.180.0.0/16", "pods": "100.96.0.0/11"}},
        "status": {"networking": {"nodes": ["10.180.0.0/16", "10.181.0.0/16"]}},
    });
    let private = |shoot: &Value| shown(&rules::private(&usual(), &shoot_networks(shoot.clone()).unwrap()));
    let v4 = &*format!("{TEN} 10.180.0.0/16 10.181.0.0/16; {NODES}; 192.168.0.0/16; 100.64.0.0/10 - 100.96.0.0/11");
    assert_eq!(private(&shoot), [v4, PRIVATE_V6]);

    shoot["status"]["networking"]["pods"] = json!(["fd00:5::/64"]);
    assert_eq!(private(&shoot), [v4, &format!("{PRIVATE_V6} - fd00:5::/64")]);

    shoot["spec"]["networking"] = Value::Null;
    assert_eq!(private(&shoot), shown(&rules::private(&usual(), &[])));
}

#[test]
fn example_7_without_a_sound_shoot_there_are_no_private_rules() {
    for (shoot, expected) in [
        (json!(null), "has no Shoot"),
        (json!({}), "has no Shoot"),
        (json!({"spec": {"networking": {"pods": "many"}}}), r#""many" is not a CIDR"#),
    ] {
        let error = shoot_networks(shoot).unwrap_err();
        assert!(error.contains(expected) && error.contains("shoot--blue--web"), "{error}");
    }
}

#[test]
fn example_11_an_answer_is_news_once_and_outlives_failed_lookups() {
    let host = "api.example.test";
    let addresses = |texts: &[&str]| texts.iter().map(|text| text.parse().unwrap()).collect::<Vec<_>>();
    let found = addresses(&["203.0.113.9", "203.0.113.10", "203.0.113.9"]);
    let fresh = Answer { host: host.into(), addresses: addresses(&["203.0.113.10", "203.0.113.9"]), announced: false };
    let known = Answer { announced: true, ..fresh.clone() };
    let older = Answer { addresses: addresses(&["203.0.113.1"]), ..known.clone() };
    let foreign = Answer { host: "old.example.test".into(), ..known.clone() };
    for (case, last, found, is_news) in [
        ("no answer yet", None, &[][..], false),
        ("the first answer, or the last was lost", None, &found, true),
        ("the same answer", Some(&known), &found, false),
        ("a later failure", Some(&known), &[], false),
        ("another answer", Some(&older), &found, true),
        ("the namespaces were not queued", Some(&fresh), &[], true),
        ("the name has changed", Some(&foreign), &found, true),
    ] {
        assert_eq!(resolver::news(host, last.cloned(), found.into()).as_ref(), is_news.then_some(&fresh), "{case}");
    }

    let endpoints = endpoints(json!([subset("addresses", &["172.20.0.4"])]));
    let rules = rules::api_server(&settings(json!({"apiServerHost": host})), &endpoints, &fresh.addresses).unwrap();
    assert_eq!(shown(&rules), ["172.20.0.4/32; TCP 6443", "203.0.113.10/32; 203.0.113.9/32; TCP 443"]);
}

#[test]
fn examples_1_5_11_14_only_a_difference_is_written() {
    let step = |wanted, stored| plan::step("garden", Policy::DenyAll, wanted, stored);
    let present = || Wanted::Present(vec![]);
    let Step::Create(ours) = step(present(), None) else { panic!("a missing policy should be created") };
    let with = |part: &str, field: &str, value: Value| {
        let mut policy = json!(ours);
        policy[part][field] = value;
        Some(decode::<NetworkPolicy>(policy))
    };
    let (unannotated, replace) = (with("metadata", "annotations", json!({})), || Step::Replace(ours.clone()));
    for (case, wanted, stored, expected) in [
        ("example 1, second pass", present(), Some(ours.clone()), Step::Nothing),
        ("an empty list", present(), with("spec", "egress", json!([])), Step::Nothing),
        ("example 14, a label", present(), with("metadata", "labels", json!({"team": "red"})), Step::Nothing),
        ("example 14, a rule", present(), with("spec", "ingress", json!([{}])), replace()),
        ("no description", present(), unannotated.clone(), replace()),
        ("example 5, tools", Wanted::Absent, Some(ours.clone()), Step::Delete(ours.clone())),
        ("example 5, shop", Wanted::Absent, unannotated.clone(), Step::Nothing),
        ("gone", Wanted::Absent, None, Step::Nothing),
        ("going", Wanted::Absent, with("metadata", "deletionTimestamp", json!("2026-05-01T09:00:00Z")), Step::Nothing),
        ("example 11, no answer yet", Wanted::Unknown, None, Step::Nothing),
        ("a lost answer", Wanted::Unknown, unannotated, Step::Nothing),
    ] {
        assert_eq!(step(wanted, stored), expected, "{case}");
    }
}

#[test]
fn example_14_a_terminating_namespace_is_not_active() {
    for (metadata, phase, expected) in [
        (json!({}), json!("Active"), true),
        (json!({}), json!(null), true),
        (json!({}), json!("Terminating"), false),
        (json!({"deletionTimestamp": "2026-05-01T09:00:00Z"}), json!("Active"), false),
    ] {
        let namespace = json!({"metadata": metadata, "status": {"phase": phase}});
        assert_eq!(decode::<Namespace>(namespace.clone()).is_active(), expected, "{namespace}");
    }
}

#[test]
fn example_15_a_bad_setting_is_named() {
    for sound in [usual(), ipv6_only(), dual_stack(), settings(json!({"ipFamilies": [], "pods": ["fd00::/64"]}))] {
        sound.check().unwrap();
    }
    for (changes, expected) in [
        (json!({"services": ["10.41.0.0/29"]}), "services[0]: 10.41.0.0/29 is too small"),
        (json!({"services": []}), "services: "),
        (json!({"nodes": ["172.20.0.0/22", "fd00::/64"]}), "nodes[1]: fd00::/64 is IPv6"),
        (json!({"apiServerPort": 443}), "apiServerPort: "),
        (json!({"apiServerHost": "203.0.113.9"}), "apiServerHost: "),
        (json!({"apiServerHost": "https://api.example.test"}), "apiServerHost: "),
    ] {
        let error = settings(changes).check().unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}
