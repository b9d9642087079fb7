//! What a plugin did on the simulator, for a person to read.

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::Result;
use davit_engine::{REDACTED, Secrets, diff, printable};
use davit_sim::world::{World, Written, remove_metadata};
use serde_json::Value;

/// Metadata that is the server's doing, or that the heading shows.
const IMPLIED: [&str; 7] =
    ["name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"];

/// Writes as diffs, then HTTP requests, events and requeues. `secrets` are hidden wherever the plugin has copied them.
pub fn text(world: &World, mut secrets: Secrets) -> Result<String> {
    let (journal, mut lines) = (world.journal().clone(), vec![]);
    let written = journal.writes.iter().map(|written| &written.after).filter(|object| !places(object).is_empty());
    written.for_each(|object| secrets.add_object(object.to_string().as_bytes()));
    let search = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(secrets.forms())?;
    let redact = |line: &str| {
        let mut shown = String::new();
        search.replace_all_with(line, &mut shown, |_, _, shown| {
            shown.push_str(REDACTED);
            true
        });
        shown
    };
    for Written { line, before, after } in journal.writes {
        let (is_delete, [mut before, mut after]) = (after.is_null(), [before, after]);
        hide(&mut before, &mut after);
        for object in [&mut before, &mut after] {
            remove_metadata(object, &IMPLIED);
            if let Some(fields) = object.as_object_mut() {
                fields
                    .retain(|name, value| !matches!(&**name, "apiVersion" | "kind") && *value != serde_json::json!({}));
            }
        }
        lines.push(line);
        lines.extend(
            diff::lines(&before, &after).iter().filter(|_| !is_delete).map(|line| format!("  {}", redact(line))),
        );
    }
    let field = |value: &Value, name: &str| value[name].as_str().unwrap_or_default().to_owned();
    // A query may hold a credential.
    let path = |request: &Value| field(request, "url").split('?').next().map(String::from).unwrap_or_default();
    lines.extend(
        journal.http.iter().map(|request| format!("http {} {}", field(request, "method"), redact(&path(request)))),
    );
    lines.extend(journal.events.iter().map(|event| {
        let [kind, reason, object, message] = ["type", "reason", "object", "message"].map(|name| field(event, name));
        format!("event {kind} {reason} on {object}: {message}")
    }));
    lines.extend(world.requeues().iter().map(|(key, delay)| format!("requeue {key} in {delay}")));
    if lines.is_empty() {
        lines.push("no writes".into());
    }
    Ok(lines.iter().map(|line| printable(line) + "\n").collect())
}

/// Where an object holds secrets.
fn places(object: &Value) -> &'static [&'static str] {
    match object["kind"].as_str() {
        Some("Secret") => &["/data", "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration"],
        Some("TokenRequest" | "TokenReview") => &["/spec/token", "/status/token"],
        _ => &[],
    }
}

/// Replaces Secret data and tokens, so that a diff shows only whether they changed.
fn hide(before: &mut Value, after: &mut Value) {
    for place in places(after) {
        mask(
            before.pointer_mut(place).unwrap_or(&mut Value::Null),
            after.pointer_mut(place).unwrap_or(&mut Value::Null),
        );
    }
}

fn mask(before: &mut Value, after: &mut Value) {
    if before.is_object() || after.is_object() {
        let names =
            [&*before, &*after].into_iter().filter_map(Value::as_object).flat_map(|fields| fields.keys().cloned());
        names
            .collect::<std::collections::BTreeSet<_>>()
            .iter()
            .for_each(|name| mask(&mut before[name], &mut after[name]));
    } else if before != after {
        let new = if before.is_null() { REDACTED } else { "[redacted, changed]" };
        for (value, shown) in [(before, REDACTED), (after, new)].into_iter().filter(|(value, _)| !value.is_null()) {
            *value = shown.into();
        }
    }
}
