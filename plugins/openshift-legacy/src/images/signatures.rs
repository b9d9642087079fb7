//! Copies an image's detached signatures from its registry into its Image. It verifies none, and removes none.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_sdk::{log, memo, now, prelude::*};
use serde_json::{Value, json};

use super::{
    reference::{Reference, is_digest, sha256},
    registry::{self, Fetched, Repository, transport},
};
use crate::{
    frame::Part,
    json::{Json, stamp},
    kinds::annotation,
    loose::Image,
    settings::Settings,
};

pub const NAME: &str = "openshift.io/image-signature-import";
const MOST: usize = 10;
const LARGEST: usize = 64 << 10;
const RETRIES: u32 = 5;

pub fn declare(settings: &Settings) -> Result<Part> {
    let mut part = registry::wants(settings)?;
    for (prefix, url) in &settings.signature_lookaside {
        part = part.http(
            &transport::origin(url).with_context(|| format!("signatureLookaside[{prefix:?}]: {url:?} is not a URL"))?,
        );
    }
    let images = Watch::of::<Image>().on_paths(&["/dockerImageReference"]);
    let controller = Controller::of_watch(NAME, images, reconcile).resync(Duration::from_secs(3600)).workers(2);
    Ok(part.controller(controller).right(Right::to::<Image>(&["patch"])))
}

fn reconcile(settings: &Settings, image: Image) -> Result<Action> {
    let digest = image.metadata.name.replacen('-', ":", 1);
    if annotation(&image.metadata, "openshift.io/image.managed") == Some("true") || !is_digest(&digest) {
        return Ok(Done);
    }
    let source = match Reference::parse(image.fields.get("dockerImageReference").map_or("", Json::text)) {
        Ok(source) => source,
        Err(error) => return Ok(Failed(format!("dockerImageReference: {error}"))),
    };
    let opened = Repository::open(settings, &source, None, false);
    let mut repository = match opened.and_then(|mut repository| repository.manifest(&digest).map(|_| repository)) {
        Ok(repository) => repository,
        Err(failure) => {
            log::debug(format!("no signatures are fetched: {}", failure.message));
            return Ok(Done);
        }
    };
    let failures = format!("signatures/failures/{digest}");
    let blobs = match fetch(settings, &mut repository, &source, &digest) {
        Ok(blobs) => blobs,
        Err(failure) if memo::update(&failures, |count: Option<u32>| count.unwrap_or(0) + 1)? <= RETRIES => {
            bail!(failure.message)
        }
        Err(failure) => return memo::remove(&failures).map(|()| Failed(failure.message)),
    };
    memo::remove(&failures)?;

    let mut signatures = image.fields.get("signatures").map_or(&[][..], Json::items).to_vec();
    let known = signatures.len();
    for blob in blobs.iter().filter(|blob| blob.len() <= LARGEST) {
        let name = format!("{digest}@{}", sha256(blob));
        if signatures.iter().all(|signature| signature["metadata"]["name"] != name) {
            let metadata = json!({"name": name, "creationTimestamp": stamp(now())});
            signatures
                .push(json!({"metadata": metadata, "type": "AtomicImageV1", "content": BASE64_STANDARD.encode(blob)}));
        }
    }
    if (known + 1..=MOST).contains(&signatures.len()) {
        crate::kinds::patch_as_read(Image::api(), &image.metadata, json!({"signatures": signatures}))?;
    }
    Ok(Done)
}

fn fetch(settings: &Settings, repository: &mut Repository, source: &Reference, digest: &str) -> Fetched<Vec<Vec<u8>>> {
    let (root, path) = (repository.get("/v2/", "application/json")?, repository.path.clone());
    if transport::header(&root, "x-registry-supports-signatures") == Some("1") {
        let reply = registry::parse(
            &repository.get(&format!("/extensions/v2/{path}/signatures/{digest}"), "application/json")?,
        )?;
        let is_simple = |signature: &&Value| signature["schemaVersion"] == 2 && signature["type"] == "atomic";
        let signatures = reply["signatures"].items().iter().filter(is_simple);
        return Ok(signatures
            .filter_map(|signature| BASE64_STANDARD.decode(signature["content"].given()?).ok())
            .take(4 * MOST)
            .collect());
    }
    let stores = settings.signature_lookaside.iter().filter(|(prefix, _)| source.is_under(prefix));
    let (Some((_, base)), mut blobs) = (stores.max_by_key(|(prefix, _)| prefix.len()), vec![]) else {
        return Ok(vec![]);
    };
    for number in 1..=MOST + 1 {
        let url = format!("{}/{path}@{}/signature-{number}", base.trim_end_matches('/'), digest.replace(':', "="));
        match transport::get(&url, "*/*", None, base.starts_with("http:"))? {
            response if response.status == 404 => break,
            response => blobs.push(transport::success(response)?.body),
        }
    }
    Ok(blobs)
}
