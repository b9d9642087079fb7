//! A declared watch, as the shared stores that serve it.

use std::sync::Arc;

use davit_contract::{Keys, Scope, Watch};

use super::{
    index::Index,
    route::{Inbox, Route},
};
use crate::{
    cache::{Spec, Subscription},
    fields::Fields,
    grant::{Grant, watch_right},
    plugin::Code,
};

/// The position of a watch that was added at run time.
pub(super) const ADDED: u32 = u32::MAX;

pub(crate) struct Watched {
    pub declared: Watch,
    pub(super) position: u32,
    /// One for each namespace, or one for all.
    pub feeds: Vec<Feed>,
}

pub(crate) struct Feed {
    pub store: Subscription,
    pub(super) route: Arc<Route>,
}

impl Watched {
    /// The description that `declared` came in has been checked.
    pub(super) fn start(declared: Watch, position: u32, inbox: &Arc<Inbox>, code: &Code, grant: &Grant) -> Arc<Self> {
        let mut namespaces = match &declared.scope {
            Scope::Cluster => vec![String::new()],
            Scope::Granted => grant.reach_of(&watch_right(&declared)).into_namespaces(),
            Scope::Namespaces(namespaces) => namespaces.clone(),
        };
        namespaces.sort();
        namespaces.dedup();
        // A standby gathers no keys: it gets them all when it takes over.
        let routed = match code.term {
            Some(_) => declared.clone(),
            None => Watch { keys: Keys::Nothing, indexes: vec![], ..declared.clone() },
        };
        let feeds = namespaces.into_iter().map(|namespace| {
            let spec = Spec {
                kind: declared.kind.clone(),
                namespace,
                labels: declared.labels.parse().unwrap_or_default(),
                fields: Fields::parse(&declared.fields).unwrap_or_default(),
                metadata_only: declared.metadata_only,
            };
            let route = Arc::new(Route::new(&routed, position, inbox.clone(), code.account.shared.discovery.clone()));
            let store = code.account.shared.caches.subscribe(spec, route.clone());
            if let Some(since) = code.term.as_ref().and_then(|term| term.after_another).filter(|_| position != ADDED) {
                store.list_again(since);
            }
            Feed { store, route }
        });
        Arc::new(Self { feeds: feeds.collect(), position, declared })
    }

    pub fn feed(&self, namespace: &str) -> Option<&Feed> {
        match &self.feeds[..] {
            [only] => only.store.spec.covers(namespace).then_some(only),
            feeds => feeds
                .binary_search_by(|feed| feed.store.spec.namespace.as_str().cmp(namespace))
                .ok()
                .map(|at| &feeds[at]),
        }
    }
}

impl Feed {
    pub fn index(&self, name: &str) -> Option<&Index> {
        self.route.indexes.iter().find(|index| index.name == name)
    }
}
