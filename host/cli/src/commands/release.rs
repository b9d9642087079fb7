use std::{
    collections::BTreeSet,
    io::{self, Write},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use davit_cluster::ApiServer;
use davit_contract::{Cause, Error, Kind, Operation};
use davit_engine::{
    Discovery, Finalizers, Lease, Leases, Request, Verb, account_name, check_plugin_name, exchange,
    grant::{Access, Grant},
    printable,
};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::flags::Cluster;
use crate::publish;

const WRITES_AT_ONCE: usize = 16;
const PAGE: u32 = 500;

/// Take a removed plugin's finalizers off, so that its objects can be deleted. Its clean-up does not run
#[derive(clap::Args)]
pub struct Args {
    /// The plugin's name
    plugin: String,
    #[command(flatten)]
    cluster: Cluster,
    /// Only list the objects
    #[arg(long)]
    dry_run: bool,
}

#[derive(Deserialize)]
struct Page {
    metadata: Metadata,
    items: Option<Vec<Object>>,
}

#[derive(Deserialize)]
struct Object {
    metadata: Metadata,
}

/// Of an object or of a page.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    namespace: String,
    name: String,
    resource_version: String,
    finalizers: Vec<String>,
    #[serde(rename = "continue")]
    next: String,
}

struct Release<'a> {
    cluster: &'a ApiServer,
    own: Finalizers,
    /// Those of plugins that run. One module may run under several names.
    others: Vec<Finalizers>,
    dry_run: bool,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let (plugin, namespace) = (&*self.plugin, &*self.cluster.home.host_namespace);
        check_plugin_name(plugin).map_err(|why| anyhow!(why))?;
        let cluster = std::sync::Arc::new(ApiServer::connect(self.cluster.target()).await?);
        let leases = Leases { cluster: &*cluster, namespace };
        let lease = unheld(leases, plugin).await?;
        let all = leases.list().await.map_err(refused)?;
        let others = all.iter().filter(|other| other.holder().is_some() && other.plugin() != Some(plugin));
        let others = others.map(Lease::finalizers).collect();
        let release = Release { cluster: &cluster, own: lease.finalizers(), others, dry_run: self.dry_run };

        let mut groups: BTreeSet<_> = release.own.rules.iter().flat_map(|rule| rule.api_groups.clone()).collect();
        if groups.contains("*") {
            groups = cluster.groups().await.map_err(refused)?.into_iter().collect();
        }
        let (discovery, mut count, mut failures) = (Discovery::new(cluster.clone()), 0, vec![]);
        for group in groups {
            let kinds =
                discovery.group(&group).await.inspect_err(|error| failures.push(format!("{group}: {}", error.message)));
            for served in kinds.into_iter().flatten().filter(|served| served.verbs.iter().any(|verb| verb == "list")) {
                match release.kind(&served.kind, served.namespaced).await {
                    Ok(released) => count += released,
                    Err(error) => failures.push(format!("{}: {}", served.kind, error.message)),
                }
            }
        }
        ensure!(
            failures.is_empty(),
            "some objects may still have its finalizers, so its Lease stays:\n  {}",
            failures.join("\n  ")
        );
        if !self.dry_run {
            leases.delete(&lease).await.map_err(refused).context("its Lease has changed or cannot be deleted")?;
            let (kind, name) = (publish::kind(), publish::object_name(namespace, plugin));
            let request =
                Request { name: &name, ..Request::new(Verb::write(Operation::Delete, &json!({})), &kind, "") };
            // Its CRD is optional.
            _ = exchange::<Value>(&*cluster, &request).await;
        }
        eprintln!("{count} objects {} released from {plugin}.", if self.dry_run { "would be" } else { "were" });
        Ok(())
    }
}

/// The plugin's Lease, once it is certain that nobody renews it.
async fn unheld(leases: Leases<'_>, plugin: &str) -> Result<Lease> {
    let read = async || {
        let lease = leases.get(&account_name(plugin)).await.map_err(refused)?;
        lease.with_context(|| {
            format!("{plugin} has no Lease in {}: it never ran there, or has been released", leases.namespace)
        })
    };
    let (first, since) = (read().await?, Instant::now());
    let mut lease = first.clone();
    while let Some(holder) = lease.holder().filter(|_| since.elapsed() < first.duration()) {
        ensure!(
            lease.version() == first.version(),
            "{} runs {plugin}; remove it from the folder first",
            printable(holder)
        );
        sleep(Duration::from_millis(250)).await;
        lease = read().await?;
    }
    Ok(lease)
}

impl Release<'_> {
    /// Returns how many objects of this kind had a finalizer of the plugin's.
    async fn kind(&self, kind: &Kind, namespaced: bool) -> Result<usize, Error> {
        let any_name =
            self.own.rules.iter().map(|rule| davit_engine::grant::Rule { resource_names: vec![], ..rule.clone() });
        let access = Access { verb: "patch", group: kind.group(), plural: &kind.plural, subresource: "", name: "" };
        let namespaces = Grant { rules: any_name.collect(), ..Grant::default() }.reach(&access).into_namespaces();
        let mut count = 0;
        for namespace in namespaces.iter().filter(|namespace| namespaced || namespace.is_empty()) {
            let mut next = Some(String::new());
            while let Some(after) = &next {
                let request =
                    Request { metadata_only: true, ..Request::new(Verb::List { limit: PAGE, after }, kind, namespace) };
                let page: Page = exchange(self.cluster, &request).await?;
                let objects =
                    stream::iter(page.items.unwrap_or_default()).map(|object| self.object(kind, object.metadata));
                count +=
                    objects.buffered(WRITES_AT_ONCE).try_fold(0, async |sum, had| Ok(sum + usize::from(had))).await?;
                next = Some(page.metadata.next).filter(|next| !next.is_empty());
            }
        }
        Ok(count)
    }

    async fn object(&self, kind: &Kind, mut object: Metadata) -> Result<bool, Error> {
        loop {
            let Metadata { namespace, name, .. } = &object;
            let has =
                |of: &Finalizers, finalizer: &String| of.names.contains(finalizer) && of.reach(kind, namespace, name);
            let is_orphan = |it: &&String| has(&self.own, it) && !self.others.iter().any(|other| has(other, it));
            let (gone, kept): (Vec<_>, Vec<_>) = object.finalizers.iter().partition(is_orphan);
            if gone.is_empty() {
                return Ok(false);
            }
            let patch = json!({"metadata": {"resourceVersion": object.resource_version, "finalizers": kept}});
            let request = |verb| Request { name, metadata_only: true, ..Request::new(verb, kind, namespace) };
            let written = match self.dry_run {
                true => Ok(()),
                false => exchange::<Value>(self.cluster, &request(Verb::write(Operation::MergePatch, &patch)))
                    .await
                    .map(drop),
            };
            match Error::optional(written) {
                Err(error) if error.cause == Cause::Conflict => {}
                Err(error) => return Err(error),
                Ok(_) => {
                    let (slash, gone) =
                        (if namespace.is_empty() { "" } else { "/" }, gone.iter().map(|it| &***it).collect::<Vec<_>>());
                    _ = writeln!(
                        io::stdout(),
                        "{}",
                        printable(&format!("{} {namespace}{slash}{name}: {}", kind.name, gone.join(", ")))
                    );
                    return Ok(true);
                }
            }
            let Some(now) = Error::optional(exchange::<Object>(self.cluster, &request(Verb::Get)).await)? else {
                return Ok(false);
            };
            object = now.metadata;
        }
    }
}

fn refused(error: Error) -> anyhow::Error {
    anyhow!(error.message)
}
