use std::{collections::BTreeMap, net::SocketAddr, path::PathBuf};

use anyhow::Result;
use futures::future::try_join_all;

use super::flags::{Cluster, Signed};
use crate::{
    environment, folder,
    host::{Host, Mode},
    recording,
    server::{self, Listener},
};

/// Run the plugins in a folder, following changes to it
#[derive(clap::Args)]
pub struct Args {
    /// The folder of NAME.wasm and NAME.yaml files
    dir: PathBuf,
    #[command(flatten)]
    cluster: Cluster,
    /// Where to serve probes, metrics and status. Off loopback, all but the probes need TLS and a token. May be repeated
    #[arg(long, value_name = "ADDR", default_value = server::DEFAULT_ADDRESS)]
    listen: Vec<SocketAddr>,
    #[command(flatten)]
    tls: server::TlsOptions,
    /// Run a plugin only while holding its Lease. Without that, only one replica may run
    #[arg(long, value_name = "BOOL", default_value_t = true, action = clap::ArgAction::Set, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    leader_elect: bool,
    /// Share the plugins out among the replicas, each of which watches only for its own
    #[arg(long, conflicts_with = "dry_run")]
    spread: bool,
    /// Print what the plugins would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    signed: Signed,
    #[command(flatten)]
    recording: recording::Options,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let stop = environment::termination()?;
        let mode = match (self.dry_run, self.leader_elect, self.spread) {
            (true, ..) => Mode::DryRun,
            (_, false, true) => anyhow::bail!("--spread needs Leases; leave out --leader-elect=false"),
            (_, false, false) => Mode::Alone,
            (_, true, true) => Mode::Spread,
            (_, true, false) => Mode::Elected,
        };
        folder::scan(&self.dir, &BTreeMap::new())?;
        let host = Host {
            folder: &self.dir,
            target: self.cluster.target(),
            namespace: &self.cluster.home.host_namespace,
            public_key: self.signed.checked()?,
            listeners: try_join_all(self.listen.iter().map(|address| Listener::bind(*address, &self.tls))).await?,
            mode,
            granter: None,
            recorder: self.recording.start()?,
        };
        host.run(stop).await
    }
}
