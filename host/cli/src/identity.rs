//! The name under which this process holds Leases.

use std::{
    fs::{self, File},
    os::unix::fs::MetadataExt,
    path::Path,
};

use davit_sandbox::private_folder;

use crate::environment;

/// So many hosts of one folder can have a lasting identity on one machine.
const SEATS: usize = 16;

pub struct Identity {
    pub name: String,
    _seat: Option<File>,
}

impl Identity {
    /// A host that restarts after a crash gets its predecessor's identity, and so need not wait for its Leases to expire.
    /// The lock on a file proves that the other is dead. The name is bound to that very file on this very kernel, since
    /// a copy of the folder would be unlocked too.
    pub fn claim(plugins: &Path) -> Self {
        let folder = environment::folder_cache("seats", plugins);
        let seat = |number: usize| {
            let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
            let file =
                File::create(folder.as_ref().ok().filter(|it| private_folder(it).is_ok())?.join(number.to_string()))
                    .ok()?;
            let metadata = file.try_lock().ok().and(file.metadata().ok())?;
            Some((format!("{boot} {} {} {:?}", metadata.dev(), metadata.ino(), metadata.created().ok()), file))
        };
        let (unique, _seat) = (0..SEATS).find_map(seat).unzip();
        let digest = davit_registry::digest(unique.unwrap_or_else(|| fastrand::u128(..).to_string()).as_bytes());
        let machine = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or("davit".into());
        Self { name: format!("{}_{}", machine.trim(), &digest[7..19]), _seat }
    }
}
