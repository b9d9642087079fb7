use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, anyhow};

use crate::{folder, host::DEFAULT_NAMESPACE, roles};

/// Print the ServiceAccounts and roles that a folder's grants need, for `kubectl apply -f -`
#[derive(clap::Args)]
pub struct Args {
    /// The folder of NAME.wasm and NAME.yaml files
    dir: PathBuf,
    /// The namespace of the ServiceAccounts
    #[arg(long, value_name = "NS", env = "DAVIT_NAMESPACE", default_value = DEFAULT_NAMESPACE, value_parser = super::namespace)]
    host_namespace: String,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut objects = roles::for_host(&self.host_namespace);
        for (name, found) in folder::scan(&self.dir, &BTreeMap::new())? {
            let config = davit_engine::check_plugin_name(&name).and(found.config).map_err(|why| anyhow!(why))?;
            if config.grants.rules.is_empty() {
                eprintln!("{name} has been granted nothing yet: {}", config.grant_command());
            }
            objects.extend(roles::for_plugin(&self.host_namespace, &name, &config));
        }
        Ok(io::stdout().write_all(serde_saphyr::to_string_multiple(&objects)?.as_bytes())?)
    }
}
