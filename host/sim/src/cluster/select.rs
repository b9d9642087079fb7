//! Label and field selectors.

use davit_contract::{Error, Selector};
use davit_engine::Request;
use serde_json::Value;

use super::{catalog::Resource, json::at, refusal::bad_request};

pub(super) struct Filter {
    labels: Selector,
    fields: Vec<Term>,
}

struct Term {
    path: String,
    /// What the field reads as when it is absent.
    absent: &'static str,
    equal: bool,
    value: String,
}

impl Filter {
    pub fn parse(resource: &Resource, request: &Request) -> Result<Self, Error> {
        let terms = split(request.fields).into_iter().filter(|term| !term.is_empty()).map(|term| {
            let malformed =
                || bad_request(format!("invalid selector: '{}'; can't understand '{term}'", request.fields));
            let (field, value) = term.split_once('=').ok_or_else(malformed)?;
            let (field, equal, value) = match field.strip_suffix('!') {
                Some(field) => (field, false, value),
                None => (field, true, value.strip_prefix('=').unwrap_or(value)),
            };
            let unknown = || bad_request(format!("field label not supported: {field}"));
            let (path, absent) = locate(resource, field).ok_or_else(unknown)?;
            Ok(Term { path: path.into(), absent, equal, value: value.into() })
        });
        Ok(Self { labels: request.labels.parse().map_err(bad_request)?, fields: terms.collect::<Result<_, Error>>()? })
    }

    pub fn admits(&self, object: &Value) -> bool {
        let holds = |term: &Term| match at(object, &term.path) {
            Value::Null => term.absent == term.value,
            Value::String(text) => *text == term.value,
            other => term.value.parse::<Value>().is_ok_and(|value| value == *other),
        };
        self.labels.matches_with(|key| object["metadata"]["labels"][key].as_str().map(str::as_bytes))
            && self.fields.iter().all(|term| holds(term) == term.equal)
    }
}

/// The terms of a field selector, without their escapes.
fn split(selector: &str) -> Vec<String> {
    let (mut terms, mut term, mut chars) = (Vec::new(), String::new(), selector.chars());
    while let Some(c) = chars.next() {
        match c {
            ',' => terms.push(std::mem::take(&mut term)),
            '\\' => term.extend(chars.next()),
            c => term.push(c),
        }
    }
    terms.push(term);
    terms
}

/// Where a field that may be selected on is, and what it reads as when absent.
fn locate<'a>(resource: &Resource, field: &'a str) -> Option<(&'a str, &'static str)> {
    let is_declared = resource.custom.iter().flat_map(|custom| &custom.selectable).any(|path| path == field);
    Some(match (resource.builtin(), field) {
        _ if is_declared => (field, ""),
        ("Namespace" | "Node" | "", "metadata.namespace") if !resource.served.namespaced => return None,
        ("Event", "source") => ("source.component", ""),
        ("Job", "status.successful") => ("status.succeeded", "0"),
        ("ReplicaSet" | "ReplicationController", "status.replicas") => (field, "0"),
        ("Node", "spec.unschedulable") | ("Pod", "spec.hostNetwork") => (field, "false"),
        (_, "metadata.name" | "metadata.namespace")
        | ("CertificateSigningRequest", "spec.signerName")
        | ("Event", "reason" | "reportingComponent" | "type" | "involvedObject.apiVersion" | "involvedObject.kind")
        | ("Event", "involvedObject.namespace" | "involvedObject.name" | "involvedObject.uid")
        | ("Event", "involvedObject.resourceVersion" | "involvedObject.fieldPath")
        | ("Namespace" | "Pod", "status.phase")
        | ("Pod", "spec.nodeName" | "spec.restartPolicy" | "spec.schedulerName" | "spec.serviceAccountName")
        | ("Pod", "status.podIP" | "status.nominatedNodeName")
        | ("Secret", "type")
        | ("Service", "spec.clusterIP" | "spec.type") => (field, ""),
        _ => return None,
    })
}
