//! Worked examples, on the deciding functions. The end-to-end tests run them under the same numbers.

use davit_sdk::{
    Result, Timestamp,
    condition::{self, Condition},
};
use serde_json::{Value, json};

use crate::{
    kinds::{IngressController, OperatorStatus, Version},
    related::Present,
    settings::Settings,
    summary,
};

const HEALTHY: &str = "Available=True Degraded=False Progressing=False";
const BROKEN: &str = "Available=False Degraded=True";
const DEGRADED: &str = "Available=True Degraded=True";
const TARGETS: [&str; 3] = ["7.2.0", "router:b", "canary:b"];
const OLD: [&str; 3] = ["7.1.0", "router:a", "canary:a"];
const FOREIGN_CRD: &str = "tlsroutes.gateway.networking.k8s.io";

fn settings() -> Settings {
    let [operator, router, canary] = TARGETS;
    serde_json::from_value(json!({
        "namespace": "edge-ops", "operatorReleaseVersion": operator, "ingressControllerImage": router, "canaryImage": canary,
    }))
    .unwrap()
}

/// `conditions` is words such as `Available=True` or, with a reason, `Progressing=True/Rolling`.
fn controller(name: &str, conditions: &str) -> IngressController {
    let conditions = conditions.split_whitespace().map(|word| {
        let (type_, rest) = word.split_once('=').unwrap();
        let (status, reason) = rest.split_once('/').unwrap_or((rest, "Because"));
        json!({"type": type_, "status": status, "reason": reason, "message": format!("so says {name}")})
    });
    let conditions: Value = conditions.collect();
    serde_json::from_value(json!({"metadata": {"name": name}, "status": {"conditions": conditions}})).unwrap()
}

fn at(time: &str) -> Timestamp {
    format!("2026-05-01T{time}:00Z").parse().unwrap()
}

/// All that a pass reads.
struct World {
    settings: Settings,
    controllers: Vec<IngressController>,
    present: Present,
    status: OperatorStatus,
}

impl World {
    fn with(controllers: &[(&str, &str)]) -> Self {
        Self {
            settings: settings(),
            controllers: controllers.iter().map(|(name, conditions)| controller(name, conditions)).collect(),
            present: Present { namespaces: [true; 2], ..Present::default() },
            status: OperatorStatus::default(),
        }
    }

    fn next(&self, time: &str) -> Result<Option<OperatorStatus>> {
        summary::next(&self.settings, &self.controllers, &self.present, &self.status, at(time))
    }

    /// Runs a pass, which must write.
    #[track_caller]
    fn write(&mut self, time: &str) -> &Self {
        self.status = self.next(time).unwrap().expect("the pass should write");
        self
    }

    fn is_settled(&self) -> bool {
        self.next("23:59").unwrap().is_none()
    }

    fn condition(&self, type_: &str) -> &Condition {
        condition::find(&self.status.conditions, type_).unwrap()
    }

    fn verdict(&self, type_: &str) -> String {
        format!("{}/{}", self.condition(type_).status, self.condition(type_).reason)
    }

    fn lines(&self, type_: &str) -> Vec<&str> {
        self.condition(type_).message.iter().flat_map(|message| message.lines()).collect()
    }

    fn since(&self, type_: &str) -> Timestamp {
        self.condition(type_).last_transition_time.unwrap()
    }

    fn versions(&self) -> Vec<&str> {
        self.status.versions.iter().map(|entry| entry.version.as_str()).collect()
    }
}

#[test]
fn examples_1_2_3_6_7_the_first_write_says_it_all() {
    let (busy, calm) = ("True/Reconciling", "False/AsExpected");
    let (up, sound) = ("True/IngressAvailable", "False/IngressNotDegraded");
    let (none_available, none_degraded) = ("False/IngressDoesNotExist", "True/IngressDoesNotExist");
    let silent = ["Unknown/IngressDoesNotHaveAvailableCondition", busy, "Unknown/IngressDoesNotHaveDegradedCondition"];
    let unsure = ["Unknown/IngressAvailableStatusUnknown", busy, "Unknown/IngressDegradedStatusUnknown"];
    let unknown = ["unknown"; 3];
    for (case, only, verdicts, versions) in [
        ("example 1", None, [none_available, busy, none_degraded], unknown),
        ("example 2", Some(("default", HEALTHY)), [up, calm, sound], TARGETS),
        ("example 3", Some(("default", "")), silent, unknown),
        ("example 6", Some(("shard", HEALTHY)), [none_available, calm, none_degraded], TARGETS),
        ("example 7", Some(("default", "Available=True Degraded=False Progressing=True")), [up, busy, sound], TARGETS),
        ("broken", Some(("default", BROKEN)), ["False/IngressUnavailable", busy, "True/IngressDegraded"], unknown),
        ("unsure", Some(("default", "Available=Unknown Degraded=Unknown")), unsure, unknown),
    ] {
        let mut world = World::with(only.as_slice());
        world.write("09:00");
        let types: Vec<_> = world.status.conditions.iter().map(|condition| &condition.type_).collect();
        assert_eq!(types, ["Available", "Progressing", "Degraded", "Upgradeable", "EvaluationConditionsDetected"]);
        let actual: Vec<_> = types.iter().map(|type_| world.verdict(type_)).collect();
        assert_eq!(actual[..3], verdicts, "{case}");
        assert_eq!(actual[3..], ["True/IngressControllersUpgradeable", calm], "{case}");
        assert!(world.status.conditions[3..].iter().all(|condition| condition.message.is_none()), "{case}");
        assert_eq!(world.versions(), versions, "{case}");
        assert!(world.is_settled(), "{case}");
    }
}

#[test]
fn examples_1_2_12_related_objects_follow_what_exists() {
    let rows = json!([
        {"group": "", "resource": "namespaces", "name": "edge-ops"},
        {"group": "operator.openshift.io", "resource": "ingresscontrollers", "namespace": "edge-ops", "name": ""},
        {"group": "ingress.operator.openshift.io", "resource": "dnsrecords", "namespace": "edge-ops", "name": ""},
        {"group": "", "resource": "namespaces", "name": "openshift-ingress"},
        {"group": "ingress.operator.openshift.io", "resource": "dnsrecords", "namespace": "openshift-ingress", "name": ""},
        {"group": "", "resource": "namespaces", "name": "openshift-ingress-canary"},
        {"group": "operators.coreos.com", "resource": "subscriptions", "namespace": "openshift-operators", "name": "servicemeshoperator3"},
        {"group": "sailoperator.io", "resource": "istios", "name": ""},
        {"group": "gateway.networking.k8s.io", "resource": "gatewayclasses", "name": ""},
        {"group": "gateway.networking.k8s.io", "resource": "gateways", "name": ""},
    ]);
    for (case, namespaces, subscription, crds, expected) in [
        ("example 1", [false, false], false, [false; 3], &[1, 2, 3][..]),
        ("example 2", [true, true], false, [false; 3], &[1, 2, 3, 4, 5, 6]),
        ("example 12", [true, true], true, [false, true, true], &[1, 2, 3, 4, 5, 6, 7, 9, 10]),
        ("others", [false, true], false, [true, false, true], &[1, 2, 3, 6, 8, 10]),
    ] {
        let mut world = World { present: Present { namespaces, subscription, crds }, ..World::with(&[]) };
        let expected: Value = expected.iter().map(|row| rows[row - 1].clone()).collect();
        assert_eq!(json!(world.write("09:00").status.related_objects), expected, "{case}");
    }
}

#[test]
fn examples_4_5_versions_wait_for_every_controller() {
    let mut world = World::with(&[("default", HEALTHY), ("shard", BROKEN)]);
    let entries = ["operator", "ingress-controller", "canary-server"].into_iter().zip(OLD);
    world.status.versions = entries.map(|(name, old)| Version { name: name.into(), version: old.into() }).collect();
    world.write("09:00");
    assert_eq!(
        ["Available", "Degraded", "Progressing"].map(|type_| world.verdict(type_)),
        ["True/IngressAvailable", "False/IngressNotDegraded", "True/Reconciling"]
    );
    assert_eq!(world.versions(), OLD);
    let waiting = [
        "Not all IngressControllers are available.",
        r#"Moving operator to "7.2.0"."#,
        r#"Moving ingress-controller to "router:b"."#,
        r#"Moving canary-server to "canary:b"."#,
    ];
    assert_eq!(world.lines("Progressing"), waiting);

    world.controllers[1] = controller("shard", HEALTHY);
    assert_eq!(world.write("09:10").versions(), TARGETS);
    assert_eq!((&*world.verdict("Progressing"), world.since("Progressing")), ("False/AsExpected", at("09:10")));
    let arrived = [
        r#"Upgraded operator to "7.2.0"."#,
        r#"Upgraded ingress-controller to "router:b"."#,
        r#"Upgraded canary-server to "canary:b"."#,
    ];
    assert_eq!(world.lines("Progressing"), arrived);
    assert_eq!(world.write("09:20").lines("Progressing"), ["The IngressControllers are as desired."]);
    assert_eq!(world.since("Progressing"), at("09:10"));
    assert!(world.is_settled());
}

#[test]
fn example_7_progressing_controllers_are_listed_by_name() {
    let rolling = "Available=True Progressing=True/Rolling";
    let expected = [
        r#"IngressController "default" is progressing: Rolling: so says default."#,
        r#"IngressController "shard" is progressing: Rolling: so says shard."#,
    ];
    assert_eq!(World::with(&[("shard", rolling), ("default", rolling)]).write("09:00").lines("Progressing"), expected);
}

#[test]
fn example_8_the_time_moves_only_with_the_status() {
    let mut world = World::with(&[]);
    for (time, degraded, message, since) in [
        ("09:00", "Degraded=True/NoPods", "is degraded: NoPods", "09:00"),
        ("09:30", "Degraded=True/NoDNS", "is degraded: NoDNS", "09:00"),
        ("09:45", "Degraded=False", "is not degraded", "09:45"),
    ] {
        world.controllers = vec![controller("default", degraded)];
        assert!(world.write(time).lines("Degraded")[0].contains(message), "{time}");
        assert_eq!(world.since("Degraded"), at(since), "{time}");
    }
}

#[test]
fn examples_9_10_unmanaged_crds_degrade_the_operator() {
    for (case, gate, default, verdict, lines) in [
        ("example 9", true, Some(HEALTHY), "True/GatewayAPICRDsDegraded", 1),
        ("example 9, gate off", false, Some(HEALTHY), "False/IngressNotDegraded", 1),
        ("example 10", true, Some(DEGRADED), "True/IngressDegradedAndGatewayAPICRDsDegraded", 2),
        ("example 10, no default", true, None, "True/IngressDoesNotExistAndGatewayAPICRDsDegraded", 2),
        ("no condition", true, Some(""), "True/GatewayAPICRDsDegraded", 1),
    ] {
        let mut world = World::with(default.map(|conditions| ("default", conditions)).as_slice());
        world.settings.gateway_api_enabled = gate;
        world.status.extension = json!({"unmanagedGatewayAPICRDNames": FOREIGN_CRD});
        assert_eq!(world.write("09:00").verdict("Degraded"), verdict, "{case}");
        assert_eq!(world.lines("Degraded").len(), lines, "{case}");
        assert_eq!(world.lines("Degraded")[lines - 1].contains(FOREIGN_CRD), gate, "{case}");
    }
}

#[test]
fn only_a_name_list_that_is_no_string_is_an_error() {
    for (gate, extension, verdict) in [
        (true, json!(null), Some("False")),
        (true, json!({"unmanagedGatewayAPICRDNames": null}), Some("False")),
        (true, json!({"unmanagedGatewayAPICRDNames": ""}), Some("False")),
        (true, json!({"UnmanagedGatewayAPICRDNames": FOREIGN_CRD}), Some("False")),
        (true, json!({"unmanagedGatewayAPICRDNames": [FOREIGN_CRD]}), None),
        (false, json!({"unmanagedGatewayAPICRDNames": [FOREIGN_CRD]}), Some("False")),
    ] {
        let mut world = World::with(&[("default", HEALTHY)]);
        (world.settings.gateway_api_enabled, world.status.extension) = (gate, extension);
        let next = world.next("09:00").ok().map(Option::unwrap);
        assert_eq!(next.as_ref().map(|next| &*next.conditions[2].status), verdict, "{}", world.status.extension);
    }
}

#[test]
fn example_11_objectors_are_named_oldest_first_then_by_uid() {
    for (type_, objection, verdict) in [
        ("Upgradeable", "False", "False/IngressControllersNotUpgradeable"),
        ("EvaluationConditionsDetected", "True", "True/IngressControllersHaveEvaluationConditions"),
    ] {
        let mut world = World::with(&[("default", &format!("{type_}=Unknown"))]);
        for (name, month, uid) in [("alpha", 4, "2"), ("beta", 4, "1"), ("zeta", 3, "3")] {
            let mut objector = controller(name, &format!("{type_}={objection}"));
            objector.metadata.creation_timestamp = Some(format!("2026-0{month}-01T00:00:00Z").parse().unwrap());
            objector.metadata.uid = uid.into();
            world.controllers.push(objector);
        }
        assert_eq!(world.write("09:00").verdict(type_), verdict);
        let named: Vec<_> = world.lines(type_).iter().map(|line| line.split('"').nth(1).unwrap()).collect();
        assert_eq!(named, ["zeta", "beta", "alpha"], "{type_}");
    }
}

#[test]
fn example_12_mesh_mode_needs_all_four_switches() {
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
fn example_13_a_foreign_condition_keeps_its_place_and_ours_is_put_right() {
    let mut world = World::with(&[("default", HEALTHY)]);
    world.write("09:00");
    let audited = Condition { last_transition_time: Some(at("09:05")), ..Condition::new("Audited", true, "Done", "") };
    world.status.conditions[0].status = "False".into();
    world.status.conditions.insert(0, audited.clone());
    assert_eq!(world.write("09:10").verdict("Available"), "True/IngressAvailable");
    assert_eq!((world.since("Available"), world.since("Degraded")), (at("09:10"), at("09:00")));
    assert_eq!(world.status.conditions[0], audited);
}

#[test]
fn example_14_a_new_operator_has_new_times() {
    let mut world = World::with(&[("default", HEALTHY)]);
    let mut expected = world.write("09:00").status.clone();
    expected.conditions.iter_mut().for_each(|condition| condition.last_transition_time = Some(at("10:00")));
    world.status = OperatorStatus::default();
    assert_eq!(world.write("10:00").status, expected);
}

#[test]
fn neither_order_nor_an_empty_text_is_worth_a_write() {
    let mut world = World::with(&[("default", HEALTHY)]);
    world.write("09:00");
    world.status.conditions[3].message = Some(String::new());
    world.status.related_objects[0].namespace = Some(String::new());
    world.status.conditions.reverse();
    world.status.versions.reverse();
    world.status.related_objects.reverse();
    assert!(world.is_settled());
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
