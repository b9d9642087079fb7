//! The pod that carries out one rollout.

use davit_sdk::{OwnerReference, prelude::*};
use serde_json::{Value, json};

use super::{
    defaults::DEADLINE,
    revision::{CONFIG, DEPLOYMENT, Revision},
};
use crate::{
    json::Json,
    loose::{DeploymentConfig, Pod},
    names,
};

/// The label of a rollout's deployer and hook pods.
pub const POD_FOR: &str = "openshift.io/deployer-pod-for.name";
const INHERITED: [&str; 6] =
    ["nodeSelector", "tolerations", "imagePullSecrets", "dnsPolicy", "dnsConfig", "enableServiceLinks"];

pub fn key(revision: &Revision) -> Key {
    Key::new(&revision.metadata.namespace, &names::derive(&revision.metadata.name, "deploy"))
}

pub fn compose(revision: &Revision, config: &DeploymentConfig, image: &str) -> Pod {
    let (Meta { namespace, name, .. }, strategy) = (&revision.metadata, &config.spec["strategy"]);
    let custom = &strategy["customParams"];
    let texts =
        |field: &str| strategy[field].entries().map(|(key, value)| (key.clone(), value.text().into())).collect();
    let mut metadata = Meta {
        labels: texts("labels"),
        annotations: texts("annotations"),
        ..Meta::new(namespace, key(revision).name())
    };
    metadata.labels.insert(POD_FOR.into(), name.clone());
    metadata.annotations.extend([(DEPLOYMENT.into(), name.clone()), (CONFIG.into(), config.metadata.name.clone())]);
    metadata.owner_references.push(OwnerReference::to(revision));

    let own = [("OPENSHIFT_DEPLOYMENT_NAME", name), ("OPENSHIFT_DEPLOYMENT_NAMESPACE", namespace)];
    let env = custom["environment"]
        .items()
        .iter()
        .cloned()
        .chain(own.map(|(name, value)| json!({"name": name, "value": value})));
    let mut container = json!({
        "name": "deployment", "image": custom["image"].given().unwrap_or(image), "env": env.collect::<Value>(),
        "imagePullPolicy": "IfNotPresent", "terminationMessagePolicy": "FallbackToLogsOnError",
    });
    container.put("command", custom["command"].clone());
    container.put("resources", strategy["resources"].clone());
    let mut spec = json!({
        "containers": [container], "serviceAccountName": "deployer", "restartPolicy": "Never",
        "activeDeadlineSeconds": strategy["activeDeadlineSeconds"].as_i64().unwrap_or(DEADLINE),
        "terminationGracePeriodSeconds": 10, "shareProcessNamespace": false,
    });
    INHERITED.into_iter().for_each(|field| spec.put(field, revision.spec["template"]["spec"][field].clone()));
    Pod { metadata, spec, status: Value::Null }
}
