//! Compiling in a child process, so that a costly module cannot hurt the host, nor leave it large.

use std::{
    io::{self, Read, Write},
    path::Path,
    process::{ExitCode, Stdio},
    time::Duration,
};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{io::AsyncWriteExt, process::Command};
use wasmtime::{Config, Engine};

use crate::Error;

/// The first argument with which the host's own binary must call [`main`].
pub const COMMAND: &str = "compile-module";
pub(crate) const MEMORY: u64 = 4 << 30;
pub(crate) const SECONDS: u64 = 300;
const INVALID: u8 = 65;

/// The configuration that compiling and running must share.
pub(crate) fn engine() -> Result<Engine, Error> {
    let mut config = Config::new();
    config.epoch_interruption(true);
    // A trap is reported by its message, so nothing is kept for backtraces.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(false);
    Engine::new(&config).map_err(|error| Error::Runtime(format!("{error:#}")))
}

/// The child: a component on stdin, machine code on stdout.
pub fn main() -> ExitCode {
    for (resource, limit) in [(Resource::Data, MEMORY), (Resource::Cpu, SECONDS), (Resource::Core, 0)] {
        let limit = Some(getrlimit(resource).maximum.map_or(limit, |most| most.min(limit)));
        _ = setrlimit(resource, Rlimit { current: limit, maximum: limit });
    }
    // Running plugins go first.
    _ = rustix::process::nice(10);
    let compile = || -> wasmtime::Result<()> {
        let mut component = vec![];
        io::stdin().read_to_end(&mut component)?;
        Ok(io::stdout().write_all(&engine()?.precompile_component(&component)?)?)
    };
    compile().map_or_else(
        |error| {
            eprintln!("{}", error.root_cause());
            ExitCode::from(INVALID)
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Runs `program` as the child.
pub(crate) async fn compile(program: &Path, component: &[u8]) -> Result<Vec<u8>, Error> {
    let mut command = Command::new(program);
    command.arg(COMMAND).env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.kill_on_drop(true).spawn()?;
    let run = async {
        if let Some(mut input) = child.stdin.take() {
            // If the child stops reading, its exit status says why.
            _ = input.write_all(component).await;
        }
        child.wait_with_output().await
    };
    // The child yields to everything else, so its wall time may well exceed its processor time.
    let output = tokio::time::timeout(Duration::from_secs(3 * SECONDS), run).await;
    let output = output.map_err(|_| Error::TooCostly("it timed out".into()))??;
    match output.status.code() {
        Some(0) => Ok(output.stdout),
        Some(code) if code == i32::from(INVALID) => {
            Err(Error::Damaged(davit_engine::printable(String::from_utf8_lossy(&output.stderr).trim())))
        }
        _ => Err(Error::TooCostly(output.status.to_string())),
    }
}
