use std::{
    collections::{BTreeSet, HashMap},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use davit_engine::{Guest, printable};
use davit_sandbox::Sandbox;

use crate::{
    environment, modules,
    recording::{self, Difference, Plugin, Reader, Reconcile},
};

/// Repeat recorded reconciles offline, and show where a build behaves differently
#[derive(clap::Args)]
pub struct Args {
    /// What `davit run --record` wrote
    file: PathBuf,
    /// The build to run [default: the one that was recorded]
    module: Option<PathBuf>,
    /// Only this plugin's reconciles
    #[arg(long, value_name = "NAME")]
    plugin: Option<String>,
    /// Only the reconciles of this key, such as shop/a
    #[arg(long)]
    key: Option<String>,
}

enum Verdict {
    Same,
    Stopped,
    /// The recorded build itself acts otherwise on stand-ins than it did on the secrets.
    Redacted,
    /// With a warning, if redaction may be the cause.
    Different(Vec<Difference>, Option<&'static str>),
}

/// The builds that were recorded, by digest.
struct Originals<'a> {
    sandbox: &'a Sandbox,
    recording: &'a Path,
    found: HashMap<String, Option<Arc<dyn Guest>>>,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let (mut reader, sandbox) = (Reader::open(&self.file)?, environment::sandbox()?.forgetful());
        let given = match &self.module {
            Some(module) => Some(modules::load(&sandbox, module).await?),
            None => None,
        };
        let names = self.plugins(given.as_deref())?;
        let mut originals = Originals { sandbox: &sandbox, recording: &self.file, found: HashMap::new() };
        let (mut same, mut different, mut redacted, mut stopped) = (0, 0, 0, 0);
        while let Some((plugin, reconcile)) = reader.read()? {
            if !names.contains(&plugin.name) || self.key.as_ref().is_some_and(|key| *key != reconcile.key) {
                continue;
            }
            let guest = match &given {
                Some(guest) => guest.clone(),
                None => originals.get(&plugin).await.with_context(|| missing(&self.file, &plugin))?,
            };
            let reconcile = Arc::new(reconcile);
            match judge(&*guest, &plugin, &reconcile, &mut originals).await {
                Verdict::Same => same += 1,
                Verdict::Stopped => stopped += 1,
                Verdict::Redacted => redacted += 1,
                Verdict::Different(differences, warning) => {
                    different += 1;
                    // A reader that has gone, as in `| head`, must not turn a difference into success.
                    _ = print(&reader.place(), &reconcile, &differences, warning);
                }
            }
        }

        self.remark(&reader);
        let total = same + different + redacted + stopped;
        ensure!(total > 0, "{} has no reconcile of the key {:?}", self.file.display(), self.key.unwrap_or_default());
        let mut summary = format!("{total} replayed: {same} the same, {different} different");
        for (count, why) in [(redacted, "they depend on redacted values"), (stopped, "the host stopped them")] {
            if count > 0 {
                summary += &format!(", {count} not compared as {why}");
            }
        }
        _ = writeln!(io::stdout(), "{summary}");
        ensure!(different == 0, "the build does not behave as recorded");
        Ok(())
    }

    /// The names of the plugins to replay. A module stands in for one plugin, or for those that it was loaded as.
    fn plugins(&self, given: Option<&dyn Guest>) -> Result<BTreeSet<String>> {
        let (mut reader, mut all, mut alike) = (Reader::open(&self.file)?, BTreeSet::new(), BTreeSet::new());
        let stem = self.module.as_deref().and_then(Path::file_stem);
        while let Some((plugin, _)) = reader.read()? {
            all.insert(plugin.name.clone());
            if given.is_some_and(|guest| guest.digest() == plugin.digest)
                || [Some(plugin.name.as_ref()), Path::new(&plugin.module).file_stem()].contains(&stem)
            {
                alike.insert(plugin.name.clone());
            }
        }
        let (file, known) = (self.file.display(), printable(&Vec::from_iter(all.iter().cloned()).join(", ")));
        match &self.plugin {
            _ if all.is_empty() => {
                self.remark(&reader);
                bail!("{file} has no reconciles")
            }
            Some(name) if all.contains(name) => Ok([name.clone()].into()),
            Some(name) => bail!("{file} has no plugin {name:?}; it has {known}"),
            None if given.is_none() || all.len() == 1 => Ok(all),
            None if alike.is_empty() => {
                bail!("{file} has the plugins {known}; say with --plugin which one the module is")
            }
            None => Ok(alike),
        }
    }

    /// Says what the file lacks.
    fn remark(&self, reader: &Reader) {
        if reader.lost > 0 {
            eprintln!("note: the recorder had to leave out {} reconciles", reader.lost);
        }
        if reader.is_cut {
            eprintln!("note: {} is cut short, and was left out", reader.place());
        }
        let older = recording::older(&self.file);
        if older.exists() {
            eprintln!("note: earlier reconciles are in {}", older.display());
        }
    }
}

async fn judge(
    guest: &dyn Guest,
    plugin: &Plugin,
    reconcile: &Arc<Reconcile>,
    originals: &mut Originals<'_>,
) -> Verdict {
    let Some(differences) = recording::replay(guest, plugin, reconcile).await else { return Verdict::Stopped };
    if differences.is_empty() {
        return Verdict::Same;
    } else if !reconcile.redacted {
        return Verdict::Different(differences, None);
    } else if guest.digest() == plugin.digest {
        return Verdict::Redacted;
    }
    let Some(original) = originals.get(plugin).await else {
        let warning = "redaction may be the cause; with the recorded build beside the recording, replay can tell";
        return Verdict::Different(differences, Some(warning));
    };
    let expected = recording::replay(&*original, plugin, reconcile).await.unwrap_or_default();
    match differences == expected {
        true => Verdict::Redacted,
        false => Verdict::Different(differences, (!expected.is_empty()).then_some("redaction is the cause of a part")),
    }
}

impl Originals<'_> {
    async fn get(&mut self, plugin: &Plugin) -> Option<Arc<dyn Guest>> {
        if !self.found.contains_key(&plugin.digest) {
            let guest = self.find(plugin).await;
            self.found.insert(plugin.digest.clone(), guest);
        }
        self.found[&plugin.digest].clone()
    }

    async fn find(&self, plugin: &Plugin) -> Option<Arc<dyn Guest>> {
        if let Some(guest) = self.sandbox.reload(&plugin.digest).await {
            return Some(guest);
        }
        let path = Path::new(&plugin.module);
        for path in [path, &self.recording.with_file_name(path.file_name()?)] {
            let guest = modules::load(self.sandbox, path).await;
            if let Some(guest) = guest.ok().filter(|guest| guest.digest() == plugin.digest) {
                return Some(guest);
            }
        }
        None
    }
}

fn missing(file: &Path, Plugin { name, digest, module, .. }: &Plugin) -> String {
    printable(&format!(
        "the build of {name} that was recorded ({digest}) is not at {module}, beside the recording or in the cache; \
         name a build: davit replay {} {name}.wasm",
        file.display()
    ))
}

fn print(place: &str, reconcile: &Reconcile, differences: &[Difference], warning: Option<&str>) -> io::Result<()> {
    let Reconcile { plugin, controller, key, time, .. } = reconcile;
    let mut lines = vec![format!("{place}: plugin {plugin}, controller {controller}, key {key}, at {time}")];
    for Difference { what, fields } in differences {
        lines.push(format!("  {what}"));
        lines.extend(fields.iter().map(|field| format!("    {field}")));
    }
    lines.extend(warning.map(|warning| format!("  ({warning})")));
    lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", printable(line)))
}
