//! What the end-to-end tests and benchmarks share: a real control plane, the `davit` binary, and compiled plugins.
//!
//! `make test` builds the binary and the plugins first. Everything here blocks, and panics on failure.

mod cluster;
pub mod github;
mod host;
mod proxy;
mod registry;
pub mod server;

use std::{
    env,
    fmt::Debug,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    thread,
    time::{Duration, Instant},
};

pub use cluster::Cluster;
pub use host::{Host, davit, output};
pub use proxy::{Fault, Proxy, Seen};
pub use registry::{Access, Registry};
use tokio::runtime::Runtime;

/// How long a condition may take to come true.
const PATIENCE: Duration = Duration::from_secs(90);

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Something that `make build` leaves under `target/`.
pub fn built(path: &str) -> PathBuf {
    let file = root().join("target").join(path);
    assert!(file.exists(), "{} is missing; run `make build`", file.display());
    file
}

/// A compiled plugin.
pub fn module(name: &str) -> PathBuf {
    built(&format!("plugins/{name}.wasm"))
}

/// The probe with other bytes for each `edition`: it ends in a custom section.
pub fn rebuilt(edition: u8) -> Vec<u8> {
    [std::fs::read(module("probe")).unwrap(), vec![0, 3, 1, b'x', edition]].concat()
}

/// A program that `hack/tool` provides.
pub fn tool(name: &str) -> Command {
    let mut command = Command::new(root().join("hack/tool"));
    command.arg(name);
    command
}

/// Runs a future on the runtime that all tests share.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(future)
}

/// Waits until `check` returns a value.
#[track_caller]
pub fn eventually<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    poll(|| check().ok_or_else(|| what.to_owned()))
}

/// Waits until `check` holds.
#[track_caller]
pub fn until(what: &str, mut check: impl FnMut() -> bool) {
    eventually(what, || check().then_some(()));
}

/// Waits until `read` returns `expected`.
#[track_caller]
pub fn becomes<T: PartialEq<E> + Debug, E: Debug>(mut read: impl FnMut() -> T, expected: E) {
    poll(|| match read() {
        actual if actual == expected => Ok(()),
        actual => Err(format!("{expected:#?}, but it is {actual:#?}")),
    });
}

#[track_caller]
fn poll<T>(mut check: impl FnMut() -> Result<T, String>) -> T {
    let start = Instant::now();
    loop {
        match check() {
            Ok(value) => return value,
            Err(what) => assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}"),
        }
        thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(5), Duration::from_millis(200)));
    }
}
