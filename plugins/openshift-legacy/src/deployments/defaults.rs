//! What OpenShift's server would fill into a DeploymentConfig. They are never written back.

use serde_json::{Value, json};

use crate::{json::Json, loose::DeploymentConfig};

pub const DEADLINE: i64 = 21_600;
pub const TIMEOUT: i64 = 600;

pub fn apply(mut config: DeploymentConfig, is_native: bool) -> DeploymentConfig {
    let spec = &mut config.spec;
    spec.fill("triggers", json!([{"type": "ConfigChange"}]));
    if spec["selector"].entries().next().is_none() {
        spec.put("selector", spec["template"]["metadata"]["labels"].clone());
    }
    spec.fill("replicas", 0);
    spec.fill("revisionHistoryLimit", (!is_native).then_some(10));
    for from in spec.each("triggers").iter_mut().filter_map(|trigger| trigger.pointer_mut("/imageChangeParams/from")) {
        from.fill("kind", "ImageStreamTag");
        from.fill("namespace", &*config.metadata.namespace);
    }
    let sole =
        if let [only] = spec["template"]["spec"]["containers"].items() { only["name"].clone() } else { Value::Null };
    let strategy = spec.at("strategy");
    strategy.fill("type", "Rolling");
    strategy.fill("activeDeadlineSeconds", DEADLINE);
    for (type_, field) in [("Rolling", "rollingParams"), ("Recreate", "recreateParams")] {
        if strategy["type"] != type_ && !strategy[field].is_object() {
            continue;
        }
        let options = strategy.at(field);
        options.fill("timeoutSeconds", TIMEOUT);
        for hook in ["pre", "mid", "post"] {
            options
                .pointer_mut(&format!("/{hook}/execNewPod"))
                .into_iter()
                .for_each(|pod| pod.fill("containerName", sole.clone()));
            options
                .each(&format!("{hook}/tagImages"))
                .iter_mut()
                .for_each(|tag| tag.fill("containerName", sole.clone()));
        }
        if type_ == "Rolling" {
            rolling(options);
        }
    }
    config
}

fn rolling(options: &mut Value) {
    options.fill("intervalSeconds", 1);
    options.fill("updatePeriodSeconds", 1);
    let [no_surge, none_unavailable] = ["maxSurge", "maxUnavailable"]
        .map(|field| &options[field])
        .map(|value| value.is_null() || value == 0 || value == "0%" || value == "0");
    options.fill("maxSurge", none_unavailable.then_some("25%"));
    options.fill("maxUnavailable", no_surge.then_some("25%"));
}

/// How many replicas a rollout may have unavailable.
pub fn tolerated(spec: &Value) -> i64 {
    let hundredths = |field: &str| match &spec["strategy"]["rollingParams"][field] {
        Value::String(text) => {
            i64::from(text.trim_end_matches('%').parse::<u16>().unwrap_or(0)) * spec["replicas"].count()
        }
        number => number.count() * 100,
    };
    match (hundredths("maxUnavailable") / 100, hundredths("maxSurge")) {
        _ if spec["strategy"]["type"] != "Rolling" => 0,
        (0, 0) => 1,
        (unavailable, _) => unavailable,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rollout_tolerates_its_share_rounded_down_and_can_always_move() {
        for (replicas, strategy, expected) in [
            (4, json!({}), 1),
            (3, json!({}), 0),
            (8, json!({"rollingParams": {"maxSurge": 2}}), 0),
            (8, json!({"rollingParams": {"maxSurge": 0}}), 2),
            (3, json!({"rollingParams": {"maxSurge": 0, "maxUnavailable": "10%"}}), 1),
            (8, json!({"type": "Recreate"}), 0),
        ] {
            let config =
                DeploymentConfig { spec: json!({"replicas": replicas, "strategy": strategy}), ..Default::default() };
            assert_eq!(tolerated(&apply(config, false).spec), expected, "{strategy}");
        }
    }
}
