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
use serde_json::json;

use crate::{
    process::{self, Process},
    server::Server,
    workload::Workload,
};

pub const DAVIT: &str = "davit";
pub const CONTROLLER_RUNTIME: &str = "controller-runtime";
pub const KUBE_RS: &str = "kube-rs";

pub struct Subject {
    pub name: &'static str,
    pub program: Program,
}

pub enum Program {
    /// One host, with the guest of this package for each controller.
    Davit(&'static str),
    /// The Go peer with this argument, once for each controller.
    ControllerRuntime(&'static str),
    /// The Go peer with this argument, which has all the controllers.
    ControllerManager(&'static str),
    /// The Rust peer with this argument, once for each controller.
    KubeRs(&'static str),
}

impl Subject {
    /// Gives it a folder with all that it needs, and its rights in the cluster.
    pub fn install(&self, server: &Server, workload: &Workload, size: usize, dir: &Path) -> Result<Installed> {
        fs::create_dir_all(dir.join("plugins"))?;
        let mut controllers = (workload.controllers)(size);
        let mut installed = Installed { dir: dir.into(), commands: vec![], compiler: None, guest: None };
        let (built, argument) = match self.program {
            Program::Davit(package) => {
                copy("release/davit", &installed.binary(0))?;
                fs::copy(server.cluster.plane.host_kubeconfig(), dir.join("kubeconfig"))?;
                for (number, places) in controllers.iter().enumerate() {
                    let settings =
                        if let [own, next] = &places[..] { json!({"own": own, "next": next}) } else { json!({}) };
                    let name = format!("{}-{number}", workload.name);
                    let peak = installed.stage(
                        "plugins",
                        &name,
                        &guest(package, number)?,
                        &json!({"settings": settings}).to_string(),
                    )?;
                    installed.compiler = installed.compiler.or(peak);
                }
                installed.apply_rbac(server, "plugins")?;
                installed.commands.push(["run", "plugins", "--listen", "127.0.0.1:0"].map(String::from).into());
                return Ok(Installed { guest: Some(package), ..installed });
            }
            Program::ControllerRuntime(argument) => ("bench/controller-runtime-peer", argument),
            Program::ControllerManager(argument) => {
                controllers.truncate(1);
                ("bench/controller-runtime-peer", argument)
            }
            Program::KubeRs(argument) => ("bench/kube-rs/release/kube-rs-peer", argument),
        };
        let account = format!("{}-{}", self.name, workload.name);
        fs::write(dir.join("kubeconfig"), server.kubeconfig(&account, (workload.peer_rules)())?)?;
        for (number, places) in controllers.into_iter().enumerate() {
            // A copy of its own shares no pages with another process, which would lower its PSS.
            copy(built, &installed.binary(number))?;
            installed.commands.push([vec![argument.into()], places].concat());
        }
        Ok(installed)
    }
}

/// A package's module, with other bytes for each `edition`, so that no two share their code.
pub fn guest(package: &str, edition: usize) -> Result<Vec<u8>> {
    let file = root().join(format!("target/plugins/{package}.wasm"));
    let bytes = fs::read(&file).with_context(|| format!("cannot read {}; `make bench` builds it", file.display()))?;
    Ok([&bytes[..], &[0, 10, 1, b'x'], &(edition as u64).to_le_bytes()].concat())
}

/// A subject that is ready to run.
pub struct Installed {
    pub dir: PathBuf,
    /// The arguments of each process.
    commands: Vec<Vec<String>>,
    /// For Davit, the package of its guest.
    pub guest: Option<&'static str>,
    /// The peak memory of the child that compiled its guest, in MiB.
    pub compiler: Option<f64>,
}

impl Installed {
    pub fn start(&self) -> Result<Vec<Process>> {
        self.commands.iter().enumerate().map(|(number, arguments)| self.spawn(number, arguments)).collect()
    }

    /// What a process wrote to stderr when it last ran.
    pub fn log(&self, number: usize) -> PathBuf {
        self.dir.join(format!("log-{number}"))
    }

    /// Puts a plugin in one of its folders, compiled and granted. Returns the peak memory of the compiler, if one ran.
    pub fn stage(&self, folder: &str, name: &str, module: &[u8], yaml: &str) -> Result<Option<f64>> {
        let file = format!("{folder}/{name}.wasm");
        fs::create_dir_all(self.dir.join(folder))?;
        fs::write(self.dir.join(&file), module).and(fs::write(self.dir.join(&file).with_extension("yaml"), yaml))?;
        let mut grant =
            Process::spawn(self.command(0, &["grant", &file]).stdout(Stdio::null()).stderr(Stdio::piped()))?;
        let (mut children, mut peak) = (vec![], None);
        let status = loop {
            if let Some(status) = grant.0.try_wait()? {
                break status;
            }
            // A child may end at any moment. Its last reading has its peak.
            match children.iter().filter_map(|&child| process::peak_memory(child).ok()).reduce(f64::max) {
                Some(memory) => peak = Some(memory.max(peak.unwrap_or(0.0))),
                None => children = process::children(grant.0.id())?,
            }
            thread::sleep(Duration::from_millis(2));
        };
        ensure!(
            status.success(),
            "{}",
            grant.0.stderr.take().map(std::io::read_to_string).transpose()?.unwrap_or_default()
        );
        Ok(peak)
    }

    pub fn apply_rbac(&self, server: &Server, folder: &str) -> Result<()> {
        server.cluster.apply_yaml(&davit_tests::output(&mut self.command(0, &["rbac", folder])));
        Ok(())
    }

    fn binary(&self, number: usize) -> PathBuf {
        self.dir.join(format!("subject-{number}"))
    }

    fn spawn(&self, number: usize, arguments: &[String]) -> Result<Process> {
        Process::spawn(self.command(number, arguments).stdout(Stdio::null()).stderr(File::create(self.log(number))?))
    }

    /// The environment is emptied, so that no proxy, log level or `GOGC` reaches the subject.
    fn command(&self, number: usize, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Command {
        let mut command = Command::new(self.binary(number));
        command.args(arguments).current_dir(&self.dir).stdin(Stdio::null()).env_clear().env("HOME", &self.dir);
        command.env("KUBECONFIG", self.dir.join("kubeconfig")).env("DAVIT_CACHE", self.dir.join("cache"));
        command
    }
}

fn copy(built: &str, to: &Path) -> Result<()> {
    let from = root().join("target").join(built);
    fs::copy(&from, to).map(drop).with_context(|| format!("cannot copy {}; `make bench` builds it", from.display()))
}
