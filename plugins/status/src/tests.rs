//! What scenarios cannot show, or only at length: passing states, orders and tables of bad input.

use davit_sdk::{Result, Timestamp};
use serde_json::{Value, json};

use crate::{
    conditions,
    kinds::{IngressController, OperatorStatus},
    related::Present,
    settings::Settings,
    summary,
};

fn settings() -> Settings {
    let targets = json!({"operatorReleaseVersion": "2", "ingressControllerImage": "b", "canaryImage": "b"});
    serde_json::from_value(targets).unwrap()
}

fn controller(metadata: Value, type_: &str, status: &str) -> IngressController {
    let conditions = json!([{"type": type_, "status": status}]);
    serde_json::from_value(json!({"metadata": metadata, "status": {"conditions": conditions}})).unwrap()
}

/// A pass that finds one available controller.
fn next(settings: &Settings, stored: &OperatorStatus) -> Result<Option<OperatorStatus>> {
    let controllers = [controller(json!({"name": "default"}), "Available", "True")];
    summary::next(settings, &controllers, &Present::default(), stored, Timestamp::UNIX_EPOCH)
}

#[test]
fn the_first_write_after_an_upgrade_names_what_has_moved() {
    let older = Settings { operator_release_version: "1".into(), canary_image: "a".into(), ..settings() };
    let before = next(&older, &OperatorStatus::default()).unwrap().unwrap();
    let progressing = &next(&settings(), &before).unwrap().unwrap().conditions[1];
    let expected = "Upgraded operator to \"2\".\nUpgraded canary-server to \"b\".";
    assert_eq!((progressing.holds(), progressing.message.as_deref()), (Some(false), Some(expected)));
}

#[test]
fn neither_order_nor_an_empty_text_is_worth_a_write() {
    let mut status = next(&settings(), &OperatorStatus::default()).unwrap().unwrap();
    status.conditions[3].message = Some(String::new());
    status.related_objects[0].namespace = Some(String::new());
    status.conditions.reverse();
    status.versions.reverse();
    status.related_objects.reverse();
    assert_eq!(next(&settings(), &status).unwrap(), None);
}

#[test]
fn objectors_of_the_same_age_are_named_by_uid() {
    let objectors = [("alpha", "2"), ("beta", "1")]
        .map(|(name, uid)| controller(json!({"name": name, "uid": uid}), "Upgradeable", "False"));
    let message = conditions::upgradeable(&objectors).message.unwrap();
    assert_eq!(Vec::from_iter(message.lines().filter_map(|line| line.split('"').nth(1))), ["beta", "alpha"]);
}

#[test]
fn only_a_name_list_that_is_no_string_is_an_error() {
    for (gate, extension, degraded) in [
        (true, json!(null), Some(false)),
        (true, json!({"unmanagedGatewayAPICRDNames": null}), Some(false)),
        (true, json!({"unmanagedGatewayAPICRDNames": "a"}), Some(true)),
        (true, json!({"UnmanagedGatewayAPICRDNames": "a"}), Some(false)),
        (true, json!({"unmanagedGatewayAPICRDNames": ["a"]}), None),
        (false, json!({"unmanagedGatewayAPICRDNames": ["a"]}), Some(false)),
    ] {
        let stored = OperatorStatus { extension, ..OperatorStatus::default() };
        let next = next(&Settings { gateway_api_enabled: gate, ..settings() }, &stored).ok().flatten();
        assert_eq!(next.map(|next| next.conditions[2].status == "True"), degraded, "{}", stored.extension);
    }
}

#[test]
fn mesh_mode_needs_all_four_switches() {
    for switches in 0..16 {
        let settings = Settings {
            gateway_api_enabled: switches & 1 != 0,
            gateway_api_controller_enabled: switches & 2 != 0,
            marketplace_enabled: switches & 4 != 0,
            operator_lifecycle_manager_enabled: switches & 8 != 0,
            ..settings()
        };
        assert_eq!(settings.mesh_mode(), switches == 15, "{switches:04b}");
    }
}

#[test]
fn a_bad_setting_is_named() {
    settings().check().unwrap();
    for (key, settings) in [
        ("namespace", Settings { namespace: "Edge Ops".into(), ..settings() }),
        ("operatorReleaseVersion", Settings { operator_release_version: String::new(), ..settings() }),
        ("ingressControllerImage", Settings { ingress_controller_image: " ".into(), ..settings() }),
        ("canaryImage", Settings { canary_image: String::new(), ..settings() }),
    ] {
        let error = settings.check().unwrap_err().to_string();
        assert!(error.starts_with(&format!("{key}: ")), "{error}");
    }
}
