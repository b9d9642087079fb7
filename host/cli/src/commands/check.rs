use std::{
    collections::{BTreeMap, BTreeSet},
    io::{self, Write},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Result, anyhow, ensure};
use davit_cluster::ApiServer;
use davit_contract::Cause;
use davit_engine::{
    Discovery, account_name, check_plugin_name,
    config::Config,
    describe,
    grant::{Access, Rule, Wants},
    printable,
};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use super::flags::{Cluster, Signed};
use crate::{
    folder::{self, Found},
    modules::Modules,
    review, roles,
};

const REVIEWS_AT_ONCE: usize = 16;
const SHOWN: usize = 5;

/// Check a folder's modules, settings, grants, roles and kinds against a cluster. It changes nothing
#[derive(clap::Args)]
pub struct Args {
    /// The folder of NAME.wasm and NAME.yaml files
    dir: PathBuf,
    #[command(flatten)]
    cluster: Cluster,
    #[command(flatten)]
    signed: Signed,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Checker<'a> {
    cluster: Arc<ApiServer>,
    discovery: Discovery,
    modules: Modules,
    namespace: &'a str,
}

impl Args {
    pub async fn run(self) -> Result<()> {
        let (found, namespace) = (folder::scan(&self.dir, &BTreeMap::new())?, &*self.cluster.home.host_namespace);
        ensure!(!found.is_empty(), "{} has no plugins", self.dir.display());
        let cluster = Arc::new(ApiServer::connect(self.cluster.target()).await?);
        let secrets = Some((cluster.clone(), namespace.into()));
        let modules = Modules { public_key: self.signed.checked()?, secrets, ..Modules::offline()? };
        let checker = Checker { discovery: Discovery::new(cluster.clone()), cluster, modules, namespace };

        let mut report = BTreeMap::new();
        for (name, found) in &found {
            report.insert(printable(name), checker.plugin(name, found).await?);
        }
        let mut out = io::stdout();
        if self.json {
            let plugins = report.iter().map(|(name, problems)| json!({"name": name, "problems": problems}));
            writeln!(out, "{:#}", json!({"plugins": plugins.collect::<Vec<_>>()}))?;
        }
        for (name, problems) in report.iter().filter(|_| !self.json) {
            writeln!(out, "{} {name}", if problems.is_empty() { "ok  " } else { "FAIL" })?;
            problems.iter().try_for_each(|problem| writeln!(out, "       {problem}"))?;
        }
        let failed = report.values().filter(|problems| !problems.is_empty()).count();
        ensure!(failed == 0, "{failed} of {} plugins would not run properly", report.len());
        Ok(())
    }
}

impl Checker<'_> {
    /// What is wrong with a plugin. An error is a failure to find out.
    async fn plugin(&self, name: &str, found: &Found) -> Result<Vec<String>> {
        let described = async {
            let config = check_plugin_name(name).and(found.config.clone()).map_err(|why| anyhow!(why))?;
            let bytes = self.modules.fetch(&found.module, &config).await?.bytes;
            let guest = self.modules.compile(&found.module, bytes).await?;
            anyhow::Ok((describe(&*guest, &config).await.map_err(|why| anyhow!(why))?, config))
        };
        let (description, config) = match described.await {
            Ok(described) => described,
            Err(error) => return Ok(vec![format!("{error:#}")]),
        };
        let mut problems = Vec::from_iter(Wants::of(&description).complaint(&config));
        let running = description.controllers.iter().filter(|controller| controller.skipped.is_none());
        for watch in running.flat_map(|controller| &controller.watches).filter(|watch| !watch.optional) {
            let problem = match self.discovery.find(&watch.kind, "").await {
                Ok(_) => continue,
                Err(error) if error.cause == Cause::NotServed => format!("{}; install its CRD", error.message),
                Err(error) => return Err(anyhow!("cannot look up {}: {}", watch.kind, error.message)),
            };
            problems.extend((!problems.contains(&problem)).then_some(problem));
        }
        let host_rules =
            [roles::host_rules(self.namespace), roles::host_rules_for(self.namespace, name, &config)].concat();
        for (account, rules) in [(&*account_name(name), &config.grants.rules), (roles::HOST_ACCOUNT, &host_rules)] {
            problems.extend(self.lacking(account, rules, &config).await?);
        }
        Ok(problems)
    }

    /// What RBAC does not let a ServiceAccount do of these rules, if anything.
    async fn lacking(&self, account: &str, rules: &[Rule], config: &Config) -> Result<Option<String>> {
        let user = format!("system:serviceaccount:{}:{account}", self.namespace);
        let groups =
            ["system:serviceaccounts", &format!("system:serviceaccounts:{}", self.namespace), "system:authenticated"];
        let ask = async |[group, resource, verb, name, namespace]: [&str; 5]| {
            let (plural, subresource) = resource.split_once('/').unwrap_or((resource, ""));
            let attributes = json!({
                "group": group, "resource": plural, "subresource": subresource, "verb": verb, "name": name, "namespace": namespace,
            });
            let question = json!({"user": user, "groups": groups, "resourceAttributes": attributes});
            let place = if namespace.is_empty() { String::new() } else { format!(" in {namespace}") };
            let phrase = printable(&format!("{}{place}", Access { verb, group, plural, subresource, name }));
            review::is_allowed(&self.cluster, question).await.map(|is_allowed| (!is_allowed).then_some(phrase))
        };
        let questions: BTreeSet<_> = rules.iter().flat_map(combinations).collect();
        let answers = stream::iter(questions).map(ask).buffered(REVIEWS_AT_ONCE).try_collect::<Vec<_>>().await;
        let lacking: Vec<_> =
            answers.map_err(|error| anyhow!("cannot check RBAC: {}", error.message))?.into_iter().flatten().collect();
        let more = if lacking.len() > SHOWN { format!("; and {} more", lacking.len() - SHOWN) } else { String::new() };
        let (shown, command) = (lacking[..lacking.len().min(SHOWN)].join("; "), config.rbac_command());
        Ok((!lacking.is_empty())
            .then(|| format!("the ServiceAccount {account} may not {shown}{more}. To allow it: {command}")))
    }
}

/// Each group, resource, verb, name and namespace of a rule. An empty name or namespace is any.
fn combinations(rule: &Rule) -> Vec<[&str; 5]> {
    let namespaces = rule.namespaces.as_deref().unwrap_or_default();
    let parts = [&rule.api_groups[..], &rule.resources, &rule.verbs, &rule.resource_names, namespaces];
    parts.into_iter().enumerate().filter(|(_, values)| !values.is_empty()).fold(
        vec![[""; 5]],
        |so_far, (at, values)| {
            let with = |mut combination: [_; 5], value| {
                combination[at] = value;
                combination
            };
            so_far
                .into_iter()
                .flat_map(|combination| values.iter().map(move |value| with(combination, &**value)))
                .collect()
        },
    )
}
