//! Takes the secrets out of a reconcile: first from the places that hold secrets, then from wherever else they occur.

use std::{collections::HashMap, mem, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value;

use super::{
    format::{Call, Outcome, Reconcile, from_bytes, to_bytes},
    stand_in::{Namer, SHORTEST, Search, Table},
};

/// Secret data of this length is no ordinary word. It is searched for in keys, and in later reconciles too.
const DISTINCT: usize = 16;
/// A plugin's secrets are remembered in two tables of this size, of which the older makes way.
const MEMORY: usize = 4 << 20;
/// Annotations in which a Secret repeats its data.
const REPEATS: [&str; 2] = ["kubectl.kubernetes.io/last-applied-configuration", "openshift.io/token-secret.value"];
/// The endings of names that mark a header, a parameter or a field as a credential.
const CREDENTIALS: [&str; 12] = [
    "authorization",
    "auth",
    "cookie",
    "token",
    "secret",
    "password",
    "credential",
    "credentials",
    "signature",
    "apikey",
    "accesskey",
    "privatekey",
];
/// Fields of an object, and arguments of a call, that are left alone: a replay must be able to parse them.
const STRUCTURE: [&str; 6] = ["apiVersion", "kind", "uid", "resourceVersion", "creationTimestamp", "deletionTimestamp"];
const FIXED_ARGUMENTS: [&str; 7] = ["apiVersion", "kind", "plural", "subresource", "operation", "source", "method"];

/// Redacts the reconciles of one plugin.
#[derive(Default)]
pub struct Redactor {
    namer: Namer,
    remembered: [Table; 2],
}

impl Redactor {
    /// Returns whether the settings held a secret.
    pub fn settings(&mut self, settings: &mut Value) -> bool {
        let mut pass = self.pass();
        pass.manifests(settings);
        pass.sweep("", |sweep| sweep.value(settings, false))
    }

    pub fn reconcile(&mut self, reconcile: &mut Reconcile) {
        let Reconcile { key, calls, outcome, redacted, .. } = reconcile;
        let mut pass = self.pass();
        calls.iter_mut().for_each(|call| pass.request(call));
        // A key or password that it sent may be made of its random bytes.
        let hide_random = pass.changed;
        calls.iter_mut().for_each(|call| pass.answer(call, hide_random));

        let objects = calls.iter().filter(|call| !call.text("plural").is_empty());
        let mut names: Vec<_> = objects.flat_map(|call| [call.text("namespace"), call.text("name")]).collect();
        names.sort_unstable();
        names.dedup();
        *redacted |= pass.sweep(&names.join("\0"), |sweep| {
            for call in calls.iter_mut().filter(|call| !matches!(&*call.call, "now" | "random" | "discover")) {
                let arguments = fields(&mut call.with).filter(|(name, _)| !FIXED_ARGUMENTS.contains(&name.as_str()));
                arguments.for_each(|(_, value)| sweep.value(value, false));
                sweep.value(&mut call.answer, false);
                let said = fields(&mut call.error).filter(|(name, _)| *name != "cause");
                said.for_each(|(_, value)| sweep.value(value, false));
            }
            sweep.text(key, SHORTEST);
            if let Outcome::Retry { message } | Outcome::Failed { message } | Outcome::Trap { message } = outcome {
                sweep.text(message, SHORTEST);
            }
        });
    }

    fn pass(&mut self) -> Pass<'_> {
        if self.remembered[0].bytes > MEMORY {
            self.remembered[1] = mem::take(&mut self.remembered[0]);
        }
        Pass { redactor: self, table: Table::default(), entries: HashMap::new(), changed: false, depth: 0 }
    }
}

/// Finds the secrets of one reconcile by their places, and replaces them there.
struct Pass<'a> {
    redactor: &'a mut Redactor,
    table: Table,
    /// The entries of Secrets. One with the same key and value in a ConfigMap is replaced however short it is.
    entries: HashMap<(String, String), String>,
    changed: bool,
    /// How many documents inside text are being read.
    depth: u8,
}

impl Pass<'_> {
    fn request(&mut self, call: &mut Call) {
        if call.call == "http" {
            if let Some(Value::String(url)) = call.with.get_mut("url") {
                self.url(url);
            }
            self.http(&mut call.with);
        } else if call.call == "write" {
            let holds = Holds::of(call);
            call.with.get_mut("body").into_iter().for_each(|body| self.document(body, holds));
        }
    }

    fn answer(&mut self, call: &mut Call, hide_random: bool) {
        let holds = Holds::of(call);
        match &*call.call {
            "http" => self.http(&mut call.answer),
            "secret" => self.bytes(&mut call.answer),
            "get" | "write" => self.document(&mut call.answer, holds),
            "list" => items(call.answer.get_mut("items")).for_each(|item| self.document(item, holds)),
            "random" if hide_random => {
                if let Some(bytes) = to_bytes(&call.answer) {
                    call.answer = from_bytes(&bytes.iter().map(|_| fastrand::u8(..)).collect::<Vec<_>>());
                }
            }
            _ => {}
        }
    }

    fn document(&mut self, document: &mut Value, holds: Holds) {
        match (document.get_mut("json"), holds) {
            (Some(Value::Array(operations)), Holds::Secret) => operations.iter_mut().for_each(|one| self.patch(one)),
            (Some(object), Holds::Secret) => self.secret(object),
            (Some(object), Holds::Token) => self.credentials(object),
            (Some(object), Holds::Other) => self.manifests(object),
            (None, Holds::Secret | Holds::Token) => self.bytes(document),
            (None, Holds::Other) => {}
        }
    }

    /// Secrets inside something else, such as a template or the settings, as objects or as YAML.
    fn manifests(&mut self, value: &mut Value) {
        match value {
            _ if value["kind"] == "Secret" => self.secret(value),
            Value::Object(fields) => fields.values_mut().for_each(|value| self.manifests(value)),
            Value::Array(items) => items.iter_mut().for_each(|value| self.manifests(value)),
            Value::String(text) if text.contains("Secret") && text.contains("kind") => {
                let documents = davit_engine::yaml::documents::<Value>(Path::new(""), text).unwrap_or_default();
                documents.into_iter().for_each(|document| self.inside(document, Self::manifests));
            }
            _ => {}
        }
    }

    fn secret(&mut self, secret: &mut Value) {
        for (field, content) in fields(secret).filter(|(field, _)| matches!(&***field, "data" | "stringData")) {
            fields(content).for_each(|(key, value)| self.entry(key, value, field == "data"));
        }
        let annotations = secret.pointer_mut("/metadata/annotations").into_iter().flat_map(fields);
        annotations.filter(|(name, _)| REPEATS.contains(&name.as_str())).for_each(|(_, value)| self.bytes(value));
    }

    /// An operation of a JSON patch on a Secret.
    fn patch(&mut self, operation: &mut Value) {
        let path = operation["path"].as_str().unwrap_or_default().to_owned();
        let Some(value) = operation.get_mut("value") else { return };
        match path.split('/').skip(1).collect::<Vec<_>>()[..] {
            [] => self.secret(value),
            [field @ ("data" | "stringData")] => {
                fields(value).for_each(|(key, value)| self.entry(key, value, field == "data"));
            }
            [field @ ("data" | "stringData"), key] => self.entry(key, value, field == "data"),
            _ => {}
        }
    }

    fn entry(&mut self, key: &str, value: &mut Value, is_encoded: bool) {
        let text = match &*value {
            Value::Null => return,
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let decoded = is_encoded.then(|| BASE64_STANDARD.decode(&text).ok()).flatten();
        let secret = decoded.as_deref().unwrap_or(text.as_bytes());
        let plain = self.learn(secret, DISTINCT);
        let encoded = BASE64_STANDARD.encode(&plain);
        *value = if decoded.is_some() { &*encoded } else { &*plain }.into();
        self.entries.insert((key.into(), BASE64_STANDARD.encode(secret)), encoded);
        self.entries.insert((key.into(), String::from_utf8_lossy(secret).into()), plain);
    }

    /// A request or a response.
    fn http(&mut self, message: &mut Value) {
        for header in items(message.get_mut("headers")) {
            let Some([Value::String(name), Value::String(value)]) = header.as_array_mut().map(Vec::as_mut_slice) else {
                continue;
            };
            match value.split_once(' ').filter(|_| name.to_ascii_lowercase().ends_with("authorization")) {
                Some((scheme, credential)) => {
                    let pair = BASE64_STANDARD.decode(credential).ok().and_then(|pair| String::from_utf8(pair).ok());
                    if let Some((_, password)) = pair.as_ref().and_then(|pair| pair.split_once(':')) {
                        self.credential(password);
                    }
                    *value = format!("{scheme} {}", self.credential(credential));
                }
                None if is_credential(name) => *value = self.credential(value),
                None => {}
            }
        }
        match message.get_mut("body") {
            Some(Value::String(form)) => *form = self.parameters(form),
            Some(body) => self.credentials(body),
            None => {}
        }
    }

    fn url(&mut self, url: &mut String) {
        if let Some((path, query)) = url.split_once('?') {
            *url = format!("{path}?{}", self.parameters(query));
        }
        if let Some((scheme, rest)) = url.split_once("://")
            && let Some(at) = rest[..rest.find(['/', '?', '#']).unwrap_or(rest.len())].rfind('@')
        {
            let user = rest[..at].split(':').map(|part| self.credential(part)).collect::<Vec<_>>().join(":");
            *url = format!("{scheme}://{user}{}", &rest[at..]);
        }
    }

    fn parameters(&mut self, query: &str) -> String {
        let parameter = |pair: &str| match (pair.split_once('='), url::form_urlencoded::parse(pair.as_bytes()).next()) {
            (Some((name, _)), Some((_, value))) if is_credential(name) || matches!(name, "key" | "sig") => {
                format!("{name}={}", self.credential(&value))
            }
            _ => pair.into(),
        };
        query.split('&').map(parameter).collect::<Vec<_>>().join("&")
    }

    /// The fields, at any depth, that are named like credentials.
    fn credentials(&mut self, json: &mut Value) {
        if json["kind"] == "Secret" {
            return self.secret(json);
        }
        items(Some(json)).for_each(|item| self.credentials(item));
        for (name, value) in fields(json) {
            match value {
                Value::String(text) if is_credential(name) => *text = self.credential(text),
                _ => self.credentials(value),
            }
        }
    }

    fn bytes(&mut self, value: &mut Value) {
        if let Some(secret) = to_bytes(value) {
            *value = self.learn(&secret, SHORTEST).into();
        }
    }

    fn credential(&mut self, secret: &str) -> String {
        self.learn(secret.as_bytes(), SHORTEST)
    }

    /// Returns the stand-in. Later reconciles are searched for the secret too if it has `lasting` bytes.
    fn learn(&mut self, secret: &[u8], lasting: usize) -> String {
        let Redactor { namer, remembered: [recent, _] } = &mut *self.redactor;
        self.table.add(namer, secret, SHORTEST);
        if secret.len() <= MEMORY / 64 {
            recent.add(namer, secret, lasting);
        }
        let stand_in = namer.stand_in(secret);
        self.changed |= stand_in != secret;
        // A plugin may take one password out of a file such as `.dockerconfigjson`.
        self.inside(serde_json::from_slice(secret).unwrap_or_default(), Self::credentials);
        String::from_utf8_lossy(&stand_in).into()
    }

    /// Learns the secrets of a document that was found as text.
    fn inside(&mut self, mut document: Value, search: fn(&mut Self, &mut Value)) {
        if document.is_object() && self.depth < 3 {
            self.depth += 1;
            search(self, &mut document);
            self.depth -= 1;
        }
    }

    /// Lets `visit` replace the secrets wherever else they are. Returns whether any was replaced, now or before.
    fn sweep(self, public: &str, visit: impl FnOnce(&mut Sweep)) -> bool {
        let tables = self.redactor.remembered.iter().chain([&self.table]).collect();
        let mut sweep = Sweep { search: Search { tables, public }, entries: &self.entries, changed: self.changed };
        visit(&mut sweep);
        sweep.changed
    }
}

struct Sweep<'a> {
    search: Search<'a>,
    entries: &'a HashMap<(String, String), String>,
    changed: bool,
}

impl Sweep<'_> {
    fn value(&mut self, value: &mut Value, is_data: bool) {
        match value {
            Value::String(text) => self.text(text, SHORTEST),
            Value::Array(items) => items.iter_mut().for_each(|item| self.value(item, false)),
            Value::Object(fields) => {
                for (mut name, mut value) in mem::take(fields) {
                    let entry = value.as_str().filter(|_| is_data).map(|text| (name.clone(), text.to_owned()));
                    if let Some(stand_in) = entry.and_then(|entry| self.entries.get(&entry)) {
                        value = stand_in.as_str().into();
                    } else if is_data || !value.is_string() || !STRUCTURE.contains(&&*name) {
                        self.value(&mut value, matches!(&*name, "data" | "binaryData"));
                    }
                    self.text(&mut name, DISTINCT);
                    fields.insert(name, value);
                }
            }
            _ => {}
        }
    }

    fn text(&mut self, text: &mut String, shortest: usize) {
        if let Some(replaced) = self.search.replace(text.as_bytes(), shortest) {
            (*text, self.changed) = (String::from_utf8_lossy(&replaced).into(), true);
        }
    }
}

/// What the objects of a call to the cluster hold.
#[derive(Clone, Copy)]
enum Holds {
    Secret,
    Token,
    Other,
}

impl Holds {
    fn of(call: &Call) -> Self {
        match (call.text("plural"), call.text("subresource")) {
            ("secrets", _) => Self::Secret,
            ("tokenreviews", _) | (_, "token") => Self::Token,
            _ => Self::Other,
        }
    }
}

fn is_credential(name: &str) -> bool {
    let name = name.to_ascii_lowercase().replace(['-', '_'], "");
    CREDENTIALS.iter().any(|ending| name.ends_with(ending))
}

fn fields(value: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    value.as_object_mut().into_iter().flatten()
}

fn items(value: Option<&mut Value>) -> impl Iterator<Item = &mut Value> {
    value.and_then(Value::as_array_mut).into_iter().flatten()
}
