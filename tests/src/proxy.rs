//! A loopback proxy between a host and the API server, which records requests and misbehaves on demand.

use std::{convert::Infallible, io, net::SocketAddr, sync::Arc, time::Instant};

use bytes::Bytes;
use davit_control_plane::Admin;
use futures::stream;
use http::{Method, Request, Response, header};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{body::Frame, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{net::TcpListener, sync::watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::block_on;

type Body = UnsyncBoxBody<Bytes, io::Error>;
type Rule = Box<dyn FnMut(&Seen) -> Option<Fault> + Send>;

/// A request that the host made.
#[derive(Clone, Debug)]
pub struct Seen {
    pub method: Method,
    pub path: String,
    pub query: String,
    /// Who was impersonated; empty for the host itself.
    pub user: String,
    /// The `Authorization` header.
    pub credentials: String,
    pub at: Instant,
}

impl Seen {
    /// Whether it is for the host's Leases or status objects, and so for no plugin.
    pub fn is_bookkeeping(&self) -> bool {
        self.user.is_empty()
            && ["/apis/coordination.k8s.io/", "/apis/davit.dev/"].iter().any(|it| self.path.starts_with(it))
    }

    pub fn is_watch(&self) -> bool {
        self.query.contains("watch=true")
    }

    /// Whether the host is filling a cache.
    pub fn is_list(&self) -> bool {
        self.user.is_empty() && self.query.contains("limit=")
    }

    pub fn is_write(&self) -> bool {
        self.method != Method::GET
    }
}

/// What the proxy does to a request in place of passing it on.
pub enum Fault {
    /// Answers with this code and body.
    Reply(u16, String),
    /// Passes it on, then closes the connection without a reply.
    LoseReply,
    /// Neither passes it on nor answers.
    Hang,
    /// Answers as Priority and Fairness does, with so many seconds to wait.
    Throttle(u32),
}

struct Shared {
    admin: Admin,
    seen: Mutex<Vec<Seen>>,
    rule: Mutex<Option<Rule>>,
    /// Watches whose path contains this deliver nothing for now.
    held: watch::Sender<Option<String>>,
    /// Watches whose path contains this, and that were opened before that time, never deliver or end.
    silenced: Mutex<Option<(String, Instant)>>,
    connections: Mutex<CancellationToken>,
}

pub struct Proxy {
    address: SocketAddr,
    shared: Arc<Shared>,
    _stop: DropGuard,
}

impl Proxy {
    pub(crate) fn start(admin: Admin) -> Self {
        let stop = CancellationToken::new();
        let (seen, rule, held, silenced) = Default::default();
        let shared =
            Arc::new(Shared { admin, seen, rule, held, silenced, connections: Mutex::new(stop.child_token()) });
        let address = block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let address = listener.local_addr().unwrap();
            tokio::spawn(stop.clone().run_until_cancelled_owned(accept(listener, shared.clone())));
            address
        });
        Self { address, shared, _stop: stop.drop_guard() }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The requests so far that `wanted` accepts, apart from bookkeeping.
    pub fn seen(&self, wanted: impl Fn(&Seen) -> bool) -> Vec<Seen> {
        self.all_seen(|seen| !seen.is_bookkeeping() && wanted(seen))
    }

    pub fn all_seen(&self, wanted: impl Fn(&Seen) -> bool) -> Vec<Seen> {
        self.shared.seen.lock().iter().filter(|seen| wanted(seen)).cloned().collect()
    }

    /// Forgets the requests so far.
    pub fn forget(&self) {
        self.shared.seen.lock().clear();
    }

    /// Asks `rule` about each request from now on, apart from bookkeeping.
    pub fn inject(&self, mut rule: impl FnMut(&Seen) -> Option<Fault> + Send + 'static) {
        self.inject_all(move |seen| if seen.is_bookkeeping() { None } else { rule(seen) });
    }

    pub fn inject_all(&self, rule: impl FnMut(&Seen) -> Option<Fault> + Send + 'static) {
        *self.shared.rule.lock() = Some(Box::new(rule));
    }

    /// Holds back the events of watches whose path contains `part`, until [`release`](Self::release).
    pub fn hold_watches(&self, part: &str) {
        self.shared.held.send_replace(Some(part.into()));
    }

    /// Makes the open watches whose path contains `part` hang for good, as behind a dead load balancer.
    pub fn silence_watches(&self, part: &str) {
        *self.shared.silenced.lock() = Some((part.into(), Instant::now()));
    }

    pub fn release(&self) {
        self.shared.held.send_replace(None);
    }

    /// Closes every open connection. Events that were held back are lost.
    pub fn cut(&self) {
        std::mem::take(&mut *self.shared.connections.lock()).cancel();
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    while let Ok((socket, _)) = listener.accept().await {
        socket.set_nodelay(true).unwrap();
        let (cut, shared) = (shared.connections.lock().clone(), shared.clone());
        let service = service_fn(move |request| forward(shared.clone(), request));
        tokio::spawn(
            cut.run_until_cancelled_owned(http1::Builder::new().serve_connection(TokioIo::new(socket), service)),
        );
    }
}

async fn forward(shared: Arc<Shared>, request: Request<Incoming>) -> io::Result<Response<Body>> {
    let (mut head, body) = request.into_parts();
    let [user, credentials] = ["impersonate-user", "authorization"]
        .map(|name| head.headers.get(name).map_or("", |it| it.to_str().unwrap()).into());
    let query = head.uri.query().unwrap_or_default().into();
    let seen = Seen {
        method: head.method.clone(),
        path: head.uri.path().into(),
        query,
        user,
        credentials,
        at: Instant::now(),
    };
    shared.seen.lock().push(seen.clone());
    let fault = shared.rule.lock().as_mut().and_then(|rule| rule(&seen));
    let whole = |text: String| Full::from(text).map_err(|never: Infallible| match never {}).boxed_unsync();
    match fault {
        Some(Fault::Reply(code, body)) => return Ok(Response::builder().status(code).body(whole(body)).unwrap()),
        Some(Fault::Throttle(seconds)) => {
            let response = Response::builder().status(429).header(header::RETRY_AFTER, seconds);
            return Ok(response.body(whole("Too many requests, please try again later.".into())).unwrap());
        }
        Some(Fault::Hang) => return std::future::pending().await,
        Some(Fault::LoseReply) | None => {}
    }

    head.headers.remove(header::HOST);
    let body = body.collect().await.map_err(io::Error::other)?.to_bytes();
    let request = shared.admin.anonymous().request(head.method, format!("{}{}", shared.admin.url(), head.uri));
    let reply = request.headers(head.headers).body(body).send().await.map_err(io::Error::other)?;
    if let Some(Fault::LoseReply) = fault {
        return Err(io::Error::other("the reply is lost"));
    }

    let mut response = Response::builder().status(reply.status());
    *response.headers_mut().unwrap() = reply.headers().clone();
    let chunks = stream::try_unfold((reply, shared, seen), async |(mut reply, shared, seen)| {
        let (chunk, is_watch_of) = (reply.chunk().await, |part: &String| seen.is_watch() && seen.path.contains(part));
        if shared.silenced.lock().as_ref().is_some_and(|(part, since)| is_watch_of(part) && seen.at < *since) {
            std::future::pending::<()>().await;
        }
        let Some(chunk) = chunk.map_err(io::Error::other)? else { return Ok(None) };
        _ = shared.held.subscribe().wait_for(|part| !part.as_ref().is_some_and(is_watch_of)).await;
        Ok(Some((Frame::data(chunk), (reply, shared, seen))))
    });
    Ok(response.body(StreamBody::new(chunks).boxed_unsync()).unwrap())
}
