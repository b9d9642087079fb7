//! The `davit` command.

mod commands;
mod config_edit;
mod crds;
mod environment;
mod folder;
#[cfg(test)]
#[path = "../../engine/src/fuzz/mutate.rs"]
mod fuzz;
mod host;
mod identity;
mod modules;
mod preview;
mod publish;
mod recording;
mod review;
mod rights;
mod roles;
mod sdk;
mod server;
mod testing;
mod yaml_text;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{CommandFactory, Parser};
use commands::{
    build, check, dev, explain, grant, inspect, new, push, rbac, reconcile, release, replay, run, status, test,
};
use davit_sandbox::compiler;
use environment::LogFormat;

/// Runs Kubernetes controllers as sandboxed WebAssembly components.
#[derive(Parser)]
#[command(name = "davit", version)]
struct Line {
    #[command(subcommand)]
    command: Command,
    /// The form of log lines
    #[arg(
        long,
        global = true,
        env = "DAVIT_LOG_FORMAT",
        value_name = "FORM",
        default_value = "text",
        display_order = 100
    )]
    log_format: LogFormat,
}

#[derive(clap::Subcommand)]
enum Command {
    Run(run::Args),
    Dev(dev::Args),
    Inspect(inspect::Args),
    Grant(grant::Args),
    Rbac(rbac::Args),
    Check(check::Args),
    Status(status::Args),
    Explain(explain::Args),
    Release(release::Args),
    New(new::Args),
    Build(build::Args),
    Test(test::Args),
    Reconcile(reconcile::Args),
    Replay(replay::Args),
    Push(push::Args),
    Sdk(commands::sdk::Args),
    /// Print a completion script, as for `source <(davit completion bash)`
    #[command(alias = "completions")]
    Completion {
        shell: clap_complete::Shell,
    },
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
            Self::Check(args) => args.run().await,
            Self::Explain(args) => args.run().await,
            Self::Release(args) => args.run().await,
            Self::Push(args) => args.run().await,
            Self::Completion { shell } => {
                let mut script = vec![];
                clap_complete::generate(shell, &mut Line::command(), "davit", &mut script);
                Ok(io::stdout().write_all(&script)?)
            }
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
    let Line { command, log_format } = Line::parse();
    let result = environment::start_logging(log_format).and_then(|()| {
        let runtime = environment::runtime(matches!(command, Command::Test(_)))?;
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
            match log_format {
                LogFormat::Json if tracing::enabled!(tracing::Level::ERROR) => tracing::error!("{error:#}"),
                _ => eprintln!("error: {error:#}"),
            }
            ExitCode::FAILURE
        }
    }
}
