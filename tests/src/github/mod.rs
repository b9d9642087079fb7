//! A GitHub Enterprise Server on loopback. It has the endpoints that the `application` plugin uses, and holds a client
//! to the rules in GitHub's REST documentation.

mod auth;
mod routes;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use bytes::Bytes;
use http::{Method, Request, Response};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};

use crate::server::{Reply, Server};

pub struct GitHub {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

/// All that it knows. Paths are those under `/api/v3`.
#[derive(Default)]
pub struct State {
    /// The bearer tokens that it takes, those that it issued included.
    pub tokens: BTreeSet<String>,
    pub requests: Vec<Exchange>,
    /// The next POST under `/repos` lands, and is never answered.
    pub withhold_reply: bool,
    /// The next POST under `/repos` starts a rate limit of this length.
    pub rate_limit: Option<Duration>,
    limited_until: Option<Instant>,
    app: Option<auth::App>,
    lists: BTreeMap<String, Vec<Value>>,
    deployments: BTreeMap<String, Value>,
}

/// A request and its answer.
#[derive(Clone, Debug)]
pub struct Exchange {
    pub method: Method,
    pub path: String,
    pub bearer: String,
    pub status: u16,
}

impl GitHub {
    pub fn http() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        Self { server: Server::http(move |request| shared.lock().handle("http", &request)), state }
    }

    /// With a private authority.
    pub fn https() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        Self { server: Server::https(move |request| shared.lock().handle("https", &request)), state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    /// Adds the pull request that brought in a commit.
    pub fn add_pull(&self, repository: &str, number: u64, sha: &str, files: &[impl AsRef<str>]) {
        let (lists, root) = (&mut self.state().lists, format!("/repos/{repository}"));
        lists.entry(format!("{root}/commits/{sha}/pulls")).or_default().push(json!({"number": number}));
        lists.entry(format!("{root}/commits/{sha}/comments")).or_default();
        lists.entry(format!("{root}/issues/{number}/comments")).or_default();
        let files = files.iter().take(routes::MAX_FILES);
        let files = files.map(|name| json!({"filename": name.as_ref(), "patch": "+line\n".repeat(200)}));
        lists.insert(format!("{root}/pulls/{number}/files"), files.collect());
    }

    /// Adds a Deployment, and returns its URL.
    pub fn add_deployment(&self, repository: &str, id: u64, created: SystemTime) -> String {
        let (mut state, path) = (self.state(), format!("/repos/{repository}/deployments/{id}"));
        state.deployments.insert(path.clone(), json!({"id": id, "created_at": timestamp(created)}));
        state.lists.insert(format!("{path}/statuses"), vec![]);
        format!("{}/api/v3{path}", self.server.origin())
    }

    /// Adds a comment from someone else.
    pub fn add_comment(&self, repository: &str, number: u64, body: &str) {
        let path = format!("/repos/{repository}/issues/{number}/comments");
        self.state().lists.get_mut(&path).unwrap().push(json!({"body": body}));
    }

    /// Installs the App whose private key, in PKCS#1, this is. It takes the place of any other.
    pub fn install_app(&self, id: u64, installation: u64, pem: &str) {
        self.state().app = Some(auth::App::new(id, installation, pem));
    }

    /// The comments on a pull request, oldest first.
    pub fn comments(&self, repository: &str, number: u64) -> Vec<String> {
        let comments = &self.state().lists[&format!("/repos/{repository}/issues/{number}/comments")];
        comments.iter().map(|comment| comment["body"].as_str().unwrap().into()).collect()
    }

    /// The statuses of a Deployment, oldest first.
    pub fn statuses(&self, repository: &str, id: u64) -> Vec<Value> {
        self.state().lists[&format!("/repos/{repository}/deployments/{id}/statuses")].iter().rev().cloned().collect()
    }

    /// The status of each answer that was not a success.
    pub fn refusals(&self) -> Vec<u16> {
        self.state().requests.iter().map(|exchange| exchange.status).filter(|status| *status >= 300).collect()
    }
}

impl State {
    fn handle(&mut self, scheme: &str, request: &Request<Bytes>) -> Reply {
        let path = request.uri().path().strip_prefix("/api/v3").unwrap_or_default();
        let bearer = header(request, "authorization").and_then(|value| value.strip_prefix("Bearer "));
        let (method, bearer) = (request.method().clone(), bearer.unwrap_or_default());
        let creates = method == Method::POST && path.starts_with("/repos/");
        if let Some(length) = self.rate_limit.take_if(|_| creates) {
            self.limited_until = Some(Instant::now() + length);
        }
        let response = self.answer(scheme, request, path, bearer);
        let status = response.status().as_u16();
        self.requests.push(Exchange { method, path: path.into(), bearer: bearer.into(), status });
        (!(creates && std::mem::take(&mut self.withhold_reply))).then_some(response)
    }

    fn answer(&mut self, scheme: &str, request: &Request<Bytes>, path: &str, bearer: &str) -> Response<Bytes> {
        if header(request, "user-agent").is_none() {
            return problem(403, "Request forbidden by administrative rules. Send a User-Agent header");
        }
        if header(request, "x-github-api-version").is_some_and(|version| version != "2022-11-28") {
            return problem(400, "That API version is not supported");
        }
        if let Some(left) = self.limited_until.and_then(|until| until.checked_duration_since(Instant::now())) {
            let mut response = problem(403, "You have exceeded a secondary rate limit");
            response.headers_mut().insert("retry-after", (left.as_secs_f64().ceil() as u64).into());
            return response;
        }
        match *request.method() {
            Method::POST if path.starts_with("/app/") => self.issue_token(path, bearer),
            _ if !self.tokens.contains(bearer) => problem(401, "Bad credentials"),
            Method::GET => {
                let base = format!("{scheme}://{}/api/v3", header(request, "host").unwrap_or_default());
                self.read(&base, path, request.uri().query().unwrap_or_default())
            }
            Method::POST => self.create(path, request.body()),
            _ => problem(404, "Not Found"),
        }
    }
}

/// A time as GitHub and Kubernetes write it.
pub fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

fn header<'a>(request: &'a Request<Bytes>, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

fn reply(status: u16, body: &Value) -> Response<Bytes> {
    let response = Response::builder().status(status).header("content-type", "application/json; charset=utf-8");
    response.body(body.to_string().into()).unwrap()
}

fn problem(status: u16, message: &str) -> Response<Bytes> {
    reply(status, &json!({"message": message}))
}
