//! The addresses behind the API server's name, looked up once for all namespaces.
//!
//! The last answer lives in the memo, which may lose it. That is then the same as before the first answer: the
//! API server's policy stays as it is, and the next answer counts as news and queues every selected namespace.

use std::net::IpAddr;

use davit_sdk::{log, memo, outside, prelude::*};
use serde::{Deserialize, Serialize};

use crate::{POLICIES, reconcile, settings::Settings};

const MEMO: &str = "answer";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The memo may outlive a change of settings.
    pub host: String,
    pub addresses: Vec<IpAddr>,
    /// Whether the namespaces have been queued for it.
    pub announced: bool,
}

/// Looks the name up, and queues the namespaces if the answer is news.
pub fn refresh(settings: &Settings, _: &Key) -> Result<Action> {
    let host = settings.api_server_host.as_ref().context("there is no name to resolve")?;
    let found = match outside::resolve(host) {
        Ok(found) if found.is_empty() => Err("it has no addresses".into()),
        found => found.map_err(|error| error.to_string()),
    };
    let problem = found.as_ref().err().map(|why| format!("cannot resolve {host}, so any earlier answer stands: {why}"));
    problem.iter().for_each(log::warn);
    davit_sdk::set_status(&problem.unwrap_or_default());

    if let Some(answer) = news(host, memo::get(MEMO), found.unwrap_or_default()) {
        // Stored first, for the passes to read; marked last, so that a refused `enqueue` is tried again.
        memo::set(MEMO, &answer)?;
        davit_sdk::enqueue(POLICIES, reconcile::selected_namespaces(settings)?)?;
        memo::set(MEMO, &Answer { announced: true, ..answer })?;
    }
    Ok(Done)
}

/// The addresses to allow besides those of the Endpoints, or `None` while they are not known.
pub fn addresses(settings: &Settings) -> Option<Vec<IpAddr>> {
    match &settings.api_server_host {
        Some(host) => memo::get::<Answer>(MEMO).filter(|last| last.host == *host).map(|last| last.addresses),
        None => Some(vec![]),
    }
}

/// The answer that the namespaces have yet to hear of. A failed lookup has `found` nothing, and keeps the last one.
pub fn news(host: &str, last: Option<Answer>, mut found: Vec<IpAddr>) -> Option<Answer> {
    found.sort_by_cached_key(IpAddr::to_string);
    found.dedup();
    match last.filter(|last| last.host == host) {
        Some(last) if found.is_empty() || found == last.addresses => (!last.announced).then_some(last),
        _ => (!found.is_empty()).then(|| Answer { host: host.into(), addresses: found, announced: false }),
    }
}
