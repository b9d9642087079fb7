use std::{
    collections::BTreeMap,
    io::{self, Write},
    net::SocketAddr,
    path::PathBuf,
};

use anyhow::Result;
use davit_cluster::Target;
use davit_control_plane::{ControlPlane, Options};
use davit_engine::manifests;
use tracing::{info, warn};

use crate::{
    environment, folder,
    host::{DEFAULT_NAMESPACE, Host, Mode},
    recording, roles,
    server::{self, Listener},
};

/// Run a folder's plugins on a throw-away local cluster, with their rights granted for you
#[derive(clap::Args)]
pub struct Args {
    /// The folder of NAME.wasm and NAME.yaml files
    dir: PathBuf,
    /// Objects to start with: a file, a folder, or - for stdin. May be repeated
    #[arg(short = 'f', long = "filename", value_name = "MANIFESTS")]
    files: Vec<PathBuf>,
    /// Where `davit status` can reach this host [default: 127.0.0.1:9440, or a free port]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    recording: recording::Options,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        folder::scan(&self.dir, &BTreeMap::new())?;
        let objects = self.files.iter().map(|file| manifests::read(file)).collect::<Result<Vec<_>, _>>()?;
        let (crds, objects): (Vec<_>, Vec<_>) =
            objects.into_iter().flatten().partition(|object| object["kind"] == "CustomResourceDefinition");
        let bind = async |address| Listener::bind(address, &server::TlsOptions::default()).await;
        let listener = match (bind(self.listen.unwrap_or(server::DEFAULT_ADDRESS.parse()?)).await, self.listen) {
            (Err(_), None) => {
                let listener = bind(([127, 0, 0, 1], 0).into()).await?;
                warn!("{} is taken; use `davit status --address {}`", server::DEFAULT_ADDRESS, listener.address);
                listener
            }
            (listener, _) => listener?,
        };
        let recorder = self.recording.start()?;

        let mut stop = std::pin::pin!(environment::termination()?);
        let start = async {
            info!("starting etcd, kube-apiserver and kube-controller-manager");
            let install = environment::control_plane_folder();
            let plane = ControlPlane::start(Options { crds, install, ..Options::default() }).await?;
            plane.admin().apply_all(&[objects, roles::for_host(DEFAULT_NAMESPACE)].concat()).await?;
            anyhow::Ok(plane)
        };
        let plane = tokio::select! {
            plane = start => plane?,
            () = &mut stop => return Ok(()),
        };
        writeln!(io::stdout(), "export KUBECONFIG={}", shell_word(&plane.kubeconfig().to_string_lossy()))?;

        let (target, granter) =
            (Target { kubeconfig: Some(plane.host_kubeconfig()), context: None }, Some(plane.admin().clone()));
        let (folder, namespace, listeners, mode) = (&*self.dir, DEFAULT_NAMESPACE, vec![listener], Mode::Elected);
        Host { folder, target, namespace, listeners, mode, public_key: None, granter, recorder }.run(stop).await
    }
}

fn shell_word(text: &str) -> String {
    let plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if plain { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
