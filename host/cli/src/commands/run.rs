use std::{collections::BTreeMap, net::SocketAddr, path::PathBuf};

use anyhow::Result;
use davit_cluster::Target;

use crate::{
    environment, folder,
    host::{DEFAULT_NAMESPACE, Host},
    recording, server,
};

/// Run the plugins in a folder, following changes to it
#[derive(clap::Args)]
pub struct Args {
    /// The folder of NAME.wasm and NAME.yaml files
    dir: PathBuf,
    /// The kubeconfig to use, in place of KUBECONFIG, ~/.kube/config or the pod's ServiceAccount
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long)]
    context: Option<String>,
    /// Where `davit status` can reach this host
    #[arg(long, value_name = "ADDR", default_value = server::DEFAULT_ADDRESS)]
    listen: SocketAddr,
    /// The namespace of the plugins' ServiceAccounts
    #[arg(long, value_name = "NS", env = "DAVIT_NAMESPACE", default_value = DEFAULT_NAMESPACE, value_parser = super::namespace)]
    host_namespace: String,
    #[command(flatten)]
    recording: recording::Options,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let stop = environment::termination()?;
        folder::scan(&self.dir, &BTreeMap::new())?;
        let (target, listener) =
            (Target { kubeconfig: self.kubeconfig, context: self.context }, server::bind(self.listen).await?);
        let recorder = self.recording.start()?;
        Host { folder: &self.dir, target, namespace: &self.host_namespace, listener, granter: None, recorder }
            .run(stop)
            .await
    }
}
