//! What a ResourceClaim uses of a quota.

use davit_sdk::{Meta, Quantity, Timestamp, resource};
use serde::Deserialize;

use super::meter::Metered;

/// The most devices that one claim can be given.
const ALL_DEVICES: u64 = 32;

#[derive(Deserialize)]
pub struct ResourceClaim {
    metadata: Meta,
    #[serde(default)]
    spec: Spec,
}
resource!(ResourceClaim, "resource.k8s.io/v1", "ResourceClaim", "resourceclaims", Namespaced);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    devices: Devices,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Devices {
    requests: Vec<Request>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    exactly: Option<Choice>,
    first_available: Vec<Choice>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Choice {
    device_class_name: String,
    allocation_mode: String,
    count: Option<u64>,
}

/// The device class that a key is about.
pub fn class(key: &str) -> Option<&str> {
    key.strip_suffix(".deviceclass.resource.k8s.io/devices")
}

impl Metered for ResourceClaim {
    /// Of a request's choices only one is met, so the largest counts.
    fn uses(&self, key: &str, _: Timestamp) -> Quantity {
        let number =
            |choice: &Choice| if choice.allocation_mode == "All" { ALL_DEVICES } else { choice.count.unwrap_or(1) };
        let largest = |request: &Request| {
            let choices = request.exactly.iter().chain(&request.first_available);
            choices.filter(|choice| class(key) == Some(&choice.device_class_name)).map(number).max()
        };
        self.spec.devices.requests.iter().filter_map(largest).map(Quantity::from).sum()
    }
}
