//! What a PersistentVolumeClaim uses of a quota.

use davit_sdk::{Meta, Quantity, Timestamp, resource};
use serde::Deserialize;

use super::meter::Metered;
use crate::quota::spec::Scope;

/// The older way to name a class, which wins over the field.
const CLASS: &str = "volume.beta.kubernetes.io/storage-class";

#[derive(Deserialize)]
pub struct Claim {
    metadata: Meta,
    #[serde(default)]
    spec: Spec,
    #[serde(default)]
    status: Status,
}
resource!(Claim, "v1", "PersistentVolumeClaim", "persistentvolumeclaims", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    resources: Resources,
    storage_class_name: String,
    volume_attributes_class_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Resources {
    requests: Storage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Storage {
    storage: Quantity,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    allocated_resources: Storage,
    current_volume_attributes_class_name: String,
    modify_volume_status: Modification,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Modification {
    target_volume_attributes_class_name: String,
}

pub enum Measure {
    Number,
    Bytes,
}

/// What a key measures in a claim, and the storage class that it is kept to.
pub fn measure(key: &str) -> Option<(Measure, Option<&str>)> {
    let (class, name) = key.split_once(".storageclass.storage.k8s.io/").map_or((None, key), |(c, n)| (Some(c), n));
    match name {
        "persistentvolumeclaims" => Some((Measure::Number, class)),
        "requests.storage" => Some((Measure::Bytes, class)),
        _ => None,
    }
}

impl Metered for Claim {
    fn meets(&self, scope: &Scope) -> bool {
        scope.name == "VolumeAttributesClass"
            && scope.admits(&[
                &self.spec.volume_attributes_class_name,
                &self.status.current_volume_attributes_class_name,
                &self.status.modify_volume_status.target_volume_attributes_class_name,
            ])
    }

    fn uses(&self, key: &str, _: Timestamp) -> Quantity {
        let own = self.metadata.annotations.get(CLASS).unwrap_or(&self.spec.storage_class_name);
        match measure(key).filter(|(_, class)| class.is_none_or(|class| class == own)) {
            Some((Measure::Number, _)) => 1.into(),
            Some((Measure::Bytes, _)) => {
                self.status.allocated_resources.storage.max(self.spec.resources.requests.storage).round_up()
            }
            None => Quantity::default(),
        }
    }
}
