//! The copy of the SDK and the simulator that a plugin's project keeps, since they are on no registry.

use std::{fs, io, path::Path};

use sha2::{Digest, Sha256};

pub const FOLDER: &str = ".davit";
/// Says which Davit wrote the folder.
const STAMP: &str = "VERSION";
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/carried.rs"));
const WORKSPACE: &str = include_str!("../../../Cargo.toml");
const LOCK: &str = include_str!("../../../Cargo.lock");

/// Writes the copy into a project, in place of any that is there.
pub fn unpack(project: &Path) -> io::Result<()> {
    let folder = project.join(FOLDER);
    if folder.exists() && !folder.join(STAMP).exists() {
        return Err(io::Error::other("Davit did not make it; move it away"));
    }
    let stage = tempfile::tempdir_in(project)?;
    let (new, manifest, stamp) = (stage.path().join("new"), manifest(), stamp());
    for (path, content) in FILES.iter().chain(&[("Cargo.toml", manifest.as_bytes()), (STAMP, stamp.as_bytes())]) {
        write(&new.join(path), content)?;
    }
    if folder.exists() {
        fs::rename(&folder, stage.path().join("old"))?;
    }
    fs::rename(new, folder)
}

/// Writes a file, and the folders that lead to it.
pub fn write(file: &Path, content: &[u8]) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(file, content)
}

/// Whether the project has a copy from another build of Davit.
pub fn is_stale(project: &Path) -> bool {
    fs::read_to_string(project.join(FOLDER).join(STAMP)).is_ok_and(|found| found.trim() != stamp().trim())
}

/// A lock file with the versions that Davit was tested with. Cargo drops those that the project does not use.
pub fn lock_file() -> String {
    let mut parts = LOCK.split("[[package]]");
    let start = parts.next().into_iter();
    start.chain(parts.filter(|package| package.contains("\nsource = "))).collect::<Vec<_>>().join("[[package]]")
}

/// A workspace of their own, from which the crates inherit versions and lints as they do in Davit's.
fn manifest() -> String {
    let inherited = WORKSPACE.split("\n[").filter(|table| table.starts_with("workspace."));
    let tables = inherited.map(|table| table.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>());
    let start = "# `davit sdk` replaces this folder, so do not edit it.\n[workspace]\nresolver = \"3\"\n";
    tables.fold(start.into(), |text, table| format!("{text}\n[{}\n", table.join("\n").trim_end()))
}

fn stamp() -> String {
    let sum = Sha256::new_with_prefix(manifest());
    let sum = FILES.iter().fold(sum, |sum, (path, content)| sum.chain_update(path).chain_update(content));
    format!("{} {:.16x}\n", env!("CARGO_PKG_VERSION"), sum.finalize())
}
