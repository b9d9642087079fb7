use std::{
    env, fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use wit_component::ComponentEncoder;

const TARGET: &str = "wasm32-unknown-unknown";

/// Build the Rust plugin in this folder into NAME.wasm
#[derive(clap::Args)]
pub struct Args {
    /// Where to put NAME.wasm; a running host's folder will do
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// The package of a workspace to build. May be repeated
    #[arg(short, long = "package", value_name = "NAME")]
    packages: Vec<String>,
    /// The cargo profile
    #[arg(long, default_value = "release")]
    profile: String,
    /// More arguments for `cargo build`
    #[arg(last = true)]
    cargo: Vec<String>,
}

/// The line of cargo's output that reports a built crate.
#[derive(Deserialize)]
struct Artifact {
    target: Target,
    filenames: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Target {
    name: String,
    crate_types: Vec<String>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        if crate::sdk::is_stale(Path::new(".")) {
            eprintln!("note: {} came from another version of Davit; `davit sdk` updates it", crate::sdk::FOLDER);
        }
        ensure_target()?;
        let mut cargo = Command::new("cargo");
        cargo.args([
            "build",
            "--target",
            TARGET,
            "--message-format=json-render-diagnostics",
            "--profile",
            &self.profile,
        ]);
        cargo.args(self.packages.iter().flat_map(|package| ["--package", package])).args(&self.cargo);
        let output =
            cargo.stderr(Stdio::inherit()).output().context("cannot run cargo; install Rust to build plugins")?;
        ensure!(output.status.success(), "cargo could not build the plugin");

        let artifacts =
            output.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Artifact>(line).ok());
        let mut built = 0;
        for Artifact { target, filenames } in
            artifacts.filter(|artifact| artifact.target.crate_types.iter().any(|kind| kind == "cdylib"))
        {
            for core in filenames.iter().filter(|file| file.extension().is_some_and(|extension| extension == "wasm")) {
                built +=
                    usize::from(componentize(core, &self.out.join(format!("{}.wasm", target.name.replace('_', "-"))))?);
            }
        }
        ensure!(
            built > 0,
            "no plugin was built; it needs `crate-type = [\"cdylib\"]` under [lib], and a `davit_sdk::plugin!`"
        );
        Ok(())
    }
}

/// Returns whether `core` is a plugin; a dependency may be a `cdylib` too.
fn componentize(core: &Path, out: &Path) -> Result<bool> {
    let module = fs::read(core)?;
    let export = b"davit:controller/plugin@";
    if !module.windows(export.len()).any(|window| window == export) {
        return Ok(false);
    }
    let component = ComponentEncoder::default().validate(true).module(&module).and_then(|encoder| encoder.encode());
    let component = component.with_context(|| {
        format!(
            "cannot make a component of {}; a dependency may need JavaScript or another import that Davit lacks",
            core.display()
        )
    })?;
    // An unchanged file must not look like an update to a host that is watching.
    if fs::read(out).ok().as_ref() != Some(&component) {
        out.parent().map_or(Ok(()), fs::create_dir_all)?;
        super::replace_file(out, &component)?;
    }
    writeln!(io::stdout(), "{} ({} KiB)", out.display(), component.len().div_ceil(1024))?;
    Ok(true)
}

fn ensure_target() -> Result<()> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let output = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
    let output = output.context("cannot run rustc; install Rust to build plugins")?;
    if !Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir() {
        bail!("Rust's {TARGET} target is not installed; run `rustup target add {TARGET}`");
    }
    Ok(())
}
