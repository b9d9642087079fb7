//! Checks one `expect` step.

use std::time::Instant;

use davit_contract::Error;
use davit_engine::diff::field;
use serde_json::{Map, Value, json};

use super::{
    file::{Aspect, Expectation},
    pattern::{Matcher, is_operator, lasting, operators},
};
use crate::world::{Name, World, text};

/// How the world differs from an expectation.
pub(crate) struct Verdict {
    pub mismatches: Vec<String>,
    /// The expectation as it would pass.
    pub updated: Value,
}

/// Checks the expectation and clears the journal. A real cluster gets some time to make it true.
pub(crate) async fn check(world: &mut World, expectation: &Expectation) -> Result<Verdict, String> {
    let start = Instant::now();
    loop {
        let verdict = judge(world, expectation).await.map_err(|error| error.message)?;
        if verdict.mismatches.is_empty() || world.lag().is_none_or(|lag| start.elapsed() > lag) {
            let mut journal = world.journal();
            *journal =
                crate::world::Journal { unanswered: std::mem::take(&mut journal.unanswered), ..Default::default() };
            return Ok(verdict);
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
        world.drain().await?;
    }
}

async fn judge(world: &World, expectation: &Expectation) -> Result<Verdict, Error> {
    let mut matcher = Matcher::default();
    for (_, name) in expectation.values().flat_map(|pattern| operators(&pattern.0)).filter(|(op, _)| *op == "$uid") {
        matcher.uids.insert(text(name).into(), object(world, text(name)).await?["metadata"]["uid"].take());
    }
    let mut verdict = Verdict { mismatches: vec![], updated: json!({}) };
    for (aspect, written) in expectation {
        let (label, actual) = (json!(aspect), observe(world, *aspect, &written.0).await?);
        let pattern = spelled_out(*aspect, &written.0, &actual, world.lag().is_some());
        let mut mismatches = matcher.mismatches(text(&label), &pattern, &actual, false);
        if *aspect == Aspect::Objects && mismatches.is_empty() {
            let wanted = names(&pattern).filter(|name| actual[name].is_null() && has_fields(&pattern[name]));
            mismatches.extend(wanted.map(|name| format!("{}: does not exist", field("objects", name))));
        }
        verdict.updated[text(&label)] =
            if mismatches.is_empty() { written.0.clone() } else { matcher.updated(&pattern, &actual) };
        verdict.mismatches.extend(mismatches);
    }
    if expectation.is_empty() {
        verdict.updated = snapshot(world).await?;
    }
    let status = world.status().filter(|_| !expectation.contains_key(&Aspect::State));
    if let Some((state, reason)) = status.and_then(|status| Some((status.state, status.reason?))) {
        verdict.mismatches.insert(0, format!("the plugin is {state}: {reason}"));
    }
    if !expectation.contains_key(&Aspect::Errors) {
        let errors = world.errors().into_iter().map(|(key, error)| format!("{key:?} fails: {error}"));
        let errors: Vec<_> = errors.collect();
        let trap = world.journal().traps.first().filter(|_| errors.is_empty()).cloned();
        verdict.mismatches.splice(..0, errors.into_iter().chain(trap));
    }
    Ok(verdict)
}

fn names(pattern: &Value) -> impl Iterator<Item = &String> {
    pattern.as_object().into_iter().flat_map(Map::keys)
}

fn has_fields(pattern: &Value) -> bool {
    names(pattern).any(|name| !is_operator(name))
}

async fn object(world: &World, name: &str) -> Result<Value, Error> {
    world.client.get(&name.parse().map_err(|why: String| davit_contract::Cause::Invalid.error(why))?).await
}

async fn observe(world: &World, aspect: Aspect, pattern: &Value) -> Result<Value, Error> {
    let status = || json!(world.status());
    Ok(match aspect {
        Aspect::State => status()["state"].take(),
        Aspect::Reason => json!(world.status().and_then(|status| status.reason.or(status.refused))),
        Aspect::Controllers => {
            let controllers = world.status().into_iter().flat_map(|status| status.controllers);
            controllers.map(|c| (c.name, json!({"state": c.state, "reason": c.reason, "status": c.status}))).collect()
        }
        Aspect::Wants => json!(world.wants()),
        Aspect::Errors => json!(world.errors()),
        Aspect::Requeues => json!(world.requeues()),
        Aspect::Writes => world.journal().writes.iter().map(|written| written.line.clone()).collect(),
        Aspect::Events => world.journal().events.iter().cloned().collect(),
        Aspect::Http => json!(world.journal().http),
        Aspect::Logs => json!(world.journal().logs),
        Aspect::Collections => {
            names(pattern).map(|url| (url.clone(), json!(world.tap.replies.lock().collection(url)))).collect()
        }
        Aspect::Objects | Aspect::Lists | Aspect::Items => {
            let mut found = json!({});
            for what in names(pattern) {
                let short = |item: &Value| if what.contains(' ') { Name::of(item).name } else { Name::of(item).key() };
                found[what] = match aspect {
                    Aspect::Objects => object(world, what).await?,
                    Aspect::Lists => world.client.list(what).await?.iter().map(short).collect(),
                    _ => world.client.list(what).await?.into(),
                };
            }
            found
        }
    })
}

/// The pattern with what its aspect implies.
fn spelled_out(aspect: Aspect, pattern: &Value, actual: &Value, is_real: bool) -> Value {
    let mut pattern = pattern.clone();
    match (aspect, &mut pattern) {
        (Aspect::Errors | Aspect::Requeues, Value::Object(keys)) if !keys.keys().any(|key| is_operator(key)) => {
            for delay in keys.values_mut().filter(|_| aspect == Aspect::Requeues) {
                if let Ok(parsed) = humantime::parse_duration(text(delay)) {
                    *delay = humantime::format_duration(parsed).to_string().into();
                }
            }
            names(actual).for_each(|key| _ = keys.entry(key).or_insert(Value::Null));
        }
        // The order in which a real server's watches hear of changes is not fixed.
        (Aspect::Writes | Aspect::Events | Aspect::Http | Aspect::Logs, Value::Array(_)) if is_real => {
            return json!({"$unordered": pattern});
        }
        _ => {}
    }
    pattern
}

/// What an empty `expect` is updated to: the writes, the objects written, and the events and requeues if there are any.
async fn snapshot(world: &World) -> Result<Value, Error> {
    let mut snapshot = json!({});
    for aspect in [Aspect::Writes, Aspect::Events, Aspect::Requeues] {
        let actual = observe(world, aspect, &Value::Null).await?;
        if aspect == Aspect::Writes || (actual != json!([]) && actual != json!({})) {
            snapshot[text(&json!(aspect))] = actual;
        }
    }
    let writes = world.journal().writes.clone();
    for written in writes {
        let name = Name::of(if written.after.is_null() { &written.before } else { &written.after });
        if let Ok(object) = world.client.get(&name).await {
            let mut object = lasting(&object);
            crate::world::remove_metadata(&mut object, &["name", "namespace", "generation"]);
            object.as_object_mut().iter_mut().for_each(|o| o.retain(|key, _| key != "apiVersion" && key != "kind"));
            snapshot["objects"][name.to_string()] = object;
        }
    }
    Ok(snapshot)
}
