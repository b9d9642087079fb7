//! Between the contract's calls and their recorded form. Every name is spelt out here, so that a change to the
//! contract's Rust types cannot change the format.

use std::time::{Duration, UNIX_EPOCH};

use davit_contract::{
    Answer, Ask, Cause, Error, HttpResponse, Kind, Operation, Page, Read, Returned, Served, Source, Target,
};
use davit_engine::Trap;
use serde_json::{Value, json};

use super::format::{Call, Outcome, from_bytes, from_document, to_bytes};

const CAUSES: [(Cause, &str); 10] = [
    (Cause::NotFound, "not-found"),
    (Cause::NotServed, "not-served"),
    (Cause::AlreadyExists, "already-exists"),
    (Cause::Conflict, "conflict"),
    (Cause::Denied, "denied"),
    (Cause::Forbidden, "forbidden"),
    (Cause::Invalid, "invalid"),
    (Cause::Expired, "expired"),
    (Cause::OverLimit, "over-limit"),
    (Cause::Unavailable, "unavailable"),
];

/// A call with no answer yet. `None` for those that are not recorded.
pub fn asked(ask: &Ask) -> Option<Call> {
    let maybe = |bytes: &Option<Vec<u8>>| bytes.as_deref().map(from_bytes);
    let (call, parts) = match ask {
        Ask::Name | Ask::Settings | Ask::Log(..) => return None,
        Ask::Get(at, how) => ("get", vec![target(at), read(how)]),
        Ask::List(query, how) => {
            let davit_contract::Query { kind: of, namespace, labels, fields, index, after } = query;
            let rest =
                json!({"namespace": namespace, "labels": labels, "fields": fields, "index": index, "after": after});
            ("list", vec![kind(of), rest, read(how)])
        }
        Ask::Write(write) => {
            let (name, force) = (operation(write.operation), write.operation == Operation::Apply(true));
            let body = from_document(&write.body);
            let rest = json!({"operation": name, "force": force, "manager": write.manager, "body": body});
            ("write", vec![target(&write.target), rest])
        }
        Ask::Emit(davit_contract::Event { regarding, uid, warning, reason, message, source }) => {
            let rest = json!({"uid": uid, "warning": warning, "reason": reason, "message": message, "source": source});
            ("emit", vec![target(regarding), rest])
        }
        Ask::Http(davit_contract::HttpRequest { method, url, headers, body, timeout: _ }) => {
            ("http", vec![json!({"method": method, "url": url, "headers": headers, "body": from_document(body)})])
        }
        Ask::Discover(group) => ("discover", vec![json!({"group": group})]),
        Ask::WatchMetadata(of, key) => ("watch-metadata", vec![kind(of), json!({"key": key})]),
        Ask::Enqueue(controller, keys) => ("enqueue", vec![json!({"controller": controller, "keys": keys})]),
        Ask::SetStatus(line) => ("set-status", vec![json!({"line": line})]),
        Ask::Now => ("now", vec![]),
        Ask::Random(length) => ("random", vec![json!({"length": length})]),
        Ask::MemoGet(key) => ("memo-get", vec![json!({"key": key})]),
        Ask::MemoSet(key, value) => ("memo-set", vec![json!({"key": key, "value": maybe(value)})]),
        Ask::MemoSwap(key, expected, value) => {
            ("memo-swap", vec![json!({"key": key, "expected": maybe(expected), "value": maybe(value)})])
        }
        Ask::Secret(name) => ("secret", vec![json!({"name": name})]),
        Ask::Resolve(host) => ("resolve", vec![json!({"host": host})]),
    };
    Some(Call { call: call.into(), with: join(parts), answer: Value::Null, error: Value::Null })
}

pub fn answered(ask: &Ask, answer: &Result<Answer, Error>) -> Option<Call> {
    let mut call = asked(ask)?;
    match answer {
        Ok(answer) => call.answer = from_answer(ask, answer),
        Err(Error { cause, message, status }) => {
            let cause = CAUSES.iter().find(|(known, _)| known == cause).map_or("unavailable", |(_, name)| name);
            let status = status.as_deref().map(from_document);
            call.error = join(vec![json!({"cause": cause, "message": message, "status": status})]);
        }
    }
    Some(call)
}

fn from_answer(ask: &Ask, answer: &Answer) -> Value {
    match answer {
        Answer::Nothing(()) => Value::Null,
        Answer::Bool(swapped) => json!(swapped),
        Answer::Number(nanoseconds) => {
            humantime::format_rfc3339_nanos(UNIX_EPOCH + Duration::from_nanos(*nanoseconds)).to_string().into()
        }
        Answer::Bytes(bytes) if matches!(ask, Ask::Get(..) | Ask::Write(_)) => from_document(bytes),
        Answer::Bytes(bytes) => from_bytes(bytes),
        Answer::MaybeBytes(bytes) => bytes.as_deref().map(from_bytes).into(),
        Answer::Strings(addresses) => json!(addresses),
        Answer::Page(Page { items, next }) => {
            [("items", items.iter().map(|item| from_document(item)).collect()), ("next", json!(next))]
                .into_iter()
                .collect()
        }
        Answer::Served(kinds) => {
            let served = |Served { kind: of, namespaced, verbs, subresources }: &Served| {
                join(vec![kind(of), json!({"namespaced": namespaced, "verbs": verbs, "subresources": subresources})])
            };
            kinds.iter().map(served).collect()
        }
        Answer::Http(HttpResponse { status, headers, body }) => {
            json!({"status": status, "headers": headers, "body": from_document(body)})
        }
    }
}

/// What the host answered. `None` if the record is malformed.
pub fn answer_of(call: &Call) -> Option<Result<Answer, Error>> {
    fn parse<T: serde::de::DeserializeOwned>(value: &Value) -> Option<T> {
        T::deserialize(value).ok()
    }
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (answer, error) = (&call.answer, &call.error);
    if !error.is_null() {
        let (cause, _) = *CAUSES.iter().find(|(_, name)| error["cause"] == *name)?;
        return Some(Err(Error { cause, message: text(&error["message"]), status: to_bytes(&error["status"]) }));
    }
    Some(Ok(match &*call.call {
        "get" | "write" | "random" | "secret" => to_bytes(answer)?.into(),
        "list" => {
            let items = answer["items"].as_array()?.iter().map(to_bytes).collect::<Option<_>>()?;
            Page { items, next: parse(&answer["next"])? }.into()
        }
        "discover" => {
            let served = |item: &Value| {
                Some(Served {
                    kind: Kind::new(text(&item["apiVersion"]), text(&item["kind"]), text(&item["plural"])),
                    namespaced: item["namespaced"] == true,
                    verbs: parse(&item["verbs"])?,
                    subresources: parse(&item["subresources"])?,
                })
            };
            answer.as_array()?.iter().map(served).collect::<Option<Vec<_>>>()?.into()
        }
        "http" => {
            let (status, headers) = (parse(&answer["status"])?, parse(&answer["headers"])?);
            HttpResponse { status, headers, body: to_bytes(&answer["body"])? }.into()
        }
        "now" => nanoseconds(answer.as_str()?)?.into(),
        "memo-get" => to_bytes(answer).into(),
        "memo-swap" => answer.as_bool()?.into(),
        "resolve" => parse::<Vec<String>>(answer)?.into(),
        _ => ().into(),
    }))
}

pub fn nanoseconds(time: &str) -> Option<u64> {
    humantime::parse_rfc3339(time).ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos().try_into().ok()
}

pub fn outcome(result: &Result<Returned, Trap>) -> Outcome {
    use davit_contract::Outcome::{Again, Done, Failed, Retry};
    match result {
        Ok(Returned::Outcome(Done)) => Outcome::Done,
        Ok(Returned::Outcome(Again(ms))) => Outcome::Again { ms: *ms },
        Ok(Returned::Outcome(Retry(message))) => Outcome::Retry { message: bounded(message) },
        Ok(Returned::Outcome(Failed(message))) => Outcome::Failed { message: bounded(message) },
        Ok(_) => Outcome::Trap { message: "returned no outcome".into() },
        Err(Trap(message)) => Outcome::Trap { message: bounded(message) },
    }
}

/// A long message is left out whole, since a cut could fall inside a secret and so hide it from redaction.
fn bounded(message: &str) -> String {
    if message.len() <= 16 << 10 { message.into() } else { "(more than 16 KiB of text)".into() }
}

fn kind(kind: &Kind) -> Value {
    json!({"apiVersion": kind.api_version, "kind": kind.name, "plural": kind.plural})
}

fn target(Target { kind: of, namespace, name, subresource }: &Target) -> Value {
    join(vec![kind(of), json!({"namespace": namespace, "name": name, "subresource": subresource})])
}

fn read(read: &Read) -> Value {
    let source = match read.source {
        Source::Auto => "auto",
        Source::Watched => "watched",
        Source::Live => "live",
    };
    json!({"source": source, "metadataOnly": read.metadata_only})
}

fn operation(operation: Operation) -> &'static str {
    match operation {
        Operation::Apply(_) => "apply",
        Operation::Create => "create",
        Operation::Update => "update",
        Operation::MergePatch => "merge-patch",
        Operation::JsonPatch => "json-patch",
        Operation::StrategicPatch => "strategic-patch",
        Operation::Delete => "delete",
    }
}

/// The fields of all these maps, but for those that are empty text, false or null.
fn join(maps: Vec<Value>) -> Value {
    let fields = maps.into_iter().flat_map(|map| if let Value::Object(map) = map { map } else { Default::default() });
    let said = |(name, value): &(String, Value)| {
        // An empty memo entry is not an absent one.
        !value.is_null() && *value != false && (*value != "" || name == "value" || name == "expected")
    };
    Some(fields.filter(said).collect::<serde_json::Map<_, _>>()).filter(|map| !map.is_empty()).into()
}
