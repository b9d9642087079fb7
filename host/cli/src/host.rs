//! A running host: the engine, its folder and its endpoint.

use std::{path::Path, sync::Arc, time::Duration};

use anyhow::Result;
use davit_cluster::{ApiServer, Target};
use davit_control_plane::Admin;
use davit_engine::Engine;
use davit_outbound::Machine;
use tokio::net::TcpListener;
use tracing::info;

use crate::{environment, folder, recording::Recorder, server};

pub const DEFAULT_NAMESPACE: &str = "davit-system";
/// How long running reconciles get to finish; well within a pod's usual 30 s.
const GRACE: Duration = Duration::from_secs(10);

pub struct Host<'a> {
    pub folder: &'a Path,
    pub target: Target,
    pub namespace: &'a str,
    pub listener: TcpListener,
    /// On a throw-away cluster, plugins get their rights without asking.
    pub granter: Option<Admin>,
    pub recorder: Option<Recorder>,
}

impl Host<'_> {
    /// Runs until `stop` ends.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<()> {
        let mut stop = std::pin::pin!(stop);
        let cluster = tokio::select! {
            cluster = ApiServer::connect(self.target) => cluster?,
            () = &mut stop => return Ok(()),
        };
        info!(cluster = %cluster.url(), "connected");
        let engine = Arc::new(Engine::new(Arc::new(cluster), Arc::new(Machine::default()), self.namespace));
        let loader = folder::Loader::new(engine.clone(), environment::sandbox()?, self.folder, self.granter)?;
        let loader = loader.recording(self.recorder.clone());
        let mut follower = folder::Follower::start(self.folder, loader)?;
        info!(address = %self.listener.local_addr()?, "listening");
        tokio::select! {
            () = follower.run() => {}
            () = server::serve(self.listener, engine.clone()) => {}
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
