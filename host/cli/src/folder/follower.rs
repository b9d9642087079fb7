//! Notices changes to the folder, and has each changed plugin loaded.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use davit_engine::backoff;
use notify::{
    EventKind, RecommendedWatcher, RecursiveMode, Watcher,
    event::{AccessKind, AccessMode},
};
use tokio::{
    sync::Notify,
    task::JoinHandle,
    time::{Instant, sleep, timeout},
};
use tokio_util::task::TaskTracker;
use tracing::{debug, warn};

use super::{
    Found, Loader, scan,
    scan::{Stamp, stamp},
};

/// A scan waits for the folder to be quiet this long, so that a file being saved is read whole.
const QUIET: Duration = Duration::from_millis(25);
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// Scans happen this often anyway: some file systems send no events, and a module may lie elsewhere.
const POLL: Duration = Duration::from_secs(5);
/// Between two pulls of a module that could not be had.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

pub struct Follower {
    folder: PathBuf,
    loader: Arc<Loader>,
    known: BTreeMap<String, Found>,
    loads: BTreeMap<String, JoinHandle<()>>,
    changed: Arc<Notify>,
    watcher: Option<RecommendedWatcher>,
    /// Of the host's public key.
    key: Option<Stamp>,
    /// Empty once each plugin that was there at the start has been tried.
    pub starting: TaskTracker,
}

impl Follower {
    /// Starts loading what is there now.
    pub fn start(folder: &Path, loader: Loader) -> Result<Self> {
        let ((known, loads, changed, starting), key) = (Default::default(), loader.public_key().and_then(stamp));
        let mut follower = Self {
            folder: folder.into(),
            loader: Arc::new(loader),
            known,
            loads,
            changed,
            watcher: None,
            key,
            starting,
        };
        follower.watch();
        for (name, found) in scan(folder, &follower.known)? {
            follower.load(name, found);
        }
        follower.starting.close();
        Ok(follower)
    }

    pub async fn run(&mut self) {
        loop {
            if timeout(POLL, self.changed.notified()).await.is_ok() {
                let deadline = Instant::now() + LONGEST_WAIT;
                while Instant::now() < deadline && timeout(QUIET, self.changed.notified()).await.is_ok() {}
            }
            match scan(&self.folder, &self.known) {
                Ok(found) => {
                    self.watch();
                    self.follow(found).await;
                }
                // A volume that is away for a moment must not take every plugin with it.
                Err(error) if self.watcher.take().is_some() => warn!("{error:#}; plugins run on as they are"),
                Err(_) => {}
            }
        }
    }

    pub async fn stop(mut self) {
        for name in std::mem::take(&mut self.known).keys() {
            self.cancel(name).await;
        }
    }

    /// Asked for again each time, since the folder may have been replaced.
    fn watch(&mut self) {
        let changed = self.changed.clone();
        let notice = move |event: notify::Result<notify::Event>| match event.map(|event| event.kind) {
            Ok(EventKind::Access(access)) if access != AccessKind::Close(AccessMode::Write) => {}
            _ => changed.notify_one(),
        };
        let watcher = self.watcher.take().map_or_else(|| notify::recommended_watcher(notice), Ok);
        let watcher =
            watcher.and_then(|mut watcher| watcher.watch(&self.folder, RecursiveMode::NonRecursive).map(|()| watcher));
        self.watcher =
            watcher.inspect_err(|error| debug!("the folder is polled, as it cannot be watched: {error}")).ok();
    }

    async fn follow(&mut self, found: BTreeMap<String, Found>) {
        let gone: Vec<_> = self.known.keys().filter(|name| !found.contains_key(*name)).cloned().collect();
        for name in gone {
            self.cancel(&name).await;
            self.known.remove(&name);
            self.loader.remove(&name);
        }
        let key = self.loader.public_key().and_then(stamp);
        let has_new_key = std::mem::replace(&mut self.key, key) != key;
        for (name, found) in found {
            if has_new_key || self.known.get(&name).is_none_or(|known| !known.is_same(&found)) {
                self.cancel(&name).await;
                self.load(name, found);
            }
        }
    }

    fn load(&mut self, name: String, found: Found) {
        self.loader.announce(&name, &found);
        self.known.insert(name.clone(), found.clone());
        let (loader, plugin) = (self.loader.clone(), name.clone());
        let mut first = (!self.starting.is_closed()).then(|| self.starting.token());
        let load = async move {
            for failures in 1.. {
                if !loader.load(&plugin, &found).await {
                    break;
                }
                first.take();
                sleep(backoff(FIRST_RETRY, LONGEST_RETRY, failures)).await;
            }
        };
        self.loads.insert(name, tokio::spawn(load));
    }

    /// Stops a load that newer files have made pointless, its compiler included.
    async fn cancel(&mut self, name: &str) {
        if let Some(load) = self.loads.remove(name) {
            load.abort();
            _ = load.await;
        }
    }
}
