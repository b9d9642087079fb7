//! From one plugin's files to the engine.

use std::{path::Path, sync::Arc};

use anyhow::{Result, anyhow};
use davit_control_plane::Admin;
use davit_engine::{Engine, Guest, Update, config::Config, describe, grant::Wants};
use davit_sandbox::{MAX_MODULE, Sandbox};
use serde_json::json;
use tracing::info;

use super::{Found, last_good::LastGood, scan::read_limited};
use crate::{environment, host::DEFAULT_NAMESPACE, recording::Recorder, roles};

pub struct Loader {
    engine: Arc<Engine>,
    sandbox: Sandbox,
    last_good: LastGood,
    granter: Option<Admin>,
    recorder: Option<Recorder>,
}

impl Loader {
    /// With a `granter`, plugins get the rights in the cluster that they ask for. Their files are not changed.
    pub fn new(engine: Arc<Engine>, sandbox: Sandbox, folder: &Path, granter: Option<Admin>) -> Result<Self> {
        // What was granted for a throw-away cluster must never be fallen back to on a real one.
        let cache = granter.is_none().then(environment::cache_folder);
        Ok(Self { engine, sandbox, last_good: LastGood::new(cache, folder)?, granter, recorder: None })
    }

    /// While recording, each call gets a new instance: what a guest remembered could not be replayed.
    pub fn recording(self, recorder: Option<Recorder>) -> Self {
        let sandbox = if recorder.is_some() { self.sandbox.forgetful() } else { self.sandbox };
        Self { sandbox, recorder, ..self }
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

    pub(super) async fn load(&self, name: &str, found: Found) {
        let guest = load_module(&self.sandbox, &found.module).await.map_err(|error| format!("{error:#}"));
        let guest = guest.map(|guest| self.recorded(name, &found, guest));
        let mut config = found.config.clone().map(Arc::unwrap_or_clone);
        if let (Some(admin), Ok(granted), Ok(guest)) = (&self.granter, &mut config, &guest)
            && let Err(error) = grant_all(admin, name, granted, &**guest).await
        {
            config = Err(format!("cannot apply its roles: {error:#}"));
        }
        self.engine.load(name, Update { config: config.clone(), guest: guest.clone() }).await;

        let never_ran = self.engine.last_good(name).is_none() && (found.has_module() || config.is_err());
        if never_ran
            && let Some((old_config, digest)) = self.last_good.read(name)
            && let Some(old_guest) = self.sandbox.reload(&digest).await
        {
            self.engine.remember(name, old_config, self.recorded(name, &found, old_guest));
            self.engine.load(name, Update { config, guest }).await;
        }
        let last_good = self.engine.last_good(name);
        self.last_good.write(name, last_good.as_ref().map(|(config, guest)| (&**config, guest.digest())));
    }

    pub(super) fn remove(&self, name: &str) {
        self.engine.remove(name);
        self.last_good.write(name, None);
    }
}

pub async fn load_module(sandbox: &Sandbox, file: &Path) -> Result<Arc<dyn Guest>> {
    let path = file.to_owned();
    let bytes = tokio::task::spawn_blocking(move || read_limited(&path, MAX_MODULE as u64)).await??;
    sandbox.load(bytes).await.map_err(|error| anyhow!("{} {error}", file.display()))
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
    let mut objects = roles::for_host(DEFAULT_NAMESPACE);
    objects.extend(roles::for_plugin(DEFAULT_NAMESPACE, name, config));
    for namespace in objects.iter().filter_map(|object| object["metadata"]["namespace"].as_str()) {
        if admin.get(&format!("/api/v1/namespaces/{namespace}")).await.is_err() {
            admin.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})).await?;
        }
    }
    Ok(admin.apply_all(&objects).await?)
}
