use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, anyhow};

use super::flags::Home;
use crate::{folder, roles};

/// Print the ServiceAccounts and roles that a folder's grants need, for `kubectl apply -f -`
#[derive(clap::Args)]
pub struct Args {
    /// The folder of NAME.wasm and NAME.yaml files
    dir: PathBuf,
    #[command(flatten)]
    home: Home,
    /// Leave out the Namespace and the host's own account and roles, as when the Helm chart has made them
    #[arg(long)]
    plugins_only: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let namespace = &self.home.host_namespace;
        let mut objects = if self.plugins_only { vec![] } else { roles::for_host(namespace) };
        for (name, found) in folder::scan(&self.dir, &BTreeMap::new())? {
            let config = davit_engine::check_plugin_name(&name).and(found.config).map_err(|why| anyhow!(why))?;
            if config.grants.rules.is_empty() {
                eprintln!("{name} has been granted nothing yet: {}", config.grant_command());
            }
            objects.extend(roles::for_plugin(namespace, &name, &config));
        }
        Ok(io::stdout().write_all(serde_saphyr::to_string_multiple(&objects)?.as_bytes())?)
    }
}
