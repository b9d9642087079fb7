use std::{
    fmt::Write as _,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use davit_contract::{Changes, Description, Keys, Right, Scope, Watch};
use davit_engine::{
    Guest,
    config::Config,
    describe,
    grant::{Reach, Wants},
    identify, printable,
};
use serde_json::{Value, json};

use crate::{crds, rights};

/// Show a module's version, settings, controllers and the rights it wants
#[derive(clap::Args)]
pub struct Args {
    /// NAME.wasm or oci://REFERENCE. Settings are taken from NAME.yaml beside it, if there is one
    module: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print only the CRDs that it carries, for `kubectl apply -f -`
    #[arg(long, conflicts_with = "against")]
    crds: bool,
    /// Print only what it wants that this earlier version did not
    #[arg(long, value_name = "OLD")]
    against: Option<PathBuf>,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let (config, guest, module) = super::open_module(&self.module).await?;
        let crds = crds::of(&self.module, &module.bytes)?;
        if self.crds {
            return self.print_crds(&crds);
        }
        if let Some(old) = &self.against {
            return self.compare(old, config, &*guest).await;
        }
        let about =
            identify(&*guest, &config.limits()).await.map_err(|why| anyhow!("{}: {why}", self.module.display()))?;
        let schema: Value = serde_json::from_slice(&about.settings_schema).unwrap_or_default();
        let described = describe(&*guest, &config).await;
        let mut report = json!({"version": about.version, "digest": guest.digest(), "settingsSchema": schema});
        report["crds"] = crds.iter().map(|crd| crd["metadata"]["name"].clone()).collect();
        module.pinned.iter().for_each(|reference| report["reference"] = format!("oci://{reference}").into());
        match &described {
            Ok(description) => add_description(&mut report, description),
            Err(why) => report["error"] = why.as_str().into(),
        }
        if self.json {
            writeln!(io::stdout(), "{report:#}")?;
        } else {
            super::print_table(&text(&report, described.as_ref().ok())?)?;
        }
        // Without a file there are no settings to be wrong: the schema is what was asked for.
        match described {
            Err(why) if config.file.exists() => Err(anyhow!(why)),
            _ => Ok(()),
        }
    }

    fn print_crds(&self, crds: &[Value]) -> Result<()> {
        let text = match (self.json, crds) {
            (true, _) => format!("{:#}\n", json!({"apiVersion": "v1", "kind": "List", "items": crds})),
            (false, []) => {
                eprintln!("{} carries no CRDs.", self.module.display());
                String::new()
            }
            (false, _) => serde_saphyr::to_string_multiple(crds)?,
        };
        Ok(io::stdout().write_all(text.as_bytes())?)
    }

    async fn compare(&self, old: &Path, config: Config, guest: &dyn Guest) -> Result<()> {
        let (old_config, old_guest) = super::open_plugin(old).await?;
        // A version with no file of its own is judged by the other's settings.
        let [for_new, for_old] = [[&config, &old_config], [&old_config, &config]]
            .map(|[own, other]| if own.file.exists() { own } else { other });
        let new = describe(guest, for_new).await.map_err(|why| anyhow!("{}: {why}", self.module.display()))?;
        let before = describe(&*old_guest, for_old).await.map_err(|why| anyhow!("{}: {why}", old.display()))?;
        let (added, mut out) = (rights::added(&before, &new), io::stdout());
        if self.json {
            return Ok(writeln!(out, "{:#}", json!({"added": added}))?);
        }
        let (new, old) = (self.module.display(), old.display());
        if added.is_empty() {
            return Ok(writeln!(out, "{new} wants nothing that {old} did not.")?);
        }
        writeln!(out, "Beyond {old}, {new} wants:")?;
        added.iter().try_for_each(|phrase| Ok(writeln!(out, "  + {phrase}")?))
    }
}

fn add_description(report: &mut Value, description: &Description) {
    let watch = |watch: &Watch| {
        json!({
            "apiVersion": watch.kind.api_version, "kind": watch.kind.name, "scope": scope(&watch.scope), "labels": watch.labels,
            "fields": watch.fields, "metadataOnly": watch.metadata_only, "optional": watch.optional,
            "changes": changes(&watch.changes), "keys": keys(&watch.keys),
            "indexes": watch.indexes.iter().map(|index| &index.name).collect::<Vec<_>>(),
        })
    };
    let controllers = description.controllers.iter().map(|controller| {
        let watches: Vec<_> = controller.watches.iter().map(watch).collect();
        json!({"name": controller.name, "skipped": controller.skipped, "workers": controller.workers, "watches": watches})
    });
    let rights = Wants::of(description).rights.into_iter().map(|Right { group, resource, verbs, names, scope: place, optional }| {
        json!({"apiGroups": [group], "resources": [resource], "verbs": verbs, "resourceNames": names, "scope": scope(&place), "optional": optional})
    });
    report["controllers"] = controllers.collect();
    report["rights"] = rights.collect();
    report["clusterAdmin"] = rights::perils(description).into();
    report["http"] = json!(description.http);
    report["dns"] = json!(description.dns);
    report["finalizers"] = json!(description.finalizers);
    report["fieldManagers"] = json!(description.field_managers);
    report["limits"] = Wants::of(description).missing(&Config::default(), &Reach::Everywhere).limits().collect();
}

fn text(report: &Value, description: Option<&Description>) -> Result<String> {
    let field = |name: &str| report[name].as_str().unwrap_or_default();
    let mut out = format!("Version:\t{}\nDigest:\t{}\n", field("version"), field("digest"));
    report["reference"].as_str().iter().try_for_each(|reference| writeln!(out, "Reference:\t{reference}"))?;
    for name in report["crds"].as_array().into_iter().flatten() {
        writeln!(out, "CRD:\t{}", printable(name.as_str().unwrap_or_default()))?;
    }
    out += "\nSettings:\n";
    let schema = &report["settingsSchema"];
    let properties = schema["properties"].as_object().cloned().unwrap_or_default();
    for (name, property) in &properties {
        let required = schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
        let default =
            property.get("default").filter(|default| !default.is_null()).map(|default| format!("default {default}"));
        let need = if required { "required".into() } else { default.unwrap_or("optional".into()) };
        let meaning = property["description"].as_str().unwrap_or_default().replace('\n', " ");
        writeln!(out, "  {}\t{}\t{}", printable(name), printable(&need), printable(&meaning))?;
    }
    out += if properties.is_empty() { "  none\n" } else { "" };
    let Some(description) = description else {
        return Ok(out + &format!("\nIts controllers and rights depend on its settings: {}\n", field("error")));
    };

    for controller in &description.controllers {
        let skipped =
            controller.skipped.as_ref().map(|why| format!(" skipped: {}", printable(why))).unwrap_or_default();
        writeln!(out, "\nController {}:{skipped}", controller.name)?;
        for watch in &controller.watches {
            let flags = [(watch.metadata_only, "metadata only"), (watch.optional, "optional")];
            let notes = [&*watch.labels, &*watch.fields]
                .into_iter()
                .chain(flags.into_iter().filter(|(set, _)| *set).map(|(_, note)| note));
            let notes = printable(&notes.filter(|note| !note.is_empty()).collect::<Vec<_>>().join("; "));
            writeln!(
                out,
                "  watches {}\t{}\t{notes}\tqueues {}",
                watch.kind,
                place(&watch.scope),
                printable(&keys(&watch.keys))
            )?;
        }
    }
    out += "\nWants:\n";
    for right in Wants::of(description).rights {
        let (plural, subresource) = right.resource.split_once('/').unwrap_or((&right.resource, ""));
        let what = davit_engine::grant::Access {
            verb: "",
            group: &right.group,
            plural,
            subresource,
            name: &right.names.join(", "),
        };
        let optional = if right.optional { " (optional)" } else { "" };
        writeln!(
            out,
            "  {}\t{}\t{}{optional}",
            right.verbs.join(", "),
            place(&right.scope),
            what.to_string().trim_start()
        )?;
    }
    let mut rest = Wants::of(description).missing(&Config::default(), &Reach::Everywhere);
    rest.rules.clear();
    rest.phrases().iter().try_for_each(|phrase| writeln!(out, "  {phrase}"))?;
    for (position, peril) in rights::perils(description).iter().enumerate() {
        writeln!(out, "{}  {peril}", if position == 0 { "\nAmounts to cluster-admin:\n" } else { "" })?;
    }
    for (title, names) in [("Finalizers", &description.finalizers), ("Field managers", &description.field_managers)] {
        if !names.is_empty() {
            writeln!(out, "\n{title}: {}", names.join(", "))?;
        }
    }
    Ok(out)
}

fn scope(scope: &Scope) -> Value {
    match scope {
        Scope::Cluster => "cluster".into(),
        Scope::Granted => "granted".into(),
        Scope::Namespaces(namespaces) => json!(namespaces),
    }
}

fn place(scope: &Scope) -> String {
    match scope {
        Scope::Cluster => "cluster-wide".into(),
        Scope::Granted => "in the namespaces you grant".into(),
        Scope::Namespaces(namespaces) => format!("in {}", namespaces.join(", ")),
    }
}

fn changes(changes: &Changes) -> Value {
    match changes {
        Changes::Any => "any".into(),
        Changes::Generation => "generation".into(),
        Changes::Paths(paths) => json!(paths),
    }
}

fn keys(keys: &Keys) -> String {
    match keys {
        Keys::Nothing => "nothing".into(),
        Keys::Itself => "itself".into(),
        Keys::Owner(kind) => format!("its {}", kind.name),
        Keys::Namespace => "its namespace".into(),
        Keys::Constant(key) => format!("{key:?}"),
        Keys::All => "all keys".into(),
        Keys::Custom => "keys it computes".into(),
    }
}
