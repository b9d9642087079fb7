//! Has OpenShift's server do an import.

use davit_sdk::{Dynamic, Kind, prelude::*};
use serde_json::{Value, json};

use super::{Pass, tags::is_importable};
use crate::{json::Json, kinds::as_read, loose::ImageStream};

pub fn import(stream: &ImageStream, has_turn: bool) -> Result<Pass> {
    let repository = stream.due_repository();
    let is_due = |tag: &&Value| repository.is_some() || is_stale(stream, tag) || (has_turn && stream.is_scheduled(tag));
    let image = |tag: &Value| {
        let mut image =
            json!({"from": {"kind": "DockerImage", "name": tag["from"]["name"]}, "to": {"name": tag["name"]}});
        ["importPolicy", "referencePolicy"].into_iter().for_each(|field| image.put(field, tag[field].clone()));
        image
    };
    let mut spec = json!({"import": true});
    spec.put("images", stream.tags().filter(|tag| is_importable(tag)).filter(is_due).map(image).collect::<Value>());
    let whole = |name| json!({"from": {"kind": "DockerImage", "name": name}, "importPolicy": {"insecure": stream.is_insecure()}});
    spec.put("repository", repository.map(whole));
    let has_imported = spec["images"].is_array() || repository.is_some();
    if has_imported {
        let kind = Kind::new("image.openshift.io/v1", "ImageStreamImport", "imagestreamimports");
        match Api::dynamic(kind).create(&Dynamic(json!({"metadata": as_read(&stream.metadata), "spec": spec}))) {
            Err(error) if error.cause() != Cause::NotFound => return Err(error.into()),
            _ => {}
        }
    }
    Ok(Pass { has_imported, is_waiting: false })
}

fn is_stale(stream: &ImageStream, tag: &Value) -> bool {
    let entry = stream.status["tags"].with("tag", tag["name"].text());
    let observed =
        [&entry["items"][0], entry["conditions"].with("type", "ImportSuccess")].map(|of| of["generation"].count());
    tag["generation"].count() > observed[0].max(observed[1])
}
