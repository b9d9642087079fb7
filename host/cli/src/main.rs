//! The `davit` command.

mod commands;
mod config_edit;
mod environment;
mod folder;
mod host;
mod preview;
mod recording;
mod roles;
mod sdk;
mod server;
mod testing;
mod yaml_text;

use std::{io, process::ExitCode};

use clap::Parser;
use commands::{build, dev, grant, inspect, new, rbac, reconcile, replay, run, status, test};
use davit_sandbox::compiler;

/// Runs Kubernetes controllers as sandboxed WebAssembly components.
#[derive(Parser)]
#[command(name = "davit", version)]
enum Command {
    Run(run::Args),
    Dev(dev::Args),
    Inspect(inspect::Args),
    Grant(grant::Args),
    Rbac(rbac::Args),
    Status(status::Args),
    New(new::Args),
    Build(build::Args),
    Test(test::Args),
    Reconcile(reconcile::Args),
    Replay(replay::Args),
    Sdk(commands::sdk::Args),
}

impl Command {
    async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Run(args) => args.run().await,
            Self::Dev(args) => args.run().await,
            Self::Inspect(args) => args.run().await,
            Self::Grant(args) => args.run().await,
            Self::Rbac(args) => args.run(),
            Self::Status(args) => args.run().await,
            Self::Build(args) => args.run(),
            Self::New(args) => args.run(),
            Self::Sdk(args) => args.run(),
            Self::Test(args) => args.run().await,
            Self::Reconcile(args) => args.run().await,
            Self::Replay(args) => args.run().await,
        }
    }
}

fn main() -> ExitCode {
    if std::env::args_os().nth(1).is_some_and(|first| first == compiler::COMMAND) {
        return compiler::main();
    }
    let command = Command::parse();
    let result = environment::start_logging().and_then(|()| {
        let runtime = environment::runtime()?;
        let result = runtime.block_on(command.run());
        // A name lookup that hangs must not keep the process from ending.
        runtime.shutdown_background();
        result
    });
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // As in `davit rbac DIR | head`.
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
