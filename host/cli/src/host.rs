//! A running host: the engine, its folder and its endpoint.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use anyhow::Result;
use davit_cluster::{ApiServer, Target};
use davit_control_plane::Admin;
use davit_engine::{Candidacy, Engine, Options};
use davit_outbound::Machine;
use futures::future::join_all;
use tracing::info;

use crate::{
    environment, folder,
    identity::Identity,
    modules::Modules,
    publish,
    recording::Recorder,
    server::{Listener, Routes},
};

pub const DEFAULT_NAMESPACE: &str = "davit-system";
/// How long the end may take; well within a pod's usual 30 s.
const GRACE: Duration = Duration::from_secs(10);

pub struct Host<'a> {
    pub folder: &'a Path,
    pub target: Target,
    pub namespace: &'a str,
    pub listeners: Vec<Listener>,
    pub mode: Mode,
    pub public_key: Option<PathBuf>,
    /// On a throw-away cluster, plugins get their rights without asking.
    pub granter: Option<Admin>,
    pub recorder: Option<Recorder>,
}

/// Which of the folder's plugins run here.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Those whose Leases it can get.
    Elected,
    /// Its share of them.
    Spread,
    /// All, with no Lease.
    Alone,
    /// All, and they change nothing.
    DryRun,
}

impl Host<'_> {
    /// Runs until `stop` ends.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<()> {
        let (mut stop, mode, namespace) = (std::pin::pin!(stop), self.mode, self.namespace);
        let cluster = tokio::select! {
            cluster = ApiServer::connect(self.target) => Arc::new(cluster?),
            () = &mut stop => return Ok(()),
        };
        let identity = matches!(mode, Mode::Elected | Mode::Spread).then(|| Identity::claim(self.folder));
        info!(cluster = %cluster.url(), identity = identity.as_ref().map(|it| &it.name), "connected");
        let print = |text: &str| _ = io::stdout().write_all(text.as_bytes());
        let options = Options {
            namespace: namespace.into(),
            candidacy: identity
                .as_ref()
                .map(|it| Candidacy { identity: it.name.clone(), spread: mode == Mode::Spread }),
            dry_run: (mode == Mode::DryRun).then(|| Box::new(print) as _),
            threads: Some(environment::THREADS),
        };
        let engine = Arc::new(Engine::new(cluster.clone(), Arc::new(Machine::default()), options));

        let secrets = Some((cluster.clone(), namespace.into()));
        let modules = Modules { sandbox: environment::sandbox()?, public_key: self.public_key, secrets };
        // What was granted for a throw-away cluster, or only tried out, must never be fallen back to for real.
        let last_good = folder::LastGood::new(self.folder, self.granter.is_none() && mode != Mode::DryRun)?;
        let loader = folder::Loader::new(engine.clone(), modules, last_good, self.granter, self.recorder.clone());
        let mut follower = folder::Follower::start(self.folder, loader)?;

        let routes = Arc::new(Routes::new(engine.clone(), cluster.clone(), follower.starting.clone()));
        self.listeners.iter().for_each(|listener| info!(address = %listener.address, "listening"));
        tokio::select! {
            () = follower.run() => {}
            _ = join_all(self.listeners.into_iter().map(|listener| listener.serve(routes.clone()))) => {}
            () = publish::run(&engine, &cluster, namespace), if mode != Mode::DryRun => {}
            () = stop => info!("shutting down"),
        }
        follower.stop().await;
        engine.shut_down(GRACE).await;
        if let Some(recorder) = self.recorder {
            recorder.finish().await;
        }
        Ok(())
    }
}
