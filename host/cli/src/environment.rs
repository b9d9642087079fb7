//! What the process takes from its surroundings: log level, threads, the cache folder and signals.

use std::{
    env,
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use davit_engine::Threads;
use davit_sandbox::Sandbox;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};
use tokio::{
    runtime::{Builder, Runtime},
    signal::unix::{SignalKind, signal},
};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

pub const THREADS: Threads = Threads {
    cpu_time: davit_sandbox::thread_time,
    // Only on Linux does each thread have a priority of its own.
    lower_priority: || _ = cfg!(target_os = "linux").then(|| rustix::process::nice(10)),
};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub fn start_logging(format: LogFormat) -> Result<()> {
    let level = env::var("DAVIT_LOG").map_or(Ok(Level::INFO), |level| level.parse());
    let level = level.context("DAVIT_LOG must be error, warn, info or debug")?;
    let colour = io::stderr().is_terminal() && env::var_os("NO_COLOR").is_none();
    // The libraries' own lines are left out: they may quote requests.
    let lines = fmt::layer().with_writer(io::stderr).with_target(false).log_internal_errors(false);
    let lines = match format {
        LogFormat::Text => lines.with_ansi(colour).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("davit", level)).init();
    Ok(())
}

/// One thread does a host's waiting, since waking another costs more than most reconciles. Heavy plugins get their own.
/// A command that `blocks` needs a second, to drive its sockets meanwhile.
pub fn runtime(blocks: bool) -> io::Result<Runtime> {
    let mut builder = if blocks { Builder::new_multi_thread() } else { Builder::new_current_thread() };
    builder.enable_all().build()
}

/// Where compiled modules and last good versions are kept.
pub fn cache_folder() -> PathBuf {
    let usual =
        || etcetera::choose_base_strategy().map_or_else(|_| env::temp_dir(), |base| base.cache_dir()).join("davit");
    env::var_os("DAVIT_CACHE").filter(|folder| !folder.is_empty()).map_or_else(usual, PathBuf::from)
}

/// Where something is kept for one plugin folder.
pub fn folder_cache(what: &str, plugins: &Path) -> io::Result<PathBuf> {
    let absolute: PathBuf = std::path::absolute(plugins)?.components().collect();
    Ok(cache_folder().join(what).join(format!("{:.16x}", Sha256::digest(absolute.as_os_str().as_encoded_bytes()))))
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
