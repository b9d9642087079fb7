//! What a plugin did on the simulator, for a person to read.

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::Result;
use davit_engine::{REDACTED, Secrets, diff, printable};
use davit_sim::world::{World, Written};
use serde_json::Value;

/// Writes as diffs, then HTTP requests, events and requeues. `secrets` are hidden wherever the plugin has copied them.
pub fn text(world: &World, mut secrets: Secrets) -> Result<String> {
    let (journal, mut lines) = (world.journal().clone(), vec![]);
    let written =
        journal.writes.iter().map(|written| &written.after).filter(|object| !diff::secret_places(object).is_empty());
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
        let changes = if after.is_null() { vec![] } else { diff::of_object(before, after) };
        lines.push(line);
        lines.extend(changes.iter().map(|line| format!("  {}", redact(line))));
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
