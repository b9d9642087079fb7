//! What a recording can say to a read that comes out of turn, or that the recorded build never made.

use std::ops::Range;

use serde_json::{Value, json};

use super::format::Call;

const KIND: [&str; 2] = ["apiVersion", "plural"];
const QUERY: [&str; 5] = ["namespace", "labels", "fields", "index", "after"];

/// Whether a call changes nothing.
pub fn is_read(call: &Call) -> bool {
    match &*call.call {
        "http" => matches!(call.text("method"), "GET" | "HEAD"),
        name => matches!(name, "get" | "list" | "discover" | "now" | "random" | "memo-get" | "secret" | "resolve"),
    }
}

/// The recorded calls that saw what `read` would see now: those after the last change to its subject that the replay
/// has made, and before the first that it has not.
pub fn window(recorded: &[Call], made: &[bool], read: &Call) -> Range<usize> {
    let changes = || (0..recorded.len()).filter(|&at| changes(&recorded[at], read));
    let start = changes().rfind(|&at| made[at]).map_or(0, |at| at + 1);
    start..changes().find(|&at| at >= start).unwrap_or(recorded.len())
}

fn changes(call: &Call, read: &Call) -> bool {
    match (&*call.call, &*read.call) {
        ("write", "get" | "list") => {
            let (namespace, name) = (read.text("namespace"), read.text("name"));
            let metadata = |document: &Value| document["json"]["metadata"]["name"] == name;
            call.agrees_on(read, &KIND)
                && (namespace.is_empty() || namespace == call.text("namespace"))
                && (name.is_empty()
                    || name == call.text("name")
                    || metadata(&call.with["body"])
                    || metadata(&call.answer))
        }
        ("memo-set" | "memo-swap", "memo-get") => call.agrees_on(read, &["key"]),
        ("http", "http") => !is_read(call),
        _ => false,
    }
}

/// `read` with an answer that follows from the calls in its window, or from the write just before it.
pub fn infer(recorded: &[Call], window: Range<usize>, read: &Call) -> Option<Call> {
    let known = recorded[window.start.saturating_sub(1)..window.end].iter();
    let mut known = known.filter(|call| call.agrees_on(read, &KIND) && covers(call, read));
    let answer = known.find_map(|call| match &*read.call {
        "get" if read.text("subresource").is_empty() => object(call, read),
        "list" if call.call == "list" && call.agrees_on(read, &QUERY) && is_watched(call) == is_watched(read) => {
            call.error.is_null().then(|| call.answer.clone())
        }
        _ => None,
    })?;
    let message = format!("{} {:?} not found", read.text("plural"), read.text("name"));
    let error = if answer.is_null() { json!({"cause": "not-found", "message": message}) } else { Value::Null };
    Some(Call { answer, error, ..read.clone() })
}

/// Whether `call` was given as much of each object as `read` wants.
fn covers(call: &Call, read: &Call) -> bool {
    read.with["metadataOnly"] == true || call.with["metadataOnly"] != true
}

/// Such a read leaves out what the watches' selectors do, which the recording does not know.
fn is_watched(call: &Call) -> bool {
    call.text("source") == "watched"
}

/// What `call` shows of the object that `get` names: the object, null if it is absent, or `None` if it does not tell.
fn object(call: &Call, get: &Call) -> Option<Value> {
    let is_it = |document: &&Value| {
        let metadata = &document["json"]["metadata"];
        metadata["name"] == get.with["name"] && metadata["namespace"] == get.with["namespace"]
    };
    let whole = matches!(call.text("subresource"), "" | "status");
    let (found, proves_absence) = match &*call.call {
        "get" if whole && call.agrees_on(get, &["namespace", "name"]) => {
            (Some(&call.answer).filter(is_it), call.error["cause"] == "not-found")
        }
        "write" if whole && call.text("operation") != "delete" => (Some(&call.answer).filter(is_it), false),
        "list" => {
            let complete = QUERY[1..].iter().all(|name| call.with[name].is_null()) && call.answer["next"].is_null();
            let spans = call.text("namespace").is_empty() || call.agrees_on(get, &["namespace"]);
            (call.answer["items"].as_array()?.iter().find(is_it), complete && spans)
        }
        _ => return None,
    };
    match found {
        Some(object) => (is_watched(call) || !is_watched(get)).then(|| object.clone()),
        None => (proves_absence && (is_watched(get) || !is_watched(call))).then_some(Value::Null),
    }
}
