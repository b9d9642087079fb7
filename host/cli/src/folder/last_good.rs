//! Keeps each plugin's last good version in the cache folder, for a restart that finds a bad file.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use davit_engine::config::Config;
use davit_sandbox::private_folder;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use tracing::debug;

use crate::environment;

pub struct LastGood {
    /// `None` keeps nothing.
    folder: Option<PathBuf>,
    plugins: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    pub digest: String,
    /// The file as it was in force.
    pub config: Config,
    /// The keys that were found to have signed the module.
    #[serde(default)]
    pub signers: Vec<String>,
}

impl LastGood {
    pub fn new(plugins: &Path, is_kept: bool) -> io::Result<Self> {
        Ok(Self {
            folder: is_kept.then_some(environment::folder_cache("last-good", plugins)?),
            plugins: plugins.into(),
        })
    }

    pub(super) fn read(&self, name: &str) -> Option<Record> {
        let folder = self.folder.as_ref().filter(|folder| private_folder(folder).is_ok())?;
        let mut record: Record = serde_json::from_slice(&fs::read(folder.join(name)).ok()?).ok()?;
        record.config.file = self.plugins.join(format!("{name}.yaml"));
        Some(record)
    }

    pub(super) fn write(&self, name: &str, record: Option<&Record>) {
        let Some(folder) = &self.folder else { return };
        // First, so that an older and perhaps wider grant is gone even if the disk is full.
        _ = fs::remove_file(folder.join(name));
        let Some(record) = record else { return };
        let write = || -> io::Result<()> {
            private_folder(folder)?;
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(&serde_json::to_vec(record)?)?;
            Ok(file.persist(folder.join(name)).map(drop)?)
        };
        write().unwrap_or_else(|error| debug!(plugin = name, "cannot keep its last good version: {error}"));
    }
}
