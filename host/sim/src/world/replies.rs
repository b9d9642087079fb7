//! Canned answers for DNS, HTTP and the API.

use std::{collections::BTreeMap, net::IpAddr};

use davit_contract::{Cause, Error, HttpRequest, HttpResponse};
use davit_engine::{config::or_default, error_from_reply};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::many::Many;

/// Answers by what is asked. `None` takes an earlier one away.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Replies {
    #[serde(deserialize_with = "or_default")]
    dns: BTreeMap<String, Option<Vec<IpAddr>>>,
    #[serde(deserialize_with = "or_default")]
    http: Table,
    #[serde(deserialize_with = "or_default")]
    api: Table,
    /// By URL, without its query.
    #[serde(skip)]
    collections: BTreeMap<String, Vec<Value>>,
}

type Table = BTreeMap<String, Option<Many<Reply>>>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Reply {
    status: Option<u16>,
    headers: BTreeMap<String, Value>,
    body: Value,
    message: String,
    error: Option<String>,
    collection: Option<Vec<Value>>,
    adds: Map<String, Value>,
    newest_first: bool,
    offline: bool,
}

impl Replies {
    pub fn merge(&mut self, newer: Self) {
        for (pattern, _) in newer.http.iter().filter(|(_, replies)| replies.is_some()) {
            self.collections.retain(|url, _| !fits(pattern, url));
        }
        self.dns.extend(newer.dns);
        self.http.extend(newer.http);
        self.api.extend(newer.api);
    }

    pub(super) fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Error> {
        self.dns.get(host).cloned().flatten().ok_or_else(|| Cause::NotFound.error(format!("{host} does not resolve")))
    }

    pub(super) fn http(&mut self, request: &HttpRequest) -> Option<Result<HttpResponse, Error>> {
        let (path, query) = request.url.split_once('?').unwrap_or((&request.url, ""));
        let reply = take(&mut self.http, |pattern, _| {
            let (method, url) = pattern.split_once(' ').unwrap_or((&request.method, pattern));
            method == request.method && fits(url, if url.contains('?') { &request.url } else { path })
        })?;
        if let Some(why) = reply.error {
            return Some(Err(Cause::Unavailable.error(why)));
        }
        let (status, body) = match (reply.collection, &*request.method) {
            (None, _) => (200, reply.body),
            (Some(first), "GET") => {
                let is_later = query.split('&').any(|pair| pair.strip_prefix("page=").is_some_and(|page| page != "1"));
                (200, if is_later { json!([]) } else { json!(self.collections.get(path).unwrap_or(&first)) })
            }
            (Some(first), "POST") => {
                let items = self.collections.entry(path.into()).or_insert(first);
                let mut item: Map<_, _> = serde_json::from_slice(&request.body).unwrap_or_default();
                let id = items.iter().filter_map(|item| item["id"].as_u64()).max().unwrap_or_default() + 1;
                item.extend(reply.adds.into_iter().chain([("id".into(), id.into())]));
                items.insert(if reply.newest_first { 0 } else { items.len() }, item.clone().into());
                (201, item.into())
            }
            _ => (405, Value::Null),
        };
        let headers = reply.headers.into_iter().map(|(name, value)| (name.to_lowercase(), as_text(value)));
        let (status, body) = (reply.status.unwrap_or(status), as_text(body).into());
        Some(Ok(HttpResponse { status, headers: headers.collect(), body }))
    }

    /// The answer to a request such as `create Secret shop/a`, where `name` is `a`.
    pub(super) fn api(&mut self, request: &str, name: &str, offline: bool) -> Option<Result<Vec<u8>, Error>> {
        let reply = take(&mut self.api, |pattern, reply| fits(pattern, request) && (offline || !reply.offline))?;
        Some(match (reply.error, reply.status.unwrap_or(200)) {
            (Some(why), _) => Err(Cause::Unavailable.error(why)),
            (_, ..300) => Ok(as_text(reply.body).into()),
            (_, code) => {
                let mut status =
                    json!({"kind": "Status", "code": code, "message": reply.message, "details": {"name": name}});
                if reply.body.is_object() {
                    json_patch::merge(&mut status, &reply.body);
                }
                Err(error_from_reply(code, status.to_string().as_bytes()))
            }
        })
    }

    /// The subresources of a kind that have replies.
    pub(super) fn subresources<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        let keys = self.api.iter().filter(|(_, replies)| replies.is_some()).map(|(key, _)| key);
        keys.filter_map(move |key| key.split(' ').nth(1)?.strip_prefix(kind)?.strip_prefix('/'))
    }

    /// The collections that have been added to.
    pub(crate) fn collections(&self) -> &BTreeMap<String, Vec<Value>> {
        &self.collections
    }

    /// The items at a URL, if it is a collection.
    pub(crate) fn collection(&self, url: &str) -> Option<&Vec<Value>> {
        let fitting = self.http.iter().filter(|(pattern, _)| fits(pattern, url)).max_by_key(|(key, _)| key.len());
        self.collections.get(url).or_else(|| fitting?.1.as_ref()?.0.first()?.collection.as_ref())
    }
}

/// The next reply under the longest key that is wanted.
fn take(table: &mut Table, wanted: impl Fn(&str, &Reply) -> bool) -> Option<Reply> {
    let entries = table.iter_mut().filter_map(|(key, replies)| Some((key, &mut replies.as_mut()?.0)));
    let fitting = entries.filter(|(key, replies)| replies.first().is_some_and(|next| wanted(key, next)));
    let (_, replies) = fitting.max_by_key(|(key, _)| key.len())?;
    Some(if replies.len() > 1 { replies.remove(0) } else { replies[0].clone() })
}

/// `*` is any text.
fn fits(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    inner.and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_is_any_text() {
        for (pattern, text, expected) in [
            ("a/b", "a/b", true),
            ("a/b", "a/bc", false),
            ("a/*", "a/", true),
            ("a*b*c", "a-c-b-c", true),
            ("a*b*c", "ac", false),
            ("ab*ba", "aba", false),
        ] {
            assert_eq!(fits(pattern, text), expected, "{pattern} {text}");
        }
    }
}
