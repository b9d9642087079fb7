//! Errors, with the `Status` that a real server sends.

use std::fmt::Display;

use davit_contract::{Error, Kind};
use davit_engine::error_from_reply;
use serde_json::{Value, json};

use super::json::Json;

pub(super) fn status(code: u16, reason: &str, message: impl Display, details: Value) -> Error {
    let mut status = json!({"kind": "Status", "apiVersion": "v1", "metadata": {}, "status": "Failure", "code": code});
    status.put("message", message.to_string());
    status.put("reason", Some(reason).filter(|reason| !reason.is_empty()));
    status.put("details", details);
    error_from_reply(code, status.to_string().as_bytes())
}

/// `noun` is the kind's plural, or in a 422 its name.
pub(super) fn details(kind: &Kind, noun: &str, name: &str) -> Value {
    let mut details = json!({"name": name, "kind": noun});
    details.put("group", Some(kind.group()).filter(|group| !group.is_empty()));
    details
}

pub(super) fn qualified(noun: &str, group: &str) -> String {
    if group.is_empty() { noun.into() } else { [noun, ".", group].concat() }
}

fn about(code: u16, reason: &str, kind: &Kind, name: &str, say: impl FnOnce(String) -> String) -> Error {
    let object = format!("{} {name:?}", qualified(&kind.plural, kind.group()));
    status(code, reason, say(object), details(kind, &kind.plural, name))
}

pub(super) fn not_found(kind: &Kind, name: &str) -> Error {
    about(404, "NotFound", kind, name, |object| format!("{object} not found"))
}

pub(super) fn already_exists(kind: &Kind, name: &str, terminating: bool) -> Error {
    let state = if terminating { "object is being deleted: " } else { "" };
    about(409, "AlreadyExists", kind, name, |object| format!("{state}{object} already exists"))
}

pub(super) fn conflict(kind: &Kind, name: &str, why: impl Display) -> Error {
    about(409, "Conflict", kind, name, |object| format!("Operation cannot be fulfilled on {object}: {why}"))
}

pub(super) fn forbidden(kind: &Kind, name: &str, why: impl Display) -> Error {
    about(403, "Forbidden", kind, name, |object| format!("{object} is forbidden: {why}"))
}

pub(super) fn namespace_terminating(kind: &Kind, name: &str, namespace: &str) -> Error {
    let mut details = details(kind, &kind.plural, name);
    let message = format!("namespace {namespace} is being terminated");
    details["causes"] = json!([{"reason": "NamespaceTerminating", "message": message, "field": "metadata.namespace"}]);
    let why = format!("unable to create new content in namespace {namespace} because it is being terminated");
    status(403, "Forbidden", forbidden(kind, name, why).message, details)
}

pub(super) fn not_served() -> Error {
    status(404, "NotFound", "the server could not find the requested resource", json!({}))
}

pub(super) fn not_allowed(message: impl Display) -> Error {
    status(405, "MethodNotAllowed", message, json!({}))
}

pub(super) fn bad_request(message: impl Display) -> Error {
    status(400, "BadRequest", message, Value::Null)
}

pub(super) fn expired(version: u64) -> Error {
    status(410, "Expired", format!("too old resource version: {version}"), Value::Null)
}

/// The server answers some faults of the request with 500.
pub(super) fn internal(message: impl Display) -> Error {
    status(500, "", message, Value::Null)
}

/// What is wrong with the fields of an object.
#[derive(Default)]
pub(super) struct Faults(Vec<Value>);

impl Faults {
    pub fn add(&mut self, reason: &str, field: &str, message: String) {
        self.0.push(json!({"reason": format!("FieldValue{reason}"), "message": message, "field": field}));
    }

    pub fn invalid(&mut self, field: &str, value: impl Into<Value>, why: impl Display) {
        self.add("Invalid", field, format!("Invalid value: {}: {why}", value.into()));
    }

    pub fn require(&mut self, field: &str, value: &Value) {
        if value.is_null() || value == "" {
            self.add("Required", field, "Required value".into());
        }
    }

    pub fn forbid(&mut self, field: &str, why: impl Display) {
        self.add("Forbidden", field, format!("Forbidden: {why}"));
    }

    pub fn immutable(&mut self, field: &str, old: &Value, new: &Value) {
        if old != new {
            self.invalid(field, new.clone(), "field is immutable");
        }
    }

    pub fn one_of(&mut self, field: &str, value: &Value, allowed: &[Value]) {
        if !allowed.contains(value) {
            let allowed = allowed.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
            self.add("NotSupported", field, format!("Unsupported value: {value}: supported values: {allowed}"));
        }
    }

    pub fn finish(self, kind: &Kind, name: &str) -> Result<(), Error> {
        let lines = self.0.iter().map(|fault| format!("{}: {}", fault["field"].text(), fault["message"].text()));
        let all = match &lines.collect::<Vec<_>>()[..] {
            [] => return Ok(()),
            [one] => one.clone(),
            many => format!("[{}]", many.join(", ")),
        };
        let mut details = details(kind, &kind.name, name);
        details.put("causes", self.0);
        Err(status(
            422,
            "Invalid",
            format!("{} {name:?} is invalid: {all}", qualified(&kind.name, kind.group())),
            details,
        ))
    }
}
