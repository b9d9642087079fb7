//! The `status.tags` of an ImageStream that is a custom resource.

use davit_sdk::now;
use serde_json::{Value, json};

use crate::{
    images::registry::Fetched,
    json::{Json, compact, stamp},
    loose::ImageStream,
};

/// Where a tag points.
#[derive(Clone)]
pub struct Item {
    pub reference: String,
    /// A digest, or empty.
    pub image: String,
}

impl Item {
    pub fn of(item: &Value) -> Self {
        Self { reference: item["dockerImageReference"].text().into(), image: item["image"].text().into() }
    }
}

/// The fields of a tag whose change calls for a new result.
fn observed(tag: &Value) -> Value {
    let policy = &tag["importPolicy"];
    compact(&json!({
        "from": tag["from"], "reference": (tag["reference"] == true).then_some(true), "generation": tag["generation"],
        "importPolicy": {"insecure": (policy["insecure"] == true).then_some(true), "importMode": policy["importMode"]},
    }))
}

impl ImageStream {
    pub(super) fn entry(&self, tag: &Value) -> &Value {
        self.status["tags"].with("tag", tag["name"].text())
    }

    pub(super) fn is_stale(&self, tag: &Value) -> bool {
        self.entry(tag)["observedSpec"] != observed(tag)
    }

    pub(super) fn record(&mut self, tag: &Value, result: Fetched<Item>) {
        let (generation, was_stale) = (self.metadata.generation, self.is_stale(tag));
        let entries = self.status.at("tags").list();
        let position = entries.iter().position(|entry| entry["tag"] == tag["name"]).unwrap_or_else(|| {
            let position = entries.partition_point(|entry| entry["tag"].text() < tag["name"].text());
            entries.insert(position, json!({"tag": tag["name"]}));
            position
        });
        let entry = &mut entries[position];
        entry.put("observedSpec", observed(tag));
        match result {
            Ok(Item { reference, image }) => {
                entry.put("conditions", Value::Null);
                let items = entry.at("items").list();
                let same = items
                    .first()
                    .map(|old| [old["dockerImageReference"] == reference, old["image"] == image && !image.is_empty()]);
                if !same.is_some_and(|same| same.contains(&true)) {
                    items.insert(0, json!({"created": stamp(now())}));
                }
                let before = items[0].clone();
                (*items[0].at("dockerImageReference"), *items[0].at("image")) = (reference.into(), image.into());
                if was_stale || items[0] != before {
                    items[0].put("generation", generation);
                }
            }
            Err(failure) => {
                let message = format!("{}: {}", tag["from"]["name"].text(), failure.message);
                let old = &entry["conditions"][0];
                if old["reason"] != failure.reason || old["message"] != message {
                    let condition = json!({
                        "type": "ImportSuccess", "status": "False", "reason": failure.reason, "message": message,
                        "generation": generation, "lastTransitionTime": stamp(now()),
                    });
                    entry.put("conditions", vec![condition]);
                }
            }
        }
    }
}
