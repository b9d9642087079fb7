//! Writing: check, skip what changes nothing, send, and let the caches learn from the reply.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use davit_contract::{Cause, Error, Operation, Served, Target, Write};
use serde_json::{Map, Value};

use super::Call;
use crate::{
    cache::{Caches, Entry, Receipt, Scanned, hash},
    cluster::{Request, Status, Verb, too_large},
    grant::Access,
    noop,
    plugin::count,
};

/// The API server's own limit.
const MAX_BODY: usize = 3 << 20;
/// How the server's 500 begins when it has turned a write down before storage. Any other leaves the outcome unknown,
/// which costs every plugin that shares the cache.
const TURNED_DOWN: [&str; 3] =
    ["failed to create typed", "failed to create manager", "Internal error occurred: failed calling webhook"];

impl Call {
    pub(super) async fn write(&self, write: Write) -> Result<Vec<u8>, Error> {
        let (account, target, operation) = (self.account(), &write.target, write.operation);
        let key = self.admit(verb(operation), target)?;
        let manager = self.manager(write.manager.as_deref())?;
        if write.body.len() > MAX_BODY {
            return Err(Cause::OverLimit.error("a write may be at most 3 MiB"));
        }
        let subresource = &*target.subresource;
        self.saw(&target.kind, subresource, &write.body);
        let served = self.locate(target).await?;

        let receipt = matches!(operation, Operation::Apply(_)).then(|| Receipt {
            to_subresource: !subresource.is_empty(),
            hash: hash((manager, subresource, &write.body)),
        });
        let changes_object =
            matches!(subresource, "" | "status") && !matches!(operation, Operation::Create | Operation::Delete);
        // A skipped write shows the cached object, so it is a read.
        let may_skip = changes_object && self.may("get", target);
        let current = may_skip.then(|| self.current(&target.kind, &key)).flatten();
        if let Some(entry) = current.as_ref().filter(|entry| receipt.is_some_and(|receipt| entry.has_receipt(receipt)))
        {
            return Ok(self.skip(target, entry));
        }

        let mut body = prepare(&write, &served)?;
        if may_create(&write, &body) {
            account.check(&access("create", target), &target.namespace)?;
        }
        if let Some(entry) = &current {
            let has_status = served.subresources.iter().any(|name| name == "status");
            if noop::changes_nothing(&noop::Write { operation, body: &body, manager, subresource, has_status }, entry) {
                receipt.iter().for_each(|receipt| entry.add_receipt(*receipt));
                return Ok(self.skip(target, entry));
            }
        }

        let request = self.request(Verb::Write { operation, manager, body: body.to_string().into() }, target);
        let names_object = operation != Operation::Create || !subresource.is_empty();
        let request = Request { name: if names_object { &target.name } else { "" }, ..request };
        if account.shared.dry_run.is_some() {
            return Box::pin(self.rehearse(&write, &served, request, body)).await;
        }
        let named = body["metadata"]["name"].as_str().filter(|name| !names_object && !name.contains('/'));
        let key = named.map_or(key, |name| crate::key(&target.namespace, name));
        body.pointer_mut("/metadata/resourceVersion").map(Value::take);
        // A tree can be a hundred times its text, and is not kept while the request waits.
        let content = hash((&target.kind.plural, &key, subresource, std::mem::take(&mut body)));
        let suspect = if changes_object { self.suspect(content, target).await } else { None };

        let mut pending = Pending { caches: &account.shared.caches, target, key: &key, known: false };
        count(&account.counts.writes);
        let reply = self.send(&request).await.and_then(|reply| reply.ok_or_else(too_large));
        let reply = reply.inspect_err(|error| {
            pending.known =
                error.cause != Cause::Unavailable || TURNED_DOWN.iter().any(|start| error.message.starts_with(start));
        })?;
        self.saw(&target.kind, subresource, &reply);
        self.note(format_args!("sent"));
        suspect.into_iter().for_each(|suspect| self.judge(suspect, target, manager, &reply));
        Ok(pending.settle(&reply, &served, operation, receipt).unwrap_or(reply))
    }

    fn may(&self, verb: &str, target: &Target) -> bool {
        self.account().config().grants.allows(&access(verb, target), &target.namespace)
    }

    fn skip(&self, target: &Target, entry: &Arc<Entry>) -> Vec<u8> {
        count(&self.account().counts.skipped_writes);
        self.note(format_args!("not sent, as it changes nothing"));
        self.saw_cached(&target.kind, entry);
        entry.json(false)
    }

    fn manager<'a>(&'a self, wanted: Option<&'a str>) -> Result<&'a str, Error> {
        match wanted {
            None => Ok(&self.account().manager),
            Some(name) if self.controller.code.field_managers.iter().any(|declared| declared == name) => Ok(name),
            Some(name) => Err(Cause::Denied.error(format!("the plugin has not declared the field manager {name:?}"))),
        }
    }
}

/// A verb on the object itself, whichever subresource the target names.
fn access<'a>(verb: &'a str, Target { kind, name, .. }: &'a Target) -> Access<'a> {
    Access { verb, group: kind.group(), plural: &kind.plural, subresource: "", name }
}

pub(super) fn verb(operation: Operation) -> &'static str {
    match operation {
        Operation::Create => "create",
        Operation::Update => "update",
        Operation::Delete => "delete",
        Operation::Apply(_) | Operation::MergePatch | Operation::JsonPatch | Operation::StrategicPatch => "patch",
    }
}

/// An apply, and on some kinds an update, creates a missing object unless a precondition stops it.
fn may_create(write: &Write, body: &Value) -> bool {
    let has = |field| body["metadata"][field].as_str().is_some_and(|value| !value.is_empty());
    write.target.subresource.is_empty()
        && match write.operation {
            Operation::Apply(_) => !has("uid"),
            Operation::Update => !has("uid") && !has("resourceVersion"),
            _ => false,
        }
}

/// The body as it is checked and sent.
fn prepare(write: &Write, served: &Served) -> Result<Value, Error> {
    let invalid = |why: &str| Cause::Invalid.error(format!("cannot {} {}: {why}", verb(write.operation), served.kind));
    let text = if write.body.is_empty() && write.operation == Operation::Delete { b"{}" } else { &write.body[..] };
    let mut body: Value =
        serde_json::from_slice(text).map_err(|error| invalid(&format!("the body is not JSON: {error}")))?;
    let fields = match (write.operation, &mut body) {
        (Operation::JsonPatch, Value::Array(_)) => return Ok(body),
        (Operation::JsonPatch, _) => return Err(invalid("the body is not a list of operations")),
        (_, Value::Object(fields)) => fields,
        _ => return Err(invalid("the body is not an object")),
    };
    match write.operation {
        // Its reply is that of a real delete, and the shared caches would believe it.
        Operation::Delete if fields.contains_key("dryRun") => return Err(invalid("`dryRun` is not supported")),
        Operation::Apply(_) | Operation::Create | Operation::Update if shows_object(&write.target.subresource) => {
            fields.entry("apiVersion").or_insert_with(|| served.kind.api_version.as_str().into());
            fields.entry("kind").or_insert_with(|| served.kind.name.as_str().into());
        }
        _ => {}
    }
    if matches!(write.operation, Operation::Apply(_))
        && (&*served.kind.api_version, &*served.kind.plural) == ("v1", "secrets")
    {
        fold_string_data(fields).ok_or_else(|| invalid("`data` and `stringData` must be maps of strings"))?;
    }
    Ok(body)
}

/// An apply owns `stringData` but stores `data`, so it would neither prune a key nor notice another writer.
fn fold_string_data(secret: &mut Map<String, Value>) -> Option<()> {
    let Some(plain) = secret.remove("stringData").filter(|plain| !plain.is_null()) else { return Some(()) };
    for (key, value) in plain.as_object()? {
        let data = secret.entry("data").or_insert(Value::Null);
        if data.is_null() {
            *data = Map::new().into();
        }
        data.as_object_mut()?.insert(key.clone(), BASE64_STANDARD.encode(value.as_str()?).into());
    }
    Some(())
}

/// Whether the API server itself answers with the object. A `proxy`, say, answers with whatever is behind it.
pub(super) fn shows_object(subresource: &str) -> bool {
    matches!(subresource, "" | "status" | "finalize" | "approval" | "ephemeralcontainers" | "resize")
}

/// A write in flight. If it ends with its outcome unknown, by an error or by being dropped, the caches are told.
struct Pending<'a> {
    caches: &'a Caches,
    target: &'a Target,
    key: &'a str,
    known: bool,
}

impl Pending<'_> {
    /// Tells the caches what the reply shows, and returns the object for the guest if it is one.
    fn settle(
        &mut self,
        reply: &[u8],
        served: &Served,
        operation: Operation,
        receipt: Option<Receipt>,
    ) -> Option<Vec<u8>> {
        let subresource = &*self.target.subresource;
        if !shows_object(subresource) && subresource != "scale" {
            self.known = !matches!(subresource, "eviction" | "binding");
            return None;
        }
        let object = Scanned::parse(reply).ok()?;
        if operation == Operation::Delete && object.kind == b"Status" {
            let uid = Status::parse(reply).details.uid;
            self.known = !uid.is_empty();
            let stores = self.caches.holding(&served.kind, self.key);
            stores.iter().filter(|_| self.known).for_each(|store| store.bury(self.key, hash(uid.as_bytes())));
            return None;
        }
        let gone = object.is_finished(&served.kind) || (operation == Operation::Delete && !object.terminating);
        // Without a version to compare, the reply cannot be placed among the watch's events.
        self.known = gone || object.version() != 0;
        for store in self.caches.holding(&served.kind, &object.key) {
            match subresource {
                "scale" => store.changed_at(&object.key, object.version()),
                _ if gone => store.bury(&object.key, hash(object.uid)),
                _ => store.observe(&object, &served.kind, false, receipt),
            }
        }
        (subresource != "scale").then(|| object.for_guest(&served.kind, false))
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if !self.known {
            self.caches.holding(&self.target.kind, self.key).iter().for_each(|store| store.doubt(self.key));
        }
    }
}
