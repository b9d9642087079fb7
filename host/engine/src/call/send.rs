//! Requests that go to the API server as the plugin.

use std::{sync::Arc, time::Duration};

use davit_contract::{Cause, Error, Kind, Served, Target};
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::Call;
use crate::{
    cluster::{REQUEST_LIMIT, Request, Status, Verb, collect, within},
    description::check_kind,
    discovery::is_segment,
    grant::Access,
};

/// How often a request that the server turned away unprocessed is sent.
const ATTEMPTS: u32 = 5;

impl Call {
    pub(super) async fn served(&self, kind: &Kind, subresource: &str) -> Result<Arc<Served>, Error> {
        let account = self.account();
        if let Some(served) = account.shared.discovery.known(kind, subresource) {
            return Ok(served);
        }
        account.pace().await;
        let served = account.shared.discovery.find(kind, subresource).await?;
        // A watch may be waiting for this kind to be served.
        account.shared.caches.retry.notify_waiters();
        Ok(served)
    }

    /// Checks a target's form and the grant for `verb`, and returns the object's key.
    pub(super) fn admit(&self, verb: &str, target: &Target) -> Result<String, Error> {
        let Target { kind, namespace, name, subresource } = target;
        check_place(kind, namespace)?;
        let creates = verb == "create" && subresource.is_empty();
        if !creates && (matches!(&**name, "" | "." | "..") || name.contains(['/', '%']) || name.len() > 1024) {
            return Err(Cause::Invalid.error(format!("{name:?} cannot be an object's name")));
        }
        let name = if creates { "" } else { name };
        self.account()
            .check(&Access { verb, group: kind.group(), plural: &kind.plural, subresource, name }, namespace)?;
        Ok(crate::key(namespace, name))
    }

    /// The target's kind, if the server has it and the target's namespace fits it.
    pub(super) async fn locate(&self, target: &Target) -> Result<Arc<Served>, Error> {
        let served = self.served(&target.kind, &target.subresource).await?;
        if served.namespaced == target.namespace.is_empty() {
            let rule = if served.namespaced { "need a namespace" } else { "have no namespace" };
            return Err(Cause::Invalid.error(format!("{} {rule}", served.kind)));
        }
        Ok(served)
    }

    pub(super) fn request<'a>(&'a self, verb: Verb<'a>, target: &'a Target) -> Request<'a> {
        let request = Request::new(verb, &target.kind, &target.namespace);
        Request { user: &self.account().user, name: &target.name, subresource: &target.subresource, ..request }
    }

    /// Returns only while this replica may change things. The result is held until the change is known to be made.
    pub(super) async fn permit_write(&self) -> Option<TaskTrackerToken> {
        self.note_write();
        Some(self.controller.code.term.as_ref()?.permit().await)
    }

    /// Sends a request within the plugin's budget. `None` if the reply is too large to hold.
    pub(super) async fn send(&self, request: &Request<'_>) -> Result<Option<Vec<u8>>, Error> {
        let account = self.account();
        for attempt in 1.. {
            account.pace().await;
            let permit = if let Verb::Write { .. } = request.verb { self.permit_write().await } else { None };
            let exchange = async { collect(account.shared.cluster.open(request).await?).await };
            let reply = within(REQUEST_LIMIT, exchange).await;
            drop(permit);
            let mut error = match reply {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            match error.cause {
                // An eviction that a disruption budget forbids is a 429 too, but an answer.
                Cause::OverLimit
                    if attempt < ATTEMPTS && request.subresource != "eviction" && Status::of(&error).code != 413 =>
                {
                    let asked = Status::of(&error).details.retry_after_seconds;
                    tokio::time::sleep(Duration::from_secs(asked.clamp(1, 10))).await;
                    continue;
                }
                Cause::NotServed => account.shared.discovery.forget(request.kind),
                // RBAC's own refusal, and not an admission plugin's.
                Cause::Forbidden if error.message.contains("\" cannot ") => {
                    error.message += &format!(". To give the plugin its roles: {}", account.config().rbac_command());
                }
                _ => {}
            }
            return Err(error);
        }
        Ok(None)
    }
}

pub(super) fn check_place(kind: &Kind, namespace: &str) -> Result<(), Error> {
    check_kind(kind).map_err(|why| Cause::Invalid.error(why))?;
    if namespace.is_empty() || is_segment(namespace) {
        return Ok(());
    }
    Err(Cause::Invalid.error(format!("{namespace:?} cannot be a namespace")))
}
