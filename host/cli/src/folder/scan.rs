//! Which plugins a folder holds.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, Read},
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, anyhow};
use davit_engine::config::{Config, oci_reference};

use crate::modules::signature_file;

/// Room for the manifests that a plugin's settings may hold.
const MAX_CONFIG: u64 = 16 << 20;

/// One plugin's files.
#[derive(Clone)]
pub struct Found {
    pub config: Result<Arc<Config>, String>,
    pub module: PathBuf,
    config_stamps: [Option<Stamp>; 2],
    module_stamp: Option<Stamp>,
    /// Of its signature and its public key.
    trust_stamps: [Option<Stamp>; 2],
}

/// Changes whenever a file's content may have, and when a symlink is pointed at another file.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    inode: (u64, u64),
    length: u64,
    changed: (i64, i64),
}

impl Found {
    pub fn has_module(&self) -> bool {
        self.module_stamp.is_some() || oci_reference(&self.module).is_some()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.config_stamps, self.module_stamp, self.trust_stamps)
            == (other.config_stamps, other.module_stamp, other.trust_stamps)
    }
}

/// The plugins by name. `known` is an earlier result, from which unchanged files are taken unread.
pub fn scan(folder: &Path, known: &BTreeMap<String, Found>) -> Result<BTreeMap<String, Found>> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let entries = entries.with_context(|| format!("cannot read the plugin folder {}", folder.display()))?;
    let names = entries.iter().filter_map(|entry| {
        let file = entry.file_name().to_string_lossy().into_owned();
        let (name, extension) = file.rsplit_once('.')?;
        (!file.starts_with('.') && matches!(extension, "wasm" | "yaml" | "yml")).then(|| name.to_owned())
    });
    let find = |name: String| {
        let wasm = folder.join(format!("{name}.wasm"));
        let config_stamps = ["yaml", "yml"].map(|extension| stamp(&wasm.with_extension(extension)));
        let earlier = known.get(&name);
        let config = match earlier.filter(|earlier| earlier.config_stamps == config_stamps) {
            Some(earlier) => earlier.config.clone(),
            None => config_for(&wasm).map(Arc::new).map_err(|error| format!("{error:#}")),
        };
        let module = match (&config, earlier) {
            (Ok(config), _) => config.module_path(),
            (Err(_), Some(earlier)) => earlier.module.clone(),
            (Err(_), None) => wasm,
        };
        let key = config.as_ref().ok().and_then(|config| stamp(&config.path(config.public_key.as_ref()?)));
        let trust_stamps = [stamp(&signature_file(&module)), key];
        (name, Found { module_stamp: stamp(&module), config, module, config_stamps, trust_stamps })
    };
    let mut plugins: BTreeMap<_, _> = names.collect::<BTreeSet<_>>().into_iter().map(find).collect();

    let has_file = |found: &Found| found.config_stamps.iter().any(Option::is_some);
    let claimed: Vec<_> =
        plugins.values().filter(|found| has_file(found)).filter_map(|found| found.module_stamp).collect();
    plugins.retain(|_, found| match &found.config {
        // A module that other plugins name is not a plugin of its own.
        _ if !has_file(found) => found.module_stamp.is_some_and(|stamp| !claimed.contains(&stamp)),
        // What is left of a removed plugin.
        Ok(config) if config.module.is_none() => found.has_module(),
        _ => true,
    });
    Ok(plugins)
}

/// The file beside `NAME.wasm`, or an empty one that `davit grant` would write there.
pub fn config_for(wasm: &Path) -> Result<Config> {
    let files = ["yaml", "yml"].map(|extension| wasm.with_extension(extension));
    let file = match files.each_ref().map(|file| file.exists()) {
        [false, false] => match ["YAML", "YML"].map(|upper| wasm.with_extension(upper)).iter().find(|it| it.exists()) {
            Some(file) => return Err(anyhow!("rename {} to {}", file.display(), files[0].display())),
            None => return Ok(Config::parse(&files[0], "")?),
        },
        [true, true] => {
            return Err(anyhow!("both {} and {} exist; remove one", files[0].display(), files[1].display()));
        }
        [yaml, _] => &files[usize::from(!yaml)],
    };
    let bytes = read_limited(file, MAX_CONFIG)?;
    let text =
        String::from_utf8(bytes).map_err(|_| anyhow!("{} is not UTF-8 text; save it as UTF-8", file.display()))?;
    let config = Config::parse(file, &text)?;
    if let Some(reference) = config.module.as_deref().and_then(oci_reference).filter(|it| !it.contains("@sha256:")) {
        let reference = davit_engine::printable(reference);
        anyhow::bail!(
            "{}: `module` needs a digest, as a tag can be moved; `davit inspect oci://{reference}` shows it",
            file.display()
        );
    }
    Ok(config)
}

pub fn read_limited(file: &Path, limit: u64) -> Result<Vec<u8>> {
    let unreadable = || format!("cannot read {}", file.display());
    // Opening a pipe would wait for ever.
    let metadata = fs::metadata(file).with_context(unreadable)?;
    anyhow::ensure!(metadata.is_file(), "{} is not a file", file.display());
    anyhow::ensure!(metadata.len() <= limit, "{} is larger than the limit of {} MiB", file.display(), limit >> 20);
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    File::open(file).and_then(|file| file.take(limit).read_to_end(&mut bytes)).with_context(unreadable)?;
    Ok(bytes)
}

pub(super) fn stamp(file: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(file).ok()?;
    Some(Stamp {
        inode: (metadata.dev(), metadata.ino()),
        length: metadata.len(),
        changed: (metadata.ctime(), metadata.ctime_nsec()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plugins_are_modules_and_files_that_name_one() {
        let folder = tempfile::tempdir().unwrap();
        for (file, text) in [
            ("bare.wasm", ""),
            ("short.wasm", ""),
            ("short.yml", "paused: true"),
            ("shared.wasm", ""),
            ("alias.yaml", "module: shared.wasm"),
            ("removed.yaml", "paused: true"),
            ("twice.wasm", ""),
            ("twice.yaml", ""),
            ("twice.yml", ""),
            ("upper.wasm", ""),
            ("upper.YAML", ""),
            (".#editor.yaml", "{"),
            ("bare.yaml~", "{"),
            ("copying.wasm.part", ""),
        ] {
            fs::write(folder.path().join(file), text).unwrap();
        }
        let found = scan(folder.path(), &BTreeMap::new()).unwrap();
        assert_eq!(found.keys().collect::<Vec<_>>(), ["alias", "bare", "short", "twice", "upper"]);
        assert!(found["upper"].config.as_ref().unwrap_err().contains("rename"));
        assert!(found["short"].config.as_ref().unwrap().paused && found["alias"].module.ends_with("shared.wasm"));
        assert!(found["twice"].config.as_ref().unwrap_err().contains("remove one"));
    }
}
