//! From a tag's `from` to its digest, and to the Images that describe it.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use davit_sdk::prelude::*;
use serde_json::{Value, json};

use super::history::Item;
use crate::{
    images::{
        Logins, Reference,
        registry::{Failure, Fetched, Manifest, Repository},
    },
    json::Json,
    loose::Image,
    settings::Settings,
};

/// The most images of one index that are imported.
const MAX_CHILDREN: usize = 256;

/// The imports of one pass over one stream.
pub struct Fetcher<'a> {
    settings: &'a Settings,
    logins: Logins,
    /// By name, and whether plain HTTP is allowed.
    repositories: HashMap<(String, bool), Repository>,
    /// By host: one timeout is enough for all its tags.
    outages: HashMap<String, Failure>,
    /// What is yet to be created.
    pub images: Vec<Image>,
}

impl<'a> Fetcher<'a> {
    pub fn new(settings: &'a Settings, namespace: &str) -> Result<Self> {
        let logins = Logins::in_namespace(namespace)?;
        Ok(Self { settings, logins, repositories: HashMap::new(), outages: HashMap::new(), images: vec![] })
    }

    pub fn tags(&mut self, name: &str, is_insecure: bool) -> Fetched<Vec<String>> {
        self.ask(name, is_insecure, |repository, _| repository.tags())
    }

    /// If the tag still points at the digest `known`, its Images are not made again.
    pub fn import(&mut self, tag: &Value, known: &str) -> Fetched<Item> {
        let (item, images) =
            self.ask(tag["from"]["name"].text(), tag["importPolicy"]["insecure"] == true, |repository, source| {
                let mut manifest = repository.manifest(source.version())?;
                if manifest.json["manifests"].is_array() && tag["importPolicy"]["importMode"] != "PreserveOriginal" {
                    manifest = repository.manifest(preferred(&manifest.json["manifests"], &tag["annotations"])?)?;
                }
                let item = Item {
                    reference: format!("{}@{}", source.repository, manifest.digest),
                    image: manifest.digest.clone(),
                };
                Ok((item, if manifest.digest == known { vec![] } else { describe_all(repository, source, &manifest)? }))
            })?;
        self.images.extend(images);
        Ok(item)
    }

    fn ask<T>(
        &mut self,
        name: &str,
        is_insecure: bool,
        ask: impl FnOnce(&mut Repository, &Reference) -> Fetched<T>,
    ) -> Fetched<T> {
        let source = Reference::parse(name).map_err(|_| Failure::new("Invalid", "it is not the name of an image"))?;
        if let Some(outage) = self.outages.get(&source.host()) {
            return Err(outage.clone());
        }
        let repository = match self.repositories.entry((source.repository.into(), is_insecure)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                entry.insert(Repository::open(self.settings, &source, self.logins.find(&source), is_insecure)?)
            }
        };
        ask(repository, &source)
            .inspect_err(|failure| self.outages.extend(failure.is_outage.then(|| (source.host(), failure.clone()))))
    }
}

/// The digest of the one child of an index that stands for it.
fn preferred<'a>(children: &'a Value, annotations: &Value) -> Fetched<&'a str> {
    let wish = |name: &str, default| {
        annotations[format!("importer.image.openshift.io/prefer-{name}")].given().unwrap_or(default).to_owned()
    };
    let of = |os: &str, architecture: &str| {
        children
            .items()
            .iter()
            .find(|child| child["platform"]["os"] == os && child["platform"]["architecture"] == architecture)
    };
    let child = of(&wish("os", "linux"), &wish("arch", "amd64")).or(of("linux", "amd64")).or(children.get(0));
    child.map(|child| child["digest"].text()).ok_or_else(|| Failure::internal("its index lists no image"))
}

fn describe_all(repository: &mut Repository, source: &Reference, manifest: &Manifest) -> Fetched<Vec<Image>> {
    let children = manifest.json["manifests"].as_array();
    if children.is_some_and(|children| !(1..=MAX_CHILDREN).contains(&children.len())) {
        return Err(Failure::internal(format!("its index must list from 1 to {MAX_CHILDREN} images")));
    }
    let mut images = vec![];
    for child in children.into_iter().flatten() {
        let child = repository.manifest(child["digest"].text())?;
        images.push(describe(repository, source, &child)?);
    }
    images.push(describe(repository, source, manifest)?);
    Ok(images)
}

fn describe(
    repository: &mut Repository,
    source: &Reference,
    Manifest { digest, media_type, json }: &Manifest,
) -> Fetched<Image> {
    let mut metadata = Meta::new("", &digest.replace(':', "-"));
    let mut fields = json!({
        "dockerImageReference": format!("{}@{digest}", source.repository),
        "dockerImageManifestMediaType": media_type,
        "dockerImageMetadataVersion": "1.0",
    });
    if json["manifests"].is_array() {
        let child = |child: &Value| {
            let mut entry =
                json!({"digest": child["digest"], "mediaType": child["mediaType"], "manifestSize": child["size"]});
            ["architecture", "os", "variant"]
                .into_iter()
                .for_each(|field| entry.put(field, child["platform"][field].clone()));
            entry
        };
        fields.put("dockerImageManifests", json["manifests"].items().iter().map(child).collect::<Value>());
        fields.put("dockerImageMetadata", json!({"Id": digest}));
    } else {
        let (layers, config) = (json["layers"].items(), repository.configuration(json["config"]["digest"].text())?);
        let layer =
            |layer: &Value| json!({"name": layer["digest"], "size": layer["size"], "mediaType": layer["mediaType"]});
        let mut seen = HashSet::new();
        let distinct = layers.iter().chain([&json["config"]]).filter(|blob| seen.insert(blob["digest"].text()));
        let size = distinct.filter_map(|blob| blob["size"].as_i64()).fold(0, i64::saturating_add);
        let mut details = json!({"Id": json["config"]["digest"], "Size": size});
        for field in ["Created", "Architecture", "Config"] {
            details.put(field, config[field.to_lowercase()].clone());
        }
        fields.put("dockerImageLayers", layers.iter().map(layer).collect::<Value>());
        fields.put("dockerImageMetadata", details);
        metadata.annotations.insert("image.openshift.io/dockerLayersOrder".into(), "ascending".into());
    }
    Ok(Image { metadata, fields: fields.as_object().cloned().unwrap_or_default() })
}
