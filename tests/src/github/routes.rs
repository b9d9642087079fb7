//! Lists in pages, and what may be added to them.

use bytes::Bytes;
use http::{Response, Uri};
use serde_json::Value;

use super::{State, problem, reply};

pub const MAX_FILES: usize = 3000;
const STATES: [&str; 7] = ["error", "failure", "inactive", "in_progress", "queued", "pending", "success"];

impl State {
    pub(super) fn read(&self, base: &str, path: &str, query: &str) -> Response<Bytes> {
        let Some(list) = self.lists.get(path) else {
            return match self.deployments.get(path) {
                Some(deployment) => reply(200, deployment),
                None if path.contains("/commits/") => problem(422, "No commit found for SHA"),
                None => problem(404, "Not Found"),
            };
        };
        let number = |name| query.split('&').find_map(|pair| pair.strip_prefix(name)?.parse::<usize>().ok());
        let (size, page) = (number("per_page=").unwrap_or(30).clamp(1, 100), number("page=").unwrap_or(1).max(1));
        let mut response = reply(200, &list.iter().skip((page - 1) * size).take(size).cloned().collect());
        let last = list.len().div_ceil(size);
        let links = [(page > 1, page - 1, "prev"), (page < last, page + 1, "next"), (page < last, last, "last")];
        let links = links.iter().filter(|(exists, ..)| *exists);
        let links: Vec<_> = links
            .map(|(_, page, name)| format!("<{base}{path}?per_page={size}&page={page}>; rel=\"{name}\""))
            .collect();
        if !links.is_empty() {
            response.headers_mut().insert("link", links.join(", ").parse().unwrap());
        }
        response
    }

    pub(super) fn create(&mut self, path: &str, body: &[u8]) -> Response<Bytes> {
        let (is_comment, is_status) = (path.ends_with("/comments"), path.ends_with("/statuses"));
        let Some(list) = self.lists.get_mut(path).filter(|_| is_comment || is_status) else {
            return problem(404, "Not Found");
        };
        let Ok(mut item @ Value::Object(_)) = serde_json::from_slice(body) else {
            return problem(400, "Problems parsing JSON");
        };
        if !(if is_comment { is_valid_comment(&item) } else { is_valid_status(&item) }) {
            return problem(422, "Validation Failed");
        }
        item["id"] = (list.len() + 1).into();
        // Comments are listed oldest first, and statuses newest first.
        list.insert(if is_comment { list.len() } else { 0 }, item.clone());
        reply(201, &item)
    }
}

fn is_valid_comment(comment: &Value) -> bool {
    comment["body"].as_str().is_some_and(|body| (1..=65_536).contains(&body.chars().count()))
}

fn is_valid_status(status: &Value) -> bool {
    let text = |field: &str| status[field].as_str().unwrap_or_default();
    let is_url = |url: &str| url.parse::<Uri>().is_ok_and(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
    STATES.contains(&text("state"))
        && text("description").chars().count() <= 140
        && [text("log_url"), text("environment_url")].iter().all(|url| url.is_empty() || is_url(url))
}
