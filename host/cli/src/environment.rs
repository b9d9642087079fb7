//! What the process takes from its surroundings: log level, threads, the cache folder and signals.

use std::{
    env,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use davit_sandbox::Sandbox;
use etcetera::BaseStrategy;
use tokio::{
    runtime::{Builder, Runtime},
    signal::unix::{SignalKind, signal},
};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Reconciles mostly wait for the API server, and each thread costs memory.
const MAX_THREADS: usize = 4;

pub fn start_logging() -> Result<()> {
    let level = env::var("DAVIT_LOG").map_or(Ok(Level::INFO), |level| level.parse());
    let level = level.context("DAVIT_LOG must be error, warn, info or debug")?;
    let colour = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();
    // The libraries' own lines are left out: they may quote requests.
    let lines = fmt::layer().with_writer(io::stderr).with_target(false).with_ansi(colour).log_internal_errors(false);
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("davit", level)).init();
    Ok(())
}

pub fn runtime() -> io::Result<Runtime> {
    let mut builder = Builder::new_multi_thread();
    if env::var_os("TOKIO_WORKER_THREADS").is_none() {
        builder.worker_threads(std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));
    }
    builder.enable_all().build()
}

/// Where compiled modules and last good versions are kept.
pub fn cache_folder() -> PathBuf {
    let usual =
        || etcetera::choose_base_strategy().map_or_else(|_| env::temp_dir(), |base| base.cache_dir()).join("davit");
    env::var_os("DAVIT_CACHE").filter(|folder| !folder.is_empty()).map_or_else(usual, PathBuf::from)
}

/// Where the control plane's programs are installed if they are missing.
pub fn control_plane_folder() -> Option<PathBuf> {
    Some(cache_folder().join("control-plane"))
}

pub fn sandbox() -> Result<Sandbox> {
    // On Linux this stays the running version even after an upgrade has replaced the file.
    let running = Path::new("/proc/self/exe");
    let compiler = if running.exists() { running.into() } else { env::current_exe()? };
    Ok(Sandbox::new(&cache_folder(), compiler)?)
}

/// From now on, Ctrl-C, SIGTERM and a closed terminal end the returned future in place of the process.
pub fn termination() -> Result<impl Future<Output = ()>> {
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
