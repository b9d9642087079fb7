//! Reading Kubernetes objects from the files that people have.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use serde_json::Value;

/// Why objects could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {file}: {1}", file = .0.display())]
    Read(PathBuf, io::Error),
    #[error(transparent)]
    Yaml(#[from] crate::yaml::Error),
    #[error("{file}: document {1} is not a Kubernetes object: it has no `apiVersion` and `kind`", file = .0.display())]
    NotAnObject(PathBuf, usize),
}

/// The objects of a YAML or JSON file, of those directly in a folder, or with `-`, of standard input.
pub fn read(path: &Path) -> Result<Vec<Value>, Error> {
    let unreadable = |error| Error::Read(path.into(), error);
    if path == Path::new("-") {
        return parse(Path::new("stdin"), &io::read_to_string(io::stdin()).map_err(unreadable)?);
    }
    let mut objects = vec![];
    for file in files(path).map_err(unreadable)? {
        objects.extend(parse(&file, &fs::read_to_string(&file).map_err(|error| Error::Read(file.clone(), error))?)?);
    }
    Ok(objects)
}

/// The file itself, or the YAML and JSON files directly in a folder, by name.
pub fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !hidden
            && ["yaml", "yml", "json"]
                .iter()
                .any(|known| file.extension().is_some_and(|e| e.eq_ignore_ascii_case(known)))
    });
    files.sort();
    Ok(files)
}

/// The objects of one text: several documents, `List`s and arrays. `origin` names it in errors.
pub fn parse(origin: &Path, text: &str) -> Result<Vec<Value>, Error> {
    flatten(origin, crate::yaml::documents(origin, text)?)
}

/// As [`parse`], for documents that have been read already.
pub fn flatten(origin: &Path, documents: Vec<Value>) -> Result<Vec<Value>, Error> {
    let mut objects = vec![];
    for (position, mut document) in documents.into_iter().enumerate() {
        let is_list =
            document["kind"].as_str().is_some_and(|kind| kind.ends_with("List")) && document["items"].is_array();
        let items = match if is_list { document["items"].take() } else { document.take() } {
            Value::Array(items) => items,
            object => vec![object],
        };
        for mut item in items {
            // The items of a list from the API itself leave their type to the list.
            if let (Some(fields), Some(kind)) =
                (item.as_object_mut(), document["kind"].as_str().filter(|k| *k != "List"))
            {
                fields.entry("apiVersion").or_insert_with(|| document["apiVersion"].clone());
                fields.entry("kind").or_insert_with(|| kind.strip_suffix("List").into());
            }
            if !item["apiVersion"].is_string() || !item["kind"].is_string() {
                return Err(Error::NotAnObject(origin.into(), position + 1));
            }
            objects.push(item);
        }
    }
    Ok(objects)
}
