use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Context, Result, ensure};

use crate::sdk::{self, FOLDER};

/// Replace a project's copy of the SDK, in .davit, with that of this Davit
#[derive(clap::Args)]
pub struct Args {
    /// The folder that `davit new` made
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (manifest, folder) = (self.dir.join("Cargo.toml"), self.dir.join(FOLDER));
        ensure!(
            fs::read_to_string(&manifest).is_ok_and(|text| text.contains(FOLDER)),
            "{} does not use {FOLDER}; run this in a folder that `davit new` made",
            manifest.display()
        );
        sdk::unpack(&self.dir).with_context(|| format!("cannot write {}", folder.display()))?;
        let version = env!("CARGO_PKG_VERSION");
        Ok(writeln!(
            io::stdout(),
            "{} has the SDK of Davit {version}. Run `cargo test`, then commit.",
            folder.display()
        )?)
    }
}
