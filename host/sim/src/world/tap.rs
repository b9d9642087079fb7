//! Stands between the engine and all that it talks to: keeps the journal, gives canned replies and injects faults.

use std::{collections::BTreeMap, net::IpAddr, path::Path, sync::Arc, time::Duration};

use async_trait::async_trait;
use davit_contract::{Cause, Error, HttpRequest, HttpResponse, Operation, Served};
use davit_engine::{Body, Cluster, Outside, Request, Verb, grant::HttpGrant};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

use super::{
    Client, Journal, Name, Replies, Written,
    client::whole,
    fault::{Attempt, Injector},
    name::text,
};
use crate::Clock;

pub(crate) struct Tap {
    pub client: Arc<Client>,
    pub clock: Clock,
    pub journal: Mutex<Journal>,
    pub replies: Mutex<Replies>,
    pub secrets: Mutex<BTreeMap<String, Vec<u8>>>,
    pub injector: Injector,
    random: Mutex<fastrand::Rng>,
}

impl Tap {
    pub fn new(client: Arc<Client>, clock: Clock) -> Self {
        let (journal, replies, secrets, injector) = Default::default();
        Self { client, clock, journal, replies, secrets, injector, random: Mutex::new(fastrand::Rng::with_seed(1)) }
    }

    async fn answer(&self, request: &Request<'_>, verb: &str, name: &Name) -> Result<Vec<u8>, Error> {
        let stage = &self.client.stage;
        let canned = self.replies.lock().api(&format!("{verb} {name}"), &name.name, stage.lag().is_none());
        match canned {
            Some(reply) => reply,
            None => whole(stage.open(request).await?).await,
        }
    }

    async fn write(&self, request: &Request<'_>, operation: Operation, body: &[u8]) -> Result<Vec<u8>, Error> {
        let (kind, mut name) = (request.kind, name_of(request));
        self.client.note(kind);
        let before = match request.subresource {
            "" | "status" | "scale" if operation != Operation::Create => {
                self.client.read(kind, &name, request.subresource).await.unwrap_or_default()
            }
            _ => Value::Null,
        };
        if name.name.is_empty() {
            name.name = Name::of(&parse(body)).name;
        }
        let verb = match operation {
            Operation::Delete => "delete",
            Operation::Create => "create",
            Operation::Apply(_) if before.is_null() && request.subresource.is_empty() => "create",
            _ => "update",
        };
        let write = async {
            let reply = self.answer(request, verb, &name).await?;
            let after = if operation == Operation::Delete { Value::Null } else { parse(&reply) };
            let generated = after["metadata"]["name"].as_str().filter(|_| request.name.is_empty());
            let name = Name { name: generated.unwrap_or(&name.name).into(), ..name.clone() };
            self.journal.lock().writes.push(Written { line: format!("{verb} {name}"), before: before.clone(), after });
            Ok(reply)
        };
        let interfere = async {
            for value in [json!("1"), Value::Null].into_iter().filter(|_| !before.is_null()) {
                let patch = json!({"metadata": {"annotations": {"davit.dev/conflict": value}}});
                _ = self.client.write(kind, &name, "", Operation::MergePatch, &patch).await;
            }
        };
        self.injector.pass(Attempt { line: format!("{verb} {name}"), to_cluster: true }, write, interfere).await
    }

    async fn event(&self, request: &Request<'_>) -> Result<Vec<u8>, Error> {
        let reply = whole(self.client.stage.open(request).await?).await?;
        let event = parse(&reply);
        let [kind, namespace, name] =
            ["kind", "namespace", "name"].map(|part| text(&event["involvedObject"][part]).into());
        self.journal.lock().events.insert(json!({
            "type": event["type"], "reason": event["reason"], "message": event["message"],
            "object": Name { kind, namespace, name }.to_string(), "source": event["source"]["component"],
        }));
        Ok(reply)
    }
}

fn name_of(request: &Request) -> Name {
    let kind = format!("{}/{}", request.kind.name, request.subresource).trim_end_matches('/').into();
    Name { kind, namespace: request.namespace.into(), name: request.name.into() }
}

fn parse(json: &[u8]) -> Value {
    serde_json::from_slice(json).unwrap_or_default()
}

#[async_trait]
impl Cluster for Tap {
    async fn open(&self, request: &Request<'_>) -> Result<Body, Error> {
        let is_event = request.kind.plural == "events" && request.kind.api_version == "v1";
        let is_review = matches!(request.kind.group(), "authorization.k8s.io" | "authentication.k8s.io");
        let reply = match (&request.verb, request.user) {
            (Verb::List { .. } | Verb::Watch { .. }, _) | (_, "") => return self.client.stage.open(request).await,
            (Verb::Get, _) => self.answer(request, "get", &name_of(request)).await?,
            (Verb::Write { .. }, _) if is_review => self.answer(request, "create", &name_of(request)).await?,
            (Verb::Write { operation: Operation::Create | Operation::MergePatch, .. }, _) if is_event => {
                self.event(request).await?
            }
            (Verb::Write { operation, body, .. }, _) => self.write(request, *operation, body).await?,
        };
        Ok(stream::iter([Ok(reply.into())]).boxed())
    }

    async fn kinds(&self, api_version: &str) -> Result<Vec<Served>, Error> {
        let mut kinds = self.client.stage.kinds(api_version).await?;
        for served in &mut kinds {
            served.subresources.extend(self.replies.lock().subresources(&served.kind.name).map(String::from));
        }
        Ok(kinds)
    }

    async fn versions(&self, group: &str) -> Result<Vec<String>, Error> {
        self.client.stage.versions(group).await
    }
}

#[async_trait]
impl Outside for Tap {
    async fn http(&self, request: HttpRequest, _: &HttpGrant) -> Result<HttpResponse, Error> {
        let line = format!("{} {}", request.method, request.url);
        let send = async {
            let headers = request.headers.iter().map(|(name, value)| (name.to_lowercase(), json!(value)));
            let text = || json!((!request.body.is_empty()).then(|| String::from_utf8_lossy(&request.body)));
            let body = serde_json::from_slice(&request.body).unwrap_or_else(|_| text());
            let mut journal = self.journal.lock();
            let headers: Map<_, _> = headers.collect();
            journal.http.push(json!({"method": request.method, "url": request.url, "headers": headers, "body": body}));
            self.replies.lock().http(&request).unwrap_or_else(|| {
                journal.unanswered.push(line.clone());
                Err(Cause::Unavailable.error("no HTTP request is sent offline"))
            })
        };
        if matches!(&*request.method, "GET" | "HEAD") {
            return send.await;
        }
        self.injector.pass(Attempt { line: line.clone(), to_cluster: false }, send, async {}).await
    }

    async fn resolve(&self, host: &str) -> Result<Vec<IpAddr>, Error> {
        self.replies.lock().resolve(host)
    }

    async fn read_file(&self, path: &Path) -> Result<Vec<u8>, Error> {
        Err(Cause::Unavailable.error(format!("{} is not read in a test", path.display())))
    }

    fn variable(&self, name: &str) -> Option<Vec<u8>> {
        self.secrets.lock().get(name).cloned()
    }

    fn now(&self) -> Duration {
        self.clock.now()
    }

    fn random(&self, bytes: &mut [u8]) -> Result<(), Error> {
        self.random.lock().fill(bytes);
        Ok(())
    }
}
