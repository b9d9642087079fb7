//! What scenarios cannot show, or only at length: what a real server refuses to store, and tables of bad input.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{
    kinds::Namespace,
    plan::{self, Step, Wanted},
    policy::Policy,
    resolver::{self, Answer},
    rules,
    settings::Settings,
};

fn decode<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn settings(changes: Value) -> Settings {
    let mut settings = json!({"ipFamilies": ["IPv4"], "pods": ["10.40.0.0/16"], "services": ["10.41.0.0/20"]});
    settings.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    decode(settings)
}

#[test]
fn each_sound_subset_of_the_endpoints_is_one_rule() {
    let subset = |addresses: &[&str]| json!({"addresses": Value::from_iter(addresses.iter().map(|ip| json!({"ip": ip}))), "ports": [{"port": 6443}]});
    let rule = |ranges: &[&str]| {
        let to = Value::from_iter(ranges.iter().map(|range| json!({"ipBlock": {"cidr": range}})));
        json!({"to": to, "ports": [{"protocol": "TCP", "port": 6443}]})
    };
    for (subsets, expected) in [
        (json!([subset(&["::5", "::4", "::5"])]), json!([rule(&["::5/128", "::4/128"])])),
        (json!([subset(&["10.0.0.4"]), subset(&["::4"])]), json!([rule(&["10.0.0.4/32"]), rule(&["::4/128"])])),
        (json!([{"addresses": [{"ip": "10.0.0.4"}]}]), json!([])),
        (json!([subset(&["nowhere"])]), json!(r#"Endpoints default/kubernetes lists "nowhere""#)),
    ] {
        let endpoints = decode(json!({"metadata": {"namespace": "default", "name": "kubernetes"}, "subsets": subsets}));
        let rules = rules::api_server(&settings(json!({})), &endpoints, &[]);
        assert_eq!(rules.map_or_else(|error| json!(error.to_string()), |rules| json!(rules)), expected);
    }
}

#[test]
fn an_answer_is_news_once_and_outlives_failed_lookups() {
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
}

#[test]
fn a_policy_that_is_going_is_not_deleted_again() {
    let step = |wanted, stored| plan::step("garden", Policy::DenyAll, wanted, stored);
    let Step::Create(mut ours) = step(Wanted::Present(vec![]), None) else { panic!("it should be created") };
    ours.metadata.deletion_timestamp = Some(davit_sdk::Timestamp::UNIX_EPOCH);
    assert_eq!(step(Wanted::Absent, Some(ours)), Step::Nothing);
}

#[test]
fn either_sign_of_termination_makes_a_namespace_inactive() {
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
fn a_bad_setting_is_named() {
    settings(json!({"ipFamilies": [], "pods": ["fd00::/64"]})).check().unwrap();
    for (changes, expected) in [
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
