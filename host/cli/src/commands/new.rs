use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};

use crate::sdk;

/// Each file and its text, in both of which `PLUGIN-NAME` is the name.
const TEMPLATE: [(&str, &str); 8] = [
    ("Cargo.toml", include_str!("../../template/Cargo.toml.in")),
    (".gitignore", "/target\n/*.wasm\n/recording*\n"),
    (".gitattributes", "/.davit/** linguist-vendored linguist-generated\n"),
    ("README.md", include_str!("../../template/README.md")),
    ("PLUGIN-NAME.yaml", include_str!("../../template/plugin.yaml")),
    ("src/lib.rs", include_str!("../../template/src/lib.rs")),
    ("scenarios/quota.yaml", include_str!("../../template/scenarios/quota.yaml")),
    ("samples/shop.yaml", include_str!("../../template/samples/shop.yaml")),
];
/// Crates that the new one uses by name, and so cannot be named after.
const TAKEN: [&str; 12] = [
    "alloc",
    "core",
    "crate",
    "davit-contract",
    "davit-engine",
    "davit-sdk",
    "davit-sim",
    "schemars",
    "self",
    "serde",
    "std",
    "test",
];

/// Start a Rust plugin: a small controller with a unit test and scenarios
#[derive(clap::Args)]
pub struct Args {
    /// The folder to make. Its last part is the plugin's name
    #[arg(value_name = "NAME")]
    folder: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (folder, shown) = (&self.folder, self.folder.display());
        let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
        ensure!(
            name.starts_with(|c: char| c.is_ascii_lowercase()) && davit_engine::check_plugin_name(&name).is_ok(),
            "{name:?} cannot be a plugin's name; use up to 57 lower-case letters, digits and inner dashes, and start \
             with a letter"
        );
        ensure!(!TAKEN.contains(&&*name), "{name:?} is the name of a crate that the plugin uses; choose another");
        match folder.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::create_dir(folder)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists && folder.exists() => {
                bail!("{shown} already exists; choose another name")
            }
            made => made.with_context(|| format!("cannot make {shown}"))?,
        }
        let filled = fill(folder, &name).inspect_err(|_| _ = fs::remove_dir_all(folder));
        filled.with_context(|| format!("cannot write into {shown}"))?;
        let next = "  cargo test\n  davit build\n  davit dev . -f samples";
        Ok(writeln!(io::stdout(), "Made the plugin {name} in {shown}. There, run:\n{next}")?)
    }
}

fn fill(folder: &Path, name: &str) -> io::Result<()> {
    for (file, text) in TEMPLATE {
        let [file, text] = [file, text].map(|text| text.replace("PLUGIN-NAME", name));
        sdk::write(&folder.join(file), text.as_bytes())?;
    }
    fs::write(folder.join("Cargo.lock"), sdk::lock_file())?;
    sdk::unpack(folder)
}
