//! Lists the files of the crates that a plugin builds and tests with, for `davit new` to carry in the binary.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

const CARRIED: [&str; 6] = ["LICENSE", "wit", "guest-sdk", "host/engine", "host/manifests", "host/sim"];

fn main() -> io::Result<()> {
    let variable = |name| env::var_os(name).map(PathBuf::from).ok_or_else(|| io::Error::other(name));
    let root = variable("CARGO_MANIFEST_DIR")?.join("../..");
    let mut files = vec![];
    for path in CARRIED {
        println!("cargo::rerun-if-changed=../../{path}");
        collect(&root, Path::new(path), &mut files)?;
    }
    files.sort();
    let entry = |file: &PathBuf| {
        format!("({file:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/../../\", {file:?}))),\n")
    };
    fs::write(variable("OUT_DIR")?.join("carried.rs"), format!("&[{}]", files.iter().map(entry).collect::<String>()))
}

fn collect(root: &Path, path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if !root.join(path).is_dir() {
        files.push(path.into());
        return Ok(());
    }
    let is_crate = root.join(path).join("Cargo.toml").exists();
    for entry in fs::read_dir(root.join(path))? {
        let name = entry?.file_name();
        let unwanted = name.as_encoded_bytes().starts_with(b".") || (is_crate && (name == "tests" || name == "target"));
        if !unwanted {
            collect(root, &path.join(name), files)?;
        }
    }
    Ok(())
}
