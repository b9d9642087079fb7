//! From a reference into an ImageStream to the image that it stands for.

use std::fmt;

use davit_sdk::{name, prelude::*};
use serde_json::{Value, json};

use crate::{json::Json, loose::ImageStream, server, settings::Settings};

/// An `ImageStreamTag` or an `ImageStreamImage`.
pub struct Source<'a> {
    pub stream: Key,
    pub is_tag: bool,
    /// The tag, or the start of the image's digest.
    pub part: &'a str,
}

/// A namespace may not use the streams of another.
#[derive(Debug)]
pub struct Forbidden(String);

impl fmt::Display for Forbidden {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<'a> Source<'a> {
    /// `None` if `from`, which an object in `namespace` holds, is neither.
    pub fn of(from: &'a Value, namespace: &str) -> Option<Self> {
        let (is_tag, (stream, part)) = match (from["kind"].text(), from["name"].text()) {
            ("ImageStreamTag", name) => (true, name.split_once(':').unwrap_or((name, "latest"))),
            ("ImageStreamImage", name) => (false, name.split_once('@')?),
            _ => return None,
        };
        let namespace = from["namespace"].given().unwrap_or(namespace);
        let is_sound = name::is_label(namespace) && name::is_object_name(stream) && !part.is_empty();
        is_sound.then(|| Self { stream: Key::new(namespace, stream), is_tag, part })
    }

    /// The stream, for an object in `namespace`.
    pub fn read(&self, namespace: &str) -> Result<Option<ImageStream>> {
        if self.stream.namespace() != namespace && !server::IMAGES.is_native()? {
            self.review(namespace)?;
        }
        match ImageStream::api().get(&self.stream) {
            Err(error) if error.cause() == Cause::NotServed => Ok(None),
            read => Ok(read?),
        }
    }

    fn review(&self, namespace: &str) -> Result<()> {
        let user = format!("system:serviceaccount:{namespace}:default");
        let groups = ["system:serviceaccounts", &format!("system:serviceaccounts:{namespace}"), "system:authenticated"];
        let layers = json!({
            "verb": "get", "group": "image.openshift.io", "resource": "imagestreams", "subresource": "layers",
            "namespace": self.stream.namespace(), "name": self.stream.name(),
        });
        if !server::allows(json!({"user": user, "groups": groups}), layers)? {
            bail!(Forbidden(format!(
                "{user} may not get imagestreams/layers of {}; bind it to system:image-puller there",
                self.stream
            )));
        }
        Ok(())
    }

    /// The entry of the stream's history that it names.
    pub fn item<'s>(&self, stream: &'s ImageStream) -> Result<Option<&'s Value>> {
        if self.is_tag {
            return Ok(stream.newest(self.part));
        }
        let has_id = |item: &&Value| {
            let image = item["image"].text();
            image.starts_with(self.part) || image.split_once(':').is_some_and(|(_, hex)| hex.starts_with(self.part))
        };
        let mut found = stream.status["tags"].items().iter().flat_map(|tag| tag["items"].items()).filter(has_id);
        let first = found.next();
        ensure!(
            found.all(|other| first.is_some_and(|first| first["image"] == other["image"])),
            "{} names several images",
            self.part
        );
        Ok(first)
    }
}

impl ImageStream {
    pub fn newest(&self, tag: &str) -> Option<&Value> {
        self.status["tags"].with("tag", tag)["items"].get(0)
    }

    /// Its repository in the integrated registry.
    pub fn integrated(&self, settings: &Settings) -> Option<String> {
        let host = Some(&settings.internal_registry_hostname).filter(|host| !host.is_empty());
        host.map(|host| format!("{host}/{}", self.key()))
    }

    pub fn repository(&self, settings: &Settings) -> Option<String> {
        self.status["dockerImageRepository"].given().map(String::from).or_else(|| self.integrated(settings))
    }
}

/// The pull spec that `from` stands for now, if any.
pub fn image(settings: &Settings, from: &Value, namespace: &str) -> Result<Option<String>> {
    if from["kind"] == "DockerImage" {
        return Ok(from["name"].given().map(String::from));
    }
    let Some(source) = Source::of(from, namespace) else { return Ok(None) };
    let Some(stream) = source.read(namespace)? else { return Ok(None) };
    let Some(item) = source.item(&stream)? else { return Ok(None) };
    let is_local = source.is_tag && stream.spec["tags"].with("name", source.part)["referencePolicy"]["type"] == "Local";
    Ok(match (stream.repository(settings).filter(|_| is_local), item["image"].given()) {
        (Some(repository), Some(digest)) => Some(format!("{repository}@{digest}")),
        _ => item["dockerImageReference"].given().map(String::from),
    })
}

pub fn required(settings: &Settings, from: &Value, namespace: &str) -> Result<String> {
    image(settings, from, namespace)?
        .with_context(|| format!("the {} {} has no image", from["kind"].text(), from["name"]))
}

/// The objects that an index files under a stream's key.
pub fn followers<K: Resource>(index: &str, stream: &ImageStream) -> Result<Vec<Key>> {
    let objects = Partial::<K>::api().indexed(index, stream.key().as_str()).items();
    let served = objects.filter(|object| !object.as_ref().is_err_and(|error| error.cause() == Cause::NotServed));
    served.map(|object| Ok(object?.key())).collect()
}
