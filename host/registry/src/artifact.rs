//! The layout of a Wasm artifact: a config that lists a component's imports and exports, and one layer.

use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciDescriptor, OciImageManifest};
use serde_json::json;
use wasmparser::{Parser, Payload};

use crate::{Error, digest};

const CONFIG: &str = "application/vnd.wasm.config.v0+json";
const LAYER: &str = "application/wasm";

/// The config and the manifest of a component. They hold no time, so the same module always gets the same digest.
pub(crate) fn pack(module: &[u8], file_name: &str) -> Result<(Vec<u8>, Vec<u8>), wasmparser::BinaryReaderError> {
    let (mut imports, mut exports, mut depth) = (vec![], vec![], 0);
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::ComponentImportSection(section) if depth == 1 => {
                section.into_iter().try_for_each(|import| import.map(|import| imports.push(import.name.name)))?;
            }
            Payload::ComponentExportSection(section) if depth == 1 => {
                section.into_iter().try_for_each(|export| export.map(|export| exports.push(export.name.name)))?;
            }
            _ => {}
        }
    }
    let config = json!({
        "created": "1970-01-01T00:00:00Z", "architecture": "wasm", "os": "wasip2", "layerDigests": [digest(module)],
        "component": {"imports": imports, "exports": exports},
    });
    let config = config.to_string().into_bytes();
    // With a title, `oras pull` writes the layer to a file.
    let title = json!({"org.opencontainers.image.title": file_name});
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": OCI_IMAGE_MEDIA_TYPE,
        "config": {"mediaType": CONFIG, "digest": digest(&config), "size": config.len()},
        "layers": [{"mediaType": LAYER, "digest": digest(module), "size": module.len(), "annotations": title}],
    });
    Ok((config, manifest.to_string().into_bytes()))
}

pub(crate) fn layers(manifest: &[u8]) -> Vec<OciDescriptor> {
    serde_json::from_slice::<OciImageManifest>(manifest).map(|manifest| manifest.layers).unwrap_or_default()
}

/// The digest of the module that a manifest describes.
pub fn module_of(manifest: &[u8]) -> Result<String, Error> {
    match &layers(manifest)[..] {
        [layer] if layer.media_type == LAYER => Ok(layer.digest.clone()),
        _ => Err(Error::NotWasm),
    }
}
