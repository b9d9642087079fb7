//! `davit run` on a folder of its own, as an admin would use it.

use std::{
    env,
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, ExitStatus, Stdio},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::{Cluster, Proxy, becomes, built, eventually, module, root, until};

/// The `davit` binary. All tests share its compiled modules.
pub fn davit() -> Command {
    let mut command = Command::new(built("release/davit"));
    if env::var_os("KUBEBUILDER_ASSETS").is_none() {
        command.env("KUBEBUILDER_ASSETS", root().join(".tools/control-plane/bin"));
    }
    command.env("DAVIT_CACHE", root().join("target/test-cache")).env_remove("KUBECONFIG").stdin(Stdio::null());
    command
}

/// A plugin folder, and a host that runs it through a [`Proxy`] with only the rights that `davit rbac` prints.
pub struct Host<'a> {
    pub cluster: &'a Cluster,
    pub proxy: Proxy,
    /// More of its environment.
    pub variables: Vec<(&'static str, String)>,
    /// Shell commands to run in its process first, such as `ulimit`.
    pub prelude: &'static str,
    dir: TempDir,
    running: Option<(Child, String)>,
}

impl<'a> Host<'a> {
    /// An empty folder. Nothing runs until [`start`](Self::start).
    pub fn new(cluster: &'a Cluster) -> Self {
        let (dir, proxy) = (TempDir::new().unwrap(), Proxy::start(cluster.admin().clone()));
        fs::create_dir(dir.path().join("plugins")).unwrap();
        fs::write(dir.path().join("kubeconfig"), cluster.plane.host_kubeconfig_for(&proxy.url())).unwrap();
        Self { cluster, proxy, variables: vec![], prelude: "", dir, running: None }
    }

    /// Another host, with a copy of this one's folder.
    pub fn replica(&self) -> Self {
        let replica = Self::new(self.cluster);
        for entry in fs::read_dir(self.file("")).unwrap().map(Result::unwrap) {
            fs::copy(entry.path(), replica.file("").join(entry.file_name())).unwrap();
        }
        replica
    }

    /// A path beside the plugin folder, such as `kubeconfig`.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// A path in the plugin folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.dir.path().join("plugins").join(name)
    }

    /// Replaces a file in the plugin folder in one step.
    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        let staged = self.dir.path().join("staged");
        fs::write(&staged, content).unwrap();
        fs::rename(staged, self.file(name)).unwrap();
    }

    /// Adds the compiled plugin `source` as `name`, with this YAML, grants it (in `namespaces`, if any are given) and
    /// applies its RBAC. A running host sees it only after all that.
    pub fn install(&self, name: &str, source: &str, yaml: &str, namespaces: &[&str]) {
        let stage = TempDir::new().unwrap();
        let (wasm, config) = (format!("{name}.wasm"), format!("{name}.yaml"));
        fs::copy(module(source), stage.path().join(&wasm)).unwrap();
        fs::write(stage.path().join(&config), yaml).unwrap();
        let flags = namespaces.iter().flat_map(|namespace| ["--namespace", namespace]);
        output(davit().arg("grant").arg(stage.path().join(&wasm)).args(flags));
        self.apply_rbac(stage.path());
        for file in [config, wasm] {
            self.put(&file, fs::read(stage.path().join(&file)).unwrap());
        }
    }

    /// Applies what `davit rbac` prints for a folder.
    pub fn apply_rbac(&self, folder: &Path) {
        self.cluster.apply_yaml(&output(davit().arg("rbac").arg(folder)));
    }

    /// Starts `davit run`, and waits until it listens.
    pub fn start(&mut self) {
        self.start_with(&[]);
    }

    /// As [`start`](Self::start), with more flags.
    pub fn start_with(&mut self, flags: &[&str]) {
        let log = File::create(self.dir.path().join("log")).unwrap();
        let (davit, mut command) = (davit(), Command::new("sh"));
        command.arg("-c").arg(format!("{}\nexec \"$0\" \"$@\"", self.prelude)).arg(davit.get_program());
        command.envs(davit.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.stdin(Stdio::null()).stdout(File::create(self.beside("output")).unwrap());
        command.arg("run").arg(self.file("")).arg("--kubeconfig").arg(self.dir.path().join("kubeconfig"));
        command.envs(self.variables.iter().cloned());
        let child = command.args(["--listen", "127.0.0.1:0"]).args(flags).stderr(log).spawn().unwrap();
        self.running = Some((child, String::new()));
        let address = eventually("the host to listen", || {
            let log = self.log();
            let (_, rest) = log.split_once("listening address=").or(log.split_once(r#""address":""#))?;
            Some(rest.split_once(['\n', '"'])?.0.to_owned())
        });
        self.running.as_mut().unwrap().1 = address;
    }

    /// Sends SIGTERM, and waits for the host to exit.
    pub fn stop(&mut self) -> ExitStatus {
        let (mut child, _) = self.running.take().unwrap();
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        eventually("the host to exit", || child.try_wait().unwrap())
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.running.as_ref().unwrap().0), signal).unwrap();
    }

    /// A path under its folder in `/proc`.
    pub fn proc(&self, path: &str) -> PathBuf {
        format!("/proc/{}/{path}", self.running.as_ref().unwrap().0.id()).into()
    }

    /// A number from its `status` in `/proc`, such as `VmHWM` in KiB.
    pub fn usage(&self, name: &str) -> u64 {
        let status = fs::read_to_string(self.proc("status")).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':'));
        line.expect("the host is running").split_whitespace().next().unwrap().parse().unwrap()
    }

    /// Ends the host with SIGKILL.
    pub fn kill(&mut self) {
        if let Some((mut child, _)) = self.running.take() {
            _ = child.kill();
            _ = child.wait();
        }
    }

    /// Its log since it last started.
    pub fn log(&self) -> String {
        fs::read_to_string(self.dir.path().join("log")).unwrap_or_default()
    }

    /// Where it listens.
    pub fn address(&self) -> &str {
        &self.running.as_ref().unwrap().1
    }

    /// `davit status --json`.
    pub fn status(&self) -> Value {
        serde_json::from_str(&output(davit().args(["status", "--json", "--address", self.address()]))).unwrap()
    }

    /// One plugin's entry in the status, or null.
    pub fn plugin(&self, name: &str) -> Value {
        let status = self.status();
        status["plugins"].as_array().unwrap().iter().find(|plugin| plugin["name"] == name).cloned().unwrap_or_default()
    }

    /// Waits for a plugin to be in a state, and returns the reason.
    #[track_caller]
    pub fn wait_for(&self, name: &str, state: &str) -> String {
        let mut plugin = Value::Null;
        becomes(
            || {
                plugin = self.plugin(name);
                plugin["state"].clone()
            },
            state,
        );
        plugin["reason"].as_str().unwrap_or_default().into()
    }

    /// Waits until a plugin is running with no key queued or in progress.
    #[track_caller]
    pub fn settle(&self, name: &str) {
        until(&format!("{name} to settle"), || {
            let plugin = self.plugin(name);
            let idle = |controller: &Value| controller["queued"] == 0 && controller["running"] == 0;
            plugin["state"] == "Running" && plugin["controllers"].as_array().unwrap().iter().all(idle)
        });
    }
}

impl Drop for Host<'_> {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("the host's log ends:\n{}", lines[lines.len().saturating_sub(40)..].join("\n"));
        }
    }
}

/// What a command that must succeed prints.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
