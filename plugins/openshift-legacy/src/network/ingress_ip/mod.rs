//! Gives each LoadBalancer Service an address from a pool, where there is no cloud load balancer.
//!
//! The key `pool` serves the Services that wait, oldest first. A Service's own key looks after an address that it has.

mod range;
mod service;

use std::{net::IpAddr, time::Duration};

use davit_sdk::{enqueue, prelude::*};
use schemars::JsonSchema;
use serde::Deserialize;

use self::{range::Range, service::Service};
use super::pool;
use crate::{
    frame::{Part, skipped},
    settings::Settings,
};

pub const NAME: &str = "openshift.io/ingress-ip";
const POOL: &str = "pool";
/// Services by their address if it is in the pool, or else under [`WAITING`] if they are due one.
const BY_ADDRESS: &str = "address";
const WAITING: &str = "waiting";
/// Services by their external IPs that are in the pool.
const BY_EXTERNAL: &str = "external";
/// The most values that an index takes for one object.
const MAX_EXTERNAL: usize = 1024;
/// Addresses given in one call, which keeps it within its time limit.
const BATCH: usize = 250;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct IngressSettings {
    /// The pool of addresses for LoadBalancer Services. Without one, the controller is skipped.
    #[serde(rename = "ingressIPNetworkCIDR")]
    cidr: String,
}

pub fn declare(settings: &Settings) -> Result<Part> {
    let Some(range) = Range::parse(&settings.ingress.cidr).context("ingress.ingressIPNetworkCIDR")? else {
        return Ok(skipped(NAME, "ingress.ingressIPNetworkCIDR names no pool"));
    };
    // Everywhere, since an address that is held out of sight would be given twice.
    let services = || Watch::of::<Service>().everywhere().on_paths(&["/spec", "/status/loadBalancer"]);
    let indexed = services()
        .index_with(BY_ADDRESS, move |_, service| match service.address().and_then(|text| range.member(text)) {
            Some(address) => vec![address.to_string()],
            None => service.is_due_an_address().then(|| WAITING.into()).into_iter().collect(),
        })
        .index_with(BY_EXTERNAL, move |_, service| {
            let inside = service.spec.external_ips.iter().filter_map(|text| range.member(text));
            inside.take(MAX_EXTERNAL).map(|address| address.to_string()).collect()
        });
    let reconcile = move |_: &Settings, key: &Key| match key.as_str() {
        POOL => serve_waiting(range),
        _ => Service::api().get(key)?.map_or(Ok(()), |service| look_after(range, service)).map(|()| Done),
    };
    let controller = Controller::new(NAME, reconcile)
        .watch(indexed)
        .watch(services().to_key(POOL))
        .workers(1)
        .resync(Duration::from_secs(600));
    Ok(Part::new()
        .controller(controller)
        .right(Right::to::<Service>(&["patch"]).everywhere())
        .right(Right::to::<Service>(&["patch"]).subresource("status").everywhere())
        .right(Right::events().everywhere()))
}

fn look_after(range: Range, service: Service) -> Result<()> {
    let Some(text) = service.address().filter(|_| service.spec.load_balancer_class.is_none()) else { return Ok(()) };
    if !service.is_load_balancer() {
        service.clear()?;
        return Ok(());
    }
    let Some(address) = range.member(text) else { return Ok(()) };
    let mut rivals = Service::api().indexed(BY_ADDRESS, &address.to_string()).list()?;
    rivals.retain(|rival| rival.is_load_balancer() && rival.key() != service.key());
    if rivals.iter().any(|rival| rival.seniority() < service.seniority()) {
        // The other Service goes unnamed: it may be another tenant's.
        service.take_back(&format!("{address} belongs to an older Service"))?;
        return Ok(());
    }
    if !rivals.is_empty() {
        enqueue(NAME, rivals.iter().map(Service::key))?;
    }
    Ok(service.expose(address)?)
}

fn serve_waiting(range: Range) -> Result<Action> {
    let mut waiting = Service::api().indexed(BY_ADDRESS, WAITING).list()?;
    waiting.sort_by(|a, b| a.seniority().cmp(&b.seniority()));
    let (mut served, mut unserved, mut refusals) = (0, 0, vec![]);
    for service in waiting {
        let key = service.key();
        match serve(range, service, unserved > 0) {
            Ok(true) => served += 1,
            Ok(false) => unserved += 1,
            // A Service that the server will not let change must not hold up the younger ones.
            Err(error) if is_refusal(&error) => refusals.push(format!("{key}: {error:#}")),
            Err(error) => return Err(error.context(key)),
        }
        if served == BATCH {
            return Ok(Again(Duration::ZERO));
        }
    }
    ensure!(refusals.is_empty(), refusals.join("; "));
    Ok(if unserved == 0 { Done } else { Failed(format!("{range} is used up; Services waiting: {unserved}")) })
}

fn is_refusal(error: &davit_sdk::anyhow::Error) -> bool {
    error
        .downcast_ref::<davit_sdk::Error>()
        .is_some_and(|error| matches!(error.cause(), Cause::Forbidden | Cause::Invalid))
}

/// Whether the Service got an address. `full` says that a search has just found none.
fn serve(range: Range, mut service: Service, full: bool) -> Result<bool> {
    if let Some(text) = service.address() {
        service = service.take_back(&format!("{text:?} is not an address of {range}"))?;
    }
    let Some(address) = choose(range, &service, full)? else {
        service.warn("IngressIPRangeFull", format!("no address of {range} is free for Service {}", service.key()));
        return Ok(false);
    };
    service.assign(address)?;
    Ok(true)
}

fn choose(range: Range, service: &Service, full: bool) -> Result<Option<IpAddr>> {
    let own = service.key();
    let if_free = |address: IpAddr| {
        let held = |index| pool::is_held::<Service>(index, &address.to_string(), Some(&own));
        Ok((!held(BY_ADDRESS)? && !held(BY_EXTERNAL)?).then_some(address))
    };
    // An external IP from its earlier life as a LoadBalancer is one that no other Service can be given.
    let wishes = [&service.spec.load_balancer_ip].into_iter().chain(service.spec.external_ips.last());
    for wish in wishes.filter_map(|text| range.member(text)) {
        if let Some(address) = if_free(wish)? {
            return Ok(Some(address));
        }
    }
    if full { Ok(None) } else { pool::find(&range.to_string(), range.size(), |position| if_free(range.at(position))) }
}
