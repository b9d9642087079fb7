//! The programs that are compared, and how each is installed and started.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use davit_tests::root;

use crate::{
    process::{self, Process},
    server::Server,
    workload::Workload,
};

pub const DAVIT: &str = "davit";
pub const CONTROLLER_RUNTIME: &str = "controller-runtime";
pub const KUBE_RS: &str = "kube-rs";

/// Where a host keeps its Leases.
const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/davit-system/leases";

pub struct Subject {
    pub name: &'static str,
    pub program: Program,
}

pub enum Program {
    /// Davit with the guest of this package.
    Davit(&'static str),
    /// The Go peer with this argument.
    ControllerRuntime(&'static str),
    /// The Rust peer with this argument.
    KubeRs(&'static str),
}

impl Subject {
    /// Gives it a folder with all that it needs, and its rights in the cluster.
    pub fn install(&self, server: &Server, workload: &Workload, dir: &Path) -> Result<Installed> {
        let built = match self.program {
            Program::Davit(_) => "release/davit",
            Program::ControllerRuntime(_) => "bench/controller-runtime-peer",
            Program::KubeRs(_) => "bench/kube-rs/release/kube-rs-peer",
        };
        fs::create_dir_all(dir)?;
        let (binary, log) = (dir.join(self.name), dir.join("log"));
        // A copy of its own shares no pages with another process, which would lower its PSS.
        copy(built, &binary)?;
        let mut installed = Installed { dir: dir.into(), binary, arguments: vec![], log, compiler: None };

        match self.program {
            Program::Davit(package) => {
                let module = format!("plugins/{}.wasm", workload.name);
                fs::create_dir(dir.join("plugins"))?;
                copy(&format!("plugins/{package}.wasm"), &dir.join(&module))?;
                fs::copy(server.cluster.plane.host_kubeconfig(), dir.join("kubeconfig"))?;
                installed.compiler = Some(installed.compile(&module)?);
                installed.output(&["grant", &module])?;
                server.cluster.apply_yaml(&installed.output(&["rbac", "plugins"])?);
                installed.arguments = vec!["run", "plugins", "--kubeconfig", "kubeconfig", "--listen", "127.0.0.1:0"];
            }
            Program::ControllerRuntime(argument) | Program::KubeRs(argument) => {
                let account = format!("{}-{}", self.name, workload.name);
                fs::write(dir.join("kubeconfig"), server.kubeconfig(&account, (workload.peer_rules)())?)?;
                installed.arguments = vec![argument];
            }
        }
        Ok(installed)
    }
}

/// A subject that is ready to run.
pub struct Installed {
    dir: PathBuf,
    binary: PathBuf,
    arguments: Vec<&'static str>,
    /// What it wrote to stderr when it last ran.
    pub log: PathBuf,
    /// The peak memory of the child that compiled its guest, in MiB.
    pub compiler: Option<f64>,
}

impl Installed {
    pub fn start(&self) -> Result<Process> {
        self.spawn(&self.arguments)
    }

    /// Kills it, and leaves no Lease for the next host to wait out.
    pub fn stop(&self, process: Process, server: &Server) {
        drop(process);
        server.cluster.delete(LEASES);
    }

    /// Fills the empty cache, and returns the peak memory of the child that did it.
    fn compile(&self, module: &str) -> Result<f64> {
        let mut inspect = self.spawn(&["inspect", module])?;
        let (mut children, mut peak) = (vec![], None);
        let status = loop {
            if let Some(status) = inspect.0.try_wait()? {
                break status;
            }
            // A child may end at any moment. Its last reading has its peak.
            match children.iter().filter_map(|&child| process::peak_memory(child).ok()).reduce(f64::max) {
                Some(memory) => peak = Some(memory.max(peak.unwrap_or(0.0))),
                None => children = process::children(inspect.0.id())?,
            }
            thread::sleep(Duration::from_millis(2));
        };
        ensure!(status.success(), "davit inspect ended with {status}: {}", fs::read_to_string(&self.log)?);
        peak.context("davit inspect started no child to compile the guest")
    }

    fn spawn(&self, arguments: &[&str]) -> Result<Process> {
        Process::spawn(self.command(arguments).stdout(Stdio::null()).stderr(File::create(&self.log)?))
    }

    fn output(&self, arguments: &[&str]) -> Result<String> {
        let output = self.command(arguments).output()?;
        ensure!(output.status.success(), "{}: {}", arguments.join(" "), String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// The environment is emptied, so that no proxy, log level or `GOGC` reaches the subject.
    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.binary);
        command.args(arguments).current_dir(&self.dir).stdin(Stdio::null()).env_clear().env("HOME", &self.dir);
        command.env("KUBECONFIG", self.dir.join("kubeconfig")).env("DAVIT_CACHE", self.dir.join("cache"));
        command
    }
}

fn copy(built: &str, to: &Path) -> Result<()> {
    let from = root().join("target").join(built);
    fs::copy(&from, to).map(drop).with_context(|| format!("cannot copy {}; `make bench` builds it", from.display()))
}
