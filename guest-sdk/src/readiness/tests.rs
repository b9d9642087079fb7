use serde_json::json;

use super::*;

fn object(type_: &str, mut fields: Value) -> Value {
    let (version, kind) = type_.split_once(' ').unwrap();
    (fields["apiVersion"], fields["kind"], fields["metadata"]["generation"]) = (json!(version), json!(kind), json!(2));
    fields
}

/// A status that has seen the generation. `conditions` is words such as `Available=True` or `Failed=True/Reason`.
fn status(mut status: Value, conditions: &str) -> Value {
    let condition = |word: &str| {
        let parts: Vec<_> = word.split(['=', '/']).collect();
        json!({"type": parts[0], "status": parts[1], "reason": parts.get(2)})
    };
    status["conditions"] = conditions.split_whitespace().map(condition).collect();
    status.as_object_mut().unwrap().entry("observedGeneration").or_insert(json!(2));
    json!({"status": status})
}

fn shown(readiness: Readiness) -> String {
    match readiness {
        Ready => "ready".into(),
        Waiting(why) => why,
        Failed(why) => format!("failed: {why}"),
    }
}

#[test]
fn each_kind_has_its_rule() {
    let (crd, deployment) = ("apiextensions.k8s.io/v1 CustomResourceDefinition", "apps/v1 Deployment");
    let (set, daemons, job) = ("apps/v1 StatefulSet", "apps/v1 DaemonSet", "batch/v1 Job");
    let (up, none) = ("Available=True", || json!({}));
    let (balancer, unseen) = (json!({"type": "LoadBalancer"}), "its controller has not seen generation 2");
    for (type_, fields, expected) in [
        (crd, status(none(), "Established=True"), "ready"),
        (crd, status(none(), "Established=False/Installing"), "its condition Established is not True (Installing)"),
        (deployment, status(json!({"replicas": 2, "readyReplicas": 2}), up), "ready"),
        (deployment, status(none(), up), "ready"),
        (deployment, status(json!({"observedGeneration": 1}), "Progressing=False"), unseen),
        (deployment, status(json!({"replicas": 2, "readyReplicas": 1}), up), "1 of 2 pods are ready"),
        (deployment, status(json!({"unavailableReplicas": 1}), up), "some of its pods are unavailable"),
        (deployment, status(none(), ""), "its condition Available is not True"),
        (deployment, status(json!({"replicas": 1}), "Progressing=False"), "failed: its condition Progressing is False"),
        (deployment, status(none(), "Available=True Progressing=False"), "ready"),
        (set, status(json!({"readyReplicas": 1}), ""), "ready"),
        (set, status(none(), ""), "0 of 1 pods are ready"),
        (set, json!({"spec": {"replicas": 0}}), unseen),
        (daemons, none(), unseen),
        (daemons, status(none(), ""), "ready"),
        (daemons, status(json!({"desiredNumberScheduled": 3, "numberReady": 2}), ""), "2 of 3 pods are ready"),
        (daemons, status(json!({"numberUnavailable": 1}), ""), "some of its pods are unavailable"),
        (job, status(json!({"failed": 1}), ""), "it has not completed"),
        (job, status(json!({"completionTime": "2026-01-01T00:00:00Z"}), ""), "ready"),
        (job, status(none(), "Complete=True"), "ready"),
        (job, status(none(), "Failed=True/Late"), "failed: its condition Failed is True (Late)"),
        ("v1 Service", json!({"spec": {"type": "ClusterIP"}}), "it has no cluster IP"),
        ("v1 Service", json!({"spec": {"clusterIP": "None"}}), "ready"),
        ("v1 Service", json!({"spec": {"clusterIPs": ["10.0.0.1"]}}), "ready"),
        ("v1 Service", json!({"spec": {"type": "ExternalName"}}), "ready"),
        ("v1 Service", json!({"spec": balancer}), "its load balancer has no address"),
        ("v1 Service", json!({"spec": balancer, "status": {"loadBalancer": {"ingress": [{}]}}}), "ready"),
        ("v1 Namespace", json!({"status": {"phase": "Active"}}), "ready"),
        ("v1 Namespace", none(), "its phase is not Active"),
        ("v1 Endpoints", json!({"subsets": [{}]}), "ready"),
        ("v1 Endpoints", json!({"subsets": []}), "it has no subset"),
        ("v1 Secret", json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}), "it is being deleted"),
        ("cert-manager.io/v1 Certificate", status(none(), "Ready=True"), "ready"),
        ("cert-manager.io/v1 Issuer", none(), "its condition Ready is not True"),
        ("cert-manager.io/v1 ClusterIssuer", none(), "its condition Ready is not True"),
        ("example.com/v1 Deployment", none(), "ready"),
    ] {
        let object = object(type_, fields);
        assert_eq!(shown(of(&object).unwrap()), expected, "{object}");
    }
}

#[test]
fn a_rollout_ends_with_its_reason() {
    for (conditions, expected) in [
        ("Progressing=True/Done Available=True", "ready"),
        ("Progressing=True/Rolling Available=True", "its rollout has not ended"),
        ("Progressing=True/Done", "its condition Available is not True"),
        ("Progressing=False Available=True", "failed: its condition Progressing is False"),
    ] {
        assert_eq!(shown(rollout(&object("apps/v1 Deployment", status(json!({}), conditions)), "Done")), expected);
    }
}

fn judge(path: &str, value: &str) -> Result<bool> {
    let mut fields = status(json!({"created": true, "count": 3, "a.b/c": " x\n", "none": null}), "A=False Ready=True");
    fields["metadata"]["annotations"] = json!({READY_PATH: path, READY_VALUE: value});
    Ok(of(&object("example.com/v1 Widget", fields))? == Ready)
}

#[test]
fn the_first_value_at_the_path_counts_as_trimmed_text() {
    for (path, value, ready) in [
        (".status.created", "true", true),
        ("$.status.count", "3", true),
        (".status.created", "True", false),
        (".status.missing.deeper", "true", false),
        (".status.none", "null", false),
        (r".status.a\.b/c", "x", true),
        (".status['a.b/c']", "x", true),
        (".status.conditions[*].status", "True", false),
        (".status.conditions[1].status", "True", true),
        (".status.conditions[-1].status", "True", true),
        (".status.conditions[-3].status", "True", false),
        (r#".status.conditions[?(@.type=="Ready")].status"#, "True", true),
        (".status.conditions[?(@.type == 'B')].status", "True", false),
        ("", "true", true),
        ("[", "", true),
    ] {
        assert_eq!(judge(path, value).unwrap(), ready, "{path}");
    }
    for path in ["status", "{.status}", "$", ".", ".a..b", ".a[", ".a[x]", ".a['b]", ".a[?(@.b>1)]", ".a b"] {
        assert!(judge(path, "true").unwrap_err().to_string().contains("malformed"), "{path}");
    }
}

#[test]
fn no_path_panics() {
    let parts = [".", "status", "conditions", "[", "]", "*", "?(@", "==", ")", "'", "\"", "\\", "é", " ", "-", "1"];
    let mut random = fastrand::Rng::with_seed(7);
    let paths = (0..20_000).map(|_| String::from_iter((0..random.u8(1..9)).map(|_| parts[random.usize(..16)])));
    let sound = paths.filter(|path| judge(path, "x").is_ok()).count();
    assert!((1..20_000).contains(&sound));
}

#[test]
fn a_damaged_path_is_an_error_and_never_a_panic() {
    let object = json!({"status": {"conditions": [{"type": "Ready", "status": "True"}], "a.b": [1, 2]}});
    crate::fuzz::fuzz(
        &["{.status.conditions[?(@.type==\"Ready\")].status}", ".status['a.b'][-1]", ".status.a\\.b[*]"],
        |text| path::first(&object, text).is_ok(),
    );
}
