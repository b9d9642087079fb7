use std::{
    env, fs,
    io::{self, Write},
    os::unix::ffi::OsStringExt,
    path::PathBuf,
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, anyhow, ensure};
use davit_contract::{Description, Kind, Scope};
use davit_engine::{
    Secrets,
    config::{Config, SecretSource},
    describe,
    grant::Wants,
    manifests, printable, yaml,
};
use davit_sim::{
    Clock, MemoryCluster,
    world::{Name, Plugin, World, runtime},
};
use serde_json::Value;

use crate::preview;

/// Print what a module would write, given these objects. Nothing is sent anywhere
#[derive(clap::Args)]
pub struct Args {
    /// NAME.wasm. Settings and secrets are taken from NAME.yaml beside it, if there is one
    module: PathBuf,
    /// The cluster's objects: a file, a folder, or - for stdin. May be repeated
    #[arg(short = 'f', long = "filename", value_name = "FILES", required = true)]
    files: Vec<PathBuf>,
    /// Answers for DNS, HTTP and the API, as a scenario's `replies`
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    /// The time that the plugin sees, such as 2026-01-01T00:00:00Z [default: now]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_rfc3339)]
    now: Option<SystemTime>,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let objects = self.files.iter().map(|file| manifests::read(file)).collect::<Result<Vec<_>, _>>()?;
        let (config, guest) = super::open_plugin(&self.module).await?;
        let description = describe(&*guest, &config).await.map_err(|why| anyhow!(why))?;
        let clock = Clock::new(self.now.unwrap_or_else(SystemTime::now).duration_since(UNIX_EPOCH)?);
        let cluster = MemoryCluster::new(clock.clone(), 1);
        let (objects, mut secrets) = (objects.into_iter().flatten().collect::<Vec<_>>(), Secrets::default());
        if Wants::of(&description).rights.iter().any(|right| matches!(&*right.resource, "secrets" | "*")) {
            let given = objects.iter().filter(|object| object["kind"] == "Secret");
            given.for_each(|secret| secrets.add_object(secret.to_string().as_bytes()));
        }
        fill(&cluster, objects, &description)?;

        let plugin = Plugin { name: super::plugin_name(&self.module)?, guest, warm: None };
        let mut world = World::new(&plugin, Arc::new(cluster), clock);
        configure(&mut world, config, &mut secrets)?;
        if let Some(file) = &self.replies {
            let text = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
            world.add_replies(yaml::document(file, &text)?.unwrap_or_default());
        }
        // The simulator has a runtime of its own, and so needs a thread.
        std::thread::spawn(move || runtime().block_on(show(world, secrets)))
            .join()
            .map_err(|_| anyhow!("the simulator failed"))?
    }
}

/// Loads the objects. Kinds that they have, or that the plugin cannot run without, are served even with no CRD.
fn fill(cluster: &MemoryCluster, objects: Vec<Value>, description: &Description) -> Result<()> {
    let load = |object: Value| {
        let name = Name::of(&object);
        cluster.load(object).map_err(|error| anyhow!("{}: {}", printable(&name.to_string()), error.message))
    };
    let (crds, mut objects): (Vec<_>, Vec<_>) =
        objects.into_iter().partition(|o| o["kind"] == "CustomResourceDefinition");
    crds.into_iter().try_for_each(load)?;
    let controllers = description.controllers.iter().filter(|controller| controller.skipped.is_none());
    let watches: Vec<_> = controllers.flat_map(|controller| &controller.watches).collect();
    objects.sort_by_key(|object| object["kind"] != "Namespace");
    for object in objects {
        let [version, name] = ["apiVersion", "kind"].map(|field| object[field].as_str().unwrap_or_default());
        let watch = watches.iter().find(|watch| watch.kind.api_version == version && watch.kind.name == name);
        let kind = watch.map_or_else(|| guess(version, name, description), |watch| watch.kind.clone());
        let namespaced =
            object["metadata"]["namespace"].is_string() || watch.is_some_and(|w| w.scope != Scope::Cluster);
        cluster.declare(&kind, namespaced);
        load(object)?;
    }
    for watch in watches.iter().filter(|watch| !watch.optional) {
        cluster.declare(&watch.kind, watch.scope != Scope::Cluster);
    }
    Ok(())
}

/// The plural matters only if the plugin uses the kind, and then it is in one of its rights.
fn guess(api_version: &str, name: &str, description: &Description) -> Kind {
    let lower = name.to_lowercase();
    let plurals = [format!("{lower}es"), format!("{}ies", lower.trim_end_matches('y')), lower.clone()];
    let rights = description.rights.iter().filter(|right| right.group == Kind::group_of(api_version));
    let named =
        rights.filter_map(|right| right.resource.split('/').next()).find(|p| plurals.iter().any(|own| own == p));
    Kind::new(api_version, name, named.map_or(format!("{lower}s"), String::from))
}

fn configure(world: &mut World, config: Config, secrets: &mut Secrets) -> Result<()> {
    world.config = Config { paused: false, ..config.clone() };
    for (name, source) in &config.secrets {
        let value = match source {
            SecretSource::File(file) => {
                let file = config.path(file);
                fs::read(&file).with_context(|| format!("cannot read the secret {name} from {}", file.display()))?
            }
            SecretSource::Env(variable) => env::var_os(variable)
                .with_context(|| format!("the secret {name} needs {variable} to be set"))?
                .into_vec(),
            SecretSource::Secret { .. } => continue,
        };
        secrets.add(&value);
        world.set_secret(name, Some(value));
    }
    Ok(())
}

async fn show(mut world: World, secrets: Secrets) -> Result<()> {
    let _silent = tracing::dispatcher::set_default(&tracing::Dispatch::none());
    world.start().await.map_err(|why| anyhow!(why))?;
    let mut problems = Vec::from_iter(world.settle().await.err());
    io::stdout().write_all(preview::text(&world, secrets)?.as_bytes())?;
    problems
        .extend(world.status().and_then(|status| Some(format!("the plugin is {}: {}", status.state, status.reason?))));
    problems.extend(world.errors().iter().map(|(key, error)| format!("{key:?} fails: {error}")));
    problems.extend(world.gaps());
    ensure!(problems.is_empty(), problems.join("\n  "));
    Ok(())
}
