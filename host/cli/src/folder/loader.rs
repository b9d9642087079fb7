//! From one plugin's files to the engine.

use std::{collections::HashMap, path::Path, sync::Arc, time::Duration};

use anyhow::Result;
use davit_control_plane::Admin;
use davit_engine::{
    Engine, Guest, Update,
    config::{Config, oci_reference},
    describe,
    grant::Wants,
};
use parking_lot::Mutex;
use serde_json::json;
use tokio::{sync::Semaphore, time::timeout};
use tracing::{info, warn};

use super::{Found, LastGood, last_good::Record};
use crate::{host::DEFAULT_NAMESPACE, modules::Modules, recording::Recorder, roles};

const READERS: usize = 2;
const TURN: Duration = Duration::from_millis(100);

pub struct Loader {
    engine: Arc<Engine>,
    modules: Modules,
    last_good: LastGood,
    /// Who signed each plugin's last good module.
    signers: Mutex<HashMap<String, Vec<String>>>,
    readers: Semaphore,
    granter: Option<Admin>,
    recorder: Option<Recorder>,
}

impl Loader {
    /// With a `granter`, plugins get the rights in the cluster that they ask for. Their files are not changed.
    pub fn new(
        engine: Arc<Engine>,
        mut modules: Modules,
        last_good: LastGood,
        granter: Option<Admin>,
        recorder: Option<Recorder>,
    ) -> Self {
        if recorder.is_some() {
            // What a guest remembered could not be replayed.
            modules.sandbox = modules.sandbox.forgetful();
        }
        Self {
            engine,
            modules,
            last_good,
            signers: Mutex::default(),
            readers: Semaphore::new(READERS),
            granter,
            recorder,
        }
    }

    pub(super) fn public_key(&self) -> Option<&Path> {
        self.modules.public_key.as_deref()
    }

    fn recorded(&self, name: &str, found: &Found, guest: Arc<dyn Guest>) -> Arc<dyn Guest> {
        self.recorder.iter().fold(guest, |guest, recorder| recorder.wrap(name, &found.module, guest))
    }

    pub(super) fn announce(&self, name: &str, found: &Found) {
        let config = found.config.as_deref().ok().filter(|_| self.granter.is_none());
        let module_is_removed = !found.has_module()
            && self.engine.last_good(name).is_some_and(|(old, _)| old.module_path() == found.module);
        if module_is_removed {
            self.remove(name);
        }
        self.engine.announce(name, config);
    }

    /// Returns whether to try again though no file changes, as a registry may have come back or gained a signature.
    pub(super) async fn load(&self, name: &str, found: &Found) -> bool {
        let mut config = found.config.clone().map(Arc::unwrap_or_clone);
        let (guest, signers, again) = match &config {
            Ok(config) => {
                self.in_turn(async {
                    match self.modules.fetch(&found.module, config).await {
                        Ok(module) => (self.modules.compile(&found.module, module.bytes).await, module.signers, false),
                        Err(error) => (Err(error), vec![], oci_reference(&found.module).is_some()),
                    }
                })
                .await
            }
            Err(why) => (Err(anyhow::anyhow!("{why}")), vec![], false),
        };
        let guest = guest.map(|guest| self.recorded(name, found, guest)).map_err(|error| format!("{error:#}"));
        if let (Some(admin), Ok(granted), Ok(guest)) = (&self.granter, &mut config, &guest)
            && let Err(error) = grant_all(admin, name, granted, &**guest).await
        {
            config = Err(format!("cannot apply its roles: {error:#}"));
        }
        // The engine's last good version as it would be kept.
        let record = || {
            let (config, last) = self.engine.last_good(name)?;
            let mut known = self.signers.lock();
            if guest.as_ref().is_ok_and(|guest| guest.digest() == last.digest()) {
                known.insert(name.into(), signers.clone());
            }
            let signers = known.get(name).cloned().unwrap_or_default();
            Some(Record { digest: last.digest().into(), config: (*config).clone(), signers })
        };
        let is_trusted = |old: &Record| self.modules.still_trusts(config.as_ref().unwrap_or(&old.config), &old.signers);
        if record().is_some_and(|old| !is_trusted(&old)) {
            warn!(plugin = name, "stopped: the keys now in force have not signed the module that was running");
            self.engine.disown(name);
        }
        let update = || Update { config: config.clone(), guest: guest.clone() };
        self.engine.load(name, update()).await;

        let never_ran = self.engine.last_good(name).is_none() && (found.has_module() || config.is_err());
        if never_ran
            && let Some(old) = self.last_good.read(name).filter(is_trusted)
            && let Some(old_guest) = self.modules.sandbox.reload(&old.digest).await
        {
            self.signers.lock().insert(name.into(), old.signers);
            self.engine.remember(name, old.config, self.recorded(name, found, old_guest));
            self.engine.load(name, update()).await;
        }
        self.last_good.write(name, record().as_ref());
        again
    }

    /// Keeps a full folder from being read into memory all at once. What has to wait for a compiler or a registry gives
    /// up its turn.
    async fn in_turn<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, turn) = (std::pin::pin!(work), self.readers.acquire().await);
        if let Ok(done) = timeout(TURN, &mut work).await {
            return done;
        }
        drop(turn);
        work.await
    }

    pub(super) fn remove(&self, name: &str) {
        self.engine.remove(name);
        self.signers.lock().remove(name);
        self.last_good.write(name, None);
    }
}

/// HTTP is left to `davit grant`: the cluster is a throw-away, but the world outside it is not.
async fn grant_all(admin: &Admin, name: &str, config: &mut Config, guest: &dyn Guest) -> Result<()> {
    let (Ok(description), Ok(())) = (describe(guest, config).await, davit_engine::check_plugin_name(name)) else {
        return Ok(());
    };
    let wants = Wants::of(&description);
    let mut missing = wants.missing(config, &wants.granted_so_far(&config.grants));
    missing.http.clear();
    if !missing.phrases().is_empty() {
        info!(plugin = name, "granted for this cluster: {}", missing.phrases().join("; "));
    }
    missing.add_to(config);
    let objects = roles::for_plugin(DEFAULT_NAMESPACE, name, config);
    for namespace in objects.iter().filter_map(|object| object["metadata"]["namespace"].as_str()) {
        if admin.get(&format!("/api/v1/namespaces/{namespace}")).await.is_err() {
            admin.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})).await?;
        }
    }
    Ok(admin.apply_all(&objects).await?)
}
