use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, anyhow};
use davit_engine::printable;
use davit_registry::{Credentials, Registry};

use crate::modules::{self, Modules};

/// Push a module to an OCI registry, and print the reference for a plugin's `module`
#[derive(clap::Args)]
pub struct Args {
    /// NAME.wasm
    module: PathBuf,
    /// REGISTRY/REPOSITORY:TAG. Credentials are those of `docker login`
    reference: String,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let reference = self.reference.trim_start_matches("oci://");
        let failed = |error| anyhow!(printable(&format!("{reference} {error}")));
        let registry =
            Registry::new(reference, Credentials::Docker, &modules::registry_settings()?).await.map_err(failed)?;
        let bytes = modules::read(&self.module).await?;
        // So that nothing is published that no host could load.
        Modules::offline()?.compile(&self.module, bytes.clone()).await?;
        let manifest = registry.push(bytes).await.map_err(failed)?;
        Ok(writeln!(io::stdout(), "oci://{}", registry.pinned(&manifest))?)
    }
}
