//! The folder of compiled modules. What is in it is run as machine code, so it must be this user's alone.

use std::{
    fs::{self, DirBuilder, File},
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Read, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt},
    path::{Path, PathBuf},
    time::SystemTime,
};

use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;
use wasmtime::{Engine, component::Component};

/// Beyond either, the files that were used longest ago are removed.
const MAX_BYTES: u64 = 1 << 30;
const MAX_FILES: usize = 1000;
/// A compiled file ends with the SHA-256 of the rest.
const CHECKSUM: u64 = 32;

#[derive(Clone)]
pub(crate) struct Cache {
    folder: PathBuf,
    engine: Engine,
}

/// Makes a folder that only this user can use, or checks that the one there is safe from others.
pub fn private_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let metadata = fs::metadata(folder)?;
    if metadata.uid() != rustix::process::geteuid().as_raw() || metadata.mode() & 0o002 != 0 {
        return Err(io::Error::other("other users can write to it"));
    }
    Ok(())
}

impl Cache {
    pub fn new(folder: PathBuf, engine: Engine) -> Self {
        Self { folder, engine }
    }

    fn compiled_path(&self, digest: &str) -> PathBuf {
        let mut configuration = DefaultHasher::new();
        self.engine.precompile_compatibility_hash().hash(&mut configuration);
        self.folder.join(format!("{}-{:016x}.compiled", digest.replace(':', "-"), configuration.finish()))
    }

    pub fn source_path(&self, digest: &str) -> PathBuf {
        self.folder.join(format!("{}.wasm", digest.replace([':', '/'], "-")))
    }

    /// Maps a compiled module, if it is there and whole.
    pub fn open(&self, digest: &str) -> wasmtime::Result<Component> {
        private_folder(&self.folder)?;
        let path = self.compiled_path(digest);
        let mut file = File::open(&path)?;
        let (mut sum, mut recorded, length) = (Sha256::new(), vec![], file.metadata()?.len());
        io::copy(&mut (&file).take(length.saturating_sub(CHECKSUM)), &mut sum)?;
        file.read_to_end(&mut recorded)?;
        wasmtime::ensure!(sum.finalize()[..] == recorded, "its checksum is wrong");
        for used in [&path, &self.source_path(digest)] {
            _ = File::open(used).and_then(|file| file.set_modified(SystemTime::now()));
        }
        #[allow(unsafe_code)]
        // SAFETY: only this user can write here, the checksum shows that the file is as the compiler left it, and
        // files are replaced by renaming, never changed.
        unsafe {
            Component::deserialize_file(&self.engine, path)
        }
    }

    /// Keeps a module's machine code, and its source for when another version of the host needs it.
    pub fn store(&self, digest: &str, source: &[u8], compiled: &[u8]) -> io::Result<()> {
        private_folder(&self.folder)?;
        self.prune()?;
        let checksum = Sha256::digest(compiled);
        for (path, parts) in
            [(self.source_path(digest), [source, &[]]), (self.compiled_path(digest), [compiled, &checksum])]
        {
            let mut file = NamedTempFile::new_in(&self.folder)?;
            parts.iter().try_for_each(|part| file.write_all(part))?;
            file.persist(path)?;
        }
        Ok(())
    }

    fn prune(&self) -> io::Result<()> {
        let entries = fs::read_dir(&self.folder)?
            .filter_map(|entry| Some((entry.as_ref().ok()?.metadata().ok()?, entry.ok()?.path())));
        let mut files: Vec<_> = entries.filter(|(metadata, _)| metadata.is_file()).collect();
        files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut total = 0;
        for (position, (metadata, path)) in files.iter().enumerate() {
            total += metadata.len();
            if total > MAX_BYTES || position >= MAX_FILES {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}
