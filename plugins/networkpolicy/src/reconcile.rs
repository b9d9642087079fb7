//! One pass over one namespace: for each policy read, decide, write.

use davit_sdk::{log, prelude::*};

use crate::{
    cidr::Cidr,
    kinds::{Cluster, Endpoints, Namespace, NetworkPolicy},
    plan::{self, Step, Wanted},
    policy::Policy,
    resolver, rules,
    settings::Settings,
};

pub fn reconcile(settings: &Settings, namespace: Namespace) -> Result<Action> {
    if !namespace.is_active() {
        return Ok(Done);
    }
    let (name, due) = (&namespace.metadata.name, Policy::due(settings, &namespace));
    // One failure does not stop the rest: a namespace with `deny-all` must get its DNS policy whatever else is amiss.
    let mut failures = vec![];
    for policy in Policy::ALL {
        let stored = NetworkPolicy::api().get(Key::new(name, policy.name()));
        if stored.as_ref().is_err_and(|error| error.cause() == Cause::Denied) {
            log::debug("the namespace is outside the grant");
            break;
        }
        let keep = || {
            let wanted = if due.contains(&policy) { wanted(settings, name, policy)? } else { Wanted::Absent };
            take(plan::step(name, policy, wanted, stored?))
        };
        failures.extend(keep().err().map(|error| format!("{}: {error:#}", policy.name())));
    }
    ensure!(failures.is_empty(), failures.join("; "));
    Ok(Done)
}

/// The keys of the namespaces that are due any policy.
pub fn selected_namespaces(settings: &Settings) -> Result<Vec<Key>> {
    let mut keys = vec![];
    for namespace in Namespace::api().items() {
        let namespace = namespace?;
        if !Policy::due(settings, &namespace).is_empty() {
            keys.push(namespace.key());
        }
    }
    Ok(keys)
}

fn wanted(settings: &Settings, namespace: &str, policy: Policy) -> Result<Wanted> {
    Ok(Wanted::Present(match policy {
        Policy::DenyAll => vec![],
        Policy::ApiServer => {
            let endpoints = Endpoints::api().get("default/kubernetes")?;
            let endpoints = endpoints.context("Endpoints default/kubernetes does not exist")?;
            let Some(resolved) = resolver::addresses(settings) else { return Ok(Wanted::Unknown) };
            rules::api_server(settings, &endpoints, &resolved)?
        }
        Policy::Public => rules::public(settings),
        Policy::Private => rules::private(settings, &shoot_networks(settings, namespace)?),
        Policy::Blocked => rules::blocked(settings),
        Policy::Dns => rules::dns(settings),
    }))
}

fn shoot_networks(settings: &Settings, namespace: &str) -> Result<Vec<Cidr>> {
    if !namespace.starts_with("shoot-") {
        return Ok(vec![]);
    }
    ensure!(settings.watch_clusters, "the networks to bar are in Cluster {namespace}; set `watchClusters` to read it");
    let cluster = Cluster::api().get(namespace)?.with_context(|| format!("Cluster {namespace} does not exist"))?;
    rules::shoot_networks(&cluster)
}

fn take(step: Step) -> Result<()> {
    let api = NetworkPolicy::api();
    match step {
        Step::Nothing => {}
        // RBAC can limit a creating apply to the six names, but not a POST.
        Step::Create(policy) => _ = api.apply(&policy)?,
        // An apply would leave the rules that others have added.
        Step::Replace(policy) => {
            api.edit(policy.key(), |stored| {
                stored.spec = policy.spec;
                stored.metadata.annotations.extend(policy.metadata.annotations);
            })?;
        }
        Step::Delete(policy) => _ = api.delete(&policy)?,
    }
    Ok(())
}
