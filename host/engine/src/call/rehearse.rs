//! A dry run: writes are tried with the server's `dryRun`, and printed. The caches learn nothing from them.

use std::collections::HashSet;

use davit_contract::{Cause, Error, Operation, Served, Write};
use serde_json::{Value, json};

use super::{Call, write::shows_object};
use crate::{
    cache::{Scanned, hash},
    cluster::{Request, Verb, too_large},
    diff,
};

/// A plugin sees none of its writes land, and so makes them again. So many are remembered and printed once.
const REMEMBERED: usize = 200_000;

#[derive(Default)]
pub(crate) struct Printed(HashSet<u64>);

impl Call {
    pub(super) async fn rehearse(
        &self,
        write: &Write,
        served: &Served,
        request: Request<'_>,
        mut body: Value,
    ) -> Result<Vec<u8>, Error> {
        let (target, subresource, operation) = (&write.target, &*write.target.subresource, write.operation);
        let named = body["metadata"]["name"].as_str().or(body["metadata"]["generateName"].as_str());
        let key = crate::key(
            &target.namespace,
            if request.name.is_empty() { named.unwrap_or_default() } else { request.name },
        );
        let place = format!("{}{}{subresource} {key}", served.kind.name, if subresource.is_empty() { "" } else { "/" });
        // Others may take no notice of `dryRun`: a token is issued, and a proxy passes the request on.
        if !shows_object(subresource) && subresource != "scale" {
            self.print(hash(write), format!("{} {place} (not tried)", super::write::verb(operation)), vec![]);
            return Err(Cause::Denied.error(format!("a dry run sends nothing to the subresource {subresource}")));
        }
        let Verb::Write { manager, .. } = request.verb else { unreachable!("only writes are rehearsed") };
        let dry = |operation, body: &Value| Request {
            verb: Verb::Write { operation, manager, body: body.to_string().into() },
            dry_run: true,
            ..request.clone()
        };
        let mut before = Ok(None);
        if operation == Operation::Delete {
            // With a body, the server ignores the query's `dryRun`, and really deletes.
            body["dryRun"] = json!(["All"]);
        } else if operation != Operation::Create {
            before = self.send(&Request { verb: Verb::Get, ..request.clone() }).await;
            if before.as_ref().is_err_and(|error| error.cause == Cause::Forbidden) {
                before = self.send(&dry(Operation::MergePatch, &json!({}))).await;
            }
        }
        let reply = self.send(&dry(operation, &body)).await.and_then(|reply| reply.ok_or_else(too_large));
        let parse = |json: &[u8]| {
            self.saw(&target.kind, subresource, json);
            serde_json::from_slice(json).unwrap_or_default()
        };
        let before: Value = before.ok().flatten().as_deref().map_or(Value::Null, parse);
        let verb = match operation {
            Operation::Delete => "delete",
            Operation::Create | Operation::Apply(_) if before.is_null() && subresource.is_empty() => "create",
            _ => "update",
        };
        let changes = |before, after| if verb == "delete" { vec![] } else { diff::of_object(before, after) };
        match &reply {
            // A review is a question, and stores nothing.
            Ok(_) if served.kind.plural.ends_with("reviews") && served.verbs == ["create"] => {}
            Ok(reply) => {
                let lines = changes(before, parse(reply));
                if verb != "update" || !lines.is_empty() {
                    self.print(hash(write), format!("{verb} {place}"), lines);
                }
            }
            Err(error) if verb == "delete" && error.cause == Cause::NotFound => {}
            // Most often it builds on an earlier write, which did not really happen.
            Err(error) => {
                let lines = changes(Value::Null, diff::as_kind(body, &served.kind.name));
                self.print(hash(write), format!("{verb} {place} (refused as things stand: {})", error.message), lines);
            }
        }
        let reply = reply?;
        let object = Scanned::parse(&reply).ok().filter(|object| object.kind == served.kind.name.as_bytes());
        Ok(object.map(|object| object.for_guest(&served.kind, false)).unwrap_or(reply))
    }

    /// Prints what would be done, unless something with this `id` has been.
    pub(super) fn print(&self, id: u64, heading: String, lines: Vec<String>) {
        let account = self.account();
        let Some(print) = &account.shared.dry_run else { return };
        let printed = &mut account.printed.lock().0;
        if printed.len() == REMEMBERED {
            printed.clear();
        }
        if printed.insert(id) {
            let heading = format!("{}: {}\n", account.name, self.shown(&heading));
            print(&lines.iter().fold(heading, |text, line| text + "  " + &self.shown(line) + "\n"));
        }
    }
}
