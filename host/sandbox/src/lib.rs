//! The engine's [`Guest`](davit_engine::Guest), on wasmtime.
//!
//! A module is compiled in a child process, cached, and mapped. Its instances stay warm through a burst of calls,
//! and are dropped after a trap or when idle.

mod bindings;
mod cache;
pub mod compiler;
mod convert;
mod imports;
mod instance;
mod meter;
mod pool;
mod sandbox;
mod state;
mod stdio;

pub use cache::private_folder;
pub use meter::thread_time;
pub use sandbox::{MAX_MODULE, Sandbox};

/// Why a module cannot be loaded. Each reads on from the module's name.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("is not a WebAssembly component; if it is being copied, it loads when the copy is done")]
    NotWasm,
    #[error("is a core WebAssembly module, not a component; build it with `davit build`")]
    CoreModule,
    #[error("is larger than the limit of {} MiB", MAX_MODULE >> 20)]
    TooLarge,
    #[error("is damaged or only partly copied; copy it again ({0})")]
    Damaged(String),
    #[error("could not be compiled within the limits of {gib} GiB and {s} s ({0})", gib = compiler::MEMORY >> 30, s = compiler::SECONDS)]
    TooCostly(String),
    #[error("could not be compiled: {0}")]
    Compiler(#[from] std::io::Error),
    #[error("is a component, but no Davit plugin: it does not export {}", davit_contract::PACKAGE)]
    NotAPlugin,
    #[error(
        "was built for davit:controller@{0}, and this host has {ours}; rebuild it with this version's SDK, or use \
         the Davit that it was built for",
        ours = davit_contract::PACKAGE
    )]
    WrongVersion(String),
    #[error("does not fit {ours}; rebuild it with this version's SDK ({0})", ours = davit_contract::PACKAGE)]
    Mismatch(String),
    #[error("cannot be run: {0}")]
    Runtime(String),
}
