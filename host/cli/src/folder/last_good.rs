//! Keeps each plugin's last good version in the cache folder, for a restart that finds a bad file.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use davit_engine::config::Config;
use davit_sandbox::private_folder;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use tracing::debug;

pub(super) struct LastGood {
    /// `None` keeps nothing.
    folder: Option<PathBuf>,
    plugins: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    digest: String,
    config: Config,
}

impl LastGood {
    pub fn new(cache: Option<PathBuf>, plugins: &Path) -> io::Result<Self> {
        let absolute: PathBuf = std::path::absolute(plugins)?.components().collect();
        let id = format!("{:.16x}", Sha256::digest(absolute.as_os_str().as_encoded_bytes()));
        Ok(Self { folder: cache.map(|cache| cache.join("last-good").join(id)), plugins: plugins.into() })
    }

    /// The file as it was in force, and the module's digest.
    pub fn read(&self, name: &str) -> Option<(Config, String)> {
        let folder = self.folder.as_ref().filter(|folder| private_folder(folder).is_ok())?;
        let Record { digest, config } = serde_json::from_slice(&fs::read(folder.join(name)).ok()?).ok()?;
        Some((Config { file: self.plugins.join(format!("{name}.yaml")), ..config }, digest))
    }

    pub fn write(&self, name: &str, version: Option<(&Config, &str)>) {
        let Some(folder) = &self.folder else { return };
        // First, so that an older and perhaps wider grant is gone even if the disk is full.
        _ = fs::remove_file(folder.join(name));
        let Some((config, digest)) = version else { return };
        let write = || -> io::Result<()> {
            private_folder(folder)?;
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec(&Record { digest: digest.into(), config: config.clone() })?)?;
            Ok(file.persist(folder.join(name)).map(drop)?)
        };
        write().unwrap_or_else(|error| debug!(plugin = name, "cannot keep its last good version: {error}"));
    }
}
