use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, anyhow};
use davit_engine::{
    describe,
    grant::{Reach, Wants},
};

use crate::{config_edit, rights};

/// Add the rights a module wants to its YAML file, and show what is new
#[derive(clap::Args)]
pub struct Args {
    /// DIR/NAME.wasm, or DIR/NAME.yaml for a plugin that names its module
    plugin: PathBuf,
    /// Grant in this namespace, where the plugin leaves the choice. May be repeated
    /// [default: the namespaces it has so far, or all]
    #[arg(short, long = "namespace", value_name = "NS", value_parser = super::namespace, value_delimiter = ',')]
    namespaces: Vec<String>,
    /// Grant in all namespaces, even if it was kept to some so far
    #[arg(short = 'A', long, conflicts_with = "namespaces")]
    all_namespaces: bool,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let (config, guest) = super::open_plugin(&self.plugin).await?;
        let name = config.file.file_stem().unwrap_or_default().to_string_lossy();
        davit_engine::check_plugin_name(&name).map_err(|why| anyhow!(why))?;
        let wants = Wants::of(&describe(&*guest, &config).await.map_err(|why| anyhow!(why))?);
        let so_far = wants.granted_so_far(&config.grants);
        let reach = match so_far {
            _ if self.all_namespaces => Reach::Everywhere,
            so_far if self.namespaces.is_empty() => so_far,
            Reach::Everywhere => Reach::Only(self.namespaces.iter().cloned().collect()),
            Reach::Only(so_far) => Reach::Only(so_far.into_iter().chain(self.namespaces.iter().cloned()).collect()),
        };
        let (missing, file, mut out) = (wants.missing(&config, &reach), config.file.display(), io::stdout());
        let phrases = rights::phrases(&missing);
        if phrases.is_empty() {
            writeln!(out, "{file} already grants all that {name} wants.")?;
        } else {
            let text = if config.file.exists() { fs::read_to_string(&config.file)? } else { String::new() };
            super::replace_file(&config.file, config_edit::add(&text, &config, &missing)?.as_bytes())?;
            writeln!(out, "{file} now also lets {name}:")?;
            phrases.iter().try_for_each(|phrase| writeln!(out, "  + {phrase}"))?;
        }
        if !self.namespaces.is_empty() && wants.is_granted_everywhere(&config.grants) {
            eprintln!(
                "It still has rights in all namespaces from before: `grant` only adds. To narrow them, edit {file}."
            );
        }
        if !missing.rules.is_empty() {
            eprintln!("Next, give the cluster the roles: {}", config.rbac_command());
        }
        Ok(())
    }
}
