//! One module for each command.

pub mod build;
pub mod check;
pub mod dev;
pub mod explain;
mod flags;
pub mod grant;
pub mod inspect;
pub mod new;
pub mod push;
pub mod rbac;
pub mod reconcile;
pub mod release;
pub mod replay;
pub mod run;
pub mod sdk;
pub mod status;
pub mod test;

use std::{
    fs,
    io::{self, Write},
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow};
use davit_engine::{Guest, config::Config};
use tabwriter::TabWriter;

use crate::{
    folder,
    modules::{Module, Modules},
};

/// The file and module of a plugin, from the path of either.
async fn open_plugin(path: &Path) -> Result<(Config, Arc<dyn Guest>)> {
    open_module(path).await.map(|(config, guest, _)| (config, guest))
}

/// As [`open_plugin`], with the module as it was fetched. `path` may be an `oci://` reference.
async fn open_module(path: &Path) -> Result<(Config, Arc<dyn Guest>, Module)> {
    let (config, modules) = (folder::config_for(path)?, Modules::offline()?);
    let is_config = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
    let place = if is_config || config.module.is_some() { config.module_path() } else { path.into() };
    let module = modules.fetch(&place, &config).await?;
    Ok((config, modules.compile(&place, module.bytes.clone()).await?, module))
}

/// The name that a module or its YAML file gives a plugin.
fn plugin_name(path: &Path) -> Result<String> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    davit_engine::check_plugin_name(&name).map_err(|why| anyhow!("{}: {why}", path.display()))?;
    Ok(name.into())
}

/// Prints text whose tabs part it into columns.
fn print_table(text: &str) -> Result<()> {
    let mut table = TabWriter::new(vec![]).padding(3);
    table.write_all(text.as_bytes())?;
    let aligned = String::from_utf8(table.into_inner()?)?;
    aligned.lines().try_for_each(|line| Ok(writeln!(io::stdout(), "{}", line.trim_end())?))
}

/// Replaces a file in one step, so that a running host never sees half of it.
pub fn replace_file(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let mut builder = tempfile::Builder::new();
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
        let mut file = builder.tempfile_in(path.parent().unwrap_or(&path))?;
        if let Ok(old) = fs::metadata(&path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(content)?;
        Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// For clap.
fn namespace(text: &str) -> Result<String, String> {
    let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let sound = text.len() <= 63
        && text.starts_with(plain)
        && text.ends_with(plain)
        && text.chars().all(|c| plain(c) || c == '-');
    if sound {
        Ok(text.into())
    } else {
        Err("a namespace has up to 63 lower-case letters, digits and inner dashes".into())
    }
}
