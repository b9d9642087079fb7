//! The CRDs that a module carries in its custom sections.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use davit_engine::{manifests, printable};
use serde_json::Value;
use wasmparser::{Parser, Payload};

/// YAML. The SDK's `crds!` writes it.
const SECTION: &str = "davit.crds";

pub fn of(module: &Path, bytes: &[u8]) -> Result<Vec<Value>> {
    let mut crds = vec![];
    for payload in Parser::new(0).parse_all(bytes) {
        let Payload::CustomSection(section) = payload? else { continue };
        if section.name() == SECTION {
            let text = str::from_utf8(section.data())
                .with_context(|| format!("{} has CRDs that are not UTF-8", module.display()))?;
            // Files are joined as they are, and each may start with a byte order mark.
            crds.extend(manifests::parse(&module.join(SECTION), &text.replace("\n\u{feff}", "\n"))?);
        }
    }
    // What is printed gets applied with an admin's rights.
    for crd in &crds {
        let is_crd = crd["apiVersion"] == "apiextensions.k8s.io/v1" && crd["kind"] == "CustomResourceDefinition";
        ensure!(
            is_crd && crd.get("items").is_none(),
            "{} carries a {} among its CRDs",
            module.display(),
            printable(&crd["kind"].to_string())
        );
    }
    Ok(crds)
}
