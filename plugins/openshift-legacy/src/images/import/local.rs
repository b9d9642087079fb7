//! Does an import where ImageStreams are custom resources, with the bookkeeping of OpenShift's server.

use std::time::Duration;

use davit_sdk::{event, now, prelude::*};
use serde_json::{Value, json};

use super::{
    CHECKED, Pass,
    fetch::Fetcher,
    history::Item,
    tags::{is_importable, prioritise},
};
use crate::{
    images::{
        Reference, Source,
        registry::{Failure, Fetched},
        resolve::Forbidden,
    },
    json::{Json, stamp},
    kinds::{annotation, patch_as_read},
    loose::{Image, ImageStream, save},
    server,
    settings::Settings,
};

/// How often a tag looks for a source in another stream that it has not found.
pub const RECHECK: Duration = Duration::from_secs(30);

/// Writes the Images, then the status, then the time of the check.
pub fn import(settings: &Settings, stored: &ImageStream, has_turn: bool) -> Result<Pass> {
    let mut stream = stored.clone();
    let is_due = |tag: &&Value| {
        stored.due_repository().is_some() || stored.is_stale(tag) || (has_turn && stored.is_scheduled(tag))
    };
    let mut due: Vec<_> = stored.tags().filter(|tag| is_importable(tag)).filter(is_due).cloned().collect();
    let (has_imported, mut listed) = (!due.is_empty() || stored.due_repository().is_some(), Ok(()));
    if has_imported {
        let mut fetcher = Fetcher::new(settings, &stored.metadata.namespace)?;
        listed = repository_tags(settings, stored, &mut fetcher).map(|tags| due.extend(tags));
        for tag in &due {
            let known = if stored.is_stale(tag) { "" } else { stored.entry(tag)["items"][0]["image"].text() };
            let result = fetcher.import(tag, known);
            stream.record(tag, create(fetcher.images.drain(..))?.and(result));
        }
    }
    let is_waiting = copy_tags(stored, &mut stream)?;
    let repository = stored.integrated(settings).or(stored.spec["dockerImageRepository"].given().map(String::from));
    stream.status.put("dockerImageRepository", repository);

    let has_changed = has_imported && stream.status != stored.status;
    let stream = save(ImageStream::api().status(), stored, stream)?;
    if let Err(failure) = listed {
        let message = format!("{}: {}", stored.due_repository().unwrap_or_default(), failure.message);
        event::warning(stored, "RepositoryImportFailed", &message);
        bail!(message);
    }
    let is_unchecked =
        annotation(&stream.metadata, CHECKED).is_none() && (has_imported || stream.tags().any(is_importable));
    if has_changed || is_unchecked {
        patch_as_read(
            ImageStream::api(),
            &stream.metadata,
            json!({"metadata": {"annotations": {CHECKED: stamp(now())}}}),
        )?;
    }
    Ok(Pass { has_imported, is_waiting })
}

/// The tags that the stream's repository adds, written as in `spec.tags`.
fn repository_tags(settings: &Settings, stream: &ImageStream, fetcher: &mut Fetcher) -> Fetched<Vec<Value>> {
    let Some(name) = stream.due_repository() else { return Ok(vec![]) };
    let mut tags = fetcher.tags(name, stream.is_insecure())?;
    prioritise(&mut tags);
    tags.truncate(settings.max_images_bulk_imported_per_repository.unwrap_or(50).try_into().unwrap_or(usize::MAX));
    tags.retain(|tag| stream.spec["tags"].with("name", tag)["from"].is_null());
    let repository = Reference::parse(name).map_or(name, |reference| reference.repository);
    let spec = |tag: &String| {
        let from = json!({"kind": "DockerImage", "name": format!("{repository}:{tag}")});
        json!({"name": tag, "from": from, "importPolicy": {"insecure": stream.is_insecure()}})
    };
    Ok(tags.iter().map(spec).collect())
}

/// An Image that the server will never take fails its tag alone.
fn create(images: impl Iterator<Item = Image>) -> Result<Fetched<()>> {
    for image in images {
        match Image::api().create(&image) {
            Err(error)
                if matches!(error.cause(), Cause::Invalid | Cause::OverLimit)
                    && error.status().is_none_or(|s| s["code"] != 429) =>
            {
                return Ok(Err(Failure::internal(format!("its Image cannot be stored: {error}"))));
            }
            Err(error) if error.cause() != Cause::AlreadyExists => return Err(error.into()),
            _ => {}
        }
    }
    Ok(Ok(()))
}

/// Records the tags that need no registry. Returns whether one waits for another stream.
fn copy_tags(stored: &ImageStream, stream: &mut ImageStream) -> Result<bool> {
    let mut is_waiting = false;
    let copies = || stored.tags().filter(|tag| !is_importable(tag) && tag["from"].is_object());
    for tag in copies().filter(|tag| alias(stored, tag).is_none()) {
        if stored.is_stale(tag) || stored.entry(tag)["conditions"].is_array() {
            let result = copy(stream, &tag["from"])?;
            is_waiting |= result.as_ref().is_err_and(|failure| failure.reason != "Invalid");
            stream.record(tag, result);
        }
    }
    for tag in copies().filter(|tag| alias(stored, tag).is_some()) {
        let mut chain =
            std::iter::successors(alias(stored, tag), |name| alias(stored, stored.spec["tags"].with("name", name)));
        let end = chain.by_ref().take(stored.spec["tags"].items().len()).last().unwrap_or_default();
        match (chain.next(), stream.newest(end).map(Item::of)) {
            (Some(_), _) => stream.record(tag, Err(Failure::new("Invalid", "the tags follow each other in a circle"))),
            (None, Some(item)) => stream.record(tag, Ok(item)),
            (None, None) => {}
        }
    }
    Ok(is_waiting)
}

/// The tag of the same stream that this one follows.
fn alias<'a>(stream: &ImageStream, tag: &'a Value) -> Option<&'a str> {
    let (from, Meta { namespace, name, .. }) = (&tag["from"], &stream.metadata);
    let (source, followed) = from["name"].text().split_once(':').unwrap_or((name, from["name"].text()));
    let is_here = source == name && from["namespace"].given().is_none_or(|other| other == namespace);
    (from["kind"] == "ImageStreamTag" && is_here).then_some(followed)
}

fn copy(stream: &ImageStream, from: &Value) -> Result<Fetched<Item>> {
    if from["kind"] == "DockerImage" {
        return Ok(Ok(Item { reference: from["name"].text().into(), image: String::new() }));
    }
    let namespace = &stream.metadata.namespace;
    let Some(source) = Source::of(from, namespace) else {
        return Ok(Err(Failure::new("Invalid", "it is no DockerImage, ImageStreamTag or ImageStreamImage")));
    };
    let other = match source.read(namespace) {
        _ if source.stream == stream.key() => Some(stream.clone()),
        Err(error)
            if error.is::<Forbidden>() || error.downcast_ref().is_some_and(|error| !server::is_passing(error)) =>
        {
            return Ok(Err(Failure::new("Forbidden", error)));
        }
        read => read?,
    };
    Ok(match other.as_ref().map_or(Ok(None), |other| source.item(other)) {
        Ok(item) => item.map(Item::of).ok_or_else(|| Failure::new("NotFound", "it has no image")),
        Err(error) => Err(Failure::new("Invalid", error)),
    })
}
