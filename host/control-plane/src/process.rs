//! Finding and running the control plane's programs.

use std::{
    env,
    fs::{self, File},
    io,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use tokio::time::timeout;

use crate::Error;

pub(crate) const PROGRAMS: [&str; 3] = ["etcd", "kube-apiserver", "kube-controller-manager"];
const PACKAGES: [&str; 3] = ["kubernetes-server=1.34.3", "kubernetes-client=1.34.3", "etcd=3.4.16"];
const INSTALL_LIMIT: Duration = Duration::from_secs(900);

/// Finds a program in `KUBEBUILDER_ASSETS`, on `PATH`, or in `fetched`.
pub(crate) fn find(program: &'static str, fetched: Option<&Path>) -> Result<PathBuf, Error> {
    let assets = env::var_os("KUBEBUILDER_ASSETS").map(PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = assets.into_iter().chain(env::split_paths(&path)).chain(fetched.map(|dir| dir.join("bin")));
    folders.map(|folder| folder.join(program)).find(|file| file.is_file()).ok_or(Error::Missing(program))
}

/// Installs the programs into `dir`, if one is missing and micromamba is there to do it.
pub(crate) async fn fetch(dir: &Path) -> Result<(), Error> {
    let is_installed = |dir| PROGRAMS.iter().all(|program| find(program, dir).is_ok());
    let (false, Ok(micromamba)) = (is_installed(None), find("micromamba", None)) else { return Ok(()) };
    // Another process may be installing them now, and a program that it has half written must not be found.
    fs::create_dir_all(dir.parent().unwrap_or(dir))?;
    let lock = File::create(dir.with_extension("lock"))?;
    let _lock = tokio::task::spawn_blocking(move || lock.lock().map(|()| lock)).await.map_err(io::Error::other)??;
    if is_installed(Some(dir)) {
        return Ok(());
    }
    eprintln!("Installing the control plane into {}", dir.display());
    _ = fs::remove_dir_all(dir);
    let mut command = tokio::process::Command::new(micromamba);
    command.args(["create", "-y", "-q", "--override-channels", "-c", "conda-forge", "-p"]).arg(dir).args(PACKAGES);
    let (what, log) = match timeout(INSTALL_LIMIT, command.stdin(Stdio::null()).kill_on_drop(true).output()).await {
        Ok(Ok(output)) if output.status.success() => return Ok(()),
        Ok(output) => ("failed", String::from_utf8_lossy(&output?.stderr).into_owned()),
        Err(_) => ("did not finish in 15 minutes", String::new()),
    };
    Err(Error::Start { program: "micromamba", what: what.into(), log })
}

/// A child that is killed when this is dropped and, on Linux, when this process dies.
pub(crate) struct Process {
    pub program: &'static str,
    child: Child,
    log: PathBuf,
    _parent: mpsc::Sender<()>,
}

impl Process {
    pub fn spawn(program: &'static str, file: &Path, dir: &Path, arguments: &[String]) -> io::Result<Self> {
        let log = dir.join(format!("{program}.log"));
        let output = File::options().create(true).append(true).open(&log)?;
        let mut command = Command::new(std::path::absolute(file)?);
        command.args(arguments).current_dir(dir).stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        // Its own group keeps Ctrl-C from stopping it before the host has shut down.
        command.process_group(0);
        #[cfg(target_os = "linux")]
        #[allow(unsafe_code)]
        // SAFETY: the closure makes one system call, and neither allocates nor locks.
        unsafe {
            use rustix::process::{Signal, set_parent_process_death_signal};
            command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?));
        }
        // The death signal follows the spawning thread, so that thread must live as long as the child.
        let (parent, dropped) = mpsc::channel();
        let (report, spawned) = mpsc::channel();
        thread::spawn(move || {
            _ = report.send(command.spawn());
            _ = dropped.recv();
        });
        Ok(Self { program, child: spawned.recv().map_err(io::Error::other)??, log, _parent: parent })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn check_alive(&mut self) -> Result<(), Error> {
        match self.child.try_wait()? {
            Some(status) => Err(self.failure(format!("ended with {status}"))),
            None => Ok(()),
        }
    }

    pub fn failure(&self, what: String) -> Error {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        Error::Start { program: self.program, what, log: lines[lines.len().saturating_sub(10)..].join("\n") }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
